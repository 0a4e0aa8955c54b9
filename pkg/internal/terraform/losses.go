package terraform

import (
	"fmt"
	"slices"
	"strings"
)

// Losses says, by instance id, what the plan does to each of the hosts that it
// would destroy, replace or stop tracking. A host that has vanished already is no loss.
func (p *Plan) Losses(hosts []Host, machines Machines) map[string]string {
	losses := map[string]string{}
	for _, c := range p.changes {
		if host, ok := machines[c.prior]; ok && c.removes() && !c.deposed && losses[host.ID] == "" {
			losses[host.ID] = c.describe()
		}
	}
	traced, vanished := map[string]bool{}, map[string]bool{}
	for _, host := range machines {
		traced[host.ID] = true
	}
	for _, address := range p.Vanished() {
		vanished[machines[address].ID] = true
	}
	planned, certain := p.plannedHosts()
	removes := slices.IndexFunc(p.changes, change.removes)
	for _, host := range hosts {
		switch {
		case planned[host.ID] || vanished[host.ID] || losses[host.ID] != "":
		case certain:
			losses[host.ID] = "it would leave " + hostsOutput
		case !traced[host.ID] && removes >= 0:
			losses[host.ID] = p.changes[removes].describe() + ", and that may be this host"
		}
	}
	return losses
}

func (c change) describe() string {
	verb := map[string]string{actionReplace: "replaced", actionDelete: "destroyed", actionForget: "forgotten"}[c.Action]
	text := fmt.Sprintf("%s would be %s", c.Address, verb)
	if len(c.Attributes) > 0 {
		text += " because of " + strings.Join(c.Attributes, ", ")
	}
	return text
}

// Staying returns the instance ids of the hosts that are sure to be there after the plan.
func (p *Plan) Staying(machines Machines) map[string]bool {
	staying, _ := p.plannedHosts()
	for address, host := range machines {
		if !p.kept[address] {
			delete(staying, host.ID)
		}
	}
	return staying
}

// plannedHosts returns the instance ids that the plan knows already, and whether those are all.
func (p *Plan) plannedHosts() (ids map[string]bool, all bool) {
	if p.hosts == nil {
		return nil, false
	}
	entries, all := p.hosts.After.([]any)
	ids = map[string]bool{}
	for _, entry := range entries {
		fields, _ := entry.(map[string]any)
		id := scalar(fields["instance_id"])
		ids[id], all = true, all && id != ""
	}
	return ids, all
}
