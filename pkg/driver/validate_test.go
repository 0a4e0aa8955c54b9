package driver_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/drivers"
	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/driver"
)

func validators(entries string) string {
	return "locals {\n  validators = {\n" + entries + "\n  }\n}\n"
}

func play(body ...string) string { return lines(append([]string{"- hosts: all"}, body...)...) }

func TestValidateFindsEachFaultOnce(t *testing.T) {
	ipam := files{}
	for _, script := range []string{"allocate_address", "free_address", "register_address_range", "unregister_address_range"} {
		ipam["ipam/"+script] = "#!/bin/sh\n"
	}
	for _, c := range []struct {
		place, text string
		changes     files
	}{
		{"error driver.conf:0", "is missing", files{"driver.conf": gone}},
		{"error terraform/variables.tf:0", "is missing", files{"terraform/variables.tf": gone}},
		{"error terraform/outputs.tf:0", "is missing", files{"terraform/outputs.tf": gone}},
		{"error ansible/site.yaml:0", "rename ansible/site.yml", files{playbook: gone, "ansible/site.yml": ""}},
		{"error ansible/templates:0", "no deployment", files{template: gone}},
		{"error " + template + ":1", "no deployment", files{template: "all: {}"}},
		{"error driver.conf:1", "must be a YAML map", files{"driver.conf": "# nothing\n"}},
		{"error driver.conf:3", "indented with a tab", files{"driver.conf": "name: a\nfireedge:\n\tlogo: b\n"}},
		{"error driver.conf:3", "no-break space", files{"driver.conf": "name: a\nansible:\n\u00a0\u00a0incremental: true\n"}},
		{"error driver.conf:1", "no-break space", files{"driver.conf": "name:\u00a0a\nversion: 1\n"}},
		{"error driver.conf:1", "code fence", files{"driver.conf": "```yaml\nname: a\n```\n"}},
		{"error driver.conf:5", "control character", files{"driver.conf": "\n\n\n\nname: \x1b[1ma\n"}},
		{"error driver.conf:2", "neither UTF-8 nor UTF-16", files{"driver.conf": "name: a\ndescription: caf\xe9\n"}},
		{"error driver.conf:3", "second YAML document", files{"driver.conf": "name: a\n---\nversion: 1\n"}},
		{"error driver.conf:1", "must be text", files{"driver.conf": "name: [a]\n"}},
		{"error driver.conf:2", "must be a map", files{"driver.conf": "name: a\nfireedge: logo.png\n"}},
		{"error driver.conf:2", "true or false", files{"driver.conf": "name: a\nansible: {incremental: maybe}\n"}},
		{"warning driver.conf:2", "is repeated", files{"driver.conf": "name: a\nname: b\n"}},
		{"warning driver.conf:2", `did you mean "version"`, files{"driver.conf": "name: a\nverzion: 1\n"}},
		{"warning driver.conf:1", "has no name", files{"driver.conf": "version: 1\n"}},
		{"warning driver.conf:2", `did you mean "size"`, files{"driver.conf": "name: a\nfireedge: {layout: {a: [szie]}}\n"}},
		{"warning driver.conf:2", "use amount or ips", files{"driver.conf": "name: a\nfireedge: {operations: {add-host: count}}\n"}},

		{"error terraform/variables.tf:1", "unclosed", files{"terraform/variables.tf": "variable \"size\" {\n"}},
		{"error terraform/m/a.tf:1", "unclosed", files{"terraform/main.tf": `module "m" { source = "./m" }`, "terraform/m/a.tf": "locals {\n"}},
		{"error terraform/main.tf:1", "outside the driver", files{"terraform/main.tf": `module "m" { source = "../../m" }`}},
		{"error terraform/m/a.tf:1", "outside the driver", files{"terraform/main.tf": `module "m" { source = "./m" }`, "terraform/m/a.tf": `module "n" { source = "/opt/n" }`}},
		{"error terraform/main.tf:1", "does not exist", files{"terraform/main.tf": `module "m" { source = "./m" }`}},
		{"error terraform/outputs.tf:1", "no output", files{"terraform/outputs.tf": "# none\n"}},
		{"error terraform/outputs.tf:2", "rename the output", files{"terraform/outputs.tf": "\noutput \"provisioned_host\" { value = [] }"}},
		{"error terraform/outputs.tf:1", "no instance_ip", files{"terraform/outputs.tf": `output "provisioned_hosts" { value = [for h in [] : { instance_id = h, ip = h }] }`}},
		{"error terraform/variables.tf:1", "size", files{"terraform/validators.tf": validators(`size = { type = "number", values = { min = 3 } }`)}},
		{"error terraform/validators.tf:3", "regex", files{"terraform/validators.tf": validators(`size = { type = "string", values = { regex = "(" } }`)}},
		{"error terraform/validators.tf:3", "nowhere", files{"terraform/validators.tf": validators(`size = { type = "map", grouped_by = "nowhere", values = { a = [2] } }`)}},
		{"error terraform/run.sh:1", "chmod +x", files{"terraform/run.sh": "#!/bin/sh\n", "terraform/main.tf": "resource \"terraform_data\" \"a\" {\n  provisioner \"local-exec\" {\n    command = \"${path.module}/run.sh up\"\n  }\n}\n"}},

		{"error " + template + ":3", "invalid YAML", files{template: "{#\nname: a\ndescription: b: c\n#}\nall: {}\n"}},
		{"warning " + template + ":3", `did you mean "user_inputs"`, files{template: "{#\nname: a\nuser_input: []\n#}\nall: {}\n"}},
		{"error " + template + ":1", "onedeploy_tags must be", files{template: "{# onedeploy_tags: {a: b} #}\nall: {}\n"}},
		{"error " + template + ":2", "", files{template: header + "{% for x in %}\n"}},
		{"error " + template + ":3", "", files{template: header + "all:\n  vars: {a: {{ 1 // 0 }}}\n"}},
		{"error " + template + ":2", "absent.j2", files{template: header + "{% include 'absent.j2' %}\n"}},
		{"error ansible/templates/part.j2:1", `did you mean "size"`, files{template: header + "{% include 'part.j2' %}", "ansible/templates/part.j2": "all: {vars: {a: '{{ user_inputs.szie }}'}}"}},
		{"error " + template + ":2", `did you mean "nodes"`, files{template: header + "all: {vars: {a: '{{ one.node }}'}}"}},
		{"error " + template + ":2", "connection input", files{"terraform/provider.tf": `variable "key" {}`, template: header + "all: {vars: {a: '{{ user_inputs.key }}'}}"}},
		{"warning " + template + ":2", "made-up value for pair", files{"terraform/variables.tf": `variable "pair" {}`, template: header + "all: {vars: {a: '{{ user_inputs.pair.split(\":\")[1].strip() }}'}}"}},

		{"error ansible/ansible.cfg:2", "in no section", files{"ansible/ansible.cfg": "; note\nforks = 5\n"}},
		{"error ansible/site.yaml:1", "has no play", files{playbook: "---\n"}},
		{"error ansible/site.yaml:1", "list of plays", files{playbook: "hosts: all\n"}},
		{"error ansible/site.yaml:1", "has no hosts", files{playbook: "- name: a\n"}},
		{"error ansible/site.yaml:2", "indented with a tab", files{playbook: play("\ttags: always")}},
		{"error ansible/site.yaml:1", "imports itself", files{playbook: "- import_playbook: site.yaml\n"}},
		{"error ansible/site.yaml:1", "not in the driver", files{playbook: "- import_playbook: more.yaml\n"}},
		{"error ansible/group_vars/all.yml:1", "invalid YAML", files{"ansible/group_vars/all.yml": "a: b: c\n"}},
		{"warning ansible/site.yaml:1", "play would be skipped", files{playbook: play("  tasks: [ping: ]")}},
		{"warning ansible/site.yaml:1", "play would be skipped", files{playbook: play("  roles: [web]"), "ansible/roles/web/tasks/main.yml": "- ping:\n"}},
		{"warning ansible/more.yml:1", "play would be skipped", files{playbook: "- import_playbook: more.yml\n", "ansible/more.yml": play("  tags: stage1", "  tasks: [ping: ]")}},
		{"warning ansible/site.yaml:1", "that run (web)", files{playbook: play("  tags: stage2", "  tasks: [ping: ]"), template: "{# onedeploy_tags: web #}\nall: {}"}},
		{"warning ansible/site.yaml:4", `task "b" would be skipped`, files{playbook: play("  tasks:", "  - {ping: , tags: always}", "  - {name: b, ping: }", "  - {ping: , tags: debug}")}},
	} {
		t.Run(c.place+" "+c.text, func(t *testing.T) {
			dir := c.changes.dir(t)
			faults := driver.Validate(dir)
			require.Len(t, faults, 1, "%v", faults.Error())
			fault := faults[0]
			file, err := filepath.Rel(dir, fault.File)
			require.NoError(t, err)
			assert.Equal(t, c.place, fmt.Sprintf("%s %s:%d", fault.Severity, file, fault.Line), fault.Error())
			assert.Contains(t, fault.Error(), c.text)
			assert.NotEmpty(t, fault.Remedy)
			assert.Equal(t, fault.Line > 0, fault.Excerpt != "")
		})
	}

	faults := driver.Validate(ipam.dir(t))
	assert.Len(t, faults, 5)
	assert.ErrorContains(t, faults, "ipam/get_address is missing")
	assert.ErrorContains(t, faults, "ipam/free_address is not executable")
}

