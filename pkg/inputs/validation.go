package inputs

import (
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/oneform-go/oneform/pkg/diag"
)

// validation is a validation block of a Terraform variable.
type validation struct {
	condition, message hcl.Expression
}

// check fails only on a condition that is known to be false. Terraform judges
// every other one when it plans.
func (v validation) check(e *evaluator, s subject) diag.List {
	r, _ := e.evaluate(v.condition)
	if holds, err := convert.Convert(r.value, cty.Bool); err != nil || !holds.IsKnown() || holds.IsNull() || holds.True() {
		return nil
	}
	place := v.condition.Range()
	d := s.errorf("fails its validation")
	if message := v.text(e); message != "" {
		d = s.errorf("is invalid: %s", message)
	}
	return diag.List{d.Fix("give a value that meets the condition at %s:%d", place.Filename, place.Start.Line)}
}

// text is the author's message on one line, less the parts that a secret went
// into or that only Terraform can evaluate.
func (v validation) text(e *evaluator) string {
	parts := []hcl.Expression{v.message}
	if template, ok := v.message.(*hclsyntax.TemplateExpr); ok {
		parts = nil
		for _, part := range template.Parts {
			parts = append(parts, part)
		}
	}
	var out strings.Builder
	for _, part := range parts {
		r, _ := e.evaluate(part)
		switch {
		case (r.secret || !printable(r.value)) && len(parts) == 1:
			return ""
		case r.secret:
			out.WriteString("(sensitive value)")
		case !printable(r.value) || r.value.IsNull() || !r.value.Type().IsPrimitiveType():
			out.WriteString("…")
		default:
			out.WriteString(scalarText(r.value))
		}
	}
	// A user's value may be in the message, and must not steer the terminal.
	return strings.Join(strings.FieldsFunc(out.String(), func(c rune) bool { return c == ' ' || unicode.IsControl(c) }), " ")
}
