package ansible_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/ansible"
)

func TestResults(t *testing.T) {
	t.Parallel()
	everyVersion(t, func(r *rig) {
		r.local("a", "b", "c")
		r.play(
			`{name: long, debug: {msg: "{{ 'x' * 1048576 }}"}, run_once: true}`,
			`{name: change, debug: {msg: hi}, changed_when: true, notify: handle, when: inventory_hostname == 'a'}`,
			`{name: hidden, debug: {msg: hunter2}, no_log: true}`,
			`{name: ignore, fail: {msg: no matter}, ignore_errors: true}`,
			`{block: [{name: try, fail: {msg: caught}}], rescue: [{name: mend, debug: {}}]}`,
			`{name: loop, assert: {that: item != 'bad', fail_msg: it is off}, loop: [good, bad], when: inventory_hostname == 'b'}`,
			`{name: secret, fail: {msg: "{{ item }}"}, loop: [hunter2], no_log: true, when: inventory_hostname == 'c'}`,
		)
		r.file("site.yaml", r.read("site.yaml")+"  handlers: [{name: handle, debug: {}}]\n"+play("nobody", "debug: {}"))
		result, err := r.run()

		assert.Len(r, r.result("long", "a").Message, 1<<20)
		for _, want := range [][3]string{
			{"change", "a", "changed"}, {"change", "b", "skipped"}, {"hidden", "a", "ok"}, {"ignore", "a", "ignored"},
			{"try", "a", "ignored"}, {"mend", "a", "ok"}, {"loop", "b", "failed"}, {"handle", "a", "ok"},
		} {
			assert.Equal(r, want[2], r.result(want[0], want[1]).Status, want[0])
		}
		assert.Equal(r, diag.List{
			diag.Errorf(`task "loop" failed on host b: item bad: it is off`).At("ansible/site.yaml", 9),
			diag.Errorf(`task "secret" failed on host c: the details are hidden by no_log`).At("ansible/site.yaml", 10),
		}, err)
		assert.NotContains(r, fmt.Sprint(r.events[3:]), "hunter2")
		assert.Contains(r, r.events[3:], ansible.Event{
			Kind: ansible.KindOutput, Status: ansible.StatusWarning, Message: "Could not match supplied host pattern, ignoring: nobody",
		})
		assert.Empty(r, r.hostsOf(ansible.KindWait), "local hosts were waited for")
		assert.Equal(r, []string{"a"}, result.Done)
		assert.Equal(r, []string{"b", "c"}, result.Unfinished)
	})
}

func TestExtraVarsArriveUnchanged(t *testing.T) {
	t.Parallel()
	everyVersion(t, func(r *rig) {
		texts := []any{
			"{{ 6 * 7 }}", "{% if x %}", "{# c #}", "123", "1.0", "0x1f", "1:30", "yes", "No", "null", "~", "", " ", "2024-01-01", "=", "<<", "!", "true\n",
			"-----BEGIN KEY-----\nabc\n-----END KEY-----\n", `quote " ' back\slash`, "é 😀 \u2028 \x00 \x7f \u0085", "[1, 2]", "#jinja2:x", "1{{ 1 }}",
		}
		value := map[string]any{
			"texts": texts, "deep": []any{map[string]any{"{{ key }}": texts, strings.Repeat("k", 2000): 1, "5": "x"}},
			"other": []any{nil, true, 3, json.Number("1e3"), 1.5, json.Number("12345678901234567890"), map[string]any{}, []string{}},
		}
		r.ExtraVars = map[string]any{"user_inputs": value}
		r.local("a")
		r.play(`{name: echo, debug: {msg: "={{ user_inputs | to_json }}"}}`)
		r.onEvent = func(e ansible.Event) {
			if e.Kind == ansible.KindPlay {
				files, _ := filepath.Glob(filepath.Join(r.Scratch, "*", "*.yaml"))
				require.Len(r, files, 2)
				for _, file := range files {
					info, err := os.Stat(file)
					require.NoError(r, err)
					assert.Equal(r, os.FileMode(0o600), info.Mode())
				}
			}
		}
		r.succeed()
		want, err := json.Marshal(value)
		require.NoError(r, err)
		assert.JSONEq(r, string(want), r.result("echo", "a").Message[1:])
	})
}

