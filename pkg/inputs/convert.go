package inputs

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/oneform-go/oneform/pkg/diag"
)

// convert gives n the constraint's type as Terraform would, except that it
// refuses the object attributes that Terraform drops.
func (c constraint) convert(n *node, s subject) (json.RawMessage, cty.Value, diag.List) {
	k := converter{loose: c.ty.HasDynamicTypes(), spelling: map[string]string{}}
	if c.shape != nullKind && n.kind != nullKind && n.kind != c.shape {
		k.wrongKind(n, c.shape, s)
		return nil, cty.NilVal, k.faults
	}
	v := k.value(n, c.ty, c.defaults, s)
	if len(k.faults) > 0 {
		return nil, cty.NilVal, k.faults
	}
	if k.loose {
		var err error
		if v, err = c.conform(v); err != nil || !printable(v) {
			// cty's message may quote the keys of a sensitive value.
			return nil, cty.NilVal, diag.List{s.errorf("has items of different types").
				Fix("where its type says any, all items of a list, set or map must have one type")}
		}
	}
	return encode(v, k.spelling), v, nil
}

// conform is Terraform's own conversion.
func (c constraint) conform(v cty.Value) (result cty.Value, err error) {
	// cty panics on some mixtures of null and any.
	defer func() {
		if recover() != nil {
			err = errors.New("its items have no common type")
		}
	}()
	if c.defaults != nil && !v.IsNull() {
		v = c.defaults.Apply(v)
	}
	return convert.Convert(v, c.ty)
}

// converter finds every fault with its path, in linear time; cty stops at the
// first and takes quadratic time over a list.
type converter struct {
	builder
	// loose is set when the type holds any. Then the walk only checks, and
	// leaves defaults and the finding of common types to cty.
	loose    bool
	spelling map[string]string
}

func (k *converter) value(n *node, ty cty.Type, d *typeexpr.Defaults, s subject) cty.Value {
	if s.file != "" && n.line > 0 && !s.isDefault {
		s.line = n.line
	}
	switch {
	case k.stopped:
		return cty.DynamicVal
	case n.kind == nullKind && k.loose:
		return cty.NullVal(cty.DynamicPseudoType)
	case n.kind == nullKind:
		return cty.NullVal(ty.WithoutOptionalAttributesDeep())
	case ty == cty.DynamicPseudoType:
		return k.untyped(n.settled(), s)
	case ty.IsPrimitiveType():
		return k.scalar(n, ty, s)
	case ty.IsObjectType() && n.kind == mapKind:
		return k.object(n, ty, d, s)
	case ty.IsMapType() && n.kind == mapKind:
		return k.mapping(n, ty, d, s)
	case ty.IsObjectType(), ty.IsMapType():
		return k.wrongKind(n, mapKind, s)
	case n.kind != listKind:
		return k.wrongKind(n, listKind, s)
	case ty.IsTupleType():
		return k.tuple(n, ty, d, s)
	}
	return k.list(n, ty, d, s)
}

func (k *converter) untyped(n *node, s subject) cty.Value {
	switch n.kind {
	case boolKind:
		return k.scalar(n, cty.Bool, s)
	case numberKind:
		return k.scalar(n, cty.Number, s)
	case listKind:
		return cty.TupleVal(k.items(n, cty.DynamicPseudoType, nil, s))
	case mapKind:
		return cty.ObjectVal(k.entries(n, cty.DynamicPseudoType, nil, s))
	default:
		return k.text(n.text)
	}
}

func (k *converter) text(text string) cty.Value {
	v := cty.StringVal(text)
	if v.AsString() != text {
		k.spelling[v.AsString()] = text
	}
	return v
}

func (k *converter) scalar(n *node, ty cty.Type, s subject) cty.Value {
	switch {
	case ty == cty.String && n.kind == numberKind:
		if v := k.number(n, s); v.IsKnown() {
			return cty.StringVal(scalarText(v))
		}
		return cty.DynamicVal
	case ty == cty.String && n.isScalar():
		return k.text(n.text)
	case ty == cty.String:
		return k.wrongKind(n, stringKind, s)
	case ty == cty.Number:
		return k.number(n, s)
	}
	if value, ok := yamlBool(n.text); ok && (n.kind == plainKind || n.text == strconv.FormatBool(value)) {
		return cty.BoolVal(value)
	}
	if n.kind != numberKind && (n.text == "1" || n.text == "0") {
		return cty.BoolVal(n.text == "1")
	}
	return k.wrongKind(n, boolKind, s)
}

func (k *converter) number(n *node, s subject) cty.Value {
	text := n.text
	if n.kind == plainKind {
		if looksOctal(text) {
			k.fail(s.errorf("is %s, which YAML may read as octal or as decimal", s.show(shorten(text))).Fix("remove the leading zero, or write 0o for octal"))
			return cty.DynamicVal
		}
		text = yamlDecimal(text)
	}
	if v, ok := parseNumber(text); ok {
		return v
	}
	if isDecimal(text) {
		k.fail(s.errorf("is a number past the limit").Fix(numberLimits))
		return cty.DynamicVal
	}
	return k.wrongKind(n, numberKind, s)
}

func (k *converter) wrongKind(n *node, want kind, s subject) cty.Value {
	got := s.show(quote(n.text))
	switch n.kind {
	case listKind:
		got = "a list"
	case mapKind:
		got = "a map"
	case numberKind, boolKind:
		got = s.show(shorten(n.text))
	default:
	}
	name, remedy := "a string", "put the text in quotes"
	switch want {
	case boolKind:
		name, remedy = "a bool", "write true or false"
	case numberKind:
		name, remedy = "a number", "write it like 3 or 2.5, with no unit or separator"
	case listKind:
		name, remedy = "a list", `write it like ["a", "b"]`
	case mapKind:
		name, remedy = "a map", `write it like {"key": "value"}`
	default:
	}
	k.fail(s.errorf("must be %s, but is %s", name, got).Fix("%s", remedy))
	return cty.DynamicVal
}

