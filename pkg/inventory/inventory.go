// Package inventory renders a deployment template to an Ansible inventory and
// to the objects that it declares. Users' text stays text throughout: it cannot
// change the structure of the YAML, and Ansible does not evaluate it.
package inventory

import (
	"io/fs"
	"slices"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/jinja"
	"github.com/oneform-go/oneform/pkg/internal/yaml11"
)

// maxFaults bounds the diagnostics of one rendering.
const maxFaults = 50

// Inventory is a rendered template. It does not change, and is safe for
// concurrent use.
type Inventory struct {
	// declared is the template's result, and root the same with the objects
	// renamed as they were registered.
	declared, root *yaml11.Node
	registered     Objects
	layout         *layout
}

// Render renders the template called name, such as "ssh_cluster.j2". templates
// is rooted at ansible/templates, and so are the files in diagnostics. The
// inventory is nil if there are errors.
func Render(templates fs.FS, name string, c Context) (*Inventory, diag.List) {
	vars, faults := variables(c)
	if faults.HasErrors() {
		return nil, faults
	}
	root, text, faults := evaluate(templates, name, vars)
	if faults.HasErrors() {
		return nil, text.locate(name, faults)
	}
	inv := &Inventory{declared: root, registered: c.Objects}
	var renaming diag.List
	inv.root, renaming = renamed(root, c.Objects)
	inv.layout = newLayout(inv.root)
	offline := c.FrontendIP == "" && readsFrontend(templates, name)
	faults = text.locate(name, slices.Concat(faults, renaming, inv.layout.faults, inv.layout.check(offline), checkExpressions(inv.root)))
	if faults.HasErrors() {
		return nil, faults
	}
	return inv, faults
}

// evaluate returns diagnostics that the masked text has yet to locate.
func evaluate(templates fs.FS, name string, vars *jinja.Dict) (*yaml11.Node, *masked, diag.List) {
	output, faults := jinja.Render(templates, name, vars)
	if faults.HasErrors() {
		return nil, nil, faults
	}
	text := mask(output.Text, false)
	text.source = output.Source
	root, faults := text.read(0)
	return root, text, faults
}

// Header returns the first {# #} comment of a template, and the line on which
// its text starts. The text is nil when there is no comment.
func Header(templates fs.FS, name string) (text []byte, firstLine int, faults diag.List) {
	source, faults := jinja.Source(templates, name)
	if faults.HasErrors() {
		return nil, 0, faults
	}
	comment, line, faults := jinja.FirstComment(name, source)
	if line == 0 {
		return nil, 0, faults
	}
	return append([]byte{}, comment...), line, nil
}

// Read is a place where a template names a field of user_inputs or one.
type Read struct {
	// Path is such as "user_inputs.size" or "one.frontend_ip".
	Path string
	File string
	Line int
	// Guarded says that the template allows for the field being undefined: by
	// default, get, "is defined", "in", or a condition on the field itself.
	Guarded bool
}

// Reads lists the fields that a template names, without rendering it. It
// follows the templates that are included, imported or extended by a constant
// name.
func Reads(templates fs.FS, name string) ([]Read, diag.List) {
	found, faults := jinja.Reads(templates, name, "user_inputs", "one")
	var reads []Read
	for _, read := range found {
		reads = append(reads, Read(read))
	}
	return reads, faults
}

func readsFrontend(templates fs.FS, name string) bool {
	reads, _ := Reads(templates, name)
	return slices.ContainsFunc(reads, func(r Read) bool { return r.Path == "one.frontend_ip" })
}

// MarshalJSON returns the inventory in the template's own shape and order.
func (inv *Inventory) MarshalJSON() ([]byte, error) { return inv.root.JSON(), nil }

// YAML is MarshalJSON for people. Ansible must be given Ansible instead.
func (inv *Inventory) YAML() []byte { return inv.root.YAML() }
