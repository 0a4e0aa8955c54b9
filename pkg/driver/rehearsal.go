package driver

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/inputs"
	"github.com/oneform-go/oneform/pkg/inventory"
)

// rehearse renders a deployment when there are no values: with the defaults,
// and with stand-ins for the inputs that have none. A template may want its
// text in some shape, so several are tried. If none renders, the faults are
// those of the first.
func (d *Driver) rehearse(p Deployment) (rendered *inventory.Inventory, faults diag.List) {
	schema := d.Schema(p.template())
	for i, text := range []string{"example", "192.0.2.0/24", "1"} {
		rendered, attempt := d.renderRegistered(p, d.standIn(p, text))
		if rendered != nil {
			return rendered, attempt
		}
		if i == 0 {
			faults = attempt
		}
		if !slices.ContainsFunc(schema, lacksValue) {
			break
		}
	}
	return nil, faults
}

func lacksValue(in inputs.Input) bool { return in.Default == nil && !in.Connection }

// standIn is a context with at least three hosts, and more if that is the default.
func (d *Driver) standIn(p Deployment, text string) inventory.Context {
	values := inputs.Values{}
	for _, in := range d.Schema(p.template()) {
		values[in.Name] = in.Default
		if in.Default == nil {
			values[in.Name] = sampleInput(in, values, text)
		}
	}
	var count int
	if json.Unmarshal(values[hostCountInput], &count) != nil || count < 3 {
		count = 3
	}
	addresses := make([]string, min(count, 100))
	for i := range addresses {
		addresses[i] = fmt.Sprintf("192.0.2.%d", i+1)
	}
	if values[hostCountInput] != nil {
		values[hostCountInput] = toJSON(len(addresses))
	}
	if values[hostListInput] != nil {
		values[hostListInput] = toJSON(addresses)
	}
	return d.offline(p, values, addresses)
}

// sampleInput makes up a value of the input's type, an allowed one if they are listed.
func sampleInput(in inputs.Input, known inputs.Values, text string) json.RawMessage {
	kind := cty.DynamicPseudoType
	if expr, problems := hclsyntax.ParseExpression([]byte(in.Type), "", hcl.InitialPos); !problems.HasErrors() {
		if parsed, _, problems := typeexpr.TypeConstraintWithDefaults(expr); !problems.HasErrors() {
			kind = parsed
		}
	}
	switch in.Type {
	case "list":
		kind = cty.List(cty.String)
	case "map":
		kind = cty.Map(cty.String)
	}
	number := json.Number("1")
	if choices := in.Choices(known); len(choices) > 0 {
		text = choices[0]
		if _, err := json.Number(text).Float64(); err == nil && json.Valid([]byte(text)) {
			number = json.Number(text)
		}
	} else if in.Match != nil {
		var bounds struct{ Min json.Number }
		if json.Unmarshal(in.Match.Values, &bounds) == nil && bounds.Min != "" && bounds.Min != "0" {
			number = bounds.Min
		}
	}
	return toJSON(sampleOf(kind, text, number))
}

func sampleOf(kind cty.Type, text string, number json.Number) any {
	switch {
	case kind == cty.Number:
		return number
	case kind == cty.Bool:
		return true
	case kind.IsMapType():
		return map[string]any{"example": sampleOf(kind.ElementType(), text, number)}
	case kind.IsCollectionType():
		return []any{sampleOf(kind.ElementType(), text, number)}
	case kind.IsTupleType():
		members := []any{}
		for _, member := range kind.TupleElementTypes() {
			members = append(members, sampleOf(member, text, number))
		}
		return members
	case kind.IsObjectType():
		attributes := map[string]any{}
		for name, attribute := range kind.AttributeTypes() {
			attributes[name] = sampleOf(attribute, text, number)
		}
		return attributes
	}
	return text
}
