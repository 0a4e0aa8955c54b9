package inputs

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/oneform-go/oneform/pkg/diag"
)

// variable is a variable block, kept unevaluated until overrides are applied.
type variable struct {
	name        string
	place       hcl.Range
	connection  bool
	attributes  hcl.Attributes
	validations []validation
	faults      diag.List
}

func readVariable(block *hcl.Block) (*variable, diag.List) {
	content, problems := block.Body.Content(&hcl.BodySchema{
		Attributes: []hcl.AttributeSchema{
			{Name: "description"}, {Name: "type"}, {Name: "default"}, {Name: "sensitive"},
			{Name: "nullable"}, {Name: "ephemeral"}, {Name: "deprecated"}, {Name: "const"},
		},
		Blocks: []hcl.BlockHeaderSchema{{Type: "validation"}},
	})
	v := &variable{name: block.Labels[0], place: block.LabelRanges[0], attributes: content.Attributes}
	for _, b := range content.Blocks {
		body, more := b.Body.Content(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{
			{Name: "condition", Required: true}, {Name: "error_message", Required: true},
		}})
		if problems = append(problems, more...); !more.HasErrors() {
			v.validations = append(v.validations, validation{body.Attributes["condition"].Expr, body.Attributes["error_message"].Expr})
		}
	}
	faults := fromHCL(problems)
	reserved := []string{"source", "version", "providers", "count", "for_each", "lifecycle", "depends_on", "locals", "provider", "_"}
	if !hclsyntax.ValidIdentifier(v.name) {
		faults = append(faults, at(diag.Errorf("%s is not a valid variable name", quote(v.name)).Fix(validNames), v.place))
	} else if slices.Contains(reserved, v.name) {
		faults = append(faults, at(diag.Errorf("Terraform reserves the variable name %q", v.name).Fix("rename the variable"), v.place))
	}
	return v, faults
}

const validNames = "use letters, digits, underscores and dashes, and start with a letter or an underscore"

func (v *variable) input() (Input, diag.List) {
	in := Input{
		Name: v.name, Type: "any", Mandatory: true, Connection: v.connection,
		File: v.place.Filename, Line: v.place.Start.Line, validations: v.validations,
		Description: v.constant("description", cty.StringVal("")).AsString(),
		Sensitive:   v.constant("sensitive", cty.False).True(),
		Ephemeral:   v.constant("ephemeral", cty.False).True(),
		notNull:     v.constant("nullable", cty.True).False(),
	}
	c := constraint{ty: cty.DynamicPseudoType}
	if a, ok := v.attributes["type"]; ok {
		c, in.Type = v.constraint(a.Expr)
	} else {
		in.untyped = true
	}
	a, ok := v.attributes["default"]
	if !ok {
		return in, v.faults
	}
	value, problems := a.Expr.Value(nil)
	if problems.HasErrors() {
		return in, append(v.faults, fromHCL(problems)...)
	}
	s := subject{path: v.name, secret: in.Sensitive || in.Ephemeral, isDefault: true, file: a.Range.Filename, line: a.Range.Start.Line}
	if !printable(value) {
		return in, append(v.faults, s.errorf("is a number past the limit").Fix(numberLimits))
	}
	// Terraform's conversion decides, since a default is not ours to refuse;
	// ours only says why.
	converted, err := c.conform(value)
	if err == nil && c.ty.HasDynamicTypes() {
		// Terraform converts a default again when it plans, which can fail.
		_, err = constraint{ty: c.ty}.conform(converted)
	}
	switch {
	case err != nil || !printable(converted):
		_, _, faults := c.convert(nodeOf(value), s)
		if faults == nil {
			faults = diag.List{s.errorf("does not fit the type %s", in.Type).Fix("correct the default or the type")}
		}
		return in, append(v.faults, faults...)
	case converted.IsNull() && in.notNull:
		return in, append(v.faults, s.errorf("is null, but nullable is false").Fix("remove one of the two"))
	}
	in.Default, in.Mandatory = encode(converted, nil), false
	return in, v.faults
}

// constant evaluates an argument, which has the type of its fallback.
func (v *variable) constant(name string, fallback cty.Value) cty.Value {
	a, ok := v.attributes[name]
	if !ok {
		return fallback
	}
	value, problems := a.Expr.Value(nil)
	if problems.HasErrors() {
		v.faults = append(v.faults, fromHCL(problems)...)
		return fallback
	}
	value, err := convert.Convert(value, fallback.Type())
	if err != nil || value.IsNull() || !value.IsKnown() {
		v.faults = append(v.faults, at(diag.Errorf("%s of variable %q has the wrong type", name, v.name).Fix("give it a %s", fallback.Type().FriendlyName()), a.Range))
		return fallback
	}
	return value
}

func (v *variable) constraint(expr hcl.Expression) (constraint, string) {
	switch hcl.ExprAsKeyword(expr) {
	case "list":
		return constraint{ty: cty.List(cty.DynamicPseudoType)}, "list(any)"
	case "map":
		return constraint{ty: cty.Map(cty.DynamicPseudoType)}, "map(any)"
	}
	ty, defaults, problems := typeexpr.TypeConstraintWithDefaults(expr)
	if problems.HasErrors() {
		faults := fromHCL(problems)
		if _, quoted := expr.(*hclsyntax.TemplateExpr); quoted {
			faults[0] = faults[0].Fix("write the type without quotes")
		}
		v.faults = append(v.faults, faults...)
		return constraint{ty: cty.DynamicPseudoType}, "any"
	}
	return constraint{ty: ty, defaults: defaults}, typeText(expr)
}
