//go:build full

package ansible_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/internal/ansible"
	"github.com/oneform-go/oneform/pkg/internal/proc"
	"github.com/oneform-go/oneform/pkg/internal/testrig"
)

// full makes every case run under each installed Ansible.
const full = true

func TestMoreOutcomes(t *testing.T) {
	t.Parallel()
	const failOnB = "{fail: {msg: broken}, when: inventory_hostname == 'b'}"
	checkOutcomes(t, []outcome{
		{name: "a serial batch fails", playbook: play("all", work, failOnB) + "  serial: 1\n", done: "a", unfinished: "bc", err: "broken"},
		{name: "max_fail_percentage", playbook: play("all", work, failOn, work) + "  max_fail_percentage: 10\n", unfinished: "abc", err: "broken"},
		{name: "run_once fails", playbook: play("all", work, "{fail: {msg: broken}, run_once: true}", work), unfinished: "abc", err: "broken"},
		{name: "the rescue fails", playbook: play("all", work, "{block: ["+failOn+"], rescue: [fail: {msg: worse}]}"), done: "bc", unfinished: "a", err: "host a: worse"},
		{name: "one cause on all", playbook: play("all", "raw: echo why >&2; exit 3"), unfinished: "abc", err: "on hosts a, b, c: non-zero return code (exit code 3): why"},
		{name: "errors cleared", playbook: play("all", failOn, "meta: clear_host_errors") + play("all", work), done: "abc"},
		{name: "end_host", playbook: play("all", work, "meta: end_host", "fail: {}"), done: "abc"},
		{name: "all skipped", playbook: play("all", "{debug: {}, when: false}"), unfinished: "abc", err: "every task was skipped on hosts a, b, c"},
		{name: "limit matches nothing", playbook: play("all", work), limit: "typo", unfinished: "abc", err: `no host matched "typo"`},
		{name: "groups made on the way", playbook: play("all", "group_by: {key: made}") + play("made", work) + play(`"{{ 'a' }}"`, work), done: "abc"},
		{name: "an include is missing", playbook: play("all", work, "include_tasks: gone.yaml"), unfinished: "abc", err: "gone.yaml"},
		{name: "a handler is missing", playbook: play("all", "{debug: {}, changed_when: true, notify: gone}"), unfinished: "abc", err: "gone"},
		{name: "the playbook does not load", playbook: "- {hosts: all, roles: [gone]}", unfinished: "abc", err: "the role gone was not found"},
	})
}

func TestMoreFaults(t *testing.T) {
	t.Parallel()
	checkFaults(t, []fault{
		{name: "module", playbook: play("all", "acme.tools.thing: {}"), summary: "collection acme.tools is missing", remedy: "install acme.tools", line: 4},
		{name: "role", playbook: "- hosts: all\n  roles: [acme.tools.thing]\n", summary: "role acme.tools.thing was not found", line: 2},
		{name: "keyword", playbook: "- hosts: all\n  taks: []\n", summary: "'taks' is not a valid attribute"},
	})
}

func TestModuleWarningArrivesWhole(t *testing.T) {
	t.Parallel()
	everyVersion(t, func(r *rig) {
		warning := strings.Repeat("long-secret", 30)
		r.local("a")
		r.file("action_plugins/caution.py", `
from ansible.plugins.action import ActionBase
class ActionModule(ActionBase):
    def run(self, tmp: object = None, task_vars: object = None) -> dict:
        return {"warnings": ["`+warning+`"]}
`)
		r.play("caution: {}")
		r.succeed()
		assert.Contains(r, r.events, ansible.Event{Kind: ansible.KindOutput, Status: ansible.StatusWarning, Message: warning})
	})
}

func TestDelegationAndTransfersUsePins(t *testing.T) {
	t.Parallel()
	everyVersion(t, func(r *rig) {
		near, far := r.ssh("near"), r.ssh("far")
		r.Only = []string{"near"}
		r.file("group_vars/all.yml", "ansible_python_interpreter: '{{ ansible_playbook_python }}'\nansible_ssh_transfer_method: sftp\n"+
			"ansible_connection: ansible.builtin.ssh\n")
		r.file("site.yaml", play("all", `copy: {content: sent, dest: `+near.Home+`/copied}`, "meta: reset_connection",
			`{raw: 'touch "$HOME/delegated"', delegate_to: far}`))
		r.HostKeys = r.succeed().HostKeys
		assert.Equal(r, map[string][]string{"i-near": {near.HostKey()}, "i-far": {far.HostKey()}}, r.HostKeys)
		assert.FileExists(r, near.Home+"/copied")
		assert.FileExists(r, far.Home+"/delegated")

		far.ChangeHostKey()
		_, err := r.run()
		assert.ErrorContains(r, err, "the SSH host key of host far (acting for host near) has changed")
	})
}

