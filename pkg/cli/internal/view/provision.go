package view

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/oneform-go/oneform/pkg/internal/provision"
	"github.com/oneform-go/oneform/pkg/oneform"
)

// outcomeHosts is the most hosts that the end of a run lists.
const outcomeHosts = 20

// Title names a provision in a sentence.
func Title(pr *oneform.Provision) string { return fmt.Sprintf("%s (ID %d)", pr.Name, pr.ID) }

func (p *Printer) state(pr *oneform.Provision) Text {
	state := string(pr.State)
	switch {
	case pr.Interrupted:
		return p.Bad(state + " (interrupted)")
	case provision.IsFailure(pr.State):
		return p.Bad(state)
	case pr.State == oneform.Running:
		return p.Good(state)
	case pr.State == oneform.Done:
		return p.Faint(state)
	}
	return p.Caution(state)
}

// Provisions prints a table of them.
func (p *Printer) Provisions(list []*oneform.Provision) {
	t := p.newTable("", "ID", "NAME", "DRIVER", "STATE", "HOSTS", "AGE", "NOTES")
	for _, pr := range list {
		var notes []string
		if pr.Protected {
			notes = append(notes, "protected")
		}
		if pr.State != oneform.Done && pr.ExpiresAt != 0 {
			verb := "expires "
			if pr.ExpiresAt <= time.Now().Unix() {
				verb = "expired "
			}
			notes = append(notes, verb+relative(pr.ExpiresAt))
		}
		if pr.State == oneform.Running && !pr.Configured {
			notes = append(notes, "not configured")
		}
		if len(pr.Pending) > 0 {
			notes = append(notes, Count(len(pr.Pending), "pending change"))
		}
		if len(pr.InDoubt) > 0 {
			notes = append(notes, Count(len(pr.InDoubt), "resource")+" in doubt")
		}
		if pr.State == oneform.Running && pr.Next != "" {
			notes = append(notes, "addresses to give back")
		}
		age := span(time.Since(time.Unix(pr.RegistrationTime, 0)))
		t.add(pr.ID, pr.Name, pr.Driver, p.state(pr), len(pr.OneObjects.Hosts), age, strings.Join(notes, ", "))
	}
	p.table(t)
}

// Outcome prints where a run that worked has left a provision.
func (p *Printer) Outcome(pr *oneform.Provision) {
	hosts := pr.OneObjects.Hosts
	switch pr.State {
	case oneform.Running:
		p.Successf("Provision %s is %s with %s", Title(pr), p.state(pr), Count(len(hosts), "host"))
		if len(hosts) <= outcomeHosts {
			p.hosts(hosts)
		}
		if len(pr.PublicIPs) <= outcomeHosts {
			p.publicIPs(pr)
		}
		if !pr.Configured && len(hosts) > 0 {
			p.Linef("%s The playbook has not run on every host: oneform provision configure %d", p.Caution("!"), pr.ID)
		}
	case oneform.WaitingApproval:
		p.Successf("Provision %s is %s; nothing was applied", Title(pr), p.state(pr))
		if pr.Plan != nil {
			p.Linef("  Apply the plan:   oneform provision approve %d --plan-id %s", pr.ID, pr.Plan.ID)
			p.Linef("  Discard the plan: oneform provision cancel %d", pr.ID)
		}
	default:
		p.Successf("Provision %s is %s", Title(pr), p.state(pr))
		p.next(pr)
	}
	if len(pr.Pending) > 0 && pr.State == oneform.Running {
		p.Linef("%s %s left out: oneform provision plan %d", p.Caution("!"), Count(len(pr.Pending), "pending change"), pr.ID)
	}
	p.inDoubt(pr)
}

// Stopped follows the diagnostics of a run that failed in stage, which is empty
// when it was refused before it began.
func (p *Printer) Stopped(pr *oneform.Provision, stage oneform.State) {
	if stage == "" {
		return
	}
	verb := "failed"
	if pr.Interrupted {
		verb = "was interrupted"
	}
	if pr.Failure != nil {
		stage = pr.Failure.Stage
	}
	p.Blank()
	p.Failuref("Stage %s %s", stage, verb)
	p.Linef("  Provision %s is %s", Title(pr), pr.State)
	p.next(pr)
	p.Linef("  Log:  oneform provision logs %d --all", pr.ID)
	p.inDoubt(pr)
}

// Cancelled prints where a cancellation has left a provision.
func (p *Printer) Cancelled(pr *oneform.Provision) {
	p.Successf("Cancelled. Provision %s is %s", Title(pr), p.state(pr))
	p.next(pr)
	p.inDoubt(pr)
}

