package driver

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/oneform-go/oneform/pkg/inventory"
)

// hostShape is what the Terraform code shows of an entry of provisioned_hosts
// before it has run.
type hostShape struct {
	// attributes are those besides instance_id and instance_ip.
	attributes map[string]hclsyntax.Expression
	// complete is false if a host may have others.
	complete bool
}

// hostShape takes every object with an instance_ip for a host, since the
// output may get its entries from a local or from a module.
func (d *Driver) hostShape() hostShape {
	shape := hostShape{attributes: map[string]hclsyntax.Expression{}}
	found, open := false, false
	visit := func(node hclsyntax.Node) hcl.Diagnostics {
		parts := []hclsyntax.Expression{}
		if object, ok := node.(*hclsyntax.ObjectConsExpr); ok {
			parts = append(parts, object)
		} else if call, ok := node.(*hclsyntax.FunctionCallExpr); ok && call.Name == "merge" {
			parts = call.Args
		}
		all, complete := membersOf(parts...)
		if all["instance_ip"] != nil {
			found, open = true, open || !complete
			maps.Copy(shape.attributes, all)
		}
		return nil
	}
	for _, dir := range d.module.dirs {
		for _, name := range d.files.in(dir) {
			if !isTerraform(name) || !mentions(d.files[name].Data, "instance_ip") {
				continue
			}
			parsed, _ := parseTerraform(d.files, name) // Validate reports what cannot be parsed.
			if body, ok := parsed.(*hclsyntax.Body); ok {
				_ = hclsyntax.VisitAll(body, visit) // visit finds no faults.
			}
		}
	}
	delete(shape.attributes, "instance_id")
	delete(shape.attributes, "instance_ip")
	shape.complete = found && !open
	return shape
}

// membersOf joins the attributes of objects, and reports whether all are written out.
func membersOf(objects ...hclsyntax.Expression) (members map[string]hclsyntax.Expression, complete bool) {
	members, complete = map[string]hclsyntax.Expression{}, true
	for _, expr := range objects {
		object, ok := expr.(*hclsyntax.ObjectConsExpr)
		if !ok {
			complete = false
			continue
		}
		for _, item := range object.Items {
			if key, problems := item.KeyExpr.Value(nil); !problems.HasErrors() && key.Type() == cty.String && key.IsKnown() && !key.IsNull() {
				members[key.AsString()] = item.ValueExpr
			} else {
				complete = false
			}
		}
	}
	return members, complete
}

func sampleAttributes(attributes map[string]hclsyntax.Expression, host inventory.Host) map[string]any {
	values := make(map[string]any, len(attributes))
	for name, expr := range attributes {
		values[name] = sampleAttribute(name, expr, host)
	}
	return values
}

// sampleAttribute makes up a value from the form of the expression, or else
// from the attribute's name. Text differs by host, as it may name the host.
func sampleAttribute(name string, expr hclsyntax.Expression, host inventory.Host) any {
	switch e := expr.(type) {
	case *hclsyntax.ObjectConsExpr:
		members, _ := membersOf(e)
		return sampleAttributes(members, host)
	case *hclsyntax.TupleConsExpr:
		items := make([]any, len(e.Exprs))
		for i, item := range e.Exprs {
			items[i] = sampleAttribute(name, item, host)
		}
		return items
	case *hclsyntax.ForExpr:
		if e.KeyExpr != nil {
			return map[string]any{"example": sampleAttribute(name, e.ValExpr, host)}
		}
		return []any{sampleAttribute(name, e.ValExpr, host)}
	case *hclsyntax.SplatExpr:
		return []any{sampleAttribute(name, nil, host)}
	case *hclsyntax.LiteralValueExpr, *hclsyntax.TemplateExpr:
		if value, problems := e.Value(nil); !problems.HasErrors() && value.IsWhollyKnown() && !value.IsNull() {
			if constant, err := ctyjson.Marshal(value, value.Type()); err == nil {
				return json.RawMessage(constant)
			}
		}
	}
	says := func(words ...string) bool {
		return slices.ContainsFunc(strings.Split(strings.ToLower(name), "_"), func(w string) bool { return slices.Contains(words, w) })
	}
	switch {
	case says("port"):
		return 22
	case says("ips", "addresses"):
		return []any{host.Address}
	case says("ip", "ipv4", "address", "gateway"):
		return host.Address
	}
	return host.ID + "-" + name
}
