package ansible_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/internal/ansible"
	"github.com/oneform-go/oneform/pkg/internal/testrig"
)

const sayHome = `{name: home, raw: 'echo "$HOME" >"$HOME/reached"'}`

func TestWaitsUntilHostsAnswer(t *testing.T) {
	t.Parallel()
	everyVersion(t, func(r *rig) {
		booting, keyless := r.ssh("booting"), r.ssh("keyless")
		r.ssh("untargeted").Silence(true)
		r.Only = []string{"booting", "keyless"}
		booting.Silence(true)
		keyless.Authorize()
		r.file("host_vars/booting.yml", "ansible_ssh_timeout: 2\nansible_ssh_retries: 5\n")
		r.play(sayHome)
		var causes []string
		r.onEvent = func(e ansible.Event) {
			if e.Kind == ansible.KindWait && e.Message != "" {
				causes = append(causes, e.Host+": "+e.Message)
				if e.Host == "booting" {
					booting.Silence(false)
				} else {
					keyless.Authorize(keyless.KeyFile)
				}
			}
		}
		result := r.succeed()
		assert.Regexp(r, "booting: .*timed out", causes)
		assert.Regexp(r, "keyless: .*Permission denied", causes)
		assert.ElementsMatch(r, r.Only, r.hostsOf(ansible.KindReady))
		assert.Equal(r, r.Only, result.Done)
		assert.Empty(r, r.hostsOf(ansible.KindOutput), "Ansible had something to say: %v", r.events)
		assert.Equal(r, map[string][]string{"i-booting": {booting.HostKey()}, "i-keyless": {keyless.HostKey()}}, result.HostKeys)
		assert.FileExists(r, booting.Home+"/reached")
		assert.Eventually(r, func() bool { return booting.Connections()+keyless.Connections() == 0 }, time.Minute, 10*time.Millisecond,
			"shared connections outlived the run")
	})
}

func TestTimeoutNamesHostAndCause(t *testing.T) {
	t.Parallel()
	anyVersion(t, func(r *rig) {
		h := r.ssh("n1")
		h.Silence(true)
		r.SSHTimeout = 300 * time.Millisecond
		r.play(sayHome)
		result, err := r.run()
		assert.Regexp(r, fmt.Sprintf(`^host n1 \(\S+@127.0.0.1:%d\) did not answer over SSH within 300ms: the connection was not answered`, h.Port), err)
		assert.Equal(r, []string{"n1"}, result.Unfinished)
		assert.Empty(r, r.hostsOf(ansible.KindTask))
	})
}

func TestHostKeysArePinnedByInstance(t *testing.T) {
	t.Parallel()
	anyVersion(t, func(r *rig) {
		reused, moved, unchecked := r.ssh("reused"), r.ssh("moved"), r.ssh("unchecked")
		r.HostKeys = map[string][]string{"i-gone": {reused.HostKey()}, "i-moved": {moved.HostKey()}, "i-unchecked": {unchecked.HostKey()}}
		reused.ChangeHostKey()
		unchecked.ChangeHostKey()
		r.file("host_vars/unchecked.yml", "ansible_host_key_checking: false\n")
		r.play(sayHome)
		result := r.succeed()
		assert.Len(r, r.HostKeys, 3, "the job's map was changed")
		r.HostKeys["i-reused"] = []string{reused.HostKey()}
		assert.Equal(r, r.HostKeys, result.HostKeys)

		// The wait for this host would outlast the test, were it not cut short.
		reused.Silence(true)
		r.SSHTimeout = time.Hour
		moved.ChangeHostKey()
		result, err := r.run()
		require.ErrorContains(r, err, "the SSH host key of host moved")
		require.ErrorContains(r, err, "oneform provision configure ID --forget-host-keys")
		assert.Equal(r, r.HostKeys, result.HostKeys)
		assert.Empty(r, result.Done)
	})
}

// Every setting comes from somewhere other than the inventory.
func TestRouteIsAnsibles(t *testing.T) {
	t.Parallel()
	anyVersion(t, func(r *rig) {
		jump, target := testrig.StartSSH(r.T, "127.0.0.1"), testrig.StartSSH(r.T, "127.0.0.2")
		key, err := os.ReadFile(target.KeyFile)
		require.NoError(r, err)
		r.host("n1", `ansible_host: "{{ 'ali' ~ 'as' }}"`)
		r.Hosts[0].Vars = map[string]any{"oneform_ssh_private_key": strings.ReplaceAll(strings.TrimSpace(string(key)), "\n", "\r\n")}
		r.file("ssh_config", r.read("ssh_config")+fmt.Sprintf(
			"Host alias\n HostName %s\nHost jump\n HostName %s\n Port %d\n IdentityFile %s\n",
			target.Address, jump.Address, jump.Port, jump.KeyFile))
		r.file("ssh_config", "Host jump\n UserKnownHostsFile jump_known_hosts\nHost *\n"+r.read("ssh_config"))
		r.file("jump_known_hosts", "* "+jump.HostKey()+"\n")
		r.file("group_vars/all.yml", "ansible_ssh_common_args: -o ProxyJump=jump\n")
		r.file("site.yaml", play("all", sayHome)+fmt.Sprintf("  port: \"{{ %d + 1 }}\"\n", target.Port-1))
		r.onEvent = func(e ansible.Event) {
			if e.Kind == ansible.KindResult {
				assert.Positive(r, jump.Connections(), "the jump host was bypassed")
			}
		}
		r.HostKeys = r.succeed().HostKeys
		assert.Equal(r, map[string][]string{"i-n1": {target.HostKey()}}, r.HostKeys)

		cmd, err := ansible.Shell(r.ctx, r.Job, "n1", []string{"cat", target.Home + "/reached"})
		require.NoError(r, err)
		out, err := cmd.CombinedOutput()
		require.NoError(r, err, "%s", out)
		assert.Equal(r, target.Home+"\n", string(out))

		target.ChangeHostKey()
		again := exec.CommandContext(r.ctx, cmd.Path, cmd.Args[1:]...)
		again.Dir = cmd.Dir
		out, _ = again.CombinedOutput()
		assert.Contains(r, string(out), "Host key verification failed")

		_, err = ansible.Shell(r.ctx, r.Job, "n2", nil)
		assert.ErrorContains(r, err, `no host matched "n2" (the inventory has host n1)`)
	})
}