func (p *Printer) next(pr *oneform.Provision) {
	if pr.Next != "" {
		p.Linef("  Next: %s", p.Bold(pr.Next))
	}
}

func (p *Printer) inDoubt(pr *oneform.Provision) {
	if len(pr.InDoubt) > 0 {
		p.heading("In doubt: an apply was cut off, so these may exist untracked. Look for them at the provider")
		p.Block("  ", strings.Join(pr.InDoubt, "\n"))
	}
}

func (p *Printer) hosts(hosts []oneform.Host) {
	if len(hosts) == 0 {
		return
	}
	t := p.newTable("  ", "ID", "ADDRESS", "INSTANCE")
	for _, host := range hosts {
		t.add(host.ID, host.Name, host.ResourceID)
	}
	p.table(t)
}

// Provision prints all about one: first where it stands and why, then what it is made of.
func (p *Printer) Provision(pr *oneform.Provision) {
	p.Linef("%s", p.Bold("Provision "+Title(pr)))
	p.paragraph("", pr.Description)
	p.Blank()
	p.table(p.standing(pr))
	if pr.Failure != nil {
		p.heading("Cause")
		p.diagnostics("  ", pr.Failure.Diagnostics)
	}
	p.inDoubt(pr)
	if len(pr.OneObjects.Hosts) > 0 {
		p.heading("Hosts")
		p.hosts(pr.OneObjects.Hosts)
	}
	p.publicIPs(pr)
	p.leases(pr)
	p.objects("Networks", pr.OneObjects.Networks)
	p.objects("Datastores", pr.OneObjects.Datastores)
	if len(pr.Pending) > 0 {
		p.heading("Pending changes, which `oneform provision update` applies")
		p.Changes(pr.Pending)
	}
	p.values("Inputs", pr.UserInputsValues)
	p.heading("History")
	t := p.newTable("  ")
	for _, entry := range pr.Historic {
		t.add(p.Faint(stamp(entry.Time)), entry.By, entry.Action, entry.Description)
	}
	p.table(t)
	if pr.Plan != nil {
		p.heading("Plan " + pr.Plan.ID + " waits for approval")
		p.Plan(*pr.Plan)
	}
}

func (p *Printer) standing(pr *oneform.Provision) *table {
	t := p.newTable("")
	row := func(label string, cell any) {
		if cell != "" {
			t.add(p.Faint(label), cell)
		}
	}
	row("State", p.state(pr))
	row("Since", moment(pr.Since))
	row("Operation", pr.Operation)
	if pr.Failure != nil {
		row("Failed stage", string(pr.Failure.Stage))
	}
	row("Held by", pr.Holder)
	row("Next", pr.Next)
	row("Driver", strings.TrimSpace(pr.Driver+" "+pr.DriverVersion))
	row("Deployment", pr.DeploymentFile)
	row("Provider", pr.ProviderID)
	row("OpenNebula", pr.OpenNebula)
	row("Resources", fmt.Sprintf("%d, tracked with %s", pr.Resources, pr.Tool))
	if pr.State != oneform.Done {
		row("Configured", yesNo(pr.Configured))
		row("Protected", yesNo(pr.Protected))
		if pr.ExpiresAt != 0 {
			row("Expires", moment(pr.ExpiresAt))
		}
	}
	row("Created", moment(pr.RegistrationTime))
	return t
}

func yesNo(b bool) string {
	if b {
		return "yes"
	}
	return "no"
}

func (p *Printer) objects(title string, objects []oneform.Object) {
	if len(objects) == 0 {
		return
	}
	p.heading(title)
	t := p.newTable("  ", "ID", "NAME")
	for _, object := range objects {
		if object.ID == nil {
			t.add("-", object.Name)
		} else {
			t.add(*object.ID, object.Name)
		}
	}
	p.table(t)
}

func (p *Printer) values(title string, values map[string]json.RawMessage) {
	if len(values) == 0 {
		return
	}
	p.heading(title)
	t := p.newTable("  ")
	for _, name := range slices.Sorted(maps.Keys(values)) {
		t.add(name, value(values[name]))
	}
	p.table(t)
}

// States prints the stored versions of a Terraform state.
func (p *Printer) States(versions []oneform.StateVersion) {
	t := p.newTable("", "VERSION", "STORED", "SERIAL", "RESOURCES", "REASON", "")
	for _, v := range versions {
		var note Text
		switch {
		case v.Current:
			note = p.Good("current")
		case v.Rejected:
			note = p.Bad("rejected")
		}
		t.add(v.Version, stamp(v.Time), v.Serial, v.Resources, v.Reason, note)
	}
	p.table(t)
}
