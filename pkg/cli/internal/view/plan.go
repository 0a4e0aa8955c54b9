package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/oneform-go/oneform/pkg/oneform"
)

// Plan prints all that a plan will do. The totals and the hosts that would be
// lost come last, next to the question.
func (p *Printer) Plan(plan oneform.Plan) {
	if len(plan.Driver) > 0 {
		p.heading("Driver files")
		for _, file := range plan.Driver {
			p.Linef("  %s %s", p.Bold(file.Change), file.Path)
			p.patch(file.Patch)
		}
	}
	if len(plan.Inputs) > 0 {
		p.heading("Inputs")
		t := p.newTable("  ")
		for _, in := range plan.Inputs {
			before, after := cmp.Or(value(in.Old), "(none)"), cmp.Or(value(in.New), "(none)")
			if before == after {
				t.add(in.Name, "(changed, sensitive)")
			} else {
				t.add(in.Name, before+" → "+after)
			}
		}
		p.table(t)
	}
	if len(plan.Moves) > 0 {
		p.heading("Renumbered in the state; the machines are untouched")
		for _, move := range plan.Moves {
			p.Linef("  %s → %s", move.From, move.To)
		}
	}
	if len(plan.Pending) > 0 {
		p.heading("Pending, and left out of this plan")
		p.Changes(plan.Pending)
	}
	if len(plan.Changes) > 0 {
		p.heading("Resources")
		p.Changes(plan.Changes)
	}
	p.Blank()
	p.Linef("%s %s.", p.Bold("Plan:"), p.totals(plan.Changes))
	for _, loss := range [][2]string{{"replace", "replaced"}, {"delete", "destroyed"}} {
		var hosts []string
		for _, change := range plan.Changes {
			if change.Action == loss[0] && change.Host != "" && !slices.Contains(hosts, change.Host) {
				hosts = append(hosts, change.Host)
			}
		}
		if len(hosts) > 0 {
			for _, line := range p.wrap(fmt.Sprintf("%s will be %s: %s", Count(len(hosts), "host"), loss[1], strings.Join(hosts, ", "))) {
				p.Linef("%s", p.Bad(line))
			}
		}
	}
	p.Blank()
}

// Changes prints one line for each change of a plan or of a drift.
func (p *Printer) Changes(changes []oneform.Change) {
	t := p.newTable("  ")
	for _, change := range changes {
		var notes []string
		if change.Host != "" {
			notes = append(notes, "host "+change.Host)
		}
		if len(change.Attributes) > 0 {
			notes = append(notes, "("+strings.Join(change.Attributes, ", ")+")")
		}
		sign, word, paint := p.action(change.Action)
		t.add(paint(sign+" "+word), change.Address, strings.Join(notes, " "))
	}
	p.table(t)
}

func (p *Printer) action(action string) (sign, word string, paint func(string) Text) {
	switch action {
	case "create":
		return "+", action, p.Good
	case "update", "changed":
		return "~", action, p.Caution
	case "replace":
		return "±", action, p.Bad
	case "delete":
		return "-", "destroy", p.Bad
	case "vanished":
		return "-", action, p.Bad
	}
	return "·", action, p.Caution
}

func (p *Printer) totals(changes []oneform.Change) Text {
	counts := map[string]int{}
	order := []string{"create", "update", "replace", "delete"}
	for _, change := range changes {
		counts[change.Action]++
		if !slices.Contains(order, change.Action) {
			order = append(order, change.Action)
		}
	}
	var parts []string
	for _, action := range order {
		if n := counts[action]; n > 0 {
			_, word, paint := p.action(action)
			parts = append(parts, string(paint(fmt.Sprintf("%d to %s", n, word))))
		}
	}
	return Text(cmp.Or(strings.Join(parts, ", "), "no resource changes"))
}

func (p *Printer) patch(patch string) {
	if patch == "" {
		return
	}
	for _, line := range lines(patch) {
		text := Textf("%s", line)
		switch {
		case strings.HasPrefix(line, "+"):
			text = p.Good(line)
		case strings.HasPrefix(line, "-"):
			text = p.Bad(line)
		case strings.HasPrefix(line, "@@"):
			text = p.Accent(line)
		}
		p.Linef("    %s", text)
	}
}
