package script

import (
	"bytes"
	"io"
	"os"
	"regexp"
	"strings"
	"unicode"

	"github.com/oneform-go/oneform/pkg/diag"
)

// An error quotes this much of a stream.
const (
	quotedLines = 20
	quotedBytes = 8 << 10
)

// Result is what a program printed.
type Result struct {
	Stdout       []byte
	name, stderr string
}

// Fault returns an error that starts with the program's name and ends with its standard error.
func (r Result) Fault(format string, args ...any) diag.Diagnostic {
	fault := diag.Errorf(format, args...)
	fault.Summary = r.name + " " + fault.Summary
	if said := Excerpt(r.stderr); said != "" {
		fault.Summary += "; its stderr: " + said
	}
	return fault
}

// failure explains a non-zero exit.
func (r Result) failure(code int) diag.Diagnostic {
	if match := regexp.MustCompile(`cannot load such file -- (\S+)`).FindStringSubmatch(r.stderr); match != nil {
		return missingLibrary(r.name, match[1])
	}
	if strings.TrimSpace(r.stderr) != "" {
		return r.Fault("failed with exit code %d", code)
	}
	if said := Excerpt(string(r.Stdout)); said != "" {
		return r.Fault("failed with exit code %d and no stderr; its stdout: %s", code, said)
	}
	return r.Fault("failed with exit code %d and printed nothing", code)
}

// Excerpt returns the start and the end of a long output, fit for a message. It
// drops whole lines only, since a redactor would not know part of a secret.
func Excerpt(output string) string {
	lines := strings.Split(strings.TrimSpace(output), "\n")
	if len(lines) > quotedLines {
		lines = append(append(lines[:quotedLines/2:quotedLines/2], "[…]"), lines[len(lines)-quotedLines/2:]...)
	}
	room := quotedBytes
	for i, line := range lines {
		if len(line) > room {
			lines[i] = "[a long line]"
			continue
		}
		lines[i], room = printable(line), room-len(line)
	}
	return strings.Join(lines, "\n")
}

// printable drops the characters that a terminal would act on.
func printable(line string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\t' {
			return -1
		}
		return r
	}, line)
}

// follower delivers the lines of a growing file, up to MaxOutput.
type follower struct {
	file    *os.File
	deliver func(string)
	at      int64
	partial []byte
}

func (f *follower) read() {
	if f.deliver == nil {
		return
	}
	fresh, _ := io.ReadAll(io.NewSectionReader(f.file, f.at, MaxOutput-f.at))
	f.at += int64(len(fresh))
	f.partial = append(f.partial, fresh...)
	for {
		line, rest, whole := bytes.Cut(f.partial, []byte("\n"))
		if !whole {
			return
		}
		f.deliver(printable(string(line)))
		f.partial = rest
	}
}

// finish delivers the rest, unless it is a flood.
func (f *follower) finish() {
	if size(f.file) > MaxOutput {
		return
	}
	if f.read(); len(f.partial) > 0 {
		f.deliver(printable(string(f.partial)))
	}
}

// ExitError says that a program reported its own failure. After any other error
// it may have been stopped with its work done.
type ExitError struct{ diag.Diagnostic }

// Unwrap returns the diagnostic.
func (e ExitError) Unwrap() error { return e.Diagnostic }