// outcome is a playbook for the hosts a, b and c, and how it must be judged.
type outcome struct {
	name, playbook, tags, limit string
	only                        []string
	done, unfinished, err       string
}

const (
	work   = "debug: {}"
	failOn = "{fail: {msg: broken}, when: inventory_hostname == 'a'}"
)

func checkOutcomes(t *testing.T, cases []outcome) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			anyVersion(t, func(r *rig) {
				r.local("a", "b", "c")
				r.file("site.yaml", c.playbook)
				r.Tags, r.Limit, r.Only = c.tags, c.limit, c.only
				result, err := r.run()
				if c.err == "" {
					require.NoError(r, err)
				} else {
					require.ErrorContains(r, err, c.err)
				}
				assert.Equal(r, c.done, strings.Join(result.Done, ""), "done")
				assert.Equal(r, c.unfinished, strings.Join(result.Unfinished, ""), "unfinished")
			})
		})
	}
}

func TestOutcomes(t *testing.T) {
	t.Parallel()
	checkOutcomes(t, []outcome{
		{
			name: "any_errors_fatal", playbook: play("all", failOn, work) + "  any_errors_fatal: true\n",
			unfinished: "abc", err: "failed on host a: broken",
		},
		{
			name: "all hosts of a play fail", playbook: play("all", work) + play("a", failOn) + play("b", work),
			done: "c", unfinished: "ab", err: "broken",
		},
		{name: "a host in no play", playbook: play("a,b", work), done: "ab", unfinished: "c", err: "no play matched host c"},
		{
			name: "tags select only facts", playbook: "- {hosts: all, gather_subset: ['!all', '!min'], tasks: [debug: {}]}", tags: "stage2,stage3", only: []string{"a"},
			unfinished: "a", err: `the tags "stage2,stage3" selected no task for host a`,
		},
		{
			name: "facts fail", playbook: "- {hosts: all, vars: {ansible_python_interpreter: /absent/python}, tasks: [debug: {}]}", only: []string{"a"},
			unfinished: "a", err: "/absent/python",
		},
		{name: "limit and only", playbook: play("all", work), limit: "all:!a", only: []string{"a", "b"}, done: "b"},
	})
}

func TestCancel(t *testing.T) {
	t.Parallel()
	anyVersion(t, func(r *rig) {
		r.local("a", "b")
		// The task's process holds this pipe open for as long as it lives.
		require.NoError(r, syscall.Mkfifo(filepath.Join(r.Dir, "alive"), 0o600))
		r.file("site.yaml", play("all", work)+play("b", "raw: exec sleep 3600 >alive"))
		var cancel func()
		r.ctx, cancel = context.WithCancel(r.ctx)
		gone := make(chan struct{})
		go func() {
			defer close(gone)
			alive, err := os.Open(filepath.Join(r.Dir, "alive"))
			cancel()
			if assert.NoError(r, err) {
				_, _ = io.ReadAll(alive)
				_ = alive.Close()
			}
		}()
		result, err := r.run()
		require.ErrorIs(r, err, context.Canceled)
		assert.Equal(r, diag.List{diag.Errorf("Ansible was interrupted: context canceled")}, diag.From(err))
		assert.Equal(r, []string{"a"}, result.Done)
		assert.Equal(r, []string{"b"}, result.Unfinished)
		select {
		case <-gone:
		case <-time.After(time.Minute):
			r.Error("the task outlived the run")
		}
	})
}

func TestNoHostsIsValid(t *testing.T) {
	t.Parallel()
	anyVersion(t, func(r *rig) {
		r.play(work)
		assert.Zero(r, r.succeed().Tasks)
	})
}

// fault is a playbook that does not load, and what Check must say.
type fault struct {
	name, playbook, inventory, summary, remedy string
	line                                       int
}

