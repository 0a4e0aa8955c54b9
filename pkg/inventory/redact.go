package inventory

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/oneform-go/oneform/pkg/internal/jinja"
	"github.com/oneform-go/oneform/pkg/internal/yaml11"
)

const redacted = "__redacted__"

func isSecret(n *yaml11.Node) bool { return n.Note != nil && textOf(n).Mark()&jinja.Secret != 0 }

// shown names a scalar in a message, unless it is sensitive.
func shown(n *yaml11.Node) string {
	if isSecret(n) {
		return redacted
	}
	return fmt.Sprintf("%.80q", n.Text())
}

// Redacted returns a copy in which every scalar derived from a sensitive input
// reads __redacted__. Such keys are numbered from the second on, to stay apart.
func (inv *Inventory) Redacted() *Inventory {
	keys := map[string]string{}
	hide := func(n *yaml11.Node, key bool) *yaml11.Node {
		switch {
		case !isSecret(n):
			return n
		case !key:
			return &yaml11.Node{Value: redacted}
		case len(keys) == 0:
			keys[n.Text()] = redacted
		case keys[n.Text()] == "":
			keys[n.Text()] = fmt.Sprint(redacted, len(keys)+1)
		}
		return &yaml11.Node{Value: keys[n.Text()]}
	}
	root := rewrite(inv.root, hide)
	return &Inventory{declared: rewrite(inv.declared, hide), root: root, registered: inv.registered, layout: newLayout(root)}
}

// Secrets returns, sorted, the texts in the inventory that were derived from
// sensitive inputs, without the author's text around them.
func (inv *Inventory) Secrets() []string {
	found := map[string]bool{}
	visit(inv.root, func(n *yaml11.Node) {
		if !isSecret(n) {
			return
		}
		if _, text := n.Value.(string); !text {
			found[n.Text()] = true
		}
		t, start := textOf(n), -1
		for i, s := range t.Spans {
			if s.Mark&jinja.Secret == 0 {
				continue
			}
			if start < 0 {
				start = s.Start
			}
			if i+1 == len(t.Spans) || t.Spans[i+1].Start > s.End || t.Spans[i+1].Mark&jinja.Secret == 0 {
				found[t.S[start:s.End]], start = true, -1
			}
		}
	})
	return slices.DeleteFunc(slices.Sorted(maps.Keys(found)), func(s string) bool { return strings.TrimSpace(s) == "" })
}
