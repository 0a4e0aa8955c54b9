package inventory_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/oneform-go/oneform/pkg/inputs"
	"github.com/oneform-go/oneform/pkg/internal/testrig"
	"github.com/oneform-go/oneform/pkg/inventory"
)

func awkward() []string {
	return []string{
		"", "yes", "010", "1:30", "~", "<<", "=", "!", "1\n", " a ", "it's \"so\" \\n \\", "a\nevil: 1\n", "a # b", "}, b: {", "*a", "[1, 2]",
		"{{ 6 * 7 }}", "{% if", "{# c", "{", "' ~ (6 * 7) ~ '", "#jinja2:x\n{{ 1 }}", "\n---\n", "\t\r\x01\x7f\u0085\u2028\ufeff😀é", "{% endraw %}{{ 6 * 7 }}",
	}
}

func raw(v any) json.RawMessage {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}

func everywhere(t require.TestingT, x string) *inventory.Inventory {
	inv, faults := inventory.Render(os.DirFS("testdata"), "contexts.j2", inventory.Context{
		Body:   raw(map[string]any{"name": x, "tags": map[string]string{"t": x}}),
		Values: inputs.Values{"x": raw(x)},
		Hosts:  []inventory.Host{{ID: "a", Address: "127.0.0.1", Attributes: raw(map[string]string{"note": x})}},
	})
	require.Empty(t, faults)
	return inv
}

// meant returns the variables of contexts.j2, but for those left to Ansible.
func meant(x string) map[string]any {
	whole := map[string]any{}
	for key := range strings.FieldsSeq("plain double single literal folded filtered json escaped unsafe joined formatted braces name tag attribute macro included anchor alias") {
		whole[key] = x
	}
	whole["filtered"] = strings.ReplaceAll(x, "§", "")
	pair := []any{x, map[string]any{"k": x}}
	return map[string]any{
		"ansible_connection": "local", "whole": whole, "flow": pair, "printed": pair, "as_json": pair,
		"keyed": map[string]any{x: 1}, "captured": map[string]any{"inner": x}, "around": "<" + x + ">-" + x + "-",
	}
}

func TestUsersTextArrivesWhole(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		require.NoError(t, seed.Value.Set("1"))
	}
	check := func(t require.TestingT, x string) {
		members := everywhere(t, x).Members()
		require.Len(t, members, 1)
		delete(members[0].Vars, "mixed")
		require.Equal(t, meant(x), members[0].Vars)
	}
	for _, x := range awkward() {
		check(t, x)
	}
	rapid.Check(t, func(t *rapid.T) {
		check(t, strings.Join(rapid.SliceOf(rapid.OneOf(rapid.SampledFrom(awkward()), rapid.String())).Draw(t, "parts"), ""))
	})
}