func (k *converter) items(n *node, item cty.Type, d *typeexpr.Defaults, s subject) []cty.Value {
	values := make([]cty.Value, len(n.items))
	for i := range n.items {
		values[i] = k.value(n.items[i], item, child(d, ""), s.index(i))
	}
	return values
}

func (k *converter) entries(n *node, item cty.Type, d *typeexpr.Defaults, s subject) map[string]cty.Value {
	values := make(map[string]cty.Value, len(n.items))
	for i, key := range n.keys {
		normal := k.text(key).AsString()
		if _, ok := values[normal]; ok {
			k.fail(s.key(key).errorf("is given twice, in two Unicode spellings").Fix("keep one of the two"))
		}
		values[normal] = k.value(n.items[i], item, child(d, ""), s.key(key))
	}
	return values
}

// direct reports whether a collection can be built without cty's help.
func (k *converter) direct(values []cty.Value, s subject) bool {
	if len(k.faults) > 0 {
		return false
	}
	if !k.loose {
		return true
	}
	if len(values) <= maxUnified {
		return false
	}
	first := values[0].Type()
	if first.IsPrimitiveType() && !slices.ContainsFunc(values, func(v cty.Value) bool { return !first.Equals(v.Type()) }) {
		return true
	}
	k.fail(s.errorf("has more items than the limit of %d for a type that holds any", maxUnified).Fix("declare the type in full"))
	return false
}

func (k *converter) list(n *node, ty cty.Type, d *typeexpr.Defaults, s subject) cty.Value {
	values := k.items(n, ty.ElementType(), d, s)
	if ty.IsSetType() && len(k.faults) == 0 && crowded(values) {
		k.fail(s.errorf("has more than the limit of %d items whose numbers agree in the first ten digits", maxAlike).Fix("declare a list, or a set of strings"))
	}
	switch {
	case !k.direct(values, s):
		return cty.TupleVal(values)
	case ty.IsSetType() && len(values) == 0:
		return cty.SetValEmpty(ty.ElementType().WithoutOptionalAttributesDeep())
	case ty.IsSetType():
		return cty.SetVal(values)
	case len(values) == 0:
		return cty.ListValEmpty(ty.ElementType().WithoutOptionalAttributesDeep())
	}
	return cty.ListVal(values)
}

func (k *converter) mapping(n *node, ty cty.Type, d *typeexpr.Defaults, s subject) cty.Value {
	values := k.entries(n, ty.ElementType(), d, s)
	switch {
	case !k.direct(slices.Collect(maps.Values(values)), s):
		return cty.ObjectVal(values)
	case len(values) == 0:
		return cty.MapValEmpty(ty.ElementType().WithoutOptionalAttributesDeep())
	}
	return cty.MapVal(values)
}

func (k *converter) tuple(n *node, ty cty.Type, d *typeexpr.Defaults, s subject) cty.Value {
	if len(n.items) != ty.Length() {
		k.fail(s.errorf("must have exactly %d items", ty.Length()).Fix("its type is %s", typeexpr.TypeString(ty)))
		return cty.DynamicVal
	}
	values := make([]cty.Value, len(n.items))
	for i := range n.items {
		values[i] = k.value(n.items[i], ty.TupleElementType(i), child(d, strconv.Itoa(i)), s.index(i))
	}
	return cty.TupleVal(values)
}

func (k *converter) object(n *node, ty cty.Type, d *typeexpr.Defaults, s subject) cty.Value {
	names := slices.Sorted(maps.Keys(ty.AttributeTypes()))
	values := make(map[string]cty.Value, len(names))
	for i, key := range n.keys {
		if ty.HasAttribute(key) {
			name := cty.NormalizeString(key)
			values[name] = k.value(n.items[i], ty.AttributeType(name), child(d, name), s.attribute(name))
		} else if !k.stopped {
			k.fail(unknownAttribute(key, n.items[i].line, names, s))
		}
	}
	for _, name := range names {
		v, given := values[name]
		switch {
		case !given && !ty.AttributeOptional(name):
			k.fail(s.attribute(name).errorf("is missing").Fix("add it; its type is %s", typeexpr.TypeString(ty.AttributeType(name))))
		case k.loose, given && !v.IsNull():
		default:
			values[name] = k.absent(ty.AttributeType(name), d, name, s)
		}
	}
	return cty.ObjectVal(values)
}

// absent is the value of an attribute that is left out or null.
func (k *converter) absent(ty cty.Type, d *typeexpr.Defaults, name string, s subject) cty.Value {
	fallback, ok := optionalDefault(d, name)
	if !ok {
		return cty.NullVal(ty.WithoutOptionalAttributesDeep())
	}
	v, err := constraint{ty: ty, defaults: d.Children[name]}.conform(fallback)
	if err != nil || !printable(v) {
		k.fail(s.attribute(name).errorf("has a default that does not fit its type").Fix("correct optional() in the driver"))
		return cty.DynamicVal
	}
	return v
}

func unknownAttribute(key string, line int, names []string, s subject) diag.Diagnostic {
	if s.file != "" && !s.isDefault {
		s.line = line
	}
	remedy := suggest(key, "attributes", names)
	if s.secret {
		return s.errorf("has an attribute that its type does not declare").Fix("%s", remedy)
	}
	quoted := quote(key)
	return s.attribute(quoted[1:len(quoted)-1]).errorf("is not an attribute that the type declares").Fix("%s", remedy)
}
