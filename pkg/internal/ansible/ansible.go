// Package ansible runs a driver's playbook and says truthfully how it went.
//
// One ansible-playbook process does the whole run. An embedded callback plugin
// reports from inside it, and before each play it asks us to admit the play's
// hosts, giving their connection settings as Ansible resolved them. So we wait
// for SSH, and pin host keys, on exactly the route that the tasks will take,
// without a second start of Ansible and without imitating its precedence rules.
package ansible

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"time"

	"github.com/oneform-go/oneform/pkg/diag"
)

// MinVersion is the oldest ansible-core that is supported.
const MinVersion = "2.14"

// DefaultSSHTimeout is used when a Job names no SSHTimeout.
const DefaultSSHTimeout = 5 * time.Minute

const (
	program  = "ansible-playbook"
	playbook = "site.yaml"
	install  = "install ansible-core " + MinVersion + " or later, for example with `pipx install ansible-core`"
)

// Tool is one installation of Ansible.
type Tool struct {
	// Path is the absolute path of ansible-playbook.
	Path string
}

// Host is one inventory host.
type Host struct {
	Name string
	// InstanceID is empty for a host that we did not provision.
	InstanceID string
	// Vars are the host's inventory variables. Text in oneform_ssh_private_key
	// is the key to log in with; it is on disk only in the job's Scratch.
	Vars map[string]any
}

// Job is one run of a driver's playbook.
type Job struct {
	// Dir is a private copy of the driver's ansible directory.
	Dir string
	// Scratch is an existing private directory that the caller removes.
	// proc.Busy on it tells whether Ansible is still running.
	Scratch string
	// Inventory is YAML.
	Inventory []byte
	Hosts     []Host
	// ExtraVars may hold whatever encodes as JSON. Ansible evaluates no text in it.
	ExtraVars map[string]any
	Tags      string
	// Limit is an Ansible host pattern, and Only a list of exact host names.
	// A host must satisfy each one that is not empty.
	Limit string
	Only  []string
	// HostKeys are the pinned keys, each "type base64", by instance id, or by
	// name for a host that has none.
	HostKeys map[string][]string
	// SSHTimeout bounds each wait for a play's hosts to answer.
	SSHTimeout time.Duration
	// Emit gets the events in order, from the goroutine that called Run. It may be nil.
	Emit func(Event)
	// Tool is the Ansible that Shell asks; the zero value is the one on PATH.
	Tool Tool
}

// The kinds of Event.
const (
	KindWait   = "wait"   // Host has not answered yet; Message is the cause, once there is one
	KindReady  = "ready"  // Host answered
	KindPlay   = "play"   // Play starts
	KindTask   = "task"   // Task starts
	KindResult = "result" // Task ended on Host with Status
	KindOutput = "output" // Ansible printed Message; Status is StatusWarning or empty
)

// The values of Event.Status.
const (
	StatusOK          = "ok"
	StatusChanged     = "changed"
	StatusFailed      = "failed"
	StatusSkipped     = "skipped"
	StatusUnreachable = "unreachable"
	StatusIgnored     = "ignored" // a failure that the playbook ignores or rescues
	StatusWarning     = "warning"
)

// Event is one step of a run. A no_log task gives no Message of its own, but
// any other may print a secret: redacting is the caller's job.
type Event struct {
	Kind                              string
	Play, Task, Host, Status, Message string
	// Elapsed is how long the task took on the host, or the wait has taken.
	Elapsed time.Duration
}

// Result is what a run achieved. Every targeted host is in Done or Unfinished.
type Result struct {
	// HostKeys are the job's, plus those seen for the first time.
	HostKeys map[string][]string
	// Done reached the end of their last play with no failure.
	Done []string
	// Unfinished failed, were unreachable, were cut short or ran no task.
	Unfinished []string
	// Tasks counts the tasks that ran on some host, fact gathering aside.
	Tasks int
}

// Find locates ansible-playbook without starting it. path names the program or
// its directory; empty means PATH.
func Find(path string) (Tool, error) {
	name := path
	if path == "" {
		name = program
	} else if info, err := os.Stat(path); err == nil && info.IsDir() {
		name = path + string(filepath.Separator) + program
	}
	found, err := exec.LookPath(name)
	switch {
	case err != nil && path == "":
		return Tool{}, diag.List{diag.Errorf("%s is not on PATH", program).Fix(install)}
	case err != nil:
		return Tool{}, diag.List{diag.Errorf("%s is not a program that can be run", name).Fix("correct the path to %s, or %s", program, install)}
	}
	if found, err = filepath.Abs(found); err != nil {
		return Tool{}, fmt.Errorf("locate %s: %w", program, err)
	}
	return Tool{Path: found}, nil
}

// Version returns the version of ansible-core, such as 2.20.1.
func (t Tool) Version(ctx context.Context) (string, error) {
	cmd := exec.CommandContext(ctx, t.Path, "--version")
	cmd.Env = userEnvironment()
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", diag.List{diag.Errorf("%s --version failed: %v: %s", t.Path, err, lastLines(string(out), 1)).Fix(install)}
	}
	match := regexp.MustCompile(`(?m)^\S+ (?:\[core )?(\d+\.\d+[^\s\]]*)`).FindSubmatch(out)
	if match == nil {
		return "", diag.List{diag.Errorf("%s --version printed no version", t.Path).Fix(install)}
	}
	return string(match[1]), nil
}

func (j Job) emit(e Event) {
	if j.Emit != nil {
		j.Emit(e)
	}
}