func TestValidateReportsAllFaultsInOnePass(t *testing.T) {
	dir := files{
		"driver.conf":             "name: [",
		"ansible/ansible.cfg":     gone,
		"terraform/outputs.tf":    "\n",
		"terraform/provider.tf":   "variable \"region\" {\n  default = \"a\"\n}\n",
		"terraform/validators.tf": validators("size = { type = \"number\", values = { min = 3 } }\nregion = { type = \"string\", values = { regex = \"(\" } }"),
		template:                  header + "all: {vars: {a: '{{ user_inputs.absent }}'}}\nnode: {{ 1 // 0 }}\n",
		playbook:                  play("  tasks: [ping: ]"),
		"elastic/assign":          "#!/bin/sh\n",
	}.dir(t)
	var places []string
	for _, fault := range driver.Validate(dir) {
		places = append(places, fmt.Sprintf("%s:%d", fault.File[len(dir)+1:], fault.Line))
	}
	assert.Equal(t, []string{
		"ansible/ansible.cfg:0", "ansible/site.yaml:1", template + ":2", template + ":3", "driver.conf:1",
		"elastic/assign:1", "terraform/outputs.tf:1", "terraform/validators.tf:4", "terraform/variables.tf:1",
	}, places)
}

func TestValidateRaisesNoFalseAlarm(t *testing.T) {
	role := files{"ansible/roles/web/tasks/main.yml": "- import_tasks: more.yml\n", "ansible/roles/web/tasks/more.yml": "- block:\n  - {ping: , tags: [network]}\n"}
	with := func(base files, text string) files {
		changed := maps.Clone(base)
		changed[playbook] = text
		return changed
	}
	for name, changes := range map[string]files{
		"tag deep in a role":   with(role, play("  roles: [{role: web}]")),
		"imported role":        with(role, play("  tasks: [ansible.builtin.import_role: {name: web}]")),
		"role of a collection": {playbook: play("  roles: [some.collection.role]")},
		"tag on the import":    {playbook: "- {import_playbook: plays/a.yml, tags: 'a, stage3'}\n- import_playbook: some.collection.main\n", "ansible/plays/a.yml": play("  tasks: [ping: ]")},
		"computed tag":         {playbook: play("  tags: '{{ wanted }}'", "  tasks: [ping: ]")},
		"never on purpose":     {playbook: play("  tags: [never, debug]", "  tasks: [ping: ]")},
		"one deployment runs":  {playbook: play("  tasks: [ping: ]"), "ansible/templates/all.j2": "{# onedeploy_tags: all #}\nall: {}"},
		"vault":                {"ansible/group_vars/all.yml": "$ANSIBLE_VAULT;1.1;AES256\n3132\n", "ansible/host_vars/a.yml": "a: !vault |\n  3132\n"},
		"uploaded script":      {"ansible/files/boot.sh": "#!/bin/sh\n", "terraform/user-data.sh": "#!/bin/sh\n"},
		"remote module":        {"terraform/main.tf": `module "m" { source = "someone/thing/aws" }`},
		"output elsewhere":     {"terraform/outputs.tf": "", "terraform/x.tf.json": `{"output": {"provisioned_hosts": {"value": []}}}`},
		"keys of its own":      {"driver.conf": "name: a\nhooks: []\nlicense: MIT\nnames: [b]\n"},
		"guarded reads": {template: header + lines("all:", "  vars:", "    a: {{ user_inputs.a | default(1) }}", "    b: {{ user_inputs.get('b', 2) }}",
			"{% if user_inputs.c is defined %}", "    c: {{ user_inputs.c }}", "{% endif %}", "{% for k, v in user_inputs.items() %}", "    x{{ k }}: {{ v }}", "{% endfor %}")},
		"mandatory inputs": {
			"terraform/variables.tf": lines(`variable "cidr" { type = string }`, `variable "disks" { type = list(object({ size = number, tags = optional(map(string), {}) })) }`),
			template:                 header + "all: {vars: {a: {{ 100 // user_inputs.disks[0].size }}, b: {{ user_inputs.cidr.split('/')[1].strip() }} }}",
		},
		"ids are numbers": {template: header + lines("all:", "  vars:", "    ds: {config: {SYSTEM_DS: {a: {id: {{ one.system_ds_id + 0 }}, template: {}}}}}")},
	} {
		assert.Empty(t, driver.Validate(changes.dir(t)), name)
	}
}

