package inputs

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"gopkg.in/yaml.v3"

	"github.com/oneform-go/oneform/pkg/diag"
)

// FromHeader reads the user_inputs of a template's header. list is the value of
// that key, nil or zero when it is absent. firstLine is the line of file on
// which the header's YAML starts. With errors, the schema is what could be read.
func FromHeader(file string, firstLine int, list *yaml.Node) (Schema, diag.List) {
	if list == nil || list.IsZero() {
		return nil, nil
	}
	r := yamlReader{offset: max(firstLine, 1) - 1}
	root := r.value(list, topDepth)
	if r.faults != nil {
		return nil, inFile(file, r.faults)
	}
	if root.kind != listKind && root.kind != nullKind {
		return nil, diag.List{diag.Errorf("user_inputs is not a list").At(file, root.line).Fix(`start each input with "- name:"`)}
	}
	var schema Schema
	var faults diag.List
	lines := map[string]int{}
	for _, n := range root.items {
		name := n.get("name")
		switch {
		case name == nil || !name.isScalar():
			faults = append(faults, diag.Errorf("an entry of user_inputs has no name").At(file, n.line).Fix(`start each input with "- name:"`))
		case !hclsyntax.ValidIdentifier(name.text):
			faults = append(faults, diag.Errorf("%s is not a valid input name", quote(name.text)).At(file, name.line).Fix(validNames))
		case lines[name.text] > 0:
			faults = append(faults, diag.Errorf("input %s is declared twice; the first is on line %d", name.text, lines[name.text]).At(file, name.line).Fix("remove one of the two"))
		default:
			lines[name.text] = name.line
			h := headerInput{Input: Input{Name: name.text, File: file, Line: name.line}, entry: n}
			h.read()
			schema, faults = append(schema, h.Input), append(faults, h.faults...)
		}
	}
	return schema, faults
}

// headerInput reads one entry of user_inputs.
type headerInput struct {
	Input
	entry  *node
	faults diag.List
}

func (h *headerInput) fail(d diag.Diagnostic, n *node) {
	h.faults = append(h.faults, d.At(h.File, n.line))
}

func (h *headerInput) read() {
	known := []string{"name", "description", "type", "default", "mandatory", "sensitive", "match"}
	for i, key := range h.entry.keys {
		if !slices.Contains(known, key) {
			h.fail(diag.Warningf("input %s has the unknown key %s", h.Name, quote(key)).Fix("%s", suggest(key, "keys", known)), h.entry.items[i])
		}
	}
	h.Description = h.text("description")
	h.Sensitive, _ = h.flag("sensitive")
	c := h.readType()
	if i := slices.Index(h.entry.keys, "default"); i >= 0 {
		var faults diag.List
		n := h.entry.items[i]
		h.Default, _, faults = c.convert(n, subject{path: h.Name, secret: h.Sensitive, isDefault: true, file: h.File, line: n.line})
		h.faults = append(h.faults, faults...)
	}
	switch mandatory, given := h.flag("mandatory"); {
	case given && !mandatory && h.Default == nil:
		h.Default = []byte("null")
	case mandatory && h.defaultsToNull():
		h.Default = nil
	case mandatory && h.Default != nil:
		h.fail(diag.Warningf("input %s has a default, so it is not mandatory", h.Name).Fix("remove one of the two"), h.entry.get("mandatory"))
	}
	// As in OneForm, null stands for a value that was not given.
	h.Mandatory, h.notNull = h.Default == nil, !h.defaultsToNull()
	if n := h.entry.get("match"); n != nil {
		var faults diag.List
		h.Match, faults = newMatch(h.Input, n, h.File, n.line)
		h.faults = append(h.faults, faults...)
	}
}

func (h *headerInput) readType() constraint {
	h.Type = strings.TrimSpace(h.text("type"))
	if !strings.Contains(h.Type, "{") {
		// OneForm ignores case. An object's attribute names must keep theirs.
		h.Type = strings.ToLower(h.Type)
	}
	if h.Type == "" {
		h.Type, h.untyped = "any", true
	}
	c, faults := h.constraint()
	if faults != nil {
		h.fail(faults[0], h.entry.get("type"))
		h.Type = "any"
		c, _ = h.constraint()
	}
	return c
}

func (h *headerInput) text(key string) string {
	n := h.entry.get(key)
	if n == nil {
		return ""
	}
	if !n.isScalar() {
		h.fail(diag.Errorf("%s of input %s is not text", key, h.Name).Fix("put it in quotes"), n)
	}
	return n.text
}

func (h *headerInput) flag(key string) (value, given bool) {
	n := h.entry.get(key)
	if n == nil {
		return false, false
	}
	if value, given = yamlBool(n.text); !given {
		h.fail(diag.Errorf("%s of input %s is not a bool", key, h.Name).Fix("write true or false"), n)
	}
	return value, given
}
