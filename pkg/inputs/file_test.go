package inputs_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/inputs"
)

func parse(t testing.TB, name, text string) []inputs.Value {
	t.Helper()
	values, faults := inputs.ParseFile(name, []byte(text))
	require.Empty(t, faults, text)
	return values
}

func TestEveryFormatGivesTheSameValuesHoweverItWasSaved(t *testing.T) {
	const want = `{"token": "line one\nline two\n", "region": "north", "zone": "north-1", "oneform_hosts": 3, "label": "edge", "backups": false,
		"disks": [{"mount": "/café", "size": 2.5}, {"mount": "/b", "size": 10}], "image": null,
		"tags": {"country": "no", "version": "1.10", "url": "http://a/#b"}}`
	schema := sample(t)
	for _, name := range []string{"values.json", "values.yaml", "values.tfvars"} {
		for how, saved := range savings(read(t, name)) {
			for _, as := range []string{name, strings.ToUpper(name), "-"} {
				assert.JSONEq(t, want, resolved(t, schema, parse(t, as, saved)...), "%s as %s, %s", name, as, how)
			}
		}
	}
}

func TestFileValues(t *testing.T) {
	for _, c := range []struct{ constraint, name, text, want string }{
		{"list(string)", "a.json", "{\n\t/* a */ \"v\": [\"//\", \"\\\",]\", // b\n\t],\n}", `["//","\",]"]`},
		{"number", "a.json", `{"v": "3"}`, `3`},
		{"list(string)", "a.yaml", "v: [1.10, no, 0644, 12:30, 2024-01-02, 1e3, ~, 'null']", `["1.10","no","0644","12:30","2024-01-02","1e3",null,"null"]`},
		{"list(number)", "a.yaml", `v: ["3", 0x10, 0o17, 1_000, 0.10, 18446744073709551617]`, `[3,16,15,1000,0.1,18446744073709551617]`},
		{"list(bool)", "a.yaml", `v: [yes, Off, True, "false"]`, `[true,false,true,false]`},
		{"any", "a.yaml", `v: [no, True, 1.5, "1", !!str 2, 007]`, `["no",true,1.5,"1","2","007"]`},
		{"map(map(number))", "a.yaml", "---\n---\nv:\n  a: &a {x: 1, y: 2}\n  b: {y: 3, <<: *a}\n...\n", `{"a":{"x":1,"y":2},"b":{"x":1,"y":3}}`},
		{"number", "-", "{v: 1}", `1`},
		{"string", "-", "v: a=b", `"a=b"`},
		{"number", "-", "// size\n\tv\t= -4 * (1 + 1)", `-8`},
		{"string", "a.tfvars", `v = "$${x} %%{y}"`, `"${x} %{y}"`},
		{"string", "a.tfvars", "v = <<EOT\na\nEOT", `"a\n"`},
		{"number", "a.json", `{"user_inputs_values": {"v": 1}, "connection_values": null}`, `1`},
		{"number", "a.yaml", "connection_values:\n  v: 1", `1`},
		{"number", "a.json", `{"user_inputs_values": {}, "v": 1}`, `1`},
	} {
		assert.Equal(t, `{"v":`+c.want+`}`, resolved(t, typed(t, c.constraint), parse(t, c.name, c.text)...), c.text)
	}
}

func TestValueFaultsNameTheirLine(t *testing.T) {
	schema := typed(t, "list(object({n = number}))")
	assertFaults(t, refused(schema, parse(t, "a.yaml", "v:\n- n: 1\n- n: 010\nw: 1")...), `a.yaml:4: unknown input "w"`, "a.yaml:3: input v[1].n is 010, which YAML may read as octal")
	assertFaults(t, refused(schema, parse(t, "a.json", "{\"v\": [{\"n\": 1,\n\"m\": 2}]}")...), "a.json:2: input v[0].m")
	assertFaults(t, refused(schema, parse(t, "a.tfvars", "\nv = [\n{n = true}]")...), "a.tfvars:3: input v[0].n")
}

func TestFieldBesideWrapperIsNotAnInput(t *testing.T) {
	values, faults := inputs.ParseFile("a.json", []byte(`{"name": "edge", "user_inputs_values": {"name": "inner"}}`))
	assertFaults(t, faults, `warning a.json:1: "name" beside user_inputs_values`)
	assert.JSONEq(t, `{"name":"inner"}`, resolved(t, module(t, `variable "name" {}`), values...))
}