// TestAnsibleEvaluatesOnlyTheAuthor puts all the awkward texts in one
// inventory, since Ansible is slow to start.
func TestAnsibleEvaluatesOnlyTheAuthor(t *testing.T) {
	template, err := os.ReadFile("testdata/contexts.j2")
	require.NoError(t, err)
	_, body, _ := strings.Cut(string(template), "      ansible_connection: local\n")
	main := `{% macro entry(key, value) %}{{ key }}: "{{ value }}"{% endmacro %}
all:
  hosts:
    here: {ansible_connection: local}
  vars:
    cases:
{% for x in user_inputs.all %}{% set name, tags, one = x, {'t': x}, {'hosts': [{'note': x}]} %}{% set captured %}inner: {{ x }}{% endset %}
    - ansible_connection: local
` + body + "{% endfor %}"
	inv, faults := inventory.Render(files("main.j2", main, "included.j2", "included: {{ x }}"), "main.j2", inventory.Context{Values: inputs.Values{"all": raw(awkward())}})
	require.Empty(t, faults)

	const playbook = `
- hosts: all
  gather_facts: false
  tasks:
    - set_fact: {again: "{{ cases }}"}
    - debug: {msg: "RESULT {{ again | to_json | b64encode }} "}
`
	for i, ansible := range testrig.Ansibles(t) {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			require.NoError(t, os.WriteFile(filepath.Join(dir, "hosts.yaml"), inv.Ansible(), 0o600))
			require.NoError(t, os.WriteFile(filepath.Join(dir, "site.yaml"), []byte(playbook), 0o600))
			cmd := exec.CommandContext(t.Context(), ansible, "-i", "hosts.yaml", "site.yaml")
			cmd.Dir, cmd.Env = dir, append(os.Environ(), "LC_ALL=C.UTF-8", "ANSIBLE_HOME="+dir, "ANSIBLE_INVENTORY_UNPARSED_FAILED=1", "ANSIBLE_NOCOLOR=1")
			output, err := cmd.CombinedOutput()
			require.NoError(t, err, "%s", output)
			_, result, found := strings.Cut(string(output), "RESULT ")
			require.True(t, found, "%s", output)
			var decoded []byte
			require.NoError(t, json.Unmarshal(raw(strings.Fields(result)[0]), &decoded))
			var cases []json.RawMessage
			require.NoError(t, json.Unmarshal(decoded, &cases))
			require.Len(t, cases, len(awkward()))
			for i, x := range awkward() {
				want, mixed := meant(x), "2<"+x+">"
				want["mixed"] = map[string]string{"beside": mixed, "brace": "2{" + x + ">", "quoted": mixed, "json": mixed, "raw": mixed}
				assert.JSONEq(t, string(raw(want)), string(cases[i]), "%q", x)
			}
		})
	}
}

func TestValuesKeepTheirMeaning(t *testing.T) {
	c := inventory.Context{Version: "7.10", Values: inputs.Values{
		"size": raw(10), "on": raw(true), "list": raw([]string{"it's", "b"}), "cert": raw("a\n b\n\nc"), "csv": raw("a,,b"),
		"big": json.RawMessage("12345678901234567890123"), "pem": raw("a\nb\n"), "odd": raw(`"it's" \n`),
	}}
	for _, test := range [][2]string{
		{"{{ user_inputs.size }}", `10`},
		{`"{{ user_inputs.size }}"`, `"10"`},
		{"{{ user_inputs.big }}", `12345678901234567890123`},
		{"{{ user_inputs.on }}", `true`},
		{"{{ one.version }}", `"7.10"`},
		{"{{ user_inputs.list }}", `["it's","b"]`},
		{`"{{ user_inputs.list }}"`, `"[\"it's\", 'b']"`},
		{`'{{ user_inputs.list | tojson }}'`, `"[\"it\\u0027s\", \"b\"]"`},
		{"[{{ user_inputs.list | join(', ') }}]", `["it's","b"]`},
		{"[{{ user_inputs.csv }}]", `["a,,b"]`},
		{"{{ user_inputs.csv.split(',') }}", `["a","","b"]`},
		{"[{{ user_inputs.csv | replace(',', ', ') }}]", `["a, , b"]`},
		{"|\n      {{ user_inputs.cert | indent(6) }}\n", `"a\n b\n\nc\n"`},
		{"|\n      k:\n        {{ user_inputs.cert | indent(8) }}\n", `"k:\n  a\n   b\n\n  c\n"`},
		{"{% set b %}\n- {{ user_inputs.cert }}\n- 1\n{% endset %}\n      {{ b | trim | indent(6) }}", `["a\n b\n\nc",1]`},
		{"|\n      {{ user_inputs.pem | indent(6) }}\n", `"a\nb\n"`},
		{`"{{ user_inputs.pem | replace('\n', '\\n') }}"`, `"a\nb\n"`},
		{`{{ user_inputs.pem | replace('\n', '\\n') }}`, `"a\\nb\\n"`},
		{`{{ user_inputs.pem | replace('\n', '\\n') | tojson }}`, `"a\\nb\\n"`},
		{`"{{ user_inputs.odd | replace('\\', '\\\\') | replace('"', '\\"') }}"`, `"\"it's\" \\n"`},
		{`"{{ user_inputs.odd | replace('"', '\\"') }}"`, `"\"it's\" \\n"`},
		{`'{{ user_inputs.odd | replace("'", "''") }}'`, `"\"it's\" \\n"`},
		{`"{{ ['a', user_inputs.csv] | tojson | replace('"', '\\"') }}"`, `"[\"a\", \"a,,b\"]"`},
		{"{{ '[yes, 010]' }}", `[true,8]`},
	} {
		inv := render(t, "all:\n  vars:\n    v: "+test[0]+"\n", c)
		assert.Equal(t, `{"all":{"vars":{"v":`+test[1]+`}}}`, asJSON(t, inv), test[0])
	}
}

