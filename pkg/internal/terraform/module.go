package terraform

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/proc"
	"github.com/oneform-go/oneform/pkg/internal/provision"
)

// Files in a module's directory.
const (
	// StateFile is the local state.
	StateFile = "terraform.tfstate"
	// ErroredStateFile is where the tools put a state that its backend would not take.
	ErroredStateFile = "errored.tfstate"
	// VariablesFile is read by every command, without being named.
	VariablesFile = "oneform.auto.tfvars.json"
	// LockFile pins the providers' versions.
	LockFile = ".terraform.lock.hcl"
)

// maxTail bounds the plain output that an error quotes.
const maxTail = 40

// Module is a root module on disk and the tool that runs it.
type Module struct {
	Tool Tool
	Dir  string
	// DataDir holds the providers and modules that init installs.
	DataDir string
	// Spool is a private directory for the tool's output.
	Spool string
	// OwnsState says that the module keeps its state in its own way, not in StateFile.
	OwnsState bool
	// Emit gets the progress, not yet redacted. It may be nil.
	Emit func(provision.Event) `json:"-"`
}

// ExitError is a command's failure, with what the tool said of it.
type ExitError struct {
	// Aborted says that the tool or a provider stopped in mid-call, so that the
	// state may lack a resource that was being created.
	Aborted     bool
	Diagnostics diag.List
}

func (e *ExitError) Error() string { return e.Diagnostics.Error() }

// Unwrap returns the diagnostics.
func (e *ExitError) Unwrap() error { return e.Diagnostics }

// SetVariables writes the values of the root variables. The tools take strings
// in a JSON variables file as they are, so "${x}" stays text.
func (m Module) SetVariables(values map[string]json.RawMessage) error {
	data, err := json.Marshal(values)
	if err == nil {
		err = os.WriteFile(filepath.Join(m.Dir, VariablesFile), data, 0o600)
	}
	if err != nil {
		return fmt.Errorf("write Terraform's variables: %w", err)
	}
	return nil
}

// stream runs a command whose output is progress.
func (m Module) stream(ctx context.Context, args ...string) error {
	return m.run(ctx, nil, args)
}

// capture runs a command whose output is data. It may hold secrets, so it is never emitted.
func (m Module) capture(ctx context.Context, args ...string) ([]byte, error) {
	var output bytes.Buffer
	err := m.run(ctx, func(line []byte) {
		// Complaints about the CLI configuration can come first.
		if output.Len() > 0 || bytes.HasPrefix(line, []byte("{")) {
			output.Write(line)
			output.WriteByte('\n')
		}
	}, args)
	return output.Bytes(), err
}

func (m Module) run(ctx context.Context, stdout func([]byte), args []string) error {
	reader := &messageReader{emit: m.Emit}
	if stdout == nil {
		stdout = reader.line
	}
	env := append(environment(os.Environ()), "TF_DATA_DIR="+m.DataDir, "PWD="+m.Dir)
	if encryption, ok := os.LookupEnv("TF_ENCRYPTION"); ok && m.OwnsState {
		env = append(env, "TF_ENCRYPTION="+encryption)
	}
	var tail []string
	code, err := proc.Run(ctx, proc.Command{
		Path: m.Tool.Path, Args: args, Env: env, Dir: m.Dir, Spool: m.Spool, Stdout: stdout,
		Stderr: func(line []byte) {
			reader.plain(line)
			if text := strings.TrimSpace(string(line)); text != "" {
				tail = append(tail[max(0, len(tail)-maxTail+1):], text)
			}
		},
	})
	if err != nil || code == 0 {
		return err
	}
	faults := reader.faults
	if len(faults) == 0 {
		faults = diag.List{diag.Errorf("%s", plainFailure(m.Tool.Kind+" "+args[0], code, tail))}
	}
	return &ExitError{Aborted: code != 1 || aborted(reader.faults), Diagnostics: faults}
}

// aborted recognises a second signal, a provider's death and a state that could
// not be written, after all of which the tools exit as for any error. On a full
// disk even the diagnostics are lost.
func aborted(faults diag.List) bool {
	text := faults.Error()
	signs := []string{"operation canceled", "Plugin did not respond", "Request cancelled", "Plugin error", "Failed to save state", "Failed to persist state"}
	return len(faults) == 0 || slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(text, sign) })
}

// plainFailure words the failure of a command that gave no JSON diagnostics.
func plainFailure(command string, code int, stderr []string) string {
	for i, line := range stderr {
		if strings.HasPrefix(line, "Error: ") {
			stderr = stderr[i:]
			break
		}
	}
	how := fmt.Sprintf("failed with exit code %d", code)
	if code > 128 {
		how = fmt.Sprintf("was killed by signal %d", code-128)
	}
	if len(stderr) == 0 {
		return command + " " + how
	}
	return command + " " + how + ":\n" + strings.Join(stderr, "\n")
}
