package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"unicode"

	"github.com/oneform-go/oneform/pkg/diag"
)

// The exit codes. `provision ssh` alone passes on another.
const (
	exitDone   = 0
	exitFailed = 1
	exitUsage  = 2
	exitDrift  = 3
)

// usageError is a command line that cannot be understood.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// reportedError is a failure that the command has already shown to people.
type reportedError struct{ error }

func (e reportedError) Unwrap() error { return e.error }

// exitError ends a command that did not fail with a code other than 0.
type exitError int

func (e exitError) Error() string { return fmt.Sprintf("exit code %d", int(e)) }

// finish prints how the command ended and returns its exit code. Only the first
// call prints, so that stdout never gets a second JSON value.
func (a *app) finish(result any, err error) int {
	code, faults := exitFailed, explain(err)
	if exit, ok := errors.AsType[exitError](err); ok {
		code, faults = int(exit), nil
	} else if _, ok := errors.AsType[usageError](err); ok {
		code = exitUsage
	} else if err == nil {
		code = exitDone
	}
	a.finished.Do(func() {
		if _, shown := errors.AsType[reportedError](err); !shown {
			a.stderr.Diagnostics(faults)
		}
		var failure error
		if a.json {
			failure = a.printJSON(result, faults)
		}
		// A reader that has seen enough is no failure, but a full disk is.
		if lost := a.stdout.Err(); lost != nil && !errors.Is(lost, syscall.EPIPE) {
			failure = lost
		}
		if failure != nil {
			a.stderr.Diagnostics(diag.List{diag.Errorf("the result was not written: %v", failure)})
			code = max(code, exitFailed)
		}
	})
	return code
}

// explain returns an error's diagnostics.
func explain(err error) diag.List {
	switch e := err.(type) { //nolint:errorlint // Only our own outermost wrapper is taken off.
	case usageError:
		err = e.error
	case reportedError:
		err = e.error
	}
	faults := diag.From(err)
	for i, d := range faults {
		if d.Summary == context.Canceled.Error() {
			faults[i].Summary = "interrupted"
		}
	}
	return faults
}

// printJSON prints result, with the diagnostics of a failure added to it.
func (a *app) printJSON(result any, faults diag.List) error {
	data, err := encode(result)
	if err != nil {
		return err
	}
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(data, &fields) // Anything but an object has no fields.
	if _, has := fields["diagnostics"]; len(faults) > 0 && !has {
		added, err := encode(map[string]diag.List{"diagnostics": faults})
		if err != nil {
			return err
		}
		if len(fields) > 0 {
			added = slices.Concat(data[:len(data)-1], []byte(","), added[1:])
		}
		data = added
	}
	var indented bytes.Buffer
	if err := json.Indent(&indented, data, "", "  "); err != nil {
		return err
	}
	_, err = fmt.Fprintln(a.stdout, escapeControls(indented.String()))
	return err
}

func encode(v any) ([]byte, error) {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSpace(b.Bytes()), err
}

// escapeControls escapes the control characters that JSON allows as they are.
func escapeControls(text string) string {
	var b strings.Builder
	b.Grow(len(text))
	for _, r := range text {
		if r > '~' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
