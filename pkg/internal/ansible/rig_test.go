package ansible_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/internal/ansible"
	"github.com/oneform-go/oneform/pkg/internal/testrig"
)

// rig is a driver's ansible directory, its hosts, and the events of the last run.
type rig struct {
	*testing.T
	ansible.Job
	events  []ansible.Event
	onEvent func(ansible.Event)
	ctx     context.Context
}

// everyVersion runs test under each installed Ansible.
func everyVersion(t *testing.T, test func(*rig)) {
	t.Helper()
	versions(t, testrig.Ansibles(t), test)
}

// anyVersion runs test under the preferred Ansible, and in the full suite under each.
func anyVersion(t *testing.T, test func(*rig)) {
	t.Helper()
	paths := testrig.Ansibles(t)
	if !full {
		paths = paths[:1]
	}
	versions(t, paths, test)
}

func versions(t *testing.T, paths []string, test func(*rig)) {
	t.Helper()
	for i, path := range paths {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Log(path)
			// Every path must survive what a home directory may be called.
			root := filepath.Join(t.TempDir(), "it's 100% a dir")
			r := &rig{T: t, ctx: t.Context(), Job: ansible.Job{
				Tool: ansible.Tool{Path: path}, Dir: filepath.Join(root, "ansible"), Scratch: filepath.Join(root, "scratch"),
				SSHTimeout: time.Minute,
			}}
			require.NoError(t, os.MkdirAll(r.Scratch, 0o700))
			r.file("ansible.cfg", "[ssh_connection]\nssh_args = -F ssh_config -o ControlMaster=auto -o ControlPersist=600\nusetty = false\n")
			// The user's own file, which must never come to exist.
			r.file("ssh_config", "UserKnownHostsFile users_known_hosts\n")
			r.Inventory = []byte("all:\n  hosts:\n")
			test(r)
		})
	}
}

func (r *rig) file(name, text string) {
	r.Helper()
	path := filepath.Join(r.Dir, name)
	require.NoError(r, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(r, os.WriteFile(path, []byte(text), 0o600))
}

func (r *rig) read(name string) string {
	r.Helper()
	data, err := os.ReadFile(filepath.Join(r.Dir, name))
	require.NoError(r, err)
	return string(data)
}

// host adds a provisioned host with the given YAML variables.
func (r *rig) host(name, vars string) {
	r.Inventory = fmt.Appendf(r.Inventory, "    %s: {%s}\n", name, vars)
	r.Hosts = append(r.Hosts, ansible.Host{Name: name, InstanceID: "i-" + name})
}

// local adds hosts for cases that are about plays and not about SSH.
func (r *rig) local(names ...string) {
	for _, name := range names {
		r.host(name, `ansible_connection: local, ansible_python_interpreter: "{{ ansible_playbook_python }}"`)
	}
}

// ssh starts and adds a host.
func (r *rig) ssh(name string) *testrig.SSHHost {
	h := testrig.StartSSH(r.T, "127.0.0.1")
	r.host(name, reach(h))
	return h
}

func reach(h *testrig.SSHHost) string {
	return fmt.Sprintf("ansible_host: %s, ansible_port: %d, ansible_ssh_private_key_file: %s, ansible_remote_tmp: %s/tmp",
		h.Address, h.Port, h.KeyFile, h.Home)
}

// play makes the playbook one play for all hosts, with tasks in YAML.
func (r *rig) play(tasks ...string) { r.file("site.yaml", play("all", tasks...)) }

func play(hosts string, tasks ...string) string {
	return "- hosts: " + hosts + "\n  gather_facts: false\n  tasks:\n    - " + strings.Join(tasks, "\n    - ") + "\n"
}

// run also checks what must hold after every run.
func (r *rig) run() (ansible.Result, error) {
	r.Helper()
	r.events = nil
	r.Emit = func(e ansible.Event) {
		r.events = append(r.events, e)
		if r.onEvent != nil {
			r.onEvent(e)
		}
	}
	result, err := r.Tool.Run(r.ctx, r.Job)
	left, _ := os.ReadDir(r.Scratch)
	assert.Empty(r, left, "files were left in Scratch")
	assert.NoFileExists(r, filepath.Join(r.Dir, "users_known_hosts"))
	for _, e := range r.events {
		assert.NotContains(r, strings.ToLower(e.Message), "callback", "Ansible complained about the plugin")
	}
	return result, err
}

func (r *rig) succeed() ansible.Result {
	r.Helper()
	result, err := r.run()
	require.NoError(r, err)
	return result
}

// result returns the event for a task's end on a host.
func (r *rig) result(task, host string) ansible.Event {
	r.Helper()
	for _, e := range r.events {
		if e.Kind == ansible.KindResult && e.Task == task && e.Host == host {
			return e
		}
	}
	require.Failf(r, "no such result", "%q on %s in %v", task, host, r.events)
	return ansible.Event{}
}

func (r *rig) hostsOf(kind string) []string {
	var hosts []string
	for _, e := range r.events {
		if e.Kind == kind {
			hosts = append(hosts, e.Host)
		}
	}
	return hosts
}
