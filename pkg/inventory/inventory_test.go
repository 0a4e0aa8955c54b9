package inventory_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/inputs"
	"github.com/oneform-go/oneform/pkg/internal/testrig"
	"github.com/oneform-go/oneform/pkg/inventory"
)

// files takes pairs of name and text.
func files(pairs ...string) fstest.MapFS {
	fsys := fstest.MapFS{}
	for pair := range slices.Chunk(pairs, 2) {
		fsys[pair[0]] = &fstest.MapFile{Data: []byte(pair[1])}
	}
	return fsys
}

func render(t testing.TB, template string, c inventory.Context) *inventory.Inventory {
	t.Helper()
	inv, faults := inventory.Render(files("main.j2", template), "main.j2", c)
	require.Empty(t, faults, template)
	return inv
}

func asJSON(t testing.TB, inv *inventory.Inventory) string {
	t.Helper()
	data, err := inv.MarshalJSON()
	require.NoError(t, err)
	return string(data)
}

func hosts(n int) (all []inventory.Host) {
	for i := range n {
		all = append(all, inventory.Host{ID: fmt.Sprint("i-", i), Address: fmt.Sprintf("127.1.%d.%d", i/250, i%250+1), Index: 2 * i, Attributes: raw(map[string]string{"zone": "a"})})
	}
	return all
}

const cluster = `{#
name: Cluster
#}

---
---
all:
  vars:
    release: {{ one.version}}
front:
  hosts:
    f: { ansible_host: {{ one.frontend_ip}} }
workers:
  hosts:
    {% for h in one.hosts %}
    w{{ h.index }}: { ansible_user: root, ansible_host: {{ one.nodes[loop.index0] }}, id: "{{ h.instance_id }}", zone: {{ h.zone }} }
    {% endfor %}
`

