package inputs

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/oneform-go/oneform/pkg/diag"
)

// readTFVars reads a file of name = value lines.
func readTFVars(data []byte) (*node, diag.List) {
	if faults := screenHCL(data); faults != nil {
		return nil, faults
	}
	if !bytes.HasSuffix(data, []byte("\n")) {
		// A heredoc ends only at a line break.
		data = append(slices.Clip(data), '\n')
	}
	file, problems := hclsyntax.ParseConfig(data, "", hcl.InitialPos)
	if problems.HasErrors() {
		return nil, explainHCL(data, problems)
	}
	var r hclReader
	body, _ := file.Body.(*hclsyntax.Body)
	for _, block := range body.Blocks {
		r.fail(diag.Errorf("%s is a block, and a value file holds only values", quote(block.Type)).At("", block.TypeRange.Start.Line).Fix("write name = { … }"))
	}
	n, seen := &node{kind: mapKind}, map[string]int{}
	for _, a := range slices.SortedFunc(maps.Values(body.Attributes), func(a, b *hclsyntax.Attribute) int {
		return cmp.Compare(a.NameRange.Start.Byte, b.NameRange.Start.Byte)
	}) {
		r.put(n, seen, a.Name, a.NameRange.Start.Line, 0, r.value(a.Expr, 1))
	}
	if len(r.faults) > 0 {
		return nil, r.faults
	}
	return n, nil
}

// readHCL reads one value in which ${ and %{ are text, escaped or not.
func readHCL(text string) (*node, diag.List) {
	data := []byte(strings.NewReplacer("$${", "$${", "%%{", "%%{", "${", "$${", "%{", "%%{").Replace(text) + "\n")
	if faults := screenHCL(data); faults != nil {
		return nil, faults
	}
	expr, problems := hclsyntax.ParseExpression(data, "", hcl.InitialPos)
	if problems.HasErrors() {
		return nil, explainHCL(data, problems)
	}
	var r hclReader
	n := r.value(expr, topDepth)
	if len(r.faults) > 0 {
		return nil, r.faults
	}
	return n, nil
}

// explainHCL leaves out HCL's details, which may quote a sensitive value, and
// the errors after the first, which mostly follow from it.
func explainHCL(data []byte, problems hcl.Diagnostics) diag.List {
	first := problems[0]
	d := diag.Errorf("the HCL is not valid: %s", lowerFirst(first.Summary)).Fix(`write name = "text", ["a", "b"] or {key = "value"}`)
	if first.Subject == nil {
		return diag.List{d}
	}
	switch slip, remedy := hclSlip(data, first); {
	case slip != "":
		d = diag.Errorf("the HCL is not valid: %s", slip).Fix("%s", remedy)
	case first.Summary == "Attribute redefined":
		d = diag.Errorf("%s is given twice: this line is a duplicate", quote(string(first.Subject.SliceBytes(data)))).Fix("keep one of the two")
	case first.Summary == "Invalid escape sequence":
		d = d.Fix(`write a backslash as \\`)
	case strings.Contains(first.Summary, "template"):
		d = d.Fix("close every quote and heredoc; write $${ for ${ and %%%%{ for %%{")
	}
	return diag.List{d.At("", first.Subject.Start.Line)}
}

type hclReader struct{ builder }

// value walks the syntax, where evaluating it would hide a duplicate key.
func (r *hclReader) value(expr hclsyntax.Expression, depth int) *node {
	n := &node{line: expr.Range().Start.Line}
	if !r.admit(depth, 0, n.line) {
		return n
	}
	switch expr := expr.(type) {
	case *hclsyntax.ParenthesesExpr:
		return r.value(expr.Expression, depth)
	case *hclsyntax.TupleConsExpr:
		n.kind = listKind
		for _, item := range expr.Exprs {
			n.items = append(n.items, r.value(item, depth+1))
		}
	case *hclsyntax.ObjectConsExpr:
		n.kind = mapKind
		seen := map[string]int{}
		for _, item := range expr.Items {
			r.put(n, seen, r.key(item.KeyExpr, depth), item.KeyExpr.Range().Start.Line, depth, r.value(item.ValueExpr, depth+1))
		}
	default:
		r.scalar(n, expr)
	}
	return n
}

func (r *hclReader) key(expr hclsyntax.Expression, depth int) string {
	if word := hcl.ExprAsKeyword(expr); word != "" {
		return word
	}
	if key, ok := expr.(*hclsyntax.ObjectConsKeyExpr); ok {
		expr = key.Wrapped
	}
	n := r.value(expr, depth+1)
	if !n.isScalar() && len(r.faults) == 0 {
		r.fail(diag.Errorf("a key is not text").At("", n.line).Fix("put the key in double quotes"))
	}
	return n.text
}

func (r *hclReader) scalar(n *node, expr hclsyntax.Expression) {
	if !isLiteral(expr) && !isArithmetic(expr) {
		d := diag.Errorf("a value is a reference, a function call or other code").At("", n.line).Fix("put text in double quotes")
		switch expr.(type) {
		case *hclsyntax.TemplateExpr, *hclsyntax.TemplateWrapExpr:
			d = diag.Errorf("a string holds ${ or %%{, which HCL reads as code").At("", n.line).Fix("write $${ or %%%%{ to keep it as text")
		}
		r.fail(d)
		return
	}
	v, problems := expr.Value(nil)
	if problems.HasErrors() || !printable(v) {
		r.fail(diag.Errorf("the arithmetic gives no number within the limits").At("", n.line).Fix(numberLimits))
		return
	}
	scalar := nodeOf(v)
	n.kind, n.text = scalar.kind, scalar.text
}

func isLiteral(expr hclsyntax.Expression) bool {
	switch expr := expr.(type) {
	case *hclsyntax.LiteralValueExpr:
		return true
	case *hclsyntax.TemplateExpr:
		return !slices.ContainsFunc(expr.Parts, func(part hclsyntax.Expression) bool {
			literal, ok := part.(*hclsyntax.LiteralValueExpr)
			return !ok || literal.Val.Type() != cty.String
		})
	}
	return false
}

// isArithmetic allows -1 and 4 * 1024, whose cost the length of the text bounds.
func isArithmetic(expr hclsyntax.Expression) bool {
	switch expr := expr.(type) {
	case *hclsyntax.LiteralValueExpr:
		return expr.Val.Type() == cty.Number
	case *hclsyntax.ParenthesesExpr:
		return isArithmetic(expr.Expression)
	case *hclsyntax.UnaryOpExpr:
		return isArithmetic(expr.Val)
	case *hclsyntax.BinaryOpExpr:
		return expr.Op != hclsyntax.OpModulo && expr.Op.Type == cty.Number && isArithmetic(expr.LHS) && isArithmetic(expr.RHS)
	}
	return false
}