func TestUsersHostKeyPolicyStands(t *testing.T) {
	t.Parallel()
	everyVersion(t, func(r *rig) {
		h := r.ssh("n1")
		r.play(sayHome)
		own := r.read("ssh_config")
		r.file("ssh_config", own+"StrictHostKeyChecking yes\n")
		_, err := r.run()
		require.ErrorContains(r, err, "ssh does not trust the host key of host n1")

		r.HostKeys = map[string][]string{"i-n1": {h.HostKey()}}
		h.ChangeHostKey()
		r.file("ssh_config", own+"StrictHostKeyChecking no\n")
		assert.Equal(r, r.HostKeys, r.succeed().HostKeys)
	})
}

func TestSSHWrapperAndBadArguments(t *testing.T) {
	t.Parallel()
	everyVersion(t, func(r *rig) {
		h := r.ssh("n1")
		r.play(sayHome)
		r.file("wrapper", "#!/bin/sh\n[ \"$1\" != -G ] && exec ssh \"$@\"\n")
		require.NoError(r, os.Chmod(r.Dir+"/wrapper", 0o700))
		r.file("host_vars/n1.yml", "ansible_ssh_executable: ./wrapper\n")
		assert.Equal(r, []string{h.HostKey()}, r.succeed().HostKeys["i-n1"])

		r.SSHTimeout = time.Hour
		r.file("host_vars/n1.yml", "ansible_ssh_extra_args: -o Nonsense=1\n")
		_, err := r.run()
		assert.ErrorContains(r, err, "cannot run ssh for host n1: command-line: line 0: Bad configuration option: nonsense")
	})
}

func TestUnusableKeyFailsAtOnce(t *testing.T) {
	t.Parallel()
	everyVersion(t, func(r *rig) {
		require.NoError(r, os.Remove(r.ssh("n1").KeyFile))
		r.SSHTimeout = time.Hour
		r.play(sayHome)
		_, err := r.run()
		require.ErrorContains(r, err, "ssh cannot use the private key for host n1: no such identity")

		r.Hosts[0].Vars = map[string]any{"oneform_ssh_private_key": "hunter2"}
		r.file("host_vars/n1.yml", "ansible_ssh_private_key_file: ''\n")
		_, err = r.run()
		require.ErrorContains(r, err, "the text given is not a key")
		assert.NotContains(r, err.Error(), "hunter2")
	})
}

func TestHostLostMidway(t *testing.T) {
	t.Parallel()
	everyVersion(t, func(r *rig) {
		r.ssh("n1")
		locked := testrig.StartSSH(r.T, "127.0.0.1")
		r.play(sayHome, fmt.Sprintf("set_fact: {ansible_ssh_private_key_file: %s, ansible_user: nobody}", locked.KeyFile),
			"{name: optional, raw: 'true', ignore_unreachable: true}", "{name: needed, raw: 'true'}")
		result, err := r.run()
		assert.Equal(r, ansible.StatusIgnored, r.result("optional", "n1").Status)
		assert.Regexp(r, `^ansible/site.yaml:7: task "needed" could not reach host n1: .*Permission denied`, err)
		assert.Equal(r, []string{"n1"}, result.Unfinished)
	})
}

func TestOurDeathEndsAnsibleAndItsConnections(t *testing.T) {
	const variable = "ONEFORM_TEST_JOB"
	if text := os.Getenv(variable); text != "" {
		var job ansible.Job
		require.NoError(t, json.Unmarshal([]byte(text), &[]any{&job.Tool, &job.Dir, &job.Scratch, &job.Inventory}))
		job.Emit = func(e ansible.Event) {
			if e.Task == "stay" {
				_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
			}
		}
		_, err := job.Tool.Run(t.Context(), job)
		t.Fatalf("the run ended: %v", err)
	}
	everyVersion(t, func(r *rig) {
		h := r.ssh("n1")
		r.play(sayHome, "{name: stay, pause: {seconds: 600}}")
		job, err := json.Marshal([]any{r.Tool, r.Dir, r.Scratch, r.Inventory})
		require.NoError(r, err)
		cmd := exec.CommandContext(r.ctx, os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), variable+"="+string(job))
		require.EqualError(r, cmd.Run(), "signal: killed")
		assert.FileExists(r, h.Home+"/reached")
		assert.Eventually(r, func() bool { return !proc.Busy(r.Scratch) && h.Connections() == 0 }, time.Minute, 20*time.Millisecond)
	})
}

func TestShellWithoutAPlaybook(t *testing.T) {
	t.Parallel()
	everyVersion(t, func(r *rig) {
		h := testrig.StartSSH(r.T, "127.0.0.1")
		r.host("n1", "")
		r.local("here")
		r.file("host_vars/n1.yml", "{"+reach(h)+"}")
		r.file("site.yaml", "- import_playbook: acme.deploy.pre\n")
		cmd, err := ansible.Shell(r.ctx, r.Job, "n1", []string{"echo $HOME"})
		require.NoError(r, err)
		out, err := cmd.CombinedOutput()
		require.NoError(r, err, "%s", out)
		assert.Equal(r, h.Home+"\n", string(out))

		_, err = ansible.Shell(r.ctx, r.Job, "here", nil)
		assert.EqualError(r, err, "host here cannot be reached over SSH: it uses the local connection")
	})
}
