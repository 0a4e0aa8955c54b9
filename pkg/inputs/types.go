package inputs

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/oneform-go/oneform/pkg/diag"
)

// constraint is a parsed Input.Type.
type constraint struct {
	ty       cty.Type
	defaults *typeexpr.Defaults
	// shape is listKind or mapKind for a header's bare list or map. Unlike
	// Terraform's list(any), those leave each item its own type.
	shape kind
}

func parseType(text string) (constraint, error) {
	switch text {
	case "string":
		return constraint{ty: cty.String}, nil
	case "number":
		return constraint{ty: cty.Number}, nil
	case "bool":
		return constraint{ty: cty.Bool}, nil
	case "any", "":
		return constraint{ty: cty.DynamicPseudoType}, nil
	case "list", "tuple":
		return constraint{ty: cty.DynamicPseudoType, shape: listKind}, nil
	case "map", "object":
		return constraint{ty: cty.DynamicPseudoType, shape: mapKind}, nil
	}
	if faults := screenHCL([]byte(text)); faults != nil {
		return constraint{}, fmt.Errorf("%s", faults[0].Summary)
	}
	expr, problems := hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos)
	var c constraint
	if !problems.HasErrors() {
		c.ty, c.defaults, problems = typeexpr.TypeConstraintWithDefaults(expr)
	}
	if problems.HasErrors() {
		return c, fmt.Errorf("%s", lowerFirst(strings.TrimSuffix(problems[0].Detail, ".")))
	}
	return c, nil
}

func (in Input) constraint() (constraint, diag.List) {
	c, err := parseType(in.Type)
	if err != nil {
		return c, diag.List{diag.Errorf("input %q has the invalid type %s: %s", in.Name, quote(in.Type), err).At(in.File, in.Line).
			Fix("use string, number, bool, list, map or another Terraform type")}
	}
	return c, nil
}

func (c constraint) isAny() bool {
	return c.ty == cty.DynamicPseudoType && c.shape == nullKind
}

// takesCommas reports whether a,b can spell a value.
func (c constraint) takesCommas() bool {
	if c.ty.IsListType() || c.ty.IsSetType() {
		return c.ty.ElementType().IsPrimitiveType() || c.ty.ElementType() == cty.DynamicPseudoType
	}
	return c.shape == listKind
}

// itemType is what a validator's values are: the type of the input, or of its
// items if it is a collection.
func (c constraint) itemType() cty.Type {
	if c.ty.IsCollectionType() {
		return c.ty.ElementType()
	}
	return c.ty
}

// typeText writes a valid type expression on one line with no comments. Unlike
// typeexpr.TypeString it keeps optional(), defaults and the author's order.
func typeText(expr hcl.Expression) string {
	if word := hcl.ExprAsKeyword(expr); word != "" {
		return word
	}
	var parts []string
	if call, problems := hcl.ExprCall(expr); !problems.HasErrors() {
		for i, argument := range call.Arguments {
			if i == 0 {
				parts = append(parts, typeText(argument))
			} else if v, _ := argument.Value(nil); printable(v) {
				parts = append(parts, hclLiteral(v))
			}
		}
		return call.Name + "(" + strings.Join(parts, ", ") + ")"
	}
	if pairs, problems := hcl.ExprMap(expr); !problems.HasErrors() {
		for _, pair := range pairs {
			parts = append(parts, typeText(pair.Key)+" = "+typeText(pair.Value))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	items, _ := hcl.ExprList(expr)
	for _, item := range items {
		parts = append(parts, typeText(item))
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

func hclLiteral(v cty.Value) string {
	var parts []string
	switch ty := v.Type(); {
	case v.IsNull():
		return "null"
	case ty == cty.String:
		return hclString(v.AsString())
	case ty.IsPrimitiveType():
		return scalarText(v)
	case ty.IsObjectType(), ty.IsMapType():
		for key, item := range v.Elements() {
			parts = append(parts, hclString(key.AsString())+" = "+hclLiteral(item))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	for _, item := range v.Elements() {
		parts = append(parts, hclLiteral(item))
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

func hclString(text string) string {
	var out strings.Builder
	for i, c := range text {
		switch {
		case c == '"', c == '\\':
			out.WriteString(`\` + string(c))
		case c == '\n':
			out.WriteString(`\n`)
		case unicode.IsControl(c), (c == '$' || c == '%') && strings.HasPrefix(strings.TrimLeft(text[i:], "$%"), "{"):
			fmt.Fprintf(&out, `\u%04x`, c)
		default:
			out.WriteRune(c)
		}
	}
	return `"` + out.String() + `"`
}

func child(d *typeexpr.Defaults, key string) *typeexpr.Defaults {
	if d == nil {
		return nil
	}
	return d.Children[key]
}

func optionalDefault(d *typeexpr.Defaults, name string) (cty.Value, bool) {
	if d == nil {
		return cty.NilVal, false
	}
	v, ok := d.DefaultValues[name]
	return v, ok
}
