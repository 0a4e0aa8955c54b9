package view

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
)

// table lines its rows up in columns.
type table struct {
	indent string
	rows   [][]Text
}

func (t *table) add(cells ...any) {
	row := make([]Text, len(cells))
	for i, cell := range cells {
		row[i] = Textf("%v", cell)
	}
	t.rows = append(t.rows, row)
}

func (p *Printer) newTable(indent string, headings ...string) *table {
	t := &table{indent: indent}
	if len(headings) > 0 {
		row := make([]Text, len(headings))
		for i, heading := range headings {
			row[i] = p.Faint(heading)
		}
		t.rows = append(t.rows, row)
	}
	return t
}

func (p *Printer) table(t *table) {
	var widths []int
	for _, row := range t.rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], ansi.StringWidth(string(cell)))
		}
	}
	var b strings.Builder
	for _, row := range t.rows {
		line := t.indent
		for i, cell := range row {
			line += string(cell) + strings.Repeat(" ", widths[i]-ansi.StringWidth(string(cell))+2)
		}
		b.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	p.write(b.String())
}

func (p *Printer) heading(title string) {
	p.Blank()
	p.Linef("%s", p.Bold(title))
}

// Count gives a number with its noun: "1 host", "3 hosts".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// span gives a duration in its two largest units.
func span(d time.Duration) string {
	seconds := int64(d.Abs().Round(time.Second) / time.Second)
	switch {
	case seconds < 60:
		return fmt.Sprintf("%ds", seconds)
	case seconds < 3600:
		return fmt.Sprintf("%dm%02ds", seconds/60, seconds%60)
	case seconds < 86400:
		return fmt.Sprintf("%dh%02dm", seconds/3600, seconds%3600/60)
	}
	return fmt.Sprintf("%dd%02dh", seconds/86400, seconds%86400/3600)
}

// elapsed is span with tenths for what was quick.
func elapsed(d time.Duration) string {
	if d < 10*time.Second {
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return span(d)
}

func stamp(unix int64) string { return time.Unix(unix, 0).Format("2006-01-02 15:04:05 MST") }

// relative says how far a moment is from now: "3m05s ago", "in 7h59m".
func relative(unix int64) string {
	d := time.Until(time.Unix(unix, 0))
	if d > 0 {
		return "in " + span(d)
	}
	return span(d) + " ago"
}

func moment(unix int64) string { return stamp(unix) + " (" + relative(unix) + ")" }

// value gives JSON on one line.
func value(raw json.RawMessage) string {
	var compact bytes.Buffer
	if json.Compact(&compact, raw) != nil {
		return string(raw)
	}
	return compact.String()
}

func brief(s string, width int) string { return ansi.Truncate(OneLine(s), width, "…") }

// Prose gives a description as one line of plain text. Drivers write some of
// theirs as HTML for a web console.
func Prose(description string) string {
	if strings.Contains(description, "</") {
		var b strings.Builder
		for rest := description; rest != ""; {
			var text, tag string
			text, rest, _ = strings.Cut(rest, "<")
			tag, rest, _ = strings.Cut(rest, ">")
			b.WriteString(text)
			if tag == "/p" || tag == "/li" || strings.HasPrefix(tag, "br") {
				b.WriteByte(' ')
			}
		}
		description = html.UnescapeString(b.String())
	}
	return strings.Join(strings.Fields(Clean(description)), " ")
}

// paragraph prints a description wrapped to the terminal.
func (p *Printer) paragraph(indent, description string) {
	if text := Prose(description); text != "" {
		width, _ := p.size()
		p.Block(indent, ansi.Wordwrap(text, max(min(width, 100)-len(indent), 20), ""))
	}
}

// wrap breaks a line between words on a terminal, and leaves it whole for a program.
func (p *Printer) wrap(line string) []string {
	if !p.IsTerminal() {
		return []string{line}
	}
	width, _ := p.size()
	return lines(ansi.Wordwrap(OneLine(line), width-1, ""))
}
