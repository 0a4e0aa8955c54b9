package inputs_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/inputs"
)

func sample(t testing.TB) inputs.Schema {
	t.Helper()
	schema, faults := inputs.FromTerraform(os.DirFS("testdata"), "module")
	require.Empty(t, faults)
	return schema
}

func read(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	return string(data)
}

// savings are the ways in which editors and shells save the same text.
func savings(text string) map[string]string {
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	var wide []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + crlf)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	return map[string]string{
		"clean": text, "BOM": "\ufeff" + text, "CRLF": crlf, "UTF-16": string(wide),
		"no final newline": strings.TrimSuffix(text, "\n"), "comment": "# note\n\n" + text,
	}
}

func TestModuleGivesOneFormsSchema(t *testing.T) {
	schema := sample(t)
	assert.JSONEq(t, read(t, "module.json"), asJSON(t, schema))
	assert.Empty(t, schema.Check())
	for _, in := range schema {
		assert.Equal(t, in.Name == "token" || in.Name == "region", in.Connection, in.Name)
	}
	zone, ok := schema.Lookup("zone")
	require.True(t, ok)
	assert.Equal(t, "module/variables.tf", zone.File)
	assert.Equal(t, 1, zone.Line)
	_, ok = schema.Lookup("absent")
	assert.False(t, ok)
}

func TestSchemaDecodedFromJSONResolvesAlike(t *testing.T) {
	var decoded inputs.Schema
	require.NoError(t, json.Unmarshal([]byte(read(t, "module.json")), &decoded))
	given := texts("token=t", "label=edge", `disks=[{mount = "/a"}]`)
	assert.Equal(t, resolved(t, sample(t), given...), resolved(t, decoded, given...))
	assertFaults(t, refused(decoded, append(given, texts("zone=south-1")...)...), "choose from: north-1, north-2")
}

func TestModuleLoadsHoweverItWasSaved(t *testing.T) {
	text := read(t, "module/variables.tf")
	for how, saved := range savings(text) {
		assert.Equal(t, asJSON(t, module(t, text)), asJSON(t, module(t, saved)), how)
	}
}

func TestDefaults(t *testing.T) {
	for _, c := range []struct{ constraint, literal, want string }{
		{"string", `null`, `null`},
		{"string", `""`, `""`},
		{"bool", `false`, `false`},
		{"number", `"3"`, `3`},
		{"number", `123456789012345678901234567890.125`, `123456789012345678901234567890.125`},
		{"number", `0.1`, `0.1`},
		{"string", `"$${x} <&>"`, `"${x} <&>"`},
		{"list", `["a", 1]`, `["a","1"]`},
		{"", `["a", 1]`, `["a",1]`},
		{"set(string)", `["b", "a", "b"]`, `["a","b"]`},
		{"object({a = optional(number, 1)})", `{dropped = 2}`, `{"a":1}`},
	} {
		schema := typed(t, c.constraint, "default = "+c.literal)
		assert.Equal(t, c.want, string(schema[0].Default))
		assert.False(t, schema[0].Mandatory)
		assert.Equal(t, `{"v":`+c.want+`}`, resolved(t, schema))
	}
	none := typed(t, "string", "ephemeral = true")[0]
	assert.Nil(t, none.Default)
	assert.True(t, none.Mandatory)
	assert.True(t, none.Ephemeral)
}

func TestTypeTextKeepsOptionalDefaults(t *testing.T) {
	schema := typed(t, "object({\n z = optional(string, \"$${x}\\n\\\"%%{\") # why\n a = optional(map(any), {k = [1]})\n})")
	assert.Equal(t, `object({z = optional(string, "\u0024{x}\n\"\u0025{"), a = optional(map(any), {"k" = [1]})})`, schema[0].Type)
	assert.JSONEq(t, `{"v":{"a":{"k":[1]},"z":"${x}\n\"%{"}}`, resolved(t, schema, texts("v={}")...))
}

func TestWhichFilesAreRead(t *testing.T) {
	schema, faults := load(
		"a.tf", `variable "hidden" {}`, "a.tofu", `variable "a" {}`, "b.tf", `variable "b" {}`,
		".#b.tf", "{", "b.tf~", "{", "notes.txt", "{", "child/c.tf", `variable "c" {}`,
		"terraform.tfvars", "b = 1", "variables.tf", `variable "first" {}`, "provider.tf", "terraform {}",
	)
	assertFaults(t, faults, "warning terraform/terraform.tfvars: the values in this file are not used", "warning terraform/a.tofu: only OpenTofu")
	require.Len(t, schema, 3)
	assert.Equal(t, []string{"first", "a", "b"}, []string{schema[0].Name, schema[1].Name, schema[2].Name})

	_, faults = inputs.FromTerraform(os.DirFS("testdata"), "absent")
	assertFaults(t, faults, "absent: the Terraform module cannot be read")
}

