//go:build full

package drivers_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The playbook runs on this machine, in a home of its own and with no packages to install.
func TestAWSPlaybook(t *testing.T) {
	home := t.TempDir()
	write := func(name, text string) string {
		path := filepath.Join(home, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o700))
		return path
	}
	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join(home, name))
		require.NoError(t, err)
		return string(text)
	}
	rendered, faults := loadAWS(t).Preview("", awsValues(vars{"setup_script": "echo '{{ ran }}' >>\"$HOME/log\""}), []string{"127.0.0.1"})
	require.Empty(t, faults)
	inventory := write("inventory.yaml", string(rendered.Ansible()))
	play := func(firstBoot string) (string, error) {
		write("bin/cloud-init", "#!/bin/sh\n"+firstBoot+"\n")
		cmd := exec.CommandContext(t.Context(), awsTool(t, "ansible-playbook"), "site.yaml", "--inventory", inventory, "--connection", "local",
			"--extra-vars", `{"ansible_become": false, "ansible_python_interpreter": "{{ ansible_playbook_python }}"}`)
		cmd.Dir = "aws/ansible"
		cmd.Env = append(os.Environ(), "HOME="+home, "ANSIBLE_REMOTE_TMP="+home, "LC_ALL=C.UTF-8", "PATH="+home+"/bin:"+os.Getenv("PATH"))
		output, err := cmd.CombinedOutput()
		return string(output), err
	}

	write(".ssh/authorized_keys", "# an earlier key\n")
	output, err := play("echo no datasource; exit 1")
	require.Error(t, err)
	assert.Contains(t, output, "no datasource")
	for _, status := range []string{"0", "2"} {
		output, err = play("exit " + status)
		require.NoError(t, err, output)
	}
	assert.Equal(t, "# an earlier key\n"+awsPublicKey+"\n", read(".ssh/authorized_keys"))
	assert.Equal(t, "{{ ran }}\n{{ ran }}\n", read("log"))
}
