package inputs_test

import (
	"encoding/json"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gopkg.in/yaml.v3"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/inputs"
)

// load reads a module of the given file names and texts.
func load(namesAndTexts ...string) (inputs.Schema, diag.List) {
	fsys := fstest.MapFS{}
	for i := 0; i < len(namesAndTexts); i += 2 {
		fsys["terraform/"+namesAndTexts[i]] = &fstest.MapFile{Data: []byte(namesAndTexts[i+1])}
	}
	return inputs.FromTerraform(fsys, "terraform")
}

func module(t testing.TB, text string) inputs.Schema {
	t.Helper()
	schema, faults := load("variables.tf", text)
	require.Empty(t, faults)
	return schema
}

// typed is a schema of one input, v.
func typed(t testing.TB, constraint string, arguments ...string) inputs.Schema {
	t.Helper()
	if constraint != "" {
		arguments = append(arguments, "type = "+constraint)
	}
	return module(t, "variable \"v\" {\n"+strings.Join(arguments, "\n")+"\n}\n")
}

func header(t testing.TB, text string) (inputs.Schema, diag.List) {
	t.Helper()
	var list yaml.Node
	require.NoError(t, yaml.Unmarshal([]byte(text), &list))
	return inputs.FromHeader("t.j2", 10, &list)
}

// texts makes values of name=text pairs.
func texts(pairs ...string) []inputs.Value {
	var values []inputs.Value
	for _, pair := range pairs {
		name, text, _ := strings.Cut(pair, "=")
		values = append(values, inputs.Text(name, text))
	}
	return values
}

func asJSON(t testing.TB, v any) string {
	t.Helper()
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	require.NoError(t, encoder.Encode(v))
	return strings.TrimSpace(out.String())
}

// resolved is the JSON of values that must have no fault.
func resolved(t testing.TB, schema inputs.Schema, given ...inputs.Value) string {
	t.Helper()
	values, faults := schema.Resolve(given)
	require.Empty(t, faults)
	return asJSON(t, values)
}

// assertFaults wants one fault for each text, in order, and a remedy with each.
func assertFaults(t testing.TB, faults diag.List, want ...string) {
	t.Helper()
	require.Len(t, faults, len(want), "%v", faults)
	for i, d := range faults {
		assert.Contains(t, string(d.Severity)+" "+d.Error(), want[i])
		assert.NotEmpty(t, d.Remedy, d.Summary)
	}
}

func refused(schema inputs.Schema, given ...inputs.Value) diag.List {
	_, faults := schema.Resolve(given)
	return faults
}
