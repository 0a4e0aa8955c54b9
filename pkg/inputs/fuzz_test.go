package inputs_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gopkg.in/yaml.v3"

	"github.com/oneform-go/oneform/pkg/inputs"
)

// exercise wants valid JSON from whatever a schema makes of the given values.
func exercise(t *testing.T, schema inputs.Schema, given []inputs.Value) {
	t.Helper()
	values, _ := schema.Resolve(given)
	for _, raw := range values {
		require.True(t, json.Valid(raw), string(raw))
	}
	for _, v := range given {
		if raw, ok := v.Object(); ok {
			require.True(t, json.Valid(raw), string(raw))
		}
	}
}

func exerciseSchema(t *testing.T, schema inputs.Schema) {
	t.Helper()
	exercise(t, schema, nil)
	asJSON(t, schema)
	require.True(t, json.Valid(schema.JSONSchema()))
	for _, d := range schema.Check() {
		require.NotEmpty(t, d.Summary)
	}
}

func FuzzParseFile(f *testing.F) {
	schema := sample(f)
	for _, name := range []string{"values.json", "values.yaml", "values.tfvars"} {
		f.Add(read(f, name))
	}
	f.Add("user_inputs_values: &a\n  <<: [*a]\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{"-", "a.json", "a.yaml", "a.tfvars"} {
			given, _ := inputs.ParseFile(name, []byte(text))
			exercise(t, schema, given)
		}
	})
}

func FuzzText(f *testing.F) {
	var schemas []inputs.Schema
	for _, constraint := range []string{"string", "number", "any", "set(number)", "map(any)", "list(object({a = optional(any, [])}))"} {
		schemas = append(schemas, typed(f, constraint))
	}
	for _, text := range []string{"1e3", "1,2", `{a = "${x}", b = -1 / 3}`, `[{"a": null}, {}]`} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, schema := range schemas {
			exercise(t, schema, []inputs.Value{inputs.Text("v", text)})
		}
	})
}

func FuzzFromTerraform(f *testing.F) {
	f.Add(read(f, "module/variables.tf") + read(f, "module/validators.tf"))
	f.Add(read(f, "module/extra.tf.json"))
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{"a.tf", "a.tf.json"} {
			schema, _ := load(name, text)
			exerciseSchema(t, schema)
		}
	})
}

func FuzzFromHeader(f *testing.F) {
	f.Add("- {name: a, type: string, default: x, match: {type: string, values: {regex: x+}}}\n" +
		"- {name: b, type: list(number), default: [1], match: {type: map, grouped_by: a, values: {x: [1]}}}")
	f.Fuzz(func(t *testing.T, text string) {
		var list yaml.Node
		if yaml.Unmarshal([]byte(text), &list) == nil {
			schema, _ := inputs.FromHeader("t.j2", 1, &list)
			exerciseSchema(t, schema)
		}
	})
}

func BenchmarkResolveHosts(b *testing.B) {
	schema := typed(b, "list(string)", "validation {",
		`condition = length(distinct(var.v)) == length(var.v) && alltrue([for host in var.v : host != ""])`, `error_message = "No."`, "}")
	for _, count := range []int{1_000, 10_000} {
		hosts := make([]string, count)
		for i := range hosts {
			hosts[i] = fmt.Sprintf("10.0.%d.%d", i/256, i%256)
		}
		given := texts("v=" + strings.Join(hosts, ","))
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				require.Empty(b, refused(schema, given...))
			}
		})
	}
}