func TestSensitiveValues(t *testing.T) {
	c := inventory.Context{
		Schema: inputs.Schema{{Name: "key", Sensitive: true}, {Name: "pin", Sensitive: true}},
		Values: inputs.Values{"key": raw(`hun"ter`), "pin": raw(4711), "open": raw("x")},
	}
	inv := render(t, `all:
  vars:
    url: https://u:{{ user_inputs.key }}@h
    upper: {{ user_inputs.key | upper }}
    next: {{ user_inputs.pin + 1 }}
    json: '{{ [user_inputs.key] | tojson }}'
    both: {{ [user_inputs.key, user_inputs.open, user_inputs.pin] }}
    {{ user_inputs.key }}: 1
    {{ user_inputs.pin }}: 2
    vn: {n: {template: {psk: {{ user_inputs.key }}}}}
  hosts: {h: }`, c)
	assert.Equal(t, []string{"4711", "4712", `HUN"TER`, `hun"ter`, `hun\"ter`}, inv.Secrets())
	assert.Equal(t, 4712, inv.Members()[0].Vars["next"])
	hidden := inv.Redacted()
	assert.JSONEq(t, strings.ReplaceAll(`{"all":{"vars":{"url":"R","upper":"R","next":"R","json":"R","both":["R","x","R"],"R":1,"R2":2,
		"vn":{"n":{"template":{"psk":"R"}}}},"hosts":{"h":null}}}`, "R", "__redacted__"), asJSON(t, hidden))
	assert.NotContains(t, fmt.Sprintf("%s %s %v %s", hidden.YAML(), hidden.Ansible(), hidden.Members(), raw(hidden.Objects())), "hun")

	for _, template := range []string{
		"g: {hosts: {h: {ansible_host: {{ user_inputs.key }} }}}", "g: {hosts: {'{{ user_inputs.key }}[1]': }}", "g: {{ user_inputs.key }}",
		"{{ {}[user_inputs.key].x }}", "{{ [][user_inputs.pin].x }}", "{% include user_inputs.key %}", "a: *{{ user_inputs.key }}",
		"a: !!int {{ user_inputs.key }}", "a: !{{ user_inputs.key }} b", "{{ [1] | map(user_inputs.key) | list }}", "{{ user_inputs.key }}: 1",
	} {
		_, faults := inventory.Render(files("main.j2", template), "main.j2", c)
		require.True(t, faults.HasErrors(), template)
		assert.NotRegexp(t, "hun|4711", faults.Error())
	}
}

func FuzzRender(f *testing.F) {
	for _, x := range awkward() {
		f.Add("g:\n  hosts: {h: }\n  vars:\n    a: \"{{ '{{' }} '{{ name }}' }}\"\n    b: {{ [name] }}\n    c: |\n      {{ name | indent(6) }}", x)
	}
	f.Fuzz(func(t *testing.T, template, name string) {
		fsys := files("main.j2", template)
		_, _, header := inventory.Header(fsys, "main.j2")
		_, reads := inventory.Reads(fsys, "main.j2")
		inv, faults := inventory.Render(fsys, "main.j2", inventory.Context{Body: raw(map[string]string{"name": name})})
		require.NotContains(t, header.Error()+reads.Error()+faults.Error(), "internal error in")
		require.Equal(t, faults.HasErrors(), inv == nil)
		if inv != nil {
			require.True(t, json.Valid([]byte(asJSON(t, inv.Redacted()))))
			require.NotEmpty(t, inv.Ansible())
			require.NotNil(t, inv.Members())
			require.NotNil(t, inv.Objects().Networks)
		}
	})
}
