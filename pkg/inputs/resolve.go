package inputs

import (
	"encoding/json"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/oneform-go/oneform/pkg/diag"
)

// Resolve converts the given values, fills in defaults and applies validators
// and validation blocks. Of two values for one name the later wins. It reports
// every fault, and returns the values that had none even then. A check that
// needs an input which s lacks is passed over.
//
// Where s declares a name twice, the first declaration gives the type and the
// first default applies; the value must pass the checks of both.
func (s Schema) Resolve(given []Value) (Values, diag.List) {
	r := s.newResolution()
	var unknown diag.List
	chosen := map[string]Value{}
	names := s.names()
	for _, v := range given {
		if _, repeated := chosen[v.Name]; !repeated && !slices.Contains(names, v.Name) && len(unknown) < 5*maxFaults {
			unknown = append(unknown, diag.Errorf("unknown input %s", quote(v.Name)).At(v.file, v.line()).Fix("%s", suggest(v.Name, "inputs", names)))
		}
		chosen[v.Name] = v
	}
	for _, in := range r.inputs {
		if v, ok := chosen[in.Name]; ok {
			r.take(in, v)
		} else if in.Default != nil {
			r.takeDefault(in)
		} else {
			r.fail(in.Name, missing(in))
		}
	}
	r.verify()
	return r.values, append(unknown, r.list()...)
}

func (v Value) line() int {
	if v.file == "" {
		return 0
	}
	return v.tree.line
}

func missing(in Input) diag.Diagnostic {
	d := diag.Errorf("input %s is mandatory and is missing", in.Name)
	remedy := "give it with --var " + in.Name + "=VALUE, ONEFORM_VAR_" + in.Name + " or --var-file"
	if in.Sensitive {
		remedy = "give it with ONEFORM_VAR_" + in.Name + " or --var-file, which keep it off the command line, or with --var"
	}
	if choices := in.Choices(nil); len(choices) > 0 {
		remedy += "; choose from: " + enumerate(choices)
	}
	return d.Fix("%s", remedy)
}

// resolution is the state of one Resolve or Check.
type resolution struct {
	schema Schema
	// inputs has each name once.
	inputs   Schema
	secret   map[string]bool
	values   Values
	typed    map[string]cty.Value
	subjects map[string]subject
	faults   map[string]diag.List
}

func (s Schema) newResolution() *resolution {
	r := &resolution{schema: s, secret: s.secrets(), values: Values{},
		typed: map[string]cty.Value{}, subjects: map[string]subject{}, faults: map[string]diag.List{}}
	index := map[string]int{}
	for _, in := range s {
		if i, ok := index[in.Name]; !ok {
			index[in.Name] = len(r.inputs)
			r.inputs = append(r.inputs, in)
		} else if r.inputs[i].Default == nil {
			r.inputs[i].Default = in.Default
		}
	}
	return r
}

func (r *resolution) fail(name string, faults ...diag.Diagnostic) {
	r.faults[name] = append(r.faults[name], faults...)
}

// list returns the faults in the order of the inputs.
func (r *resolution) list() diag.List {
	var all diag.List
	for _, in := range r.inputs {
		all = append(all, r.faults[in.Name]...)
	}
	return all
}

func (r *resolution) take(in Input, v Value) {
	r.convert(in, v, subject{path: in.Name, secret: r.secret[in.Name], file: v.file, line: v.line()})
}

func (r *resolution) takeDefault(in Input) {
	r.convert(in, JSON(in.Name, in.Default), subject{path: in.Name, secret: r.secret[in.Name], isDefault: true})
}

func (r *resolution) convert(in Input, v Value, s subject) {
	c, faults := in.constraint()
	if faults != nil {
		r.fail(in.Name, faults...)
		return
	}
	n, faults := v.read(in, c)
	for _, d := range faults {
		r.fail(in.Name, s.errorf("cannot be read: %s", d.Summary).Fix("%s", d.Remedy))
	}
	switch {
	case faults != nil:
		return
	case n.kind != nullKind || !in.notNull:
	case in.Default != nil && !s.isDefault:
		r.takeDefault(in)
		return
	default:
		r.fail(in.Name, s.errorf("must not be null").Fix("give it a value of type %s", in.Type))
		return
	}
	var raw json.RawMessage
	var typed cty.Value
	if raw, typed, faults = c.convert(n, s); faults != nil {
		r.fail(in.Name, faults...)
		return
	}
	r.values[in.Name], r.typed[in.Name], r.subjects[in.Name] = raw, typed, s
}

// verify runs the checks. Each stage sees only values that passed the one
// before, so that one mistake is reported once.
func (r *resolution) verify() {
	for _, grouped := range []bool{false, true} {
		for _, in := range r.schema {
			v, ok := r.typed[in.Name]
			// A null default makes an input optional whatever its validator says.
			if !ok || in.Match == nil || (in.Match.GroupedBy != "") != grouped || v.IsNull() && in.defaultsToNull() {
				continue
			}
			if rule, faults := in.Match.parse(in.Name); rule != nil {
				r.reject(in.Name, rule.check(v, r.subjects[in.Name], r.typed, r.secret))
			} else if faults.HasErrors() {
				r.reject(in.Name, faults)
			}
		}
	}
	var e *evaluator
	for _, in := range r.schema {
		if _, ok := r.typed[in.Name]; !ok || len(in.validations) == 0 {
			continue
		}
		if e == nil {
			e = newEvaluator(r.typed, r.secret)
		}
		e.use(in.locals)
		var faults diag.List
		for _, v := range in.validations {
			faults = append(faults, v.check(e, r.subjects[in.Name])...)
		}
		r.reject(in.Name, faults)
	}
}

func (r *resolution) reject(name string, faults diag.List) {
	if len(faults) > 0 {
		r.fail(name, faults...)
		delete(r.values, name)
		delete(r.typed, name)
	}
}