func TestModuleFaults(t *testing.T) {
	validator := func(text string) string {
		return "variable \"v\" {}\nlocals {\nvalidators = {\n" + text + "\n}\n}"
	}
	for _, c := range []struct{ file, text, want string }{
		{"a.tf", "\nvariable \"v\" {\n", "error terraform/a.tf:2: unclosed configuration block"},
		{"a.tf", "variable \"v\" {\n default = “a”\n}", "a.tf:2: there is a curly quote"},
		{"a.tf", "variable \"v\" {\n default = <<-EOT \n a b\n EOT\n}", "a.tf:2: there are trailing spaces"},
		{"a.tf", "# caf\xe9\n", "a.tf:1: the text is neither UTF-8"},
		{"a.tf", "variable \"v\" {\n dfault = 1\n}", `Did you mean "default"?`},
		{"a.tf", "variable \"v\" {\n type = strng\n}", "a.tf:2: invalid type specification"},
		{"a.tf", "variable \"v\" {\n type = \"string\"\n}", "without quotes"},
		{"a.tf", "variable \"v\" {\n type = list(number)\n default = [1, \"x\"]\n}", `a.tf:3: the default of input v[1] must be a number, but is "x"`},
		{"a.tf", "variable \"v\" {\n default = var.w\n}", "a.tf:2: variables not allowed"},
		{"a.tf", "variable \"v\" {\n default = null\n nullable = false\n}", "nullable is false"},
		{"a.tf", "variable \"v\" {\n sensitive = \"maybe\"\n}", "a.tf:2: sensitive of variable"},
		{"a.tf", "variable \"v\" {\n default = 1/0\n}", "past the limit"},
		{"a.tf", "variable \"v\" {\n validation {\n condition = true\n}\n}", `"error_message" is required`},
		{"a.tf", "variable \"v\" {}\nvariable \"v\" {}", "a.tf:2: variable \"v\" is declared twice"},
		{"a.tf", "locals { a = 1 }\nlocals { a = 2 }", "a.tf:2: local \"a\" is declared twice"},
		{"a.tf", `variable "count" {}`, "reserves"},
		{"a.tf", `variable "a b" {}`, "not a valid variable name"},
		{"a.tf", "locals {\n a = \"${1e999999999}x\"\n}", "a.tf:2: a number is past the limit"},
		{"a.tf", "locals {\n a = " + strings.Repeat("(", 100), "deeper than the limit"},
		{"a.tf", "locals {\n a = " + strings.Repeat("!", 30_000) + "true\n}", "more operators than the limit"},
		{"a.tf", strings.Repeat(" ", 5<<20), "larger than the limit"},
		{"a.tf.json", "{\n\"variable\": }", "error terraform/a.tf.json:2:"},
		{"a.tf.json", strings.Repeat("[", 100), "deeper than the limit"},
		{"a.tf.json", "{\"locals\":\n{\"a\": 1e999999999}}", "a.tf.json:2: a number is past the limit"},
		{"override.tf", `variable "v" {}`, "no variable \"v\" to override"},
		{"a.tf", `locals { validators = [] }`, "does not map"},
		{"a.tf", `locals { validators = yamldecode(file("v.yaml")) }`, "warning terraform/a.tf:1: no validator is enforced"},
		{"a.tf", validator(`w = {type = "list", values = []}`), `warning terraform/a.tf:4: the validator of "w" is for no variable`},
		{"a.tf", validator(`v = {type = "list", values = data.x.y.names}`), "warning terraform/a.tf:4: the validator of \"v\" is not enforced"},
		{"a.tf", validator(`v = {type = "list", values = range("x")}`), "error terraform/a.tf:4: invalid function argument"},
		{"a.tf", validator("v = {type = \"list\", values = [1]}\nv = {type = \"list\", values = [2]}"), "replaces the one on line 4"},
		{"a.tf", validator(`v = "list"`), "is not a map"},
		{"a.tf", validator(`v = {type = "lst", values = []}`), `did you mean "list"?`},
		{"a.tf", validator(`v = {type = "list"}`), "no list of values"},
		{"a.tf", validator(`v = {type = "map", values = {}}`), "no grouped_by"},
		{"a.tf", validator(`v = {type = "map", grouped_by = "w", values = {a = "b"}}`), "not a map of lists"},
		{"a.tf", validator(`v = {type = "number", values = {}}`), "neither min nor max"},
		{"a.tf", validator(`v = {type = "number", values = {min = "x"}}`), "min that is not a number"},
		{"a.tf", validator(`v = {type = "number", values = {min = 2, max = 1}}`), "min above its max"},
		{"a.tf", validator(`v = {type = "number", values = {min = 2, maxx = 3}}`), `did you mean "max"?`},
		{"a.tf", validator(`v = {type = "string", values = "a"}`), "no regex"},
		{"a.tf", validator(`v = {type = "string", values = {regex = "[a"}}`), "error terraform/a.tf:4: the validator of \"v\" has an invalid regex"},
		{"a.tf", validator(`v = {type = "string", values = {regex = "(?~a)"}}`), "warning terraform/a.tf:4: the validator of \"v\" is not enforced"},
	} {
		t.Run(c.want, func(t *testing.T) {
			_, faults := load(c.file, c.text)
			assertFaults(t, faults, c.want)
		})
	}
}

func TestEveryBrokenFileIsReported(t *testing.T) {
	schema, faults := load("a.tf", "variable {", "b.tf", "x = \n", "c.tf", "variable \"c\" {}\nlocals { validators = { a = {} } }")
	assertFaults(t, faults, "a.tf:1", "b.tf:1")
	assert.Len(t, schema, 1)
}
