package driver

import (
	"regexp"
	"strings"
	"unicode"
)

const maxExcerpt = 160

// source is a file's lines, for quoting. It works from the text alone, because
// the file that a diagnostic quotes may be one that does not parse.
type source struct {
	lines  []string
	hidden []bool
}

// newSource hides the lines on which the default of a sensitive input may stand.
func newSource(data []byte) *source {
	var (
		declaration = regexp.MustCompile(`^\s*(variable\s|-\s+\{?\s*\w+\s*:)`)
		boundary    = regexp.MustCompile(`^(\w+\s[^=:]*\{|.*#\})`)
		sensitive   = regexp.MustCompile(`(?i)sensitive"?\s*[:=]\s*["']?(true|yes|on)`)
		hasDefault  = regexp.MustCompile(`default"?\s*[:=]`)
	)
	s := &source{lines: strings.Split(string(data), "\n")}
	s.hidden = make([]bool, len(s.lines))
	if !sensitive.Match(data) {
		return s
	}
	hide := func(start, end int) {
		if !sensitive.MatchString(strings.Join(s.lines[start:end], "\n")) {
			return
		}
		reached := false
		for i := start; i < end; i++ {
			reached = reached || hasDefault.MatchString(s.lines[i])
			s.hidden[i] = reached
		}
	}
	// A declaration runs to the next one that is indented no deeper.
	start, indent := 0, -1
	for i, line := range s.lines {
		depth := len(line) - len(strings.TrimLeft(line, " \t"))
		switch {
		case declaration.MatchString(line) && (indent < 0 || depth <= indent):
			hide(start, i)
			start, indent = i, depth
		case boundary.MatchString(line):
			hide(start, i+1)
			start, indent = i+1, -1
		}
	}
	hide(start, len(s.lines))
	return s
}

// excerpt returns the numbered line, short and safe to print on a terminal.
func (s *source) excerpt(number int) string {
	if number > len(s.lines) || s.hidden[number-1] {
		return ""
	}
	var text []rune
	for _, r := range strings.TrimRight(s.lines[number-1], " \t") {
		if len(text) == maxExcerpt {
			return string(text) + "…"
		}
		if unicode.IsControl(r) && r != '\t' {
			r = unicode.ReplacementChar
		}
		text = append(text, r)
	}
	return string(text)
}
