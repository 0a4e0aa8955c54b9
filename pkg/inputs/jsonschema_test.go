package inputs_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/inputs"
)

// compile also checks the schema against the metaschema of its draft.
func compile(t *testing.T, schema inputs.Schema) *jsonschema.Schema {
	t.Helper()
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(schema.JSONSchema()))
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource("inputs.json", document))
	compiled, err := compiler.Compile("inputs.json")
	require.NoError(t, err)
	return compiled
}

func TestJSONSchemaAgreesWithResolve(t *testing.T) {
	extra, faults := header(t, `
- {name: pair, type: "tuple([string, bool])", default: null}
- {name: ports, type: list(number), default: [], match: {type: number, values: {max: 9}}}
- {name: free, type: map, default: {}, match: {type: list, values: [a]}}
- {name: nic, type: string, default: null, match: {type: list, values: [eth0]}}
- {name: word, type: string, default: a, match: {type: string, values: {regex: '\A(?!-)'}}}
`)
	require.Empty(t, faults)
	schema := append(sample(t), extra...)
	compiled := compile(t, schema)
	assert.Equal(t, 2020, compiled.DraftVersion)

	const base = `"token": "t", "label": "a"`
	for text, valid := range map[string]bool{
		base:                         true,
		`"label": "a"`:               false,
		`"token": "t", "label": "A"`: false,
		base + `, "typo": 1`:         false,
		base + `, "zone": "north-2"`: true,
		base + `, "zone": "south-1"`: false,
		base + `, "region": "west"`:  false,
		base + `, "region": "south", "zone": "south-1"`:    true,
		base + `, "region": "south", "zone": "north-1"`:    false,
		base + `, "oneform_hosts": 8, "image": null`:       true,
		base + `, "oneform_hosts": 9`:                      false,
		base + `, "disks": [{"mount": "/", "size": null}]`: true,
		base + `, "disks": [{"mount": "/", "szie": 1}]`:    false,
		base + `, "disks": [{}]`:                           false,
		base + `, "tags": {"a": []}`:                       false,
		base + `, "pair": ["a", true], "ports": [9]`:       true,
		base + `, "pair": ["a"]`:                           false,
		base + `, "ports": [10]`:                           false,
		base + `, "free": {"k": "a"}, "nic": null`:         true,
		base + `, "free": {"k": "b"}`:                      false,
	} {
		text = "{" + text + "}"
		instance, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		require.NoError(t, err)
		assert.Equal(t, valid, compiled.Validate(instance) == nil, text)
		assert.Equal(t, valid, refused(schema, parse(t, "a.json", text)...) == nil, text)
	}
	assert.Regexp(t, `"token".*"region".*"zone".*"oneform_hosts"`, string(schema.JSONSchema()))
	compile(t, nil)
}

func TestJSONSchemaHoldsNoSensitiveDefault(t *testing.T) {
	schema := typed(t, `object({key = optional(string, "hush")})`, `default = {key = "hush"}`)
	assert.Equal(t, 2, strings.Count(string(schema.JSONSchema()), "hush"))
	schema[0].Sensitive = true
	assert.NotContains(t, string(schema.JSONSchema()), "hush")
	assert.True(t, compile(t, schema).Properties["v"].WriteOnly)
}
