package inputs

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/rubyregexp"
)

// rule is a parsed Match.
type rule struct {
	*Match
	// values is the list of a list validator, or the map of a map validator.
	values *node
	// min and max are nil when absent.
	min, max *cty.Value
	regex    *rubyregexp.Regexp
}

// parse returns a nil rule when there is nothing that it can enforce.
func (m *Match) parse(name string) (*rule, diag.List) {
	if m == nil {
		return nil, nil
	}
	fail := func(problem, remedy string) (*rule, diag.List) {
		return nil, diag.List{diag.Errorf("the validator of %q %s", name, problem).At(m.file, m.line).Fix("%s", remedy)}
	}
	values, faults := readJSON(m.Values, topDepth)
	if faults != nil {
		values = &node{}
	}
	r := &rule{Match: m, values: values}
	switch strings.ToLower(m.Type) {
	case "list":
		if values.kind != listKind {
			return fail("has no list of values", `write values = ["a", "b"]`)
		}
	case "map":
		if m.GroupedBy == "" {
			return fail("has no grouped_by", "name the input whose value picks the list")
		}
		if values.kind != mapKind || slices.ContainsFunc(values.items, func(n *node) bool { return n.kind != listKind }) {
			return fail("has values that are not a map of lists", `write values = { parent = ["a", "b"] }`)
		}
	case "number":
		for _, bound := range []struct {
			key   string
			value **cty.Value
		}{{"min", &r.min}, {"max", &r.max}} {
			if n := values.get(bound.key); n != nil {
				v, ok := parseNumber(n.text)
				if !ok {
					return fail("has a "+bound.key+" that is not a number", "write values = { min = 1, max = 10 }")
				}
				*bound.value = &v
			}
		}
		if r.min == nil && r.max == nil {
			return fail("has neither min nor max", "write values = { min = 1, max = 10 }")
		}
		if r.min != nil && r.max != nil && r.min.GreaterThan(*r.max).True() {
			return fail("has a min above its max", "swap them")
		}
	case "string":
		n := values.get("regex")
		if n == nil || !n.isScalar() {
			return fail("has no regex", `write values = { regex = "^[a-z]+$" }`)
		}
		var err error
		if r.regex, err = rubyregexp.Compile(n.text, regexTime); errors.Is(err, errors.ErrUnsupported) {
			return nil, diag.List{diag.Warningf("the validator of %q is not enforced: %s", name, err).At(m.file, m.line).Fix("write the regex without it")}
		} else if err != nil {
			return fail("has an invalid regex: "+err.Error(), "write it in Ruby's syntax")
		}
	default:
		return fail("has the unknown type "+quote(m.Type), suggest(m.Type, "types", []string{"list", "map", "number", "string"}))
	}
	return r, nil
}

func (r *rule) isList() bool { return strings.EqualFold(r.Type, "list") }
func (r *rule) isMap() bool  { return strings.EqualFold(r.Type, "map") }

// group returns a map validator's list for the parent's value, or nil.
func (r *rule) group(parent cty.Value) *node {
	for i, key := range r.values.keys {
		if equal(&node{kind: stringKind, text: key}, parent) {
			return r.values.items[i]
		}
	}
	return nil
}

// equal compares an allowed value with v in v's type, so that 8 allows "8".
func equal(allowed *node, v cty.Value) bool {
	if v.IsNull() || allowed.kind == nullKind {
		return v.IsNull() && allowed.kind == nullKind
	}
	if v.Type() == cty.String && allowed.kind == stringKind {
		return v.AsString() == cty.NormalizeString(allowed.text)
	}
	_, converted, faults := constraint{ty: v.Type()}.convert(allowed, subject{})
	return faults == nil && converted.RawEquals(v)
}

// check applies the rule to v, or to each item if v is a collection. known
// holds the other inputs' values; without the parent's, a map validator passes.
func (r *rule) check(v cty.Value, s subject, known map[string]cty.Value, secret map[string]bool) diag.List {
	c := ruleCheck{rule: r, allowed: r.values}
	if r.isMap() {
		parent, ok := known[r.GroupedBy]
		if !ok {
			return nil
		}
		c.hideAllowed = secret[r.GroupedBy]
		c.when = fmt.Sprintf(" when %s is %s", r.GroupedBy, subject{secret: c.hideAllowed}.show(display(parent)))
		if c.allowed = r.group(parent); c.allowed == nil {
			return diag.List{s.errorf("has no allowed value%s", c.when).Fix("choose %s from: %s", r.GroupedBy, enumerate(r.values.keys))}
		}
	}
	c.value(v, s)
	return c.faults
}

