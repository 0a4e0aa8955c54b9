package driver_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/inputs"
	"github.com/oneform-go/oneform/pkg/inventory"
)

const (
	connection = `[
		{"name": "endpoint", "description": "Address of the API", "type": "string", "mandatory": true, "sensitive": false},
		{"name": "api_key", "description": "Key of the account", "type": "string", "mandatory": true, "sensitive": true},
		{"name": "region", "description": "Where the servers run", "type": "string", "default": "north", "mandatory": false, "sensitive": false,
		 "match": {"type": "list", "values": ["north", "south"]}}]`
	fireedge = `{"logo":"mycloud.png","color":"112233","operations":{"add-host":"amount","del-host":"ids"},` +
		`"layout":{"servers":["oneform_hosts","zone","instance_name"],"network":["oneform_public_ips"]}}`
)

func TestProviderBody(t *testing.T) {
	assert.JSONEq(t, `{
		"name": "My Cloud", "description": "Servers and disks in the test cloud", "version": "1.10",
		"driver": "mycloud", "cloud_provider": "mycloud", "fireedge": `+fireedge+`,
		"connection": {"endpoint": "$endpoint", "api_key": "$api_key", "region": "$region"},
		"user_inputs": `+connection+`}`, asJSON(t, loadDir(t, mycloud).ProviderBody()))
}

func TestBody(t *testing.T) {
	d := loadDir(t, mycloud)
	body := asJSON(t, d.Body())
	assert.Contains(t, body, fireedge, "a form's sections keep their order")
	assert.JSONEq(t, `{
		"name": "My Cloud", "description": "Servers and disks in the test cloud", "driver": "mycloud",
		"state": "ENABLED", "registry": "default", "version": "1.10", "digest": "`+d.Digest()+`",
		"system_path": `+asJSON(t, d.Path())+`, "fireedge": `+fireedge+`, "ansible": {"incremental": true},
		"connection": `+connection+`,
		"user_inputs": [
			{"name": "oneform_hosts", "description": "How many servers", "type": "number", "default": 1, "mandatory": false, "sensitive": false,
			 "match": {"type": "number", "values": {"min": 0, "max": 20}}},
			{"name": "zone", "description": "Part of the region", "type": "string", "default": "north-a", "mandatory": false, "sensitive": false,
			 "match": {"type": "map", "grouped_by": "region", "values": {"north": ["north-a", "north-b"], "south": ["south-a"]}}},
			{"name": "instance_name", "description": "Name of every server", "type": "string", "default": "node", "mandatory": false, "sensitive": false,
			 "match": {"type": "string", "values": {"regex": "^[a-z][a-z0-9-]*$"}}},
			{"name": "instance_user_data", "description": "Secret that each server gets at boot", "type": "string", "default": null, "mandatory": false, "sensitive": true},
			{"name": "oneform_tags", "description": "Tags of every server", "type": "map(string)", "default": {}, "mandatory": false, "sensitive": false}],
		"deployment_confs": [{
			"name": "Test cluster", "description": "Servers that Ansible reaches without SSH", "inventory": "cluster",
			"fireedge": {"logo": "cluster.png"}, "template_path": `+asJSON(t, filepath.Join(d.Path(), "ansible/templates/cluster.j2"))+`,
			"user_inputs": [{"name": "oneform_public_ips", "description": "How many public addresses", "type": "number", "default": 0,
				"mandatory": false, "sensitive": false, "match": {"type": "number", "values": {"min": 0, "max": 4}}}],
			"one_objects": {
				"cluster": {}, "hosts": [],
				"networks": [{"id": null, "name": "inner", "template": {"vn_mad": "bridge", "phydev": "node0", "ar": [{"type": "IP4", "ip": "127.201.0.1", "size": 8}]}}],
				"datastores": [
					{"id": null, "name": "scratch", "template": {"type": "SYSTEM_DS", "tm_mad": "ssh"}},
					{"id": null, "name": "pictures", "template": {"type": "IMAGE_DS", "ds_mad": "fs"}}]}}]}`, body)
}

func TestUnknownKeysAreKept(t *testing.T) {
	body := files{"driver.conf": lines(
		"---", "---", "name: 1984", "connection: {}", "state: OURS",
		"base: &base {on: yes, code: 007, big: 12345678901234567890, quoted: 'no', none: ~}",
		"more: {<<: *base, code: 1.50}")}.load(t).Body()
	assert.Equal(t, "1984", body.Name)
	assert.Equal(t, "ENABLED", body.State)
	assert.Contains(t, asJSON(t, body), `"base":{"on":true,"code":"007","big":12345678901234567890,"quoted":"no","none":null},`+
		`"more":{"code":1.50,"on":true,"big":12345678901234567890,"quoted":"no","none":null}}`)
}

func TestBodiesHideSensitiveDefaults(t *testing.T) {
	d := files{
		"terraform/provider.tf":  "variable \"key\" {\n  sensitive = true\n  default = \"hush-1\"\n}\n",
		"terraform/variables.tf": "variable \"word\" {\n  sensitive = true\n  default = \"hush-2\"\n}\n",
		template: lines("{# user_inputs: [{name: pin, sensitive: true, default: hush-3}] #}",
			"all: {vars: {vn: {net: {template: {a: '{{ user_inputs.word }}', b: 'x{{ user_inputs.pin | upper }}'}}}}}"),
	}.load(t)
	shown := asJSON(t, d.Body()) + asJSON(t, d.ProviderBody())
	assert.NotRegexp(t, "(?i)hush", shown)
	assert.Contains(t, shown, `"a":"__redacted__"`)
	values, faults := d.Schema("").Resolve(nil)
	require.Empty(t, faults)
	assert.JSONEq(t, `{"key": "hush-1", "word": "hush-2", "pin": "hush-3"}`, asJSON(t, values))
}

