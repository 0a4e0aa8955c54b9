// Package diag describes mistakes: what is wrong, where, and what to do about it.
package diag

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Severity says whether a diagnostic stops the work.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Diagnostic is one mistake. It never holds a sensitive value.
type Diagnostic struct {
	Severity Severity `json:"severity"`
	// File is empty when the mistake is in no file.
	File string `json:"file"`
	// Line counts from 1, and is 0 when unknown.
	Line    int    `json:"line"`
	Summary string `json:"summary"`
	Remedy  string `json:"remedy"`
	// Excerpt is the source text at Line.
	Excerpt string `json:"excerpt,omitempty"`
}

// Errorf returns an error with the given summary.
func Errorf(format string, args ...any) Diagnostic {
	return Diagnostic{Severity: Error, Summary: fmt.Sprintf(format, args...)}
}

// Warningf returns a warning with the given summary.
func Warningf(format string, args ...any) Diagnostic {
	return Diagnostic{Severity: Warning, Summary: fmt.Sprintf(format, args...)}
}

// At returns d with its place set.
func (d Diagnostic) At(file string, line int) Diagnostic {
	d.File, d.Line = file, line
	return d
}

// Fix returns d with its remedy set.
func (d Diagnostic) Fix(format string, args ...any) Diagnostic {
	d.Remedy = fmt.Sprintf(format, args...)
	return d
}

// Error gives the place, the summary and the remedy.
func (d Diagnostic) Error() string {
	text := d.Summary
	switch {
	case d.File != "" && d.Line > 0:
		text = fmt.Sprintf("%s:%d: %s", d.File, d.Line, text)
	case d.File != "":
		text = d.File + ": " + text
	}
	if d.Remedy != "" {
		text += " (" + d.Remedy + ")"
	}
	return text
}

// List is every mistake that one pass found.
type List []Diagnostic

// HasErrors reports whether l holds more than warnings.
func (l List) HasErrors() bool {
	return slices.ContainsFunc(l, func(d Diagnostic) bool { return d.Severity == Error })
}

// Err returns l if it has errors, and nil otherwise.
func (l List) Err() error {
	if l.HasErrors() {
		return l
	}
	return nil
}

// Error gives one diagnostic a line.
func (l List) Error() string {
	lines := make([]string, len(l))
	for i, d := range l {
		lines[i] = d.Error()
	}
	return strings.Join(lines, "\n")
}

// From returns the diagnostics that err carries. An error that carries none
// becomes one, and each part of a joined error is kept.
func From(err error) List {
	if err == nil {
		return nil
	}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var all List
		for _, part := range joined.Unwrap() {
			all = append(all, From(part)...)
		}
		return all
	}
	if l, ok := errors.AsType[List](err); ok {
		return slices.Clone(l)
	}
	if d, ok := errors.AsType[Diagnostic](err); ok {
		return List{d}
	}
	return List{Errorf("%s", err)}
}
