package driver_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/driver"
)

func hostsOutput(entry string) string {
	return lines(`output "provisioned_hosts" {`, "  value = [for s in cloud_server.all : "+entry+"]", "}")
}

func eachHost(line string) string {
	return header + lines("node:", "  hosts:", "{% for h in one.hosts %}", "    "+line, "{% endfor %}")
}

func TestOfflineHostsHaveTheOutputsAttributes(t *testing.T) {
	f := files{
		"terraform/outputs.tf": hostsOutput(`merge({instance_id = s.id, instance_ip = s.ip, private_ip = s.inner},
			{name = s.name, user = "admin", ssh_port = s.port, disks = [for d in s.disks : {path = d.path}]})`),
		template: eachHost("{{ h.name }}: {ansible_host: {{ h.private_ip }}, u: {{ h.user }}, p: {{ h.ssh_port + 1 }}, d: {{ h.disks[0].path }} }"),
	}
	assert.Empty(t, driver.Validate(f.dir(t)))
	rendered, faults := f.load(t).Preview("", nil, []string{"127.0.0.1"})
	require.Empty(t, faults)
	assert.JSONEq(t, `{"node": {"hosts": {"host-1-name": {"ansible_host": "127.0.0.1", "u": "admin", "p": 23, "d": "host-1-path"}}}}`, asJSON(t, rendered))
}

func TestOnlyWhatIsNotMadeUpFailsValidation(t *testing.T) {
	const written = "{instance_id = s.id, instance_ip = s.ip, net = s.net}"
	for name, test := range map[string]struct {
		files    files
		severity diag.Severity
		summary  string
	}{
		"an attribute that the output lacks": {
			files{"terraform/outputs.tf": hostsOutput(written), template: eachHost("n{{ h.index }}: {ansible_host: {{ h.instance_pi }} }")},
			diag.Error, "address of a host is empty",
		},
		"an attribute of unknown shape": {
			files{"terraform/outputs.tf": hostsOutput(written), template: eachHost("n{{ h.index }}: {ansible_host: {{ h.net.inner.ip }} }")},
			diag.Warning, "made-up host attributes",
		},
		"hosts of unknown shape": {
			files{"terraform/outputs.tf": hostsOutput("merge(s, " + written + ")"), template: eachHost("n{{ h.index }}: {ansible_host: {{ h.inner }} }")},
			diag.Warning, "made-up host attributes",
		},
		"an input that passes through set": {
			files{"terraform/variables.tf": `variable "pair" {}`, template: header + lines(
				"{% set parts = user_inputs.pair.split(':') %}", "{% set last = parts[1] %}", "all: {vars: {a: '{{ last.strip() }}'}}")},
			diag.Warning, "made-up value for pair",
		},
		"a fault beside a made-up input": {
			files{"terraform/variables.tf": `variable "pair" {}`, template: header + lines(
				"{% set parts = user_inputs.pair.split(':') %}", "all: {vars: {a: {{ 1 // 0 }} }}")},
			diag.Error, "zero",
		},
		"a header behind a licence": {
			files{"ansible/templates/late.j2": "{# Copyright #}\n" + header},
			diag.Warning, "only a file's first comment",
		},
	} {
		faults := driver.Validate(test.files.dir(t))
		require.Len(t, faults, 1, name)
		assert.Equal(t, test.severity, faults[0].Severity, name)
		assert.Contains(t, faults[0].Summary, test.summary, name)
	}
}

func TestGetGuardsARead(t *testing.T) {
	f := files{template: header + "all: {vars: {a: '{% if user_inputs.get('x') %}{{ user_inputs.x }}{% endif %}'}}\n"}
	assert.Empty(t, driver.Validate(f.dir(t)))
}

func TestPreviewNeedsNoValidConnectionDefault(t *testing.T) {
	d := files{
		"terraform/provider.tf":   `variable "region" { default = "none" }`,
		"terraform/validators.tf": validators(`region = {type = "list", values = ["north"]}`),
	}.load(t)
	_, faults := d.Preview("", nil, nil)
	assert.Empty(t, faults)
}

func TestUndefinedVariablesGetAWarning(t *testing.T) {
	faults := driver.Validate(files{template: header + lines(
		"{% macro pair(a, b=1) %}{{ a }}{{ b }}{{ varargs | length }}{% endmacro %}{% from 'parts.j2' import part as piece %}",
		"{% set x, y = 1, 2 %}{% with z = 3 %}{% for k, v in dict(a=z).items() %}# {{ k }}{{ v }}{{ loop.index }}{% endfor %}{% endwith %}",
		"all: {vars: {a: '{{ pair(x, y) }}{{ piece }}{{ id }}{{ tags }}{{ other | default(1) }}{% if maybe %}{{ maybe }}{% endif %}',",
		"  b: '{{ ansible_host }}',",
		"  c: '{{ size }}'}}"), "ansible/templates/parts.j2": "{% set part = 1 %}"}.dir(t))
	require.Len(t, faults, 2)
	assert.False(t, faults.HasErrors())
	assert.Equal(t, 5, faults[0].Line)
	assert.Contains(t, faults[0].Remedy, "{% raw %}")
	assert.Equal(t, "write user_inputs.size", faults[1].Remedy)
}

func TestAnsiblesVariableThatFailsSaysToUseRaw(t *testing.T) {
	faults := driver.Validate(files{template: header + "all: {vars: {a: '{{ hostvars[inventory_hostname].x }}'}}\n"}.dir(t))
	require.Len(t, faults, 1)
	assert.Equal(t, diag.Error, faults[0].Severity)
	assert.Contains(t, faults[0].Remedy, "{% raw %}")
}

func TestHeaderMayStartBesideItsBrace(t *testing.T) {
	for _, text := range []string{
		"{# name: Small\nuser_inputs: [{name: a, description: b}] #}",
		"{# name: Small\n   user_inputs:\n     - name: a\n       description: b\n#}",
		"{# user_inputs:\n  - name: a\n    description: b\n#}",
		"{# fireedge:\n  logo: x\nuser_inputs: [{name: a, description: b}] #}",
		"{#\n  name: Small\n  user_inputs: [{name: a, description: b}]\n#}",
	} {
		in, _ := files{template: text + "\nall: {}\n"}.load(t).Schema("small").Lookup("a")
		assert.Equal(t, "b", in.Description, text)
	}
}