func TestOurDriversHaveNoFaults(t *testing.T) {
	assert.Empty(t, driver.Validate(mycloud))
	for _, name := range drivers.Names() {
		assert.Empty(t, driver.Validate("../../drivers/"+name), name)
		embedded, _ := drivers.FS(name)
		d, faults := driver.Load(name, embedded)
		require.Empty(t, faults)
		assert.Empty(t, driver.Diff(loadDir(t, "../../drivers/"+name), d), "the binary holds all of %s", name)
	}
}

func TestExcerptsHideSensitiveDefaults(t *testing.T) {
	dir := files{
		"terraform/variables.tf": lines(`variable "size" {`, `  type      = number`, `  default   = "hush"`, `  sensitive = true`, `}`),
		"terraform/provider.tf":  lines(`variable "key" {`, `  sensitive = true`, `  default = {`, `    a = "hush" 1`, `  }`, `}`),
		template:                 lines("{#", "user_inputs:", "- name: pin", "  type: number", "  default: hush", "  sensitive: yes", "#}", "all: {}"),
	}.dir(t)
	faults := driver.Validate(dir)
	assert.Len(t, faults, 3)
	assert.NotContains(t, asJSON(t, faults), "hush")
}

func TestValidateNeedsNoTool(t *testing.T) {
	t.Setenv("PATH", os.DevNull)
	assert.Equal(t, diag.List(nil), driver.Validate(mycloud))
}