func TestPreview(t *testing.T) {
	d := loadDir(t, mycloud)
	given := []inputs.Value{inputs.Text("region", "south"), inputs.Text("zone", "south-a")}
	rendered, faults := d.Preview("", given, []string{"127.0.0.1", "db.example"})
	require.Empty(t, faults)
	text := asJSON(t, rendered)
	assert.Contains(t, text, `"zone":"south-a"`)
	assert.Contains(t, text, `"scratch":{"id":100,`)
	assert.Contains(t, text, `"pictures":{"id":101,`)
	assert.Contains(t, text, `"node":{"hosts":{"n1":{"ansible_host":"127.0.0.1"},"n2":{"ansible_host":"db.example"}}}`)

	rendered, faults = d.Preview("", []inputs.Value{inputs.Text("zone", "south-a"), inputs.Text("zome", "")}, []string{"a b", "::1", "::1"})
	assert.Nil(t, rendered)
	assert.Len(t, faults, 4)
}

func TestPreviewKeepsHostInputsTrue(t *testing.T) {
	d := files{
		"terraform/variables.tf": "variable \"oneform_hosts\" {\n  default = 1\n}\nvariable \"oneform_onprem_hosts\" {\n  type = list(string)\n}\n",
		template:                 header + "all: {vars: {a: '{{ user_inputs.oneform_hosts }} {{ user_inputs.oneform_onprem_hosts | last }} {{ one.nodes | last }}'}}\n",
	}.load(t)
	rendered, faults := d.Preview("", nil, []string{"a", "b"})
	require.Empty(t, faults)
	assert.Contains(t, asJSON(t, rendered), `"2 b b"`)
	rendered, faults = d.Preview("", []inputs.Value{inputs.Text("oneform_onprem_hosts", "c")}, nil)
	require.Empty(t, faults)
	assert.Contains(t, asJSON(t, rendered), `"1 c c"`)
	_, faults = d.Preview("", nil, nil)
	assert.ErrorContains(t, faults.Err(), "oneform_onprem_hosts")
}

func TestPreviewNumbersObjectsOfEveryHost(t *testing.T) {
	d := files{template: header + lines("all:", "  vars:", "    ids: {{ one.network_ids | length }}", "    vn:",
		"{% for node in one.nodes %}", "      {{ node }}: {template: {vn_mad: bridge}}", "{% endfor %}")}.load(t)
	rendered, faults := d.Preview("", nil, []string{"a", "b", "c", "d", "e"})
	require.Empty(t, faults)
	assert.Contains(t, asJSON(t, rendered), `"ids":5`)
}

func TestTemplatesDoNotSeeTheConnection(t *testing.T) {
	d := files{
		"terraform/provider.tf": `variable "key" {}`,
		template:                header + "all: {vars: {seen: '{{ user_inputs | join(\" \") }}', vn: {net: {template: {key: 'x{{ user_inputs.key }}'}}}}}\n",
	}.load(t)
	c := inventory.Context{Body: []byte(`{"id": 1}`), Values: inputs.Values{"key": []byte(`"k"`), "size": []byte("3")}}
	rendered, faults := d.Render("", c)
	require.Empty(t, faults)
	assert.Contains(t, asJSON(t, rendered), `"seen":"size"`)
	objects, faults := d.Objects("", c)
	require.Empty(t, faults)
	assert.JSONEq(t, `[{"id": null, "name": "net", "template": {"key": "x"}}]`, asJSON(t, objects.Networks))
	assert.Len(t, c.Values, 2)
}

func TestRenderNamesTheRealFile(t *testing.T) {
	dir := files{template: header + "all:\n  vars: {a: {{ 1 // 0 }}}\n"}.dir(t)
	_, faults := loadDir(t, dir).Preview("", nil, nil)
	require.Len(t, faults, 1)
	assert.Equal(t, filepath.Join(dir, template), faults[0].File)
	assert.Equal(t, "  vars: {a: {{ 1 // 0 }}}", faults[0].Excerpt)
}

func TestNeedsFrontend(t *testing.T) {
	for expression, want := range map[string]bool{"one.frontend_ip": true, "one.frontend_ip | default('')": false, "one.version": false} {
		d := files{template: header + "{% include 'part.j2' %}", "ansible/templates/part.j2": "all: {vars: {a: '{{ " + expression + " }}'}}"}.load(t)
		assert.Equal(t, want, d.NeedsFrontend(""), expression)
	}
}

func BenchmarkPreview(b *testing.B) {
	d := loadDir(b, mycloud)
	addresses := make([]string, 10_000)
	for i := range addresses {
		addresses[i] = fmt.Sprintf("127.1.%d.%d", i/250, i%250+1)
	}
	for b.Loop() {
		_, faults := d.Preview("", nil, addresses)
		require.Empty(b, faults)
	}
}
