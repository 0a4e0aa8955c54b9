package ansible_test

// The bundled drivers are run from here, because /drivers cannot import pkg/internal.

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/drivers"
	"github.com/oneform-go/oneform/pkg/driver"
	"github.com/oneform-go/oneform/pkg/inputs"
	"github.com/oneform-go/oneform/pkg/internal/ansible"
	"github.com/oneform-go/oneform/pkg/internal/testrig"
	"github.com/oneform-go/oneform/pkg/inventory"
)

// site is a bundled driver, extracted, with Terraform run on it by hand.
type site struct {
	*testing.T
	driver    *driver.Driver
	tool, dir string
	given     []inputs.Value
	values    inputs.Values
}

func newSite(t *testing.T, tool, name string, values map[string]any) *site {
	t.Helper()
	files, _ := drivers.FS(name)
	d, faults := driver.Load(name, files)
	require.Empty(t, faults)
	s := &site{T: t, driver: d, tool: tool, dir: filepath.Join(t.TempDir(), name)}
	require.NoError(t, d.Extract(s.dir))
	s.set(values)
	s.must("init")
	t.Cleanup(func() { s.must("destroy", "-auto-approve") })
	return s
}

func (s *site) deployment() string {
	deployment, err := s.driver.Deployment("")
	require.NoError(s, err)
	return deployment.Inventory
}

func (s *site) set(values map[string]any) {
	s.Helper()
	for name, value := range values {
		raw, err := json.Marshal(value)
		require.NoError(s, err)
		s.given = append(s.given, inputs.JSON(name, raw))
	}
	resolved, faults := s.driver.Schema(s.deployment()).Resolve(s.given)
	require.Empty(s, faults)
	s.values = resolved
	declared := inputs.Values{}
	for name, value := range resolved {
		if s.driver.Declares(name) {
			declared[name] = value
		}
	}
	raw, err := json.Marshal(declared)
	require.NoError(s, err)
	require.NoError(s, os.WriteFile(filepath.Join(s.dir, "terraform", "terraform.tfvars.json"), raw, 0o600))
}

