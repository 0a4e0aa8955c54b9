package inventory

import (
	"strconv"
	"strings"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/jinja"
	"github.com/oneform-go/oneform/pkg/internal/yaml11"
)

// Ansible returns the inventory for Ansible's yaml plugin. Users' text is
// tagged !unsafe. Where it shares a scalar with an expression of the author's,
// it moves to a variable oneform_text_<n> of all, which the scalar then reads.
func (inv *Inventory) Ansible() []byte {
	hoisted, names := mapping(), map[string]string{}
	hoist := func(text string) string {
		if names[text] == "" {
			names[text] = "oneform_text_" + strconv.Itoa(len(names)+1)
			put(hoisted, word(names[text]), unsafe(text))
		}
		return names[text]
	}
	protect := func(n *yaml11.Node, key bool) *yaml11.Node {
		text, isText := n.Value.(string)
		switch {
		case n.Tag == "!unsafe":
			return unsafe(text)
		case !isText || n.Tag != "" || textOf(n).Mark()&jinja.User == 0, key && !hasMarker(text):
			return n
		case key || !hasExpression(textOf(n)):
			return unsafe(text)
		}
		text, _ = splice(textOf(n), hoist) // Render has checked it.
		return word(text)
	}
	root := rewrite(inv.layout.document(), protect)
	vars := root.Items[0].Get("vars")
	vars.Keys, vars.Items = append(vars.Keys, hoisted.Keys...), append(vars.Items, hoisted.Items...)
	return root.YAML()
}

// unsafe returns text that Ansible does not evaluate. Since 2.19 Ansible gives
// !unsafe "1" the type of a bare 1, so such text, which holds no expression,
// goes untagged.
func unsafe(text string) *yaml11.Node {
	if !yaml11.LooksLikeText(text) {
		return word(text)
	}
	return &yaml11.Node{Value: text, Tag: "!unsafe"}
}

// document has each group at the top, and each host's variables once.
func (l *layout) document() *yaml11.Node {
	root, null, written := mapping(), &yaml11.Node{}, map[*host]bool{}
	for _, g := range l.groups {
		body, hosts, children := mapping(), mapping(), mapping()
		for _, h := range g.hosts {
			vars := null
			if !written[h] {
				written[h], vars = true, h.vars.merged()
			}
			put(hosts, h.name, vars)
		}
		for _, child := range g.children {
			put(children, child.name, null)
		}
		put(body, word("vars"), g.vars.merged())
		put(body, word("hosts"), hosts)
		put(body, word("children"), children)
		put(root, g.name, body)
	}
	return root
}

func hasMarker(s string) bool {
	return strings.Contains(s, "{{") || strings.Contains(s, "{%") || strings.Contains(s, "{#")
}

// hasExpression reports whether the author left something in t for Ansible.
func hasExpression(t jinja.Text) bool {
	for part, mark := range t.Parts {
		if mark&jinja.User == 0 && hasMarker(part) {
			return true
		}
	}
	return false
}

func checkExpressions(root *yaml11.Node) (faults diag.List) {
	visit(root, func(n *yaml11.Node) {
		if n.Note == nil || n.Tag != "" || !hasExpression(textOf(n)) {
			return
		}
		if _, ok := splice(textOf(n), func(string) string { return "" }); !ok {
			faults = append(faults, diag.Errorf("a value is printed as code into an expression for Ansible").At("", n.Line).
				Fix("put quotes around it or print it with | tojson, and close the expression"))
		}
	})
	return faults
}
