package inputs

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"
)

type keywords = map[string]any

// JSONSchema describes a file of values for s in JSON Schema 2020-12, with the
// properties in s's order. It asks for each value in its own type, where Resolve
// also converts "3". It leaves out validation blocks, the defaults of sensitive
// inputs, and a regex that JSON Schema's dialect cannot express.
func (s Schema) JSONSchema() json.RawMessage {
	r := s.newResolution()
	var properties [][]byte
	var groups []any
	required := []string{}
	for _, in := range r.inputs {
		c, err := parseType(in.Type)
		if err != nil {
			c = constraint{ty: cty.DynamicPseudoType}
		}
		if in.Default == nil {
			required = append(required, in.Name)
		}
		property := in.property(c, r.secret[in.Name])
		properties = append(properties, slices.Concat(marshal(in.Name), []byte(":"), marshal(property)))
		groups = append(groups, r.inputs.groupConditions(in, c)...)
	}
	return marshal(struct {
		Schema     string          `json:"$schema"`
		Type       string          `json:"type"`
		Properties json.RawMessage `json:"properties"`
		Required   []string        `json:"required"`
		Additional bool            `json:"additionalProperties"`
		AllOf      []any           `json:"allOf,omitempty"`
	}{
		Schema: "https://json-schema.org/draft/2020-12/schema", Type: "object", Required: required, AllOf: groups,
		Properties: slices.Concat([]byte("{"), bytes.Join(properties, []byte(",")), []byte("}")),
	})
}

func (in Input) property(c constraint, secret bool) keywords {
	if secret {
		c.defaults = nil
	}
	property := typeSchema(c.ty, c.defaults)
	switch c.shape {
	case listKind:
		property["type"] = "array"
	case mapKind:
		property["type"] = "object"
	default:
	}
	if in.Description != "" {
		property["description"] = in.Description
	}
	if secret {
		property["writeOnly"] = true
	} else if json.Valid(in.Default) {
		property["default"] = in.Default
	}
	if r, _ := in.Match.parse(in.Name); r != nil {
		restrict(property, c, r, r.values)
	}
	if in.defaultsToNull() {
		allowNull(property)
	}
	return property
}

func allowNull(schema keywords) {
	if name, ok := schema["type"].(string); ok {
		schema["type"] = []string{name, "null"}
	}
	if values, ok := schema["enum"].([]any); ok {
		schema["enum"] = append(values, nil)
	}
}

func typeSchema(ty cty.Type, d *typeexpr.Defaults) keywords {
	switch {
	case ty == cty.String:
		return keywords{"type": "string"}
	case ty == cty.Number:
		return keywords{"type": "number"}
	case ty == cty.Bool:
		return keywords{"type": "boolean"}
	case ty.IsListType(), ty.IsSetType():
		return keywords{"type": "array", "items": typeSchema(ty.ElementType(), child(d, ""))}
	case ty.IsMapType():
		return keywords{"type": "object", "additionalProperties": typeSchema(ty.ElementType(), child(d, ""))}
	case ty.IsTupleType():
		schema := keywords{"type": "array", "minItems": ty.Length(), "maxItems": ty.Length()}
		var items []any
		for i, item := range ty.TupleElementTypes() {
			items = append(items, typeSchema(item, child(d, strconv.Itoa(i))))
			schema["prefixItems"] = items
		}
		return schema
	case ty.IsObjectType():
		properties, required := keywords{}, []string{}
		for _, name := range slices.Sorted(maps.Keys(ty.AttributeTypes())) {
			property := typeSchema(ty.AttributeType(name), child(d, name))
			if properties[name] = property; !ty.AttributeOptional(name) {
				required = append(required, name)
				continue
			}
			allowNull(property)
			if v, ok := optionalDefault(d, name); ok && printable(v) {
				property["default"] = plain(v, nil)
			}
		}
		return keywords{"type": "object", "properties": properties, "required": required, "additionalProperties": false}
	}
	return keywords{}
}

// restrict adds a validator to the schema of a value, or of its items. allowed
// is a list of values, or a map validator's map of them.
func restrict(schema keywords, c constraint, r *rule, allowed *node) {
	listed := r.isList() || r.isMap()
	values := allowed.items
	if allowed.kind == mapKind {
		values = nil
		for _, group := range allowed.items {
			values = append(values, group.items...)
		}
	}
	if (c.ty.IsCollectionType() || c.shape != nullKind) && (!listed || !slices.ContainsFunc(values, isCollection)) {
		key := "items"
		if c.ty.IsMapType() || c.shape == mapKind {
			key = "additionalProperties"
		}
		items, ok := schema[key].(keywords)
		if !ok {
			items = keywords{}
		}
		restrict(items, constraint{ty: c.itemType()}, r, allowed)
		schema[key] = items
		return
	}
	switch {
	case listed:
		schema["enum"] = enum(values, c)
	case r.regex != nil:
		if pattern, ok := r.regex.Portable(); ok {
			schema["pattern"] = pattern
		} else {
			schema["$comment"] = "must match the Ruby regex " + r.regex.String()
		}
	}
	if r.min != nil {
		schema["minimum"] = plain(*r.min, nil)
	}
	if r.max != nil {
		schema["maximum"] = plain(*r.max, nil)
	}
}

func enum(values []*node, c constraint) []any {
	out, seen := []any{}, map[string]bool{}
	for _, n := range values {
		if raw, _, faults := c.convert(n, subject{}); faults == nil && n.kind != nullKind && !seen[string(raw)] {
			out, seen[string(raw)] = append(out, raw), true
		}
	}
	return out
}

// groupConditions turns a map validator into one if and then for each group.
func (s Schema) groupConditions(in Input, c constraint) []any {
	r, _ := in.Match.parse(in.Name)
	if r == nil || !r.isMap() {
		return nil
	}
	parent, ok := s.Lookup(r.GroupedBy)
	parentType, err := parseType(parent.Type)
	if !ok || err != nil {
		return nil
	}
	var conditions []any
	for i, key := range r.values.keys {
		value, _, faults := parentType.convert(&node{kind: stringKind, text: key}, subject{})
		if faults != nil {
			continue
		}
		when := keywords{"properties": keywords{parent.Name: keywords{"const": value}}}
		// Without required, the condition also holds when the default applies.
		if parent.Sensitive || parent.Ephemeral || !bytes.Equal(parent.Default, value) {
			when["required"] = []string{parent.Name}
		}
		then := keywords{}
		if restrict(then, c, r, r.values.items[i]); in.defaultsToNull() {
			allowNull(then)
		}
		conditions = append(conditions, keywords{"if": when, "then": keywords{"properties": keywords{in.Name: then}}})
	}
	return conditions
}