func (s *site) terraform(args ...string) (string, error) {
	cmd := exec.CommandContext(context.WithoutCancel(s.Context()), s.tool, args...)
	cmd.Dir = filepath.Join(s.dir, "terraform")
	cmd.Env = append(os.Environ(), "CHECKPOINT_DISABLE=1", "TF_CLI_CONFIG_FILE="+os.DevNull, "TF_CLI_ARGS=-no-color")
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (s *site) must(args ...string) string {
	s.Helper()
	out, err := s.terraform(args...)
	require.NoError(s, err, out)
	return out
}

func (s *site) apply() []inventory.Host {
	s.Helper()
	s.must("apply", "-auto-approve")
	var entries []json.RawMessage
	require.NoError(s, json.Unmarshal([]byte(s.must("output", "-json", "provisioned_hosts")), &entries))
	hosts := make([]inventory.Host, len(entries))
	for i, entry := range entries {
		var h struct {
			ID      string `json:"instance_id"`
			Address string `json:"instance_ip"`
		}
		require.NoError(s, json.Unmarshal(entry, &h))
		hosts[i] = inventory.Host{ID: h.ID, Address: h.Address, Index: i, Attributes: entry}
	}
	return hosts
}

// aim points r at the site's playbook and hosts.
func (s *site) aim(r *rig, hosts []inventory.Host) *inventory.Inventory {
	s.Helper()
	rendered, faults := s.driver.Render(s.deployment(), inventory.Context{
		Body: json.RawMessage(`{"id": 1, "name": "demo"}`), Schema: s.driver.Schema(s.deployment()), Values: s.values, Hosts: hosts,
	})
	require.Empty(s, faults)
	r.Dir, r.Inventory, r.Tags, r.Hosts = filepath.Join(s.dir, "ansible"), rendered.Ansible(), "stage2,stage3,network", nil
	for i, member := range rendered.Members() {
		r.Hosts = append(r.Hosts, ansible.Host{Name: member.Name, InstanceID: hosts[i].ID, Vars: member.Vars})
	}
	return rendered
}

func listens(t *testing.T, host inventory.Host, port int) bool {
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", net.JoinHostPort(host.Address, strconv.Itoa(port)))
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}

func TestLocalDriverGreets(t *testing.T) {
	t.Parallel()
	anyVersion(t, func(r *rig) {
		const greeting = `Hi "{{ 6 * 7 }}" $HOME`
		s := newSite(r.T, testrig.Tool(r, "tofu"), "local", map[string]any{"oneform_hosts": 2, "greeting": greeting, "directory": r.TempDir()})
		objects := s.aim(r, s.apply()).Objects()
		assert.Len(r, objects.Networks, 2)
		assert.Len(r, objects.Datastores, 2)
		result := r.succeed()
		assert.Equal(r, []string{"n1", "n2"}, result.Done)

		r.HostKeys = result.HostKeys
		cmd, err := ansible.Shell(r.ctx, r.Job, "n2", []string{"cat", "motd"})
		require.NoError(r, err)
		out, err := cmd.CombinedOutput()
		require.NoError(r, err, "%s", out)
		assert.Equal(r, greeting+" from n2 of demo\n", string(out))
	})
}

func TestLocalDriverScalesAndLeavesNothing(t *testing.T) {
	t.Parallel()
	const port = 22422
	for _, tool := range testrig.Terraforms(t) {
		t.Run(filepath.Base(tool), func(t *testing.T) {
			base := t.TempDir()
			s := newSite(t, tool, "local", map[string]any{"oneform_hosts": 2, "directory": base})
			before := s.apply()

			// Remove the first host as del-host does: move the survivor into its index.
			for _, resource := range []string{"terraform_data.host", "terraform_data.sshd"} {
				s.must("state", "mv", resource+"[0]", resource+"[2]")
				s.must("state", "mv", resource+"[1]", resource+"[0]")
			}
			s.set(map[string]any{"oneform_hosts": 1})
			after := s.apply()
			require.Len(t, after, 1)
			assert.JSONEq(t, string(before[1].Attributes), string(after[0].Attributes))
			assert.False(t, listens(t, before[0], port))
			assert.True(t, listens(t, before[1], port))
			s.must("plan", "-detailed-exitcode")

			// A start that fails taints its resource, and must leave nothing either.
			taken, err := new(net.ListenConfig).Listen(t.Context(), "tcp", after[0].Address+":0")
			require.NoError(t, err)
			defer taken.Close()
			s.set(map[string]any{"ssh_port": taken.Addr().(*net.TCPAddr).Port})
			out, err := s.terraform("apply", "-auto-approve")
			require.Error(t, err)
			assert.Contains(t, out, "sshd cannot listen on "+taken.Addr().String())

			// Nor may a process id that has gone to another process be signalled.
			bystander := exec.CommandContext(t.Context(), "sleep", "600")
			require.NoError(t, bystander.Start())
			pidFile := filepath.Join(base, "oneform-local-"+after[0].ID, "sshd.pid")
			require.NoError(t, os.WriteFile(pidFile, fmt.Appendln(nil, bystander.Process.Pid), 0o600))
			s.must("destroy", "-auto-approve")
			require.NoError(t, bystander.Process.Kill())
			assert.EqualError(t, bystander.Wait(), "signal: killed")

			assert.False(t, listens(t, after[0], port))
			left, err := os.ReadDir(base)
			require.NoError(t, err)
			assert.Empty(t, left)
		})
	}
}

func TestOnpremDriver(t *testing.T) {
	t.Parallel()
	anyVersion(t, func(r *rig) {
		h := testrig.StartSSH(r.T, "127.0.0.3")
		key, err := os.ReadFile(h.KeyFile)
		require.NoError(r, err)
		const authorized = "ssh-ed25519 AAAA a {{ comment }}"
		s := newSite(r.T, testrig.Tool(r, "terraform"), "onprem", map[string]any{
			"oneform_onprem_hosts": []string{h.Address}, "ssh_port": h.Port, "ssh_private_key_file": h.KeyFile,
		})
		hosts := s.apply()
		require.Equal(r, h.Address, hosts[0].Address)
		s.aim(r, hosts)
		// Keep the test away from its user's own SSH configuration and home.
		r.ExtraVars = map[string]any{
			"ansible_ssh_common_args": "-F /dev/null", "ansible_remote_tmp": r.TempDir(), "ansible_ssh_use_tty": false,
			"ansible_python_interpreter": testrig.Python(r), "ansible_pipelining": true,
		}
		assert.Equal(r, ansible.Result{HostKeys: map[string][]string{hosts[0].ID: {h.HostKey()}}, Done: []string{"n1"}, Tasks: 1}, r.succeed())
		untouched, err := os.ReadDir(h.Home)
		require.NoError(r, err)
		assert.Empty(r, untouched)

		s.set(map[string]any{
			"ssh_private_key_file": "", "ssh_private_key": string(key), "authorized_keys": []string{authorized},
			"setup_script": "cd\necho \"it's {{ text }}\" > ran\n",
		})
		assert.NotContains(r, string(s.aim(r, hosts).Redacted().YAML()), strings.Split(string(key), "\n")[1])
		r.succeed()
		for name, want := range map[string]string{".ssh/authorized_keys": authorized + "\n", "ran": "it's {{ text }}\n"} {
			got, err := os.ReadFile(filepath.Join(h.Home, name))
			require.NoError(r, err)
			assert.Equal(r, want, string(got))
		}
	})
}
