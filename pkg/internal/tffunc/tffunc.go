// Package tffunc holds those of Terraform's functions whose result depends on
// their arguments alone. Each must fail exactly where Terraform's does, because
// conditions ask can() whether it did.
package tffunc

import (
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// All returns the functions by name. can and try are HCL's, and not among them.
func All() map[string]function.Function {
	all := map[string]function.Function{
		"abs": stdlib.AbsoluteFunc, "ceil": stdlib.CeilFunc, "floor": stdlib.FloorFunc, "log": stdlib.LogFunc,
		"max": stdlib.MaxFunc, "min": stdlib.MinFunc, "parseint": stdlib.ParseIntFunc, "pow": stdlib.PowFunc,
		"signum": stdlib.SignumFunc,

		"chomp": stdlib.ChompFunc, "format": stdlib.FormatFunc, "formatlist": stdlib.FormatListFunc,
		"indent": stdlib.IndentFunc, "join": stdlib.JoinFunc, "lower": stdlib.LowerFunc, "regex": stdlib.RegexFunc,
		"regexall": stdlib.RegexAllFunc, "split": stdlib.SplitFunc, "strrev": stdlib.ReverseFunc,
		"substr": stdlib.SubstrFunc, "title": stdlib.TitleFunc, "trim": stdlib.TrimFunc,
		"trimprefix": stdlib.TrimPrefixFunc, "trimspace": stdlib.TrimSpaceFunc, "trimsuffix": stdlib.TrimSuffixFunc,
		"upper": stdlib.UpperFunc,

		"chunklist": stdlib.ChunklistFunc, "coalescelist": stdlib.CoalesceListFunc, "compact": stdlib.CompactFunc,
		"concat": stdlib.ConcatFunc, "element": stdlib.ElementFunc,
		"flatten": stdlib.FlattenFunc, "keys": stdlib.KeysFunc, "merge": stdlib.MergeFunc, "range": stdlib.RangeFunc,
		"reverse": stdlib.ReverseListFunc, "setintersection": stdlib.SetIntersectionFunc,
		"setproduct": stdlib.SetProductFunc, "setsubtract": stdlib.SetSubtractFunc, "setunion": stdlib.SetUnionFunc,
		"slice": stdlib.SliceFunc, "sort": stdlib.SortFunc, "values": stdlib.ValuesFunc, "zipmap": stdlib.ZipmapFunc,

		"csvdecode": stdlib.CSVDecodeFunc, "jsondecode": stdlib.JSONDecodeFunc, "jsonencode": stdlib.JSONEncodeFunc,
		"formatdate": stdlib.FormatDateFunc, "timeadd": stdlib.TimeAddFunc,

		"tobool": stdlib.MakeToFunc(cty.Bool), "tonumber": stdlib.MakeToFunc(cty.Number), "tostring": stdlib.MakeToFunc(cty.String),
		"tolist": stdlib.MakeToFunc(cty.List(cty.DynamicPseudoType)),
		"tomap":  stdlib.MakeToFunc(cty.Map(cty.DynamicPseudoType)),
		"toset":  stdlib.MakeToFunc(cty.Set(cty.DynamicPseudoType)),
	}
	addCollections(all)
	addStrings(all)
	addNetworks(all)
	return all
}

// Call converts the arguments as HCL does for a call, and calls f.
func Call(f function.Function, args []cty.Value) (cty.Value, error) {
	params := f.Params()
	converted := make([]cty.Value, len(args))
	for i, arg := range args {
		want := cty.DynamicPseudoType
		if i < len(params) {
			want = params[i].Type
		} else if rest := f.VarParam(); rest != nil {
			want = rest.Type
		}
		var err error
		if converted[i], err = convert.Convert(uniform(arg, want), want); err != nil {
			return cty.NilVal, function.NewArgError(i, err)
		}
	}
	return f.Call(converted)
}

// uniform makes a list of a tuple whose items are all of one primitive type,
// such as the result of most for expressions. cty would take quadratic time.
func uniform(v cty.Value, want cty.Type) cty.Value {
	if !want.IsListType() && !want.IsSetType() || !v.Type().IsTupleType() || !v.IsKnown() || v.IsNull() || v.LengthInt() == 0 {
		return v
	}
	types := v.Type().TupleElementTypes()
	for _, ty := range types {
		if !ty.IsPrimitiveType() || ty != types[0] {
			return v
		}
	}
	return cty.ListVal(v.AsValueSlice())
}

// define makes a function of wholly known arguments, none of them null. rest
// is the type of any further arguments, which may be null if it is dynamic.
func define(params []cty.Type, rest cty.Type, impl func(args []cty.Value) (cty.Value, error)) function.Function {
	spec := &function.Spec{
		Type: function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			for _, arg := range args {
				if !arg.IsWhollyKnown() {
					return cty.DynamicVal, nil
				}
			}
			return impl(args)
		},
	}
	for _, ty := range params {
		spec.Params = append(spec.Params, function.Parameter{Name: "argument", Type: ty, AllowDynamicType: true})
	}
	if rest != cty.NilType {
		spec.VarParam = &function.Parameter{Name: "argument", Type: rest, AllowDynamicType: true, AllowNull: rest == cty.DynamicPseudoType}
	}
	return function.New(spec)
}

func fixed(impl func(args []cty.Value) (cty.Value, error), params ...cty.Type) function.Function {
	return define(params, cty.NilType, impl)
}
