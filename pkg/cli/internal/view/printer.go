// Package view shows the engine's values to people.
//
// Names, messages and file contents come from users and tools, so a Printer
// strips control characters from everything but Text.
package view

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"unicode"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/term"
)

// Text is one line that is already clean, and may be styled.
type Text string

// Printer writes to one stream. It is safe for concurrent use. A failed write
// is remembered, never returned, so a reader that goes away cannot stop a run.
type Printer struct {
	out      io.Writer
	terminal *os.File // nil unless out is one
	dumb     bool
	color    bool

	mu  sync.Mutex
	err error
}

// NewPrinter returns a Printer that uses colour on a terminal, unless NO_COLOR is set.
func NewPrinter(out io.Writer) *Printer {
	p := &Printer{out: out, dumb: os.Getenv("TERM") == "dumb"}
	if file, ok := out.(*os.File); ok && term.IsTerminal(file.Fd()) {
		p.terminal = file
		p.color = !p.dumb && os.Getenv("NO_COLOR") == ""
	}
	return p
}

// IsTerminal reports whether a person is watching.
func (p *Printer) IsTerminal() bool { return p.terminal != nil }

// HasColor reports whether styles are shown.
func (p *Printer) HasColor() bool { return p.color }

// Err returns the first failed write.
func (p *Printer) Err() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.err
}

// Write passes data on as it is.
func (p *Printer) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.err == nil {
		_, p.err = p.out.Write(data)
	}
	return len(data), nil
}

func (p *Printer) write(text string) { _, _ = p.Write([]byte(text)) }

// Linef prints one line.
func (p *Printer) Linef(format string, args ...any) { p.write(string(Textf(format, args...)) + "\n") }

// Blank prints an empty line.
func (p *Printer) Blank() { p.write("\n") }

// Block prints text of several lines, each after indent.
func (p *Printer) Block(indent, text string) {
	for _, line := range lines(text) {
		p.write(strings.TrimRight(indent+line, " ") + "\n")
	}
}

// Document prints a file's text: clean on a terminal, and exact anywhere else.
func (p *Printer) Document(text string) {
	if p.IsTerminal() {
		text = Clean(text)
	}
	p.write(text)
}

// Successf prints a line that says that something worked.
func (p *Printer) Successf(format string, args ...any) {
	p.Linef("%s %s", p.Good("✓"), Textf(format, args...))
}

// Failuref prints a line that says that something did not.
func (p *Printer) Failuref(format string, args ...any) {
	p.Linef("%s %s", p.Bad("✗"), Textf(format, args...))
}

// Good is green.
func (p *Printer) Good(s string) Text {
	return p.style(lipgloss.NewStyle().Foreground(lipgloss.Green), s)
}

// Bad is red.
func (p *Printer) Bad(s string) Text { return p.style(lipgloss.NewStyle().Foreground(lipgloss.Red), s) }

// Caution is yellow.
func (p *Printer) Caution(s string) Text {
	return p.style(lipgloss.NewStyle().Foreground(lipgloss.Yellow), s)
}

// Accent is cyan.
func (p *Printer) Accent(s string) Text {
	return p.style(lipgloss.NewStyle().Foreground(lipgloss.Cyan), s)
}

// Bold stands out.
func (p *Printer) Bold(s string) Text { return p.style(lipgloss.NewStyle().Bold(true), s) }

// Faint stands back.
func (p *Printer) Faint(s string) Text { return p.style(lipgloss.NewStyle().Faint(true), s) }

func (p *Printer) style(style lipgloss.Style, s string) Text {
	s = OneLine(s)
	if !p.color || s == "" {
		return Text(s)
	}
	return Text(style.Render(s))
}

// size returns the terminal's columns and rows.
func (p *Printer) size() (width, height int) {
	if p.terminal != nil {
		if width, height, err := term.GetSize(p.terminal.Fd()); err == nil && width > 0 && height > 0 {
			return width, height
		}
	}
	return 80, 24
}

// Textf formats one line, cleaning each argument that is not Text or a number.
func Textf(format string, args ...any) Text {
	clean := make([]any, len(args))
	for i, arg := range args {
		switch arg.(type) {
		case Text, int, int64, float64:
			clean[i] = arg
		default:
			clean[i] = OneLine(fmt.Sprint(arg))
		}
	}
	return Text(fmt.Sprintf(format, clean...))
}

// Clean drops colour codes and whatever else could move the cursor, reorder the
// text or command the terminal. It keeps newlines and tabs.
func Clean(s string) string {
	var b strings.Builder
	b.Grow(len(s))
	for {
		before, after, found := strings.Cut(s, "\x1b[")
		for _, r := range before {
			if r == '\n' || r == '\t' || !unicode.IsControl(r) && !unicode.Is(unicode.Bidi_Control, r) {
				b.WriteRune(r)
			}
		}
		if !found {
			return b.String()
		}
		// A control sequence is parameters and then one final character.
		s = strings.TrimLeft(after, "0123456789;:?<=>")
		if s != "" && s[0] >= '@' && s[0] <= '~' {
			s = s[1:]
		}
	}
}

// OneLine is Clean with spaces for newlines and tabs.
func OneLine(s string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' {
			return ' '
		}
		return r
	}, strings.TrimRight(Clean(s), "\n"))
}

func lines(text string) []string {
	return strings.Split(strings.TrimRight(Clean(text), "\n"), "\n")
}
