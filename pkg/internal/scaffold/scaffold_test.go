package scaffold_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/driver"
	"github.com/oneform-go/oneform/pkg/inputs"
	"github.com/oneform-go/oneform/pkg/internal/scaffold"
	"github.com/oneform-go/oneform/pkg/internal/testrig"
)

func TestNewDriverValidates(t *testing.T) {
	for _, name := range []string{"edge", "1.10", "no", "nube-ñ"} {
		dir := filepath.Join(t.TempDir(), "drivers", name)
		require.NoError(t, scaffold.Write(dir, name))
		assert.Empty(t, driver.Validate(dir))
		d, _ := driver.LoadDir(dir)
		require.NotNil(t, d)
		assert.Equal(t, name, d.Body().Name)
	}
}

func TestNewDriverRuns(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "edge")
	require.NoError(t, scaffold.Write(dir, "edge"))
	home := t.TempDir()
	run := func(in, tool string, args ...string) []byte {
		cmd := exec.CommandContext(t.Context(), testrig.Tool(t, tool), args...)
		cmd.Dir = filepath.Join(dir, in)
		cmd.Env = append(os.Environ(), "ANSIBLE_HOME="+home, "ANSIBLE_LOCAL_TEMP="+home, "LC_ALL=C.UTF-8")
		cmd.Stderr = t.Output()
		output, err := cmd.Output()
		require.NoError(t, err, "%s", output)
		return output
	}
	run("terraform", "tofu", "fmt", "-check", "-diff")
	run("terraform", "tofu", "apply", "-auto-approve", "-var=oneform_hosts=2")
	var hosts []map[string]string
	require.NoError(t, json.Unmarshal(run("terraform", "tofu", "output", "-json", "provisioned_hosts"), &hosts))
	require.Len(t, hosts, 2)

	d, faults := driver.LoadDir(dir)
	require.Empty(t, faults)
	rendered, faults := d.Preview("", []inputs.Value{inputs.Text("greeting", "Hi")}, []string{hosts[0]["instance_ip"], hosts[1]["instance_ip"]})
	require.Empty(t, faults)
	inventory := filepath.Join(home, "hosts.yaml")
	require.NoError(t, os.WriteFile(inventory, rendered.Ansible(), 0o600))
	output := run("ansible", "ansible-playbook", "-i", inventory, "--tags", driver.DefaultTags, "site.yaml")
	assert.Contains(t, string(output), "Hi, n2 at "+hosts[1]["instance_ip"])
}

func TestNothingIsOverwritten(t *testing.T) {
	dir := t.TempDir()
	mine := filepath.Join(dir, "driver.conf")
	require.NoError(t, os.WriteFile(mine, []byte("mine"), 0o600))
	assert.ErrorContains(t, scaffold.Write(dir, "edge"), "is not empty")
	assert.ErrorContains(t, scaffold.Write(mine, "edge"), "not a directory")
	kept, err := os.ReadFile(mine)
	require.NoError(t, err)
	assert.Equal(t, "mine", string(kept))
	assert.NoDirExists(t, filepath.Join(dir, "terraform"))
}

func TestNewRepositoryCanBecomeADriver(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, ".git"), 0o700))
	require.NoError(t, scaffold.Write(dir, "edge"))
	assert.Empty(t, driver.Validate(dir))
}

func TestBadNamesAreRefused(t *testing.T) {
	for _, name := range []string{"", "..", "-x", `a"b`, "a#}b", "a b", "a\n"} {
		dir := filepath.Join(t.TempDir(), "new")
		assert.ErrorContains(t, scaffold.Write(dir, name), "cannot be the name")
		assert.NoDirExists(t, dir)
	}
}
