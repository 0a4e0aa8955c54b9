package inputs_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/inputs"
)

func TestValidators(t *testing.T) {
	for _, c := range []struct{ input, good, bad, want string }{
		{`type: string, match: {type: list, values: [1.10, no]}`, "1.10", "1.1", "choose from: 1.10, no"},
		{`type: number, match: {type: list, values: ["8", 16]}`, "8.0", "9", "choose from: 8, 16"},
		{`type: bool, match: {type: list, values: [yes]}`, "true", "false", "choose from: true"},
		{`type: list(string), match: {type: list, values: [a, b]}`, "b,a", "a,c", `v[1] is "c"`},
		{`type: list, match: {type: list, values: [[a, b]]}`, "a,b", "b,a", `choose from: ["a","b"]`},
		{`type: number, match: {type: number, values: {min: 0}}`, "0", "-0.5", "at least 0"},
		{`type: number, match: {type: number, values: {max: 9007199254740992}}`, "9007199254740992", "9007199254740993", "at most 9007199254740992"},
		{`type: string, match: {type: number, values: {max: 5}}`, "5", "x", "at most 5"},
		{`type: map(number), match: {type: Number, values: {max: 5}}`, "{a = 5}", "{a = 6}", `v["a"] is 6`},
		{`type: string, match: {type: string, values: {regex: 'b\h'}}`, "abcz", "abz", "does not match"},
		{`type: string, match: {type: string, values: {regex: '^(?!-)[a-z-]+$'}}`, "A\na-b", "-a", "does not match"},
		{`type: string, match: {type: string, values: {regex: '^(a|aa)+$'}}`, "aaa", strings.Repeat("a", 90) + "!", "longer than the limit"},
	} {
		schema, faults := header(t, "- {name: v, "+c.input+"}")
		require.Empty(t, faults)
		assert.Empty(t, schema.Check())
		assert.Empty(t, refused(schema, inputs.Text("v", c.good)), c.input)
		assertFaults(t, refused(schema, inputs.Text("v", c.bad)), c.want)
	}
}

func TestGroupedBy(t *testing.T) {
	schema := sample(t)[1:3]
	assert.JSONEq(t, `{"region":"south","zone":"south-1"}`, resolved(t, schema, texts("region=south", "zone=south-1")...))
	assertFaults(t, refused(schema, texts("region=south")...), `the default of input zone is "north-1", which is not allowed when region is "south" (choose from: south-1)`)
	assertFaults(t, refused(schema, texts("region=west")...), "choose from: north, south")
	assertFaults(t, refused(schema, inputs.JSON("region", []byte("null"))), "input region is null, which is not allowed")
	assert.Empty(t, refused(schema[1:], texts("zone=anywhere")...))

	schema[0].Match = nil
	assertFaults(t, refused(schema, texts("region=west")...), `has no allowed value when region is "west" (choose region from: north, south)`)
}

func TestChoices(t *testing.T) {
	schema := sample(t)
	region, zone := schema[1], schema[2]
	assert.Nil(t, schema[0].Choices(nil))
	assert.Nil(t, schema[3].Choices(nil))
	assert.Equal(t, []string{"north", "south"}, region.Choices(nil))
	assert.Equal(t, []string{"south-1"}, zone.Choices(inputs.Values{"region": json.RawMessage(`"south"`)}))
	assert.Equal(t, []string{}, zone.Choices(inputs.Values{"region": json.RawMessage(`"west"`)}))
	assert.Equal(t, []string{"north-1", "north-2", "south-1"}, zone.Choices(nil))
}

func TestCheck(t *testing.T) {
	const parent = "\n- {name: region, type: string, match: {type: list, values: [a, b]}}"
	for text, want := range map[string]string{
		"- {name: v, default: 9, match: {type: number, values: {max: 5}}}":                    "error t.j2:10: the default of input v is 9",
		"- {name: v, match: {type: map, grouped_by: regon, values: {}}}" + parent:             `not an input (did you mean "region"?)`,
		"- {name: v, match: {type: map, grouped_by: region, values: {a: [x]}}}" + parent:      `warning t.j2:10: the validator of "v" has no list for the region "b"`,
		"- {name: v, match: {type: map, grouped_by: v, values: {}}}":                          "leads back to itself",
		"- {name: v, match: {type: map, grouped_by: w, values: {}}}\n- {name: w, type: list}": "whose type is list",
		"- {name: v, match: {type: list, values: []}}":                                        "allows no value",
		"- {name: v, type: number, match: {type: list, values: [x]}}":                         "does not fit the type number",
		"- {name: v, type: bool, match: {type: number, values: {min: 1}}}":                    "the input is a bool",
	} {
		schema, faults := header(t, text)
		require.Empty(t, faults)
		assertFaults(t, schema.Check(), want)
	}
	schema := typed(t, "number", "default = 0", "validation {", "condition = var.v > 0", `error_message = "Too few."`, "}")
	assertFaults(t, schema.Check(), "terraform/variables.tf:1: the default of input v is invalid: Too few.")
}
