package tffunc

import (
	"errors"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

func addCollections(all map[string]function.Function) {
	dynamic := cty.DynamicPseudoType
	all["alltrue"] = fixed(allTrue, cty.List(cty.Bool))
	all["anytrue"] = fixed(anyTrue, cty.List(cty.Bool))
	all["coalesce"] = define(nil, dynamic, coalesce)
	all["contains"] = fixed(stdlib.ContainsFunc.Call, dynamic, dynamic) // cty's alone allows null
	all["distinct"] = fixed(distinct, cty.List(dynamic))
	all["index"] = fixed(index, dynamic, dynamic)
	all["length"] = fixed(length, dynamic)
	all["lookup"] = define([]cty.Type{dynamic, cty.String}, dynamic, lookup)
	all["one"] = fixed(one, dynamic)
	all["sum"] = fixed(sum, dynamic)
	// Values carry no marks here; the caller tracks what is sensitive.
	all["nonsensitive"] = define(nil, dynamic, identity)
	all["sensitive"] = all["nonsensitive"]
}

func identity(args []cty.Value) (cty.Value, error) {
	if len(args) != 1 {
		return cty.NilVal, errors.New("one argument is required")
	}
	return args[0], nil
}

func allTrue(args []cty.Value) (cty.Value, error) {
	for _, v := range args[0].Elements() {
		if v.IsNull() || v.False() {
			return cty.False, nil
		}
	}
	return cty.True, nil
}

func anyTrue(args []cty.Value) (cty.Value, error) {
	for _, v := range args[0].Elements() {
		if !v.IsNull() && v.True() {
			return cty.True, nil
		}
	}
	return cty.False, nil
}

// coalesce differs from cty's in that it also passes over empty strings.
func coalesce(args []cty.Value) (cty.Value, error) {
	types := make([]cty.Type, len(args))
	for i, arg := range args {
		types[i] = arg.Type()
	}
	common, _ := convert.UnifyUnsafe(types)
	if common == cty.NilType {
		return cty.NilVal, errors.New("all arguments must have one type")
	}
	for _, arg := range args {
		v, err := convert.Convert(arg, common)
		if err != nil {
			return cty.NilVal, err
		}
		if !v.IsNull() && (common != cty.String || v.AsString() != "") {
			return v, nil
		}
	}
	return cty.NilVal, errors.New("every argument is null or empty")
}

// distinct takes linear time where cty's takes quadratic, which matters for the
// usual check that a list of hosts has no duplicate.
func distinct(args []cty.Value) (cty.Value, error) {
	if args[0].LengthInt() == 0 {
		return args[0], nil
	}
	seen := cty.NewValueSet(args[0].Type().ElementType())
	var kept []cty.Value
	for _, v := range args[0].Elements() {
		if !seen.Has(v) {
			seen.Add(v)
			kept = append(kept, v)
		}
	}
	return cty.ListVal(kept), nil
}

func index(args []cty.Value) (cty.Value, error) {
	if ty := args[0].Type(); !ty.IsListType() && !ty.IsTupleType() {
		return cty.NilVal, errors.New("the argument must be a list")
	}
	for i, v := range args[0].Elements() {
		if v.Equals(args[1]).True() {
			return i, nil
		}
	}
	return cty.NilVal, errors.New("the item is not in the list")
}

func length(args []cty.Value) (cty.Value, error) {
	switch v := args[0]; {
	case v.Type() == cty.String:
		return stdlib.Strlen(v)
	case v.CanIterateElements():
		return cty.NumberIntVal(int64(v.LengthInt())), nil
	}
	return cty.NilVal, errors.New("the argument must be a string or a collection")
}

// lookup differs from cty's in that the default may be absent or null.
func lookup(args []cty.Value) (cty.Value, error) {
	from, key, ty := args[0], args[1], args[0].Type()
	if len(args) > 3 || !ty.IsObjectType() && !ty.IsMapType() {
		return cty.NilVal, errors.New("the arguments must be a map, a key and at most one default")
	}
	if ty.IsMapType() && len(args) == 3 {
		fallback, err := convert.Convert(args[2], ty.ElementType())
		if err != nil || from.HasIndex(key).False() {
			return fallback, err
		}
	}
	switch {
	case ty.IsMapType() && from.HasIndex(key).True():
		return from.Index(key), nil
	case ty.IsObjectType() && ty.HasAttribute(key.AsString()):
		return from.GetAttr(key.AsString()), nil
	case len(args) == 3:
		return args[2], nil
	}
	return cty.NilVal, errors.New("the key is not in the map")
}

func isSequence(ty cty.Type) bool {
	return ty.IsListType() || ty.IsSetType() || ty.IsTupleType()
}

func one(args []cty.Value) (cty.Value, error) {
	switch v := args[0]; {
	case !isSequence(v.Type()) || v.LengthInt() > 1:
		return cty.NilVal, errors.New("the argument must be a list of at most one item")
	case v.LengthInt() == 1:
		return v.AsValueSlice()[0], nil
	case v.Type().IsTupleType():
		return cty.NullVal(cty.DynamicPseudoType), nil
	default:
		return cty.NullVal(v.Type().ElementType()), nil
	}
}

func sum(args []cty.Value) (cty.Value, error) {
	notNumbers := errors.New("the argument must be a list of one or more numbers")
	if !isSequence(args[0].Type()) || args[0].LengthInt() == 0 {
		return cty.NilVal, notNumbers
	}
	total := cty.Zero
	for _, v := range args[0].Elements() {
		number, err := convert.Convert(v, cty.Number)
		if err != nil || number.IsNull() {
			return cty.NilVal, notNumbers
		}
		total = total.Add(number)
	}
	return total, nil
}
