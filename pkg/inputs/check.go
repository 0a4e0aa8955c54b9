package inputs

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/oneform-go/oneform/pkg/diag"
)

// Check finds the mistakes of a driver's author that show only in a whole
// schema: a default that fails its checks, a validator that cannot be met, a
// bad grouped_by, a name declared twice.
func (s Schema) Check() diag.List {
	r := s.newResolution()
	for _, in := range r.inputs {
		if in.Default != nil {
			r.takeDefault(in)
		}
	}
	r.verify()
	for _, in := range r.inputs {
		for i, d := range r.faults[in.Name] {
			if d.File == "" {
				r.faults[in.Name][i] = d.At(in.File, in.Line)
			}
		}
	}
	first := map[string]Input{}
	for _, in := range s {
		if earlier, ok := first[in.Name]; ok {
			r.fail(in.Name, declaredTwice(earlier, in))
		} else {
			first[in.Name] = in
		}
		r.fail(in.Name, s.checkMatch(in, r.faults[in.Name].HasErrors())...)
	}
	return r.list()
}

func declaredTwice(first, second Input) diag.Diagnostic {
	d := diag.Warningf("input %s is also declared at %s:%d", second.Name, first.File, first.Line).Fix("keep one declaration; the first gives the type and the default")
	return d.At(second.File, second.Line)
}

func (s Schema) checkMatch(in Input, reported bool) diag.List {
	r, faults := in.Match.parse(in.Name)
	if r == nil {
		if reported || !faults.HasErrors() {
			return nil
		}
		return faults
	}
	c, err := parseType(in.Type)
	if err != nil {
		return nil
	}
	lists := []*node{r.values}
	switch {
	case r.isMap():
		lists, faults = r.values.items, s.checkParent(in, r)
	case r.isList():
	case r.regex == nil && c.itemType() == cty.Bool:
		return diag.List{r.errorf(in, "is for numbers, but the input is a bool").Fix("remove the validator, or change the type")}
	default:
		return nil
	}
	if r.isList() && len(r.values.items) == 0 {
		faults = append(faults, r.errorf(in, "allows no value").Fix("list the allowed values"))
	}
	for _, list := range lists {
		for _, allowed := range list.items {
			_, _, whole := c.convert(allowed, subject{})
			if _, _, item := (constraint{ty: c.itemType()}).convert(allowed, subject{}); whole != nil && item != nil {
				return append(faults, r.errorf(in, "allows a value that does not fit the type "+in.Type).Fix("correct the values or the type"))
			}
		}
	}
	return faults
}

func (r *rule) errorf(in Input, problem string) diag.Diagnostic {
	return diag.Errorf("the validator of %q %s", in.Name, problem).At(r.file, r.line)
}

func (s Schema) checkParent(in Input, r *rule) diag.List {
	parent, ok := s.Lookup(r.GroupedBy)
	if !ok {
		return diag.List{r.errorf(in, "has grouped_by "+quote(r.GroupedBy)+", which is not an input").Fix("%s", suggest(r.GroupedBy, "inputs", s.names()))}
	}
	if c, err := parseType(parent.Type); err == nil && !c.ty.IsPrimitiveType() && !c.isAny() {
		return diag.List{r.errorf(in, "has grouped_by "+quote(parent.Name)+", whose type is "+parent.Type).Fix("group by a string, a number or a bool")}
	}
	ancestor := parent
	for range s {
		if ancestor.Name == in.Name {
			return diag.List{r.errorf(in, "has a grouped_by that leads back to itself").Fix("group by an input that does not depend on this one")}
		}
		if ancestor.Match == nil {
			break
		}
		ancestor, _ = s.Lookup(ancestor.Match.GroupedBy)
	}
	var faults diag.List
	for _, choice := range parent.Choices(nil) {
		if r.group(cty.StringVal(choice)) == nil {
			d := r.errorf(in, "has no list for the "+parent.Name+" "+quote(choice)).Fix("add one, or that %s can never be used", parent.Name)
			d.Severity = diag.Warning
			faults = append(faults, d)
		}
	}
	return faults
}