func checkFaults(t *testing.T, cases []fault) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			anyVersion(t, func(r *rig) {
				r.local("a")
				r.Inventory = append(r.Inventory, c.inventory...)
				r.file("site.yaml", c.playbook)
				list := diag.From(r.Tool.Check(r.ctx, r.Job))
				require.Len(r, list, 1)
				r.Log(list)
				assert.Contains(r, list[0].Summary, c.summary)
				assert.Contains(r, list[0].Remedy, c.remedy)
				assert.NotContains(r, list.Error(), "hunter2")
				assert.NotContains(r, list.Error(), r.Scratch)
				if c.line > 0 {
					assert.Equal(r, fmt.Sprint("ansible/site.yaml:", c.line), fmt.Sprint(list[0].File, ":", list[0].Line))
				}
			})
		})
	}
}

func TestCheck(t *testing.T) {
	t.Parallel()
	checkFaults(t, []fault{
		{
			name: "missing collection", playbook: "- import_playbook: acme.deploy.pre\n",
			summary: "collection acme.deploy is missing", remedy: "ansible-galaxy collection install acme.deploy",
		},
		{name: "syntax", playbook: "- hosts: all\n  tasks:\n    - a: b: c\n", summary: "YAML parsing failed", line: 3},
		{name: "inventory", playbook: play("all", work), inventory: "    b: hunter2: [\n", summary: "cannot read the rendered inventory: YAML parsing failed"},
	})
}

func TestConfigurationIsAddedTo(t *testing.T) {
	const callback = `
from ansible.plugins.callback import CallbackBase
class CallbackModule(CallbackBase):
    CALLBACK_VERSION, CALLBACK_TYPE, CALLBACK_NEEDS_ENABLED = 2.0, "aggregate", True
    def v2_playbook_on_stats(self, stats: object) -> None:
        self._display.display("%s was here")
`
	anyVersion(t, func(r *rig) {
		r.local("a")
		r.file("ansible.cfg", "[defaults]\ncollections_paths = ./vendor ; as published\ncallback_plugins: ./own\ncallbacks_enabled = driver\n")
		r.file("own/driver.py", fmt.Sprintf(callback, "driver"))
		r.file("../user/ansible.cfg", "[defaults]\ncallback_plugins = mine\ncallbacks_enabled = user\nstdout_callback = minimal\n")
		r.file("../user/mine/user.py", fmt.Sprintf(callback, "user"))
		r.Setenv("ANSIBLE_CONFIG", filepath.Join(r.Dir, "../user"))
		r.Setenv("ANSIBLE_FORKS", "7")
		r.Setenv("LC_ALL", "C")
		r.file("vendor/ansible_collections/acme/deploy/playbooks/pre.yml", play("all", "{name: imported, debug: {}}"))
		r.file("group_vars/all.yml", "first: group\n")
		r.file("host_vars/a.yml", "second: host\n")
		r.file("site.yaml", "- import_playbook: acme.deploy.pre\n"+
			play("all", `{name: echo, debug: {msg: "{{ first }} {{ second }} {{ ansible_forks }} {{ lookup('env', 'LANG') }}"}}`))
		assert.Equal(r, 2, r.succeed().Tasks)
		assert.Equal(r, "group host 7 C.UTF-8", r.result("echo", "a").Message)
		assert.Contains(r, r.events, ansible.Event{Kind: ansible.KindOutput, Message: "driver was here"})
		assert.Contains(r, r.events, ansible.Event{Kind: ansible.KindOutput, Message: "user was here"})
	})
}

func TestFind(t *testing.T) {
	t.Parallel()
	anyVersion(t, func(r *rig) {
		tool, err := ansible.Find(filepath.Dir(r.Tool.Path))
		require.NoError(r, err)
		version, err := tool.Version(r.ctx)
		require.NoError(r, err)
		assert.Regexp(r, `^2\.\d+\.\d+`, version)
		_, err = ansible.Find(r.Dir)
		assert.ErrorContains(r, err, "pipx install ansible-core")
	})
}