func TestFileFaults(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for _, c := range []struct{ name, text, want string }{
		{"a.json", "{\"v\": 1,\n\"v\": 2}", `a.json:2: "v" is given twice`},
		{"a.json", "{\"v\": {\"hush\": 1,\n\"hush\": 2}}", "a.json:2: a key is given twice"},
		{"a.json", "{\"v\": 1\n\"w\": 2}", "a.json:2: the JSON is not valid: a comma"},
		{"a.json", `{"v" 1}`, "colon is missing"},
		{"a.json", `{"v": hush}`, "malformed"},
		{"a.json", `{'v': 1}`, "single quote"},
		{"a.json", `{"v": “hush”}`, "curly quote"},
		{"a.json", `{"v": "C:\hush"}`, "backslash"},
		{"a.json", "{\"v\": \"hush\n\"}", "line break"},
		{"a.json", `{"v": [1`, "ends too early"},
		{"a.json", `{"v": 1 /* open`, "not valid"},
		{"a.json", "{}\n{}", "a.json:2: more text follows"},
		{"a.json", `["hush"]`, "does not map input names"},
		{"a.json", `{"v": ` + strings.Repeat("[", 1<<20), "deeper than the limit"},
		{"a.json", `{"user_inputs_values": []}`, "does not map"},
		{"a.json", `{"user_inputs_values": {"v": 1}, "connection_values": {"v": 2}}`, "given twice"},
		{"a.json", `{"provider_id": 1, "user_inputs_values": {}}`, `error a.json:1: "provider_id" beside`},
		{"a.yaml", "v: 1\nv: 2", `a.yaml:2: "v" is given twice`},
		{"a.yaml", "v:\n\tw: 1", "a.yaml:2: the YAML is indented with a tab"},
		{"a.yaml", "v: 1\n---\nw: 2", "a.yaml:2: a second YAML document"},
		{"a.yaml", "w: 1\nv: *hush", "a.yaml:2: the YAML is not valid: an alias"},
		{"a.yaml", "v: &hush", "only a YAML anchor"},
		{"a.yaml", "v: !hush", "tag"},
		{"a.yaml", "v: {{ hush }}", "a key is not text"},
		{"a.yaml", "v: hush: x", "a.yaml:1: the YAML is not valid"},
		{"a.yaml", "v: {<<: hush}", "merges something"},
		{"a.yaml", "v: &a [*a]", "deeper than the limit"},
		{"a.yaml", bomb, "more items than the limit"},
		{"a.yaml", "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [*a, *a, *a, *a]", "aliases expanded"},
		{"a.yaml", "v: caf\xe9", "a.yaml:1: the text is neither"},
		{"a.tfvars", "v = 1\nv = 2", `a.tfvars:2: "v" is given twice`},
		{"a.tfvars", "v = hush", "put text in double quotes"},
		{"a.tfvars", `v = "a${hush}"`, "write $${ or %%{"},
		{"a.tfvars", `v = "%{hush}"`, "write $${ for ${"},
		{"a.tfvars", `v = 'hush'`, "single quote"},
		{"a.tfvars", "v = <<EOT \nhush\nEOT\n", "trailing spaces"},
		{"a.yaml", "w: 1\nv:\u00a0hush\nx: 1", "a.yaml:2: the YAML is not valid: there is a non-breaking space"},
		{"a.yaml", "v:\n\u00a0\u00a0w: 1", "a.yaml:2: the YAML is not valid: there is a non-breaking space"},
		{"a.json", "```json\n{}\n```", "Markdown code fence"},
		{"a.tfvars", "v = <<EOT\n" + strings.Repeat("a\n", 40_000) + "EOT\n", "more lines"},
		{"a.tfvars", `v {}`, "is a block"},
		{"a.tfvars", `v = 1e999999999`, "past the limit"},
		{"a.tfvars", `v = 1 / 0`, "no number within the limits"},
		{"-", strings.Repeat(" ", 4<<20+1), "standard input: the file is larger than the limit"},
		{"-", "# nothing\n", "warning standard input: the file holds no values"},
	} {
		t.Run(c.want, func(t *testing.T) {
			values, faults := inputs.ParseFile(c.name, []byte(c.text))
			assert.Empty(t, values)
			assertFaults(t, faults, c.want)
			assert.NotContains(t, faults.Error(), "hush")
		})
	}
}
