package inputs

import (
	"cmp"
	"io/fs"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/oneform-go/oneform/pkg/diag"
)

// FromTerraform returns the variables of the root module in dir, each with its
// entry of local.validators. Those of provider.tf come first and are the
// connection; then come variables.tf and the other files by name. Files in
// diagnostics are paths in fsys. With errors, the schema is what could be read.
func FromTerraform(fsys fs.FS, dir string) (Schema, diag.List) {
	files, faults := readModule(fsys, dir)
	m := module{locals: map[string]*hcl.Attribute{}, byName: map[string]*variable{}, faults: faults, partial: faults.HasErrors()}
	for _, f := range files {
		for _, block := range f.blocks {
			if block.Type == "variable" {
				m.addVariable(block, f)
			} else {
				m.addLocals(block, f)
			}
		}
	}
	schema := make(Schema, len(m.variables))
	for i, v := range m.variables {
		schema[i], faults = v.input()
		schema[i].locals = &m.locals
		m.faults = append(m.faults, faults...)
	}
	m.attachValidators(schema)
	return schema, m.faults
}

type module struct {
	variables []*variable
	byName    map[string]*variable
	locals    map[string]*hcl.Attribute
	faults    diag.List
	// partial is set when a file did not parse, so that a name may only seem undeclared.
	partial bool
}

func (m *module) fail(d diag.Diagnostic, place hcl.Range) {
	m.faults = append(m.faults, at(d, place))
}

func (m *module) addVariable(block *hcl.Block, f moduleFile) {
	v, faults := readVariable(block)
	m.faults = append(m.faults, faults...)
	switch base := m.byName[v.name]; {
	case f.isOverride() && base == nil:
		if !m.partial {
			m.fail(diag.Errorf("there is no variable %q to override", v.name).Fix("declare it in a file that is not an override file"), v.place)
		}
	case f.isOverride():
		maps.Copy(base.attributes, v.attributes)
		if len(v.validations) > 0 {
			m.fail(diag.Errorf("an override file cannot hold a validation block").Fix("move it to the declaration of %q", v.name), v.place)
		}
	case base != nil:
		m.fail(diag.Errorf("variable %q is declared twice; the first is at %s:%d", v.name, base.place.Filename, base.place.Start.Line).Fix("remove one of the two"), v.place)
	default:
		v.connection = f.stem == "provider"
		m.variables, m.byName[v.name] = append(m.variables, v), v
	}
}

func (m *module) addLocals(block *hcl.Block, f moduleFile) {
	attributes, problems := block.Body.JustAttributes()
	m.faults = append(m.faults, fromHCL(problems)...)
	for _, a := range slices.SortedFunc(maps.Values(attributes), func(a, b *hcl.Attribute) int {
		return cmp.Compare(a.NameRange.Start.Byte, b.NameRange.Start.Byte)
	}) {
		if first, ok := m.locals[a.Name]; ok && !f.isOverride() {
			m.fail(diag.Errorf("local %q is declared twice; the first is at %s:%d", a.Name, first.Range.Filename, first.Range.Start.Line).Fix("join or rename them"), a.NameRange)
			continue
		}
		m.locals[a.Name] = a
	}
}

func (m *module) attachValidators(schema Schema) {
	local, ok := m.locals["validators"]
	if !ok {
		return
	}
	e := newEvaluator(nil, nil)
	e.use(&m.locals)
	all := e.lookup("local", "validators").value
	m.faults = append(m.faults, fromHCL(e.problems)...)
	const onlyConstants = "build it from constants, other locals and the functions that oneform knows"
	switch {
	case e.problems.HasErrors(), all.IsNull():
		return
	case !all.IsKnown():
		m.fail(diag.Warningf("no validator is enforced, because only Terraform can evaluate local.validators").Fix(onlyConstants), local.NameRange)
		return
	case !all.Type().IsObjectType() && !all.Type().IsMapType():
		m.fail(diag.Errorf("local.validators does not map variable names to validators").Fix("write validators = { name = { type = …, values = … } }"), local.NameRange)
		return
	}
	places := m.keyPlaces(local.Expr)
	entries := all.AsValueMap()
	place := func(name string) hcl.Range { return cmp.Or(places[name], local.NameRange) }
	for _, name := range slices.SortedFunc(maps.Keys(entries), func(a, b string) int {
		return cmp.Or(cmp.Compare(place(a).Start.Byte, place(b).Start.Byte), cmp.Compare(a, b))
	}) {
		i := slices.IndexFunc(schema, func(in Input) bool { return in.Name == name })
		switch entry := entries[name]; {
		case i < 0 && m.partial, entry.IsNull():
		case i < 0:
			remedy := "remove it, or declare the variable"
			if near := nearest(name, schema.names()); near != "" {
				remedy = suggest(name, "variables", schema.names())
			}
			m.fail(diag.Warningf("the validator of %q is for no variable", name).Fix("%s", remedy), place(name))
		case !printable(entry):
			m.fail(diag.Warningf("the validator of %q is not enforced, because only Terraform can evaluate it", name).Fix(onlyConstants), place(name))
		default:
			var faults diag.List
			schema[i].Match, faults = newMatch(schema[i], nodeOf(entry), place(name).Filename, place(name).Start.Line)
			m.faults = append(m.faults, faults...)
		}
	}
}

// keyPlaces finds the keys of a literal map, and warns of one that HCL would
// silently replace with its duplicate.
func (m *module) keyPlaces(expr hcl.Expression) map[string]hcl.Range {
	places := map[string]hcl.Range{}
	if call, ok := expr.(*hclsyntax.FunctionCallExpr); ok {
		for _, argument := range call.Args {
			maps.Copy(places, m.keyPlaces(argument))
		}
	}
	pairs, _ := hcl.ExprMap(expr)
	for _, pair := range pairs {
		key, problems := pair.Key.Value(nil)
		if problems.HasErrors() || key.Type() != cty.String || key.IsNull() {
			continue
		}
		if first, ok := places[key.AsString()]; ok {
			m.fail(diag.Warningf("the validator of %q replaces the one on line %d", key.AsString(), first.Start.Line).Fix("keep one of the two"), pair.Key.Range())
		}
		places[key.AsString()] = pair.Key.Range()
	}
	return places
}