type ruleCheck struct {
	builder
	*rule
	allowed *node
	when    string
	// hideAllowed is set when the list would give a sensitive parent away.
	hideAllowed bool
}

func (c *ruleCheck) value(v cty.Value, s subject) {
	listed := c.isList() || c.isMap()
	switch {
	case c.stopped:
	case listed && slices.ContainsFunc(c.allowed.items, func(n *node) bool { return equal(n, v) }):
	case !v.IsNull() && v.CanIterateElements() && (!listed || !slices.ContainsFunc(c.allowed.items, isCollection)):
		i := 0
		for key, item := range v.Elements() {
			if v.Type().IsMapType() || v.Type().IsObjectType() {
				c.value(item, s.key(key.AsString()))
			} else {
				c.value(item, s.index(i))
			}
			i++
		}
	case listed:
		remedy := "choose from: " + enumerate(texts(c.allowed))
		if c.hideAllowed {
			remedy = "choose one of the values that the driver lists for that " + c.GroupedBy
		}
		c.fail(s.errorf("is %s, which is not allowed%s", s.show(display(v)), c.when).Fix("%s", remedy))
	case c.regex != nil:
		c.pattern(v, s)
	default:
		c.bounds(v, s)
	}
}

func isCollection(n *node) bool {
	return n.kind == listKind || n.kind == mapKind
}

func (c *ruleCheck) pattern(v cty.Value, s subject) {
	matched := false
	if !v.IsNull() {
		var err error
		if matched, err = c.regex.Match(scalarText(v)); err != nil {
			c.stop(s.errorf("takes longer than the limit of %s to check against the regex %s", regexTime, c.regex).Fix("give a shorter value, or simplify the regex"))
		}
	}
	if !matched {
		c.fail(s.errorf("is %s, which does not match the regex %s", s.show(display(v)), c.regex).Fix("give a value that matches"))
	}
}

func (c *ruleCheck) bounds(v cty.Value, s subject) {
	number, ok := v, !v.IsNull()
	if ok && v.Type() != cty.Number {
		number, ok = parseNumber(scalarText(v))
	}
	if ok && (c.min == nil || !number.LessThan(*c.min).True()) && (c.max == nil || !number.GreaterThan(*c.max).True()) {
		return
	}
	c.fail(s.errorf("is %s, which is out of range", s.show(display(v))).Fix("give a number %s", c.span()))
}

func (r *rule) span() string {
	switch {
	case r.max == nil:
		return "of at least " + scalarText(*r.min)
	case r.min == nil:
		return "of at most " + scalarText(*r.max)
	}
	return "from " + scalarText(*r.min) + " to " + scalarText(*r.max)
}

func display(v cty.Value) string {
	if v.Type() == cty.String && !v.IsNull() {
		return quote(v.AsString())
	}
	return shorten(hclLiteral(v))
}

// texts spells a list's items as Text reads them.
func texts(list *node) []string {
	out := make([]string, 0, len(list.items))
	for _, n := range list.items {
		if n.isScalar() {
			out = append(out, n.text)
		} else if raw, _, faults := (constraint{ty: cty.DynamicPseudoType}).convert(n, subject{}); faults == nil && n.kind != nullKind {
			out = append(out, string(raw))
		}
	}
	return out
}

// Choices returns the allowed values as text for [Text], or nil when the input
// is free. For a collection they are the allowed items. A map validator gives
// the list that the parent's value in known picks, which may be empty, or all
// its lists together when known lacks the parent.
func (in Input) Choices(known Values) []string {
	r, _ := in.Match.parse(in.Name)
	switch {
	case r == nil:
		return nil
	case r.isList():
		return texts(r.values)
	case !r.isMap():
		return nil
	}
	choices := []string{}
	if n, faults := readJSON(known[r.GroupedBy], topDepth); faults == nil {
		if _, parent, faults := (constraint{ty: cty.DynamicPseudoType}).convert(n, subject{}); faults == nil && r.group(parent) != nil {
			return texts(r.group(parent))
		}
		return choices
	}
	seen := map[string]bool{}
	for _, group := range r.values.items {
		for _, text := range texts(group) {
			if !seen[text] {
				seen[text], choices = true, append(choices, text)
			}
		}
	}
	return choices
}