func TestFilesAsPeopleSaveThem(t *testing.T) {
	c := inventory.Context{Version: "7.4", FrontendIP: "::1", Hosts: hosts(2)}
	const want = `{"all":{"vars":{"release":"7.4"}},"front":{"hosts":{"f":{"ansible_host":"::1"}}},"workers":{"hosts":{` +
		`"w0":{"ansible_user":"root","ansible_host":"127.1.0.1","id":"i-0","zone":"a"},"w2":{"ansible_user":"root","ansible_host":"127.1.0.2","id":"i-1","zone":"a"}}}}`
	windows := "\ufeff" + strings.ReplaceAll(cluster, "\n", "\r\n")
	var wide []byte
	for _, unit := range utf16.Encode([]rune(windows)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for _, template := range []string{cluster, windows, string(wide)} {
		inv := render(t, template, c)
		assert.JSONEq(t, want, asJSON(t, inv))
		assert.JSONEq(t, want, asJSON(t, render(t, string(inv.YAML()), c)))
		text, line, faults := inventory.Header(files("a.j2", template), "a.j2")
		assert.Equal(t, []any{"\nname: Cluster\n", 1, 0}, []any{string(text), line, len(faults)})
	}
	assert.Len(t, render(t, cluster, inventory.Context{}).Members(), 1, "no hosts and no front end")
}

func TestHeader(t *testing.T) {
	fsys := files("late.j2", "{{ '{# no #}' }}\n{#- a: 1 -#}{# b #}{{", "none.j2", "a: 1", "open.j2", "\n{# a")
	text, line, faults := inventory.Header(fsys, "late.j2")
	assert.Equal(t, []any{" a: 1 ", 2, 0}, []any{string(text), line, len(faults)})
	text, _, faults = inventory.Header(fsys, "none.j2")
	assert.Nil(t, text)
	assert.Empty(t, faults)
	_, _, faults = inventory.Header(fsys, "open.j2")
	assert.ErrorContains(t, faults, "open.j2:2: the comment is not closed")
}

func TestContext(t *testing.T) {
	inv := render(t, "all: {vars: {v: {{ [id, user_inputs, one_objects is defined, user_inputs_values is defined, one.frontend_ip | d(0), one.image_ds_id is none] }}}}", inventory.Context{
		Body:   json.RawMessage(`{"id": 7, "user_inputs": [], "one_objects": {}, "user_inputs_values": {}}`),
		Schema: inputs.Schema{{Name: "z"}, {Name: "b"}},
		Values: inputs.Values{"a": raw(1), "b": raw(2), "z": raw(3)},
	})
	assert.Contains(t, asJSON(t, inv), `[7,{"z":3,"b":2,"a":1},false,false,0,true]`)
}

func TestFaultsNameTheTemplatesLine(t *testing.T) {
	const lead = "{#\nname: x\n#}\nall:\n  vars:\n{% for i in range(9) %}\n    k{{ i }}: {{ user_inputs.lines }}\n{% endfor %}\n"
	c := inventory.Context{Values: inputs.Values{"lines": raw("a\nb\nc"), "range": raw("a[1:9]"), "option": raw("-oProxyCommand=x"), "code": raw("{{ 1 }}"), "empty": raw("")}}
	for _, test := range [][2]string{
		{"   bad: 1", "main.j2:9: the YAML is not valid"},
		{"\tbad: 1", "main.j2:9: the line is indented with a tab"},
		{"{% include 'part.j2' %}", "part.j2:2: the YAML is not valid"},
		{"    v: {{ '{{' }} a }}", "main.j2:9: a list or a mapping cannot be a key"},
		{"    v: {{ user_inputs.nope.x }}", `main.j2:9: the dict has no attribute or item "nope"`},
		{`    v: "{{ '{{' }} {{ user_inputs.code }} }}"`, "main.j2:9: a value is printed as code"},
		{"g: {hosts: { {{ user_inputs.range }}: }}", `main.j2:9: the host name "a[1:9]" is a range`},
		{"g: {hosts: { {{ user_inputs.code }}: }}", "holds a control character or an expression"},
		{"g: {hosts: { 'a:22': }}", "has a port"},
		{"g: {hosts: { 10: }}", "is not text"},
		{"g: {hosts: { {{ user_inputs.option }}: }}", "neither an IP address nor a host name"},
		{"g: {hosts: {h: {ansible_host: {{ user_inputs.option }} }}}", "neither an IP address nor a host name"},
		{"g: {vars: {ansible_host: {{ user_inputs.code }} }}", "neither an IP address nor a host name"},
		{"g: {hosts: {h: {ansible_host: {{ user_inputs.empty }} }}}", "is empty"},
		{"g: {hosts: {h: {ansible_host: '{{ typo }}' }}}", "is empty"},
		{"g: {hosts: [a]}", "expected a mapping for the hosts"},
		{"g: {children: [h]}\nh: {children: [g]}", "contains itself"},
		{"g: {children: [all]}", "cannot be a child"},
	} {
		inv, faults := inventory.Render(files("main.j2", lead+test[0], "part.j2", "    a: 1\n    b: c: d"), "main.j2", c)
		assert.Nil(t, inv, test[0])
		assert.ErrorContains(t, faults, test[1], test[0])
	}
	inv, faults := inventory.Render(files("main.j2", lead+"g: {host: {}}\nh: {hosts: {a: , a: }}"), "main.j2", c)
	require.NotNil(t, inv)
	assert.Regexp(t, `main.j2:10: the key repeats.*\nmain.j2:9: the key "host" of the group "g" is ignored`, faults.Error())
	render(t, `g: {hosts: {h: {ansible_host: "{% raw %}{{ lookup('env', 'H') }}{% endraw %}"}}}`, c)
}

func TestAddresses(t *testing.T) {
	for _, address := range []string{"127.0.0.1", "::1", "fe80::1%eth0", "localhost", "a-1.example.", "3a_b"} {
		assert.NoError(t, inventory.CheckAddress(address))
	}
	for _, address := range []string{"", "-a", "a b", "a\n", "a..b", "1.2.3", "1.2.3.256", "a:22", "u@a", "[::1]", "::1%$(x)", "127.0.0.0/8", strings.Repeat("a", 64)} {
		assert.Error(t, inventory.CheckAddress(address), address)
		_, faults := inventory.Render(files("a.j2", "all:"), "a.j2", inventory.Context{Hosts: []inventory.Host{{ID: "x", Address: address}}})
		assert.ErrorContains(t, faults, "host x: ")
	}
}

func TestMembersAreAnsibles(t *testing.T) {
	inv := render(t, `
all: {vars: {a: all, b: all, c: all, d: all, e: all}, hosts: {alone: }, children: {nested: {hosts: {one: {f: 1}}}}}
zone: {children: [web, db], vars: {b: zone, c: zone}}
web: {hosts: {one: {e: first, g: [1]}, two: }, vars: {c: web, d: web}}
db: {hosts: {one: {e: second}}, vars: {d: db}, children: {spare: }}
vip: {hosts: {two: }, vars: {b: vip, ansible_group_priority: 9}}
none:
  hosts:
`, inventory.Context{})
	path := filepath.Join(t.TempDir(), "hosts.yaml")
	require.NoError(t, os.WriteFile(path, inv.Ansible(), 0o600))
	cmd := exec.CommandContext(t.Context(), testrig.Tool(t, "ansible-inventory"), "-i", path, "--list")
	cmd.Env = append(os.Environ(), "LC_ALL=C.UTF-8", "ANSIBLE_HOME="+t.TempDir())
	output, err := cmd.Output()
	require.NoError(t, err)
	var listed struct {
		Meta struct{ Hostvars json.RawMessage } `json:"_meta"`
	}
	require.NoError(t, json.Unmarshal(output, &listed))
	vars, groups := map[string]any{}, []string{}
	for _, m := range inv.Members() {
		vars[m.Name], groups = m.Vars, append(groups, fmt.Sprint(m.Name, m.Groups))
	}
	assert.JSONEq(t, string(listed.Meta.Hostvars), string(raw(vars)))
	assert.Equal(t, []string{"alone[]", "one[nested zone db web]", "two[zone vip web]"}, groups)
}

func TestObjects(t *testing.T) {
	const template = `all:
  vars:
    next: {{ one.network_ids[0] + one.system_ds_id + one.image_ds_id }}
    vn: {lan: {managed: true, template: {vn_mad: bridge, name: x, ar: [{size: 4}]}}}
    ds: {config: {SYSTEM_DS: {d: {id: {{ one.system_ds_id }}, template: {type: SYSTEM_DS}}}, IMAGE_DS: {d: }}}
    shared: {hosts: {template: {cpu: 1}}}`
	objects, faults := inventory.Declared(files("a.j2", template), "a.j2", inventory.Context{})
	require.Empty(t, faults)
	assert.JSONEq(t, `{"networks": [{"id": null, "name": "lan", "template": {"vn_mad": "bridge", "name": "x", "ar": [{"size": 4}]}}],
		"datastores": [{"id": null, "name": "d", "template": {"type": "SYSTEM_DS"}}, {"id": null, "name": "d", "template": {"type": "IMAGE_DS"}}],
		"host_template": {"cpu": 1}}`, string(raw(objects)))

	objects.Networks[0].ID, objects.Datastores[0].ID, objects.Datastores[1].ID = new(1), new(20), new(300)
	inv := render(t, template, inventory.Context{Objects: objects})
	assert.Equal(t, objects, inv.Objects())
	assert.Contains(t, asJSON(t, inv), `"next":321,"vn":{"lan":{"managed":true,"template":{"vn_mad"`)

	objects.Networks[0].Name += " (provision_7)"
	objects.Datastores[0].Name += " (provision_7)"
	inv = render(t, template, inventory.Context{Objects: objects})
	assert.Contains(t, asJSON(t, inv), `"vn":{"lan (provision_7)":{"managed":true,"template":{"VN_MAD":"bridge"}}}`)
	assert.Contains(t, asJSON(t, inv), `{"d (provision_7)":{"id":20,"template":{"TYPE":"SYSTEM_DS"}}}`)
	assert.Equal(t, new(20), inv.Objects().Datastores[0].ID)

	_, faults = inventory.Render(files("a.j2", "all:"), "a.j2", inventory.Context{Objects: objects})
	assert.ErrorContains(t, faults, `no longer declares "lan"`)
	assert.Empty(t, render(t, "all: {vars: {vn: 1, ds: [2]}}", inventory.Context{}).Objects().Networks)
}

func TestReads(t *testing.T) {
	reads, faults := inventory.Reads(files("a.j2", `{{ user_inputs.a }}{{ user_inputs['b'] | default(one.c) }}
{% if one.d is defined and one.d %}{% include 'b.j2' %}{% else %}{{ one.d }}{% endif %}
{{ user_inputs.get('e') }}{{ user_inputs.items() }}{{ one.f if 'f' in one }}`, "b.j2", "{{ one.d }}{{ one.g }}{% include 'a.j2' %}"), "a.j2")
	require.Empty(t, faults)
	assert.Equal(t, "[{user_inputs.a a.j2 1 false} {user_inputs.b a.j2 1 true} {one.c a.j2 1 false} {one.d a.j2 2 true} {one.d b.j2 1 true} "+
		"{one.g b.j2 1 false} {one.d a.j2 2 false} {user_inputs.e a.j2 3 true} {one.f a.j2 3 true}]", fmt.Sprint(reads))
}

func BenchmarkRender(b *testing.B) {
	shapes := [][2]string{
		{"block", cluster},
		{"flow", "g: {hosts: { {% for h in one.hosts %}{{ h.instance_id }}: {ansible_host: {{ h.instance_ip }} }, {% endfor %} }}"},
		{"json", "{% set d = {} %}{% for h in one.hosts %}{% set _ = d.update({h.instance_id: {'ansible_host': h.instance_ip}}) %}{% endfor %}g: {hosts: {{ d | tojson }} }"},
	}
	for _, shape := range shapes {
		for _, n := range []int{100, 1000, 10000} {
			b.Run(fmt.Sprintf("%s/%d", shape[0], n), func(b *testing.B) {
				c := inventory.Context{FrontendIP: "127.0.0.1", Hosts: hosts(n)}
				b.ReportAllocs()
				for b.Loop() {
					require.NotEmpty(b, render(b, shape[1], c).Ansible())
				}
			})
		}
	}
}
