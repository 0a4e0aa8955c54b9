package provision

import (
	"encoding/json"
	"time"

	"github.com/oneform-go/oneform/pkg/diag"
)

// Package oneform exports the types of this file under the same names, so their
// fields are promised to other programs.

// Event is one thing that happened in a run. It holds no secret.
type Event struct {
	// Seq numbers a provision's stored events from 1. It is 0 in a live event.
	Seq       int       `json:"seq,omitempty"`
	Time      time.Time `json:"time"`
	Provision int       `json:"provision"`
	// Kind is one of the Event constants. A reader ignores kinds that it does not know.
	Kind string `json:"kind"`
	// Level is debug, info, warning or error.
	Level string `json:"level"`
	// Stage is the provision's state at the time.
	Stage State `json:"stage"`
	// Message says it all in words, and may have several lines.
	Message  string `json:"message"`
	Resource string `json:"resource,omitempty"`
	Host     string `json:"host,omitempty"`
	Task     string `json:"task,omitempty"`
	// Status is started, done or failed for a resource; waiting or ready for a
	// host; started, ok, changed, skipped, ignored, failed or unreachable for a task.
	Status    string `json:"status,omitempty"`
	ElapsedMS int64  `json:"elapsed_ms,omitempty"`
}

// The kinds of event.
const (
	// EventStage says that the provision entered Stage.
	EventStage = "stage"
	// EventCheckpoint says that the record was stored.
	EventCheckpoint = "checkpoint"
	// EventResource is Terraform's progress on Resource.
	EventResource = "resource"
	// EventHost is the wait for Host to answer SSH.
	EventHost = "host"
	// EventTask is the start of Task, or with Host its result there.
	EventTask = "task"
	// EventMessage is anything else.
	EventMessage = "message"
)

// The levels of an event.
const (
	LevelDebug   = "debug"
	LevelInfo    = "info"
	LevelWarning = "warning"
	LevelError   = "error"
)

// Plan says what a saved Terraform plan will do. It names attributes, never their values.
type Plan struct {
	// ID changes whenever the plan is made again.
	ID        string   `json:"id"`
	Operation Kind     `json:"operation"`
	Changes   []Change `json:"changes"`
	// Pending changes have nothing to do with a scaling, and are left out of it.
	Pending []Change `json:"pending,omitempty"`
	// Moves renumber surviving resources in the state; the machines are untouched.
	Moves []Move `json:"moves,omitempty"`
	// Inputs are the inputs that the operation changes.
	Inputs []InputChange `json:"inputs,omitempty"`
	// Driver lists the files that an upgrade changes.
	Driver []FileChange `json:"driver,omitempty"`
}

// Change is what happens, or has happened, to one resource.
type Change struct {
	Address string `json:"address"`
	// Action is create, update, replace, delete or forget in a plan, and changed
	// or vanished in drift.
	Action string `json:"action"`
	// Attributes are those that change, or that force the replacement.
	Attributes []string `json:"attributes,omitempty"`
	// Host is the address of the host that this resource is, if it is one.
	Host string `json:"host,omitempty"`
}

// Move gives a resource or a module instance another index.
type Move struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// InputChange is one input's old and new value, redacted when it is sensitive.
type InputChange struct {
	Name string          `json:"name"`
	Old  json.RawMessage `json:"old,omitempty"`
	New  json.RawMessage `json:"new,omitempty"`
}

// FileChange is one difference between two drivers.
type FileChange struct {
	Path string `json:"path"`
	// Change is added, removed or changed.
	Change string `json:"change"`
	Patch  string `json:"patch,omitempty"`
}

// Failure says why a provision is in a failure state.
type Failure struct {
	// Stage is the working state that failed.
	Stage       State     `json:"stage"`
	Diagnostics diag.List `json:"diagnostics"`
	// Interrupted is set when the run was cancelled or killed.
	Interrupted bool `json:"interrupted,omitempty"`
}

// Entry is one line of a provision's history.
type Entry struct {
	Action      string `json:"action"`
	Description string `json:"description"`
	// Time is in Unix seconds.
	Time int64  `json:"time"`
	By   string `json:"by"`
}

// Reference stands for a secret that is fetched at each run. Exactly one field is set.
type Reference struct {
	FromEnv string `json:"from_env,omitempty"`
	// FromFile is read whole, its last newline included.
	FromFile string `json:"from_file,omitempty"`
	// FromCommand is run with no shell. Its output loses one trailing newline.
	FromCommand []string `json:"from_command,omitempty"`
}

// StateVersion describes one stored Terraform state.
type StateVersion struct {
	Version   int    `json:"version"`
	Serial    int64  `json:"serial"`
	Lineage   string `json:"lineage"`
	Resources int    `json:"resources"`
	// Time is in Unix seconds.
	Time   int64  `json:"time"`
	Reason string `json:"reason"`
	// Current marks the version that the next run starts from.
	Current bool `json:"current"`
	// Rejected marks a damaged, older or foreign state, kept for a person to inspect.
	Rejected bool `json:"rejected,omitempty"`
}
