package inventory

import (
	"encoding/json"
	"io/fs"
	"slices"
	"strings"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/jinja"
	"github.com/oneform-go/oneform/pkg/internal/yaml11"
)

// Declared returns the objects that a template declares, without ids, for use
// before they are registered. It ignores c.Objects and renders with stand-in
// ids, so the template may compute with them; an object's own template then
// holds the stand-ins too. It does not check groups and hosts.
func Declared(templates fs.FS, name string, c Context) (Objects, diag.List) {
	// The first pass offers more than a template is likely to read, and the
	// second offers what the first declared.
	found := Objects{Networks: make([]Object, 32), Datastores: []Object{
		{Template: json.RawMessage(`{"type":"SYSTEM_DS"}`)}, {Template: json.RawMessage(`{"type":"IMAGE_DS"}`)},
	}}
	var faults diag.List
	for range 2 {
		for _, objects := range [][]Object{found.Networks, found.Datastores} {
			for i := range objects {
				objects[i].ID = new(100 + i)
			}
		}
		c.Objects = found
		vars, bad := variables(c)
		if bad.HasErrors() {
			return Objects{}, bad
		}
		root, text, bad := evaluate(templates, name, vars)
		if faults = text.locate(name, bad); faults.HasErrors() {
			return Objects{}, faults
		}
		found = (&Inventory{declared: root}).Objects()
	}
	return found, faults
}

// Objects returns the networks of all.vars.vn, the datastores of
// all.vars.ds.config and all.vars.shared.hosts.template, under their declared
// names and with the ids of Context.Objects. A datastore with no type gets
// that of its section. Templates may hold sensitive values; see Redacted.
func (inv *Inventory) Objects() Objects {
	vars := inv.declared.Get("all").Get("vars")
	objects := Objects{Networks: declared(vars.Get("vn"), nil, inv.registered.Networks), Datastores: []Object{}}
	if config := vars.Get("ds").Get("config"); config != nil {
		for i, kind := range config.Keys {
			objects.Datastores = append(objects.Datastores, declared(config.Items[i], kind, inv.registered.Datastores)...)
		}
	}
	if template := vars.Get("shared").Get("hosts").Get("template"); !template.IsNull() {
		objects.HostTemplate = template.JSON()
	}
	return objects
}

// templateOf returns a copy of an entry's template. kind is nil for a network.
func templateOf(entry, kind *yaml11.Node) *yaml11.Node {
	out := mapping()
	if t := entry.Get("template"); t != nil && t.Kind == yaml11.Mapping {
		out.Keys, out.Items = slices.Clone(t.Keys), slices.Clone(t.Items)
	}
	if kind != nil && out.Get("type") == nil && out.Get("TYPE") == nil {
		put(out, word("type"), kind)
	}
	return out
}

func declared(section, kind *yaml11.Node, registered []Object) []Object {
	objects := []Object{}
	if section == nil {
		return objects
	}
	for i, name := range section.Keys {
		o := Object{Name: name.Text(), Template: templateOf(section.Items[i], kind).JSON()}
		if match := o.among(registered); match != nil && match.ID != nil {
			o.ID = new(*match.ID)
		}
		objects = append(objects, o)
	}
	return objects
}

// among finds o as it was registered. Datastores of two types may share a name.
func (o Object) among(registered []Object) *Object {
	for i, r := range registered {
		if (r.Name == o.Name || r.baseName() == o.Name) && (r.kind() == "" || r.kind() == o.kind()) {
			return &registered[i]
		}
	}
	return nil
}

// kind returns the type in the object's template, or "".
func (o Object) kind() string {
	var template struct {
		Type string `json:"type"`
	}
	if json.Unmarshal(o.Template, &template) != nil {
		return ""
	}
	return strings.ToUpper(template.Type)
}

// baseName returns the name without " (provision_<id>)".
func (o Object) baseName() string {
	rest, closed := strings.CutSuffix(o.Name, ")")
	if base, ok := strings.CutSuffix(strings.TrimRight(rest, digits), " (provision_"); closed && ok {
		return base
	}
	return o.Name
}

// renamed gives each entry of vn and ds the suffixed name that it has in
// OpenNebula. Like OneForm, it then upper-cases the keys of the entry's
// template, and drops name, id and a network's ar, which OpenNebula manages.
func renamed(root *yaml11.Node, objects Objects) (*yaml11.Node, diag.List) {
	pending := map[string]bool{}
	for _, o := range slices.Concat(objects.Networks, objects.Datastores) {
		if o.baseName() != o.Name {
			pending[o.Name] = true
		}
	}
	if len(pending) == 0 {
		return root, nil
	}
	root = rewrite(root, func(n *yaml11.Node, _ bool) *yaml11.Node { return n }) // A copy that shares no mapping.
	rename := func(section, kind *yaml11.Node, registered []Object) {
		for i, o := range declared(section, kind, nil) {
			match := o.among(registered)
			if match == nil || match.Name == o.Name {
				continue
			}
			delete(pending, match.Name)
			name, entry := section.Keys[i], settings{}
			section.Keys[i] = &yaml11.Node{Value: match.Name, Line: name.Line, Note: jinja.Marked(match.Name, textOf(name).Mark())}
			if section.Items[i].Kind == yaml11.Mapping {
				entry = settings{section.Items[i]}
			}
			replacement := mapping()
			put(replacement, word("template"), upperCased(templateOf(section.Items[i], kind), kind == nil))
			section.Items[i] = append(entry, replacement).merged()
		}
	}
	vars := root.Get("all").Get("vars")
	rename(vars.Get("vn"), nil, objects.Networks)
	if config := vars.Get("ds").Get("config"); config != nil {
		for i, kind := range config.Keys {
			rename(config.Items[i], kind, objects.Datastores)
		}
	}
	var faults diag.List
	for _, o := range slices.Concat(objects.Networks, objects.Datastores) {
		if pending[o.Name] {
			faults = append(faults, diag.Errorf("the template no longer declares %q, which is registered", o.baseName()).Fix("restore the entry, or the input that it depends on"))
		}
	}
	return root, faults
}

func upperCased(template *yaml11.Node, network bool) *yaml11.Node {
	out := mapping()
	for i, key := range template.Keys {
		if name := key.Text(); name != "name" && name != "id" && (!strings.EqualFold(name, "ar") || !network) {
			upper := strings.ToUpper(name)
			put(out, &yaml11.Node{Value: upper, Line: key.Line, Note: jinja.Marked(upper, textOf(key).Mark())}, template.Items[i])
		}
	}
	return settings{mapping(), out}.merged()
}
