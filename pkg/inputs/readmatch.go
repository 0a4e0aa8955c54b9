package inputs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/oneform-go/oneform/pkg/diag"
)

// newMatch reads a validator as it is written in validators.tf or a header.
// Unquoted YAML among its values is read by the input's type.
func newMatch(in Input, n *node, file string, line int) (*Match, diag.List) {
	if n.kind != mapKind {
		return nil, diag.List{diag.Errorf("the validator of %q is not a map", in.Name).At(file, line).Fix("give it a type and values")}
	}
	m := &Match{file: file, line: line, Values: []byte("null")}
	if kind := n.get("type"); kind != nil {
		m.Type = strings.ToLower(kind.text)
	}
	if parent := n.get("grouped_by"); parent != nil {
		m.GroupedBy = parent.text
	}
	var faults diag.List
	stray := func(n *node, known ...string) {
		for _, key := range n.keys {
			if !slices.Contains(known, key) {
				faults = append(faults, diag.Warningf("the validator of %q has the unknown key %s", in.Name, quote(key)).At(file, line).Fix("%s", suggest(key, "keys", known)))
			}
		}
	}
	stray(n, "type", "values", "grouped_by")
	if values := n.get("values"); values != nil {
		switch c, _ := parseType(in.Type); m.Type {
		case "number":
			stray(values, "min", "max")
		case "string":
			stray(values, "regex")
			settle(values, cty.String)
		default:
			settle(values, c.itemType())
		}
		raw, _, problems := constraint{ty: cty.DynamicPseudoType}.convert(values, subject{path: in.Name + "'s validator", file: file, line: line})
		if problems != nil {
			return nil, append(faults, problems...)
		}
		m.Values = raw
	}
	_, problems := m.parse(in.Name)
	if problems.HasErrors() {
		m = nil
	}
	return m, append(faults, problems...)
}

// settle decides the plain scalars in n that ty gives a meaning.
func settle(n *node, ty cty.Type) {
	for _, item := range n.items {
		settle(item, ty)
	}
	if n.kind != plainKind {
		return
	}
	if value, ok := yamlBool(n.text); ok && ty == cty.Bool {
		n.kind, n.text = boolKind, fmt.Sprint(value)
	} else if ty == cty.String {
		n.kind = stringKind
	}
}
