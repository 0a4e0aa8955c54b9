package view

import (
	"strconv"
	"strings"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/oneform"
)

// Diagnostics prints each one with its place, source excerpt and remedy.
func (p *Printer) Diagnostics(list diag.List) { p.diagnostics("", list) }

func (p *Printer) diagnostics(indent string, list diag.List) {
	for _, d := range list {
		label := p.Bad("Error:")
		if d.Severity == diag.Warning {
			label = p.Caution("Warning:")
		}
		place := d.File
		if place != "" && d.Line > 0 {
			place += ":" + strconv.Itoa(d.Line)
		}
		if place != "" {
			label = Textf("%s %s", label, p.Bold(place+":"))
		}
		first, rest, more := strings.Cut(strings.TrimSpace(d.Summary), "\n")
		p.Linef("%s%s %s", indent, label, first)
		if more {
			p.Block(indent+"  ", rest)
		}
		if d.Excerpt != "" {
			for i, line := range lines(d.Excerpt) {
				p.Linef("%s  %s %s", indent, p.Faint(string(Textf("%4d │", d.Line+i))), brief(line, 200))
			}
		}
		if d.Remedy != "" {
			first, rest, more := strings.Cut(strings.TrimSpace(d.Remedy), "\n")
			p.Linef("%s  %s %s", indent, p.Accent("→"), first)
			if more {
				p.Block(indent+"    ", rest)
			}
		}
	}
}

// Checks prints the results of `doctor` or `driver test`.
func (p *Printer) Checks(checks []oneform.Check) {
	for _, check := range checks {
		mark := p.Good("✓")
		if !check.OK {
			mark = p.Bad("✗")
		}
		first, rest, more := strings.Cut(strings.TrimSpace(check.Detail), "\n")
		if first == "" {
			p.Linef("%s %s", mark, p.Bold(check.Name))
		} else {
			p.Linef("%s %s %s", mark, p.Bold(check.Name+":"), first)
		}
		if more {
			p.Block("  ", rest)
		}
		p.diagnostics("  ", check.Diagnostics)
		if check.Remedy != "" {
			p.Linef("  %s %s", p.Accent("→"), check.Remedy)
		}
	}
}

// Verdict prints whether a driver is valid, and counts its faults.
func (p *Printer) Verdict(dir string, valid bool, faults diag.List) {
	var counts []string
	for _, severity := range []diag.Severity{diag.Error, diag.Warning} {
		n := 0
		for _, d := range faults {
			if d.Severity == severity {
				n++
			}
		}
		if n > 0 {
			counts = append(counts, Count(n, string(severity)))
		}
	}
	switch tally := strings.Join(counts, ", "); {
	case !valid:
		p.Failuref("%s is not valid: %s", dir, tally)
	case tally != "":
		p.Successf("%s is valid, with %s", dir, tally)
	default:
		p.Successf("%s is valid", dir)
	}
}
