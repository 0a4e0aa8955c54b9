package inputs

import (
	"errors"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/oneform-go/oneform/pkg/internal/tffunc"
)

// locals holds a module's local values. Its inputs share one pointer.
type locals *map[string]*hcl.Attribute

// evaluator evaluates a module's expressions as far as it can without
// Terraform. Whatever it lacks, be it a function, a resource, a variable or
// time, is an unknown value and never an error, which can() would read as false.
type evaluator struct {
	variables map[string]cty.Value
	secret    map[string]bool
	functions map[string]function.Function
	deadline  time.Time

	locals locals
	done   map[string]result
	// problems holds the errors of the locals that were evaluated.
	problems hcl.Diagnostics
}

// result is a value, and whether a secret went into it.
type result struct {
	value  cty.Value
	secret bool
}

func newEvaluator(variables map[string]cty.Value, secret map[string]bool) *evaluator {
	return &evaluator{variables: variables, secret: secret, functions: tffunc.All(), deadline: time.Now().Add(evaluationTime)}
}

// use picks the module whose locals are in scope.
func (e *evaluator) use(l locals) {
	if e.done == nil || l != e.locals {
		e.locals, e.done = l, map[string]result{}
	}
}

func (e *evaluator) evaluate(expr hcl.Expression) (r result, problems hcl.Diagnostics) {
	defer func() {
		if recover() != nil {
			r, problems = result{value: cty.DynamicVal, secret: true}, nil
		}
	}()
	ctx := &hcl.EvalContext{Variables: map[string]cty.Value{}, Functions: map[string]function.Function{}}
	scopes := map[string]map[string]cty.Value{"var": {}, "local": {}}
	for _, reference := range expr.Variables() {
		root, name := reference.RootName(), secondName(reference)
		if scopes[root] == nil || name == "" {
			ctx.Variables[root] = cty.DynamicVal
			continue
		}
		found := e.lookup(root, name)
		scopes[root][name], r.secret = found.value, r.secret || found.secret
	}
	for root, values := range scopes {
		if _, opaque := ctx.Variables[root]; !opaque {
			ctx.Variables[root] = cty.ObjectVal(values)
		}
	}
	visitCalls(expr, func(name string) { ctx.Functions[name] = e.function(name) })
	r.value, problems = expr.Value(ctx)
	if problems.HasErrors() {
		r.value = cty.DynamicVal
	}
	return r, problems
}

func secondName(reference hcl.Traversal) string {
	if len(reference) > 1 {
		switch step := reference[1].(type) {
		case hcl.TraverseAttr:
			return step.Name
		case hcl.TraverseIndex:
			if step.Key.Type() == cty.String {
				return step.Key.AsString()
			}
		}
	}
	return ""
}

func (e *evaluator) lookup(root, name string) result {
	unknown := result{value: cty.DynamicVal}
	if root == "var" {
		if v, ok := e.variables[name]; ok && !spellsHugeNumber(v) {
			return result{v, e.secret[name]}
		}
		return unknown
	}
	if r, ok := e.done[name]; ok {
		return r
	}
	local, ok := (*e.locals)[name]
	if !ok {
		return unknown
	}
	e.done[name] = unknown // ends a cycle
	r, problems := e.evaluate(local.Expr)
	e.done[name], e.problems = r, append(e.problems, problems...)
	return r
}

// spellsHugeNumber reports whether v holds a string such as "1e999999999", on
// which a condition's arithmetic would spend gigabytes.
func spellsHugeNumber(v cty.Value) bool {
	for _, part := range cty.DeepValues(v) {
		if part.Type() == cty.String && !part.IsNull() {
			if _, exponent, ok := splitDecimal(part.AsString()); ok && len(exponent) > 5 {
				return true
			}
		}
	}
	return false
}

func (e *evaluator) function(name string) function.Function {
	switch name {
	case "can":
		return tryfunc.CanFunc
	case "try":
		return tryfunc.TryFunc
	}
	f, known := e.functions[name]
	return function.New(&function.Spec{
		VarParam: &function.Parameter{Name: "argument", Type: cty.DynamicPseudoType, AllowNull: true, AllowUnknown: true, AllowDynamicType: true},
		Type:     function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			if !known || time.Now().After(e.deadline) {
				return cty.DynamicVal, nil
			}
			for _, arg := range args {
				if !arg.IsKnown() {
					return cty.DynamicVal, nil
				}
			}
			v, err := tffunc.Call(f, args)
			if _, panicked := errors.AsType[function.PanicError](err); panicked {
				return cty.DynamicVal, nil
			}
			return v, err
		},
	})
}

// visitCalls names each function that expr calls.
func visitCalls(expr hcl.Expression, visit func(name string)) {
	if native, ok := expr.(hclsyntax.Expression); ok {
		_ = hclsyntax.VisitAll(native, func(n hclsyntax.Node) hcl.Diagnostics {
			if call, ok := n.(*hclsyntax.FunctionCallExpr); ok {
				visit(call.Name)
			}
			return nil
		})
		return
	}
	// In JSON, each string is a template.
	literal, _ := expr.Value(nil)
	for _, part := range cty.DeepValues(literal) {
		if part.Type() == cty.String && part.IsKnown() && !part.IsNull() {
			if template, problems := hclsyntax.ParseTemplate([]byte(part.AsString()), "", hcl.InitialPos); !problems.HasErrors() {
				visitCalls(template, visit)
			}
		}
	}
}
