package terraform

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/oneform-go/oneform/pkg/diag"
)

// Init installs providers and modules. With upgrade, providers may leave their locked versions.
func (m Module) Init(ctx context.Context, upgrade bool) error {
	args := []string{"init", "-input=false", "-no-color"}
	if upgrade {
		args = append(args, "-upgrade")
	}
	return m.stream(ctx, args...)
}

// Validate initialises the module without its backend and checks it.
func (m Module) Validate(ctx context.Context) diag.List {
	if err := m.stream(ctx, "init", "-input=false", "-no-color", "-backend=false"); err != nil {
		return diag.From(err)
	}
	output, err := m.capture(ctx, "validate", "-json", "-no-color")
	var result tfjson.ValidateOutput
	if decodeErr := json.Unmarshal(output, &result); decodeErr != nil {
		return diag.From(errors.Join(err, decodeErr))
	}
	var faults diag.List
	for _, d := range result.Diagnostics {
		faults = append(faults, convert(d, ""))
	}
	return faults
}

// PlanOptions choose the kind of plan.
type PlanOptions struct {
	// File is where the plan is saved.
	File        string
	Destroy     bool
	RefreshOnly bool
	NoRefresh   bool
	// Targets limits the plan to these addresses and what they depend on.
	Targets []string
}

func (o PlanOptions) args() []string {
	args := []string{"plan", "-input=false", "-json", "-out=" + o.File}
	if o.Destroy {
		args = append(args, "-destroy")
	}
	if o.RefreshOnly {
		args = append(args, "-refresh-only")
	}
	if o.NoRefresh {
		args = append(args, "-refresh=false")
	}
	for _, target := range o.Targets {
		args = append(args, "-target="+target)
	}
	return args
}

// Plan saves a plan and reads it back.
func (m Module) Plan(ctx context.Context, o PlanOptions) (*Plan, error) {
	if err := m.stream(ctx, o.args()...); err != nil {
		return nil, err
	}
	output, err := m.capture(ctx, "show", "-json", "-no-color", o.File)
	if err != nil {
		return nil, err
	}
	plan, err := parsePlan(output)
	if err != nil {
		return nil, err
	}
	plan.File = o.File
	return plan, nil
}

// Apply applies a saved plan.
func (m Module) Apply(ctx context.Context, planFile string) error {
	return m.stream(ctx, "apply", "-input=false", "-json", planFile)
}

// ReadState returns the module's state, from its backend if it has one. It is
// empty when there is none.
func (m Module) ReadState(ctx context.Context) ([]byte, error) {
	if !m.OwnsState {
		return m.ReadFile(StateFile)
	}
	data, err := m.capture(ctx, "state", "pull", "-no-color")
	// An empty backend can answer with a state that has no lineage yet.
	var head struct{ Lineage string }
	if json.Unmarshal(data, &head) == nil && head.Lineage == "" {
		data = nil
	}
	return data, err
}

// ReadFile returns a file of the module's directory, or nothing when it is missing.
func (m Module) ReadFile(name string) ([]byte, error) {
	data, err := os.ReadFile(filepath.Join(m.Dir, name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read Terraform's state: %w", err)
	}
	return data, nil
}

// WriteState makes data the module's state. A backend refuses an older or
// foreign state unless forced.
func (m Module) WriteState(ctx context.Context, data []byte, force bool) error {
	path := filepath.Join(m.Dir, StateFile)
	if m.OwnsState {
		path = filepath.Join(m.Spool, "pushed.tfstate")
	}
	if err := os.WriteFile(path, data, 0o600); err != nil {
		return fmt.Errorf("write Terraform's state: %w", err)
	}
	if !m.OwnsState {
		return nil
	}
	return m.stream(ctx, "state", "push", "-no-color", fmt.Sprintf("-force=%t", force), path)
}

// PushErroredState gives the backend a state that it once would not take, if
// there is one and current, the backend's, has not caught up with it since.
func (m Module) PushErroredState(ctx context.Context, current State) (pushed bool, err error) {
	data, err := m.ReadFile(ErroredStateFile)
	if err != nil || len(data) == 0 {
		return false, err
	}
	// OpenTofu may have encrypted it, and then only the backend can judge.
	errored, _ := ParseState(data)
	related := errored.Lineage != "" && errored.Lineage == current.Lineage
	if pushed = !related || errored.Serial >= current.Serial && errored.Layout() != current.Layout(); pushed {
		if err := m.WriteState(ctx, data, related); err != nil {
			return false, err
		}
	}
	return pushed, os.Remove(filepath.Join(m.Dir, ErroredStateFile))
}

// Unlock breaks a backend's lock.
func (m Module) Unlock(ctx context.Context, id string) error {
	return m.stream(ctx, "force-unlock", "-no-color", "-force", "--", id)
}

// Lock is what an error says of a backend's lock that someone holds.
func Lock(err error) (id, who, created string) {
	if err == nil || !strings.Contains(err.Error(), "Error acquiring the state lock") {
		return "", "", ""
	}
	fields := map[string]string{}
	for line := range strings.Lines(err.Error()) {
		if name, value, ok := strings.Cut(strings.TrimSpace(line), ":"); ok {
			fields[name] = strings.TrimSpace(value)
		}
	}
	return fields["ID"], fields["Who"], fields["Created"]
}
