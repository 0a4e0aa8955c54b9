package driver_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/driver"
)

const (
	mycloud  = "../../testdata/mycloud"
	template = "ansible/templates/small.j2"
	header   = "{# name: Small #}\n"
	playbook = "ansible/site.yaml"
	// gone, as the text of a file, leaves the file out.
	gone = "\x00gone"
)

// files are the changes that a test makes to the smallest valid driver.
type files map[string]string

func (f files) all() files {
	all := files{
		"driver.conf":            "name: Small\nversion: 1.10\n",
		"terraform/main.tf":      "",
		"terraform/provider.tf":  "terraform {}\n",
		"terraform/variables.tf": "variable \"size\" {\n  type    = number\n  default = 2\n}\n",
		"terraform/outputs.tf":   "output \"provisioned_hosts\" {\n  value = []\n}\n",
		"ansible/ansible.cfg":    "[defaults]\n",
		"ansible/inventory.yaml": "plugin: opennebula_form\n",
		playbook:                 "- hosts: all\n  gather_facts: false\n  tags: always\n  tasks:\n    - debug: {msg: configured}\n",
		template:                 header + "all:\n  vars:\n    size: {{ user_inputs.size }}\n",
	}
	maps.Copy(all, f)
	maps.DeleteFunc(all, func(_, text string) bool { return text == gone })
	return all
}

func (f files) fs() fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, text := range f.all() {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return fsys
}

// dir writes the driver, with no run bits, into a directory called small.
func (f files) dir(t testing.TB) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "small")
	for name, text := range f.all() {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	return dir
}

func (f files) load(t testing.TB) *driver.Driver {
	t.Helper()
	d, faults := driver.Load("small", f.fs())
	require.NoError(t, faults.Err())
	return d
}

func loadDir(t testing.TB, dir string) *driver.Driver {
	t.Helper()
	d, faults := driver.LoadDir(dir)
	require.Empty(t, faults)
	return d
}

func asJSON(t testing.TB, value any) string {
	t.Helper()
	encoded, err := json.Marshal(value)
	require.NoError(t, err)
	return string(encoded)
}

func lines(text ...string) string { return strings.Join(text, "\n") + "\n" }
