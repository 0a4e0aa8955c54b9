package terraform

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/secret"
	"github.com/oneform-go/oneform/pkg/inventory"
)

const hostsOutput = "provisioned_hosts"

// Host is one entry of the provisioned_hosts output.
type Host struct {
	ID      string
	Address string
	// Attributes is the whole entry.
	Attributes json.RawMessage
}

// Hosts reads provisioned_hosts, and reports everything that is wrong with it.
func (s State) Hosts() ([]Host, error) {
	var faults diag.List
	fault := func(format string, args ...any) {
		faults = append(faults, diag.Errorf(format, args...).At("terraform/outputs.tf", 0).
			Fix("provisioned_hosts must be a list of objects, each with an instance_id and an instance_ip of its own"))
	}
	out, ok := s.outputs[hostsOutput]
	if !ok {
		fault("Terraform gave no %s output", hostsOutput)
		return nil, faults
	}
	var entries []json.RawMessage
	if json.Unmarshal(out.Value, &entries) != nil || entries == nil {
		fault("the %s output is not a list", hostsOutput)
		return nil, faults
	}
	hosts := make([]Host, 0, len(entries))
	seen := map[string]int{}
	for i, entry := range entries {
		var fields map[string]any
		if decode(entry, &fields) != nil || fields == nil {
			fault("%s[%d] is not an object", hostsOutput, i)
			continue
		}
		field := func(name string) string {
			text := scalar(fields[name])
			if text == "" {
				fault("%s[%d] has no %s", hostsOutput, i, name)
			} else if first, duplicate := seen[name+text]; duplicate {
				fault("%s[%d] and [%d] have the same %s, %q: it is a duplicate", hostsOutput, first, i, name, text)
			} else {
				seen[name+text] = i
			}
			return text
		}
		host := Host{ID: field("instance_id"), Address: field("instance_ip"), Attributes: entry}
		if err := inventory.CheckAddress(host.Address); err != nil && host.Address != "" {
			fault("%s[%d].instance_ip: %v", hostsOutput, i, err)
		}
		hosts = append(hosts, host)
	}
	if len(faults) > 0 {
		return nil, faults
	}
	return hosts, nil
}

func scalar(value any) string {
	switch value.(type) {
	case string, json.Number, float64:
		return fmt.Sprint(value)
	}
	return ""
}

// Machines says which host each resource instance is, by address.
type Machines map[string]Host

// Machines finds the resources that are the given hosts. A driver does not say,
// so each host gets those that the strongest evidence points to:
//
//  1. their id is the instance_id;
//  2. an attribute is the instance_id, and none is another host's;
//  3. their id is part of the instance_id, and of no other;
//  4. an attribute is the address, and none is another host's;
//  5. their index is the host's place in the output.
//
// Weak evidence names too many resources rather than too few, so it errs towards refusing a plan.
func (s State) Machines(hosts []Host) Machines {
	machines, left := Machines{}, hosts
	addresses := s.Addresses()
	claim := func(owner func(address string) (Host, bool)) {
		if len(left) == 0 {
			return
		}
		wanted, found := map[string]bool{}, map[string]bool{}
		for _, host := range left {
			wanted[host.ID] = true
		}
		for _, address := range addresses {
			if _, taken := machines[address]; taken {
				continue
			}
			if host, ok := owner(address); ok && wanted[host.ID] {
				machines[address], found[host.ID] = host, true
			}
		}
		var rest []Host
		for _, host := range left {
			if !found[host.ID] {
				rest = append(rest, host)
			}
		}
		left = rest
	}
	byID, byAddress := map[string]Host{}, map[string]Host{}
	for _, host := range hosts {
		byID[host.ID], byAddress[host.Address] = host, host
	}
	claim(func(address string) (Host, bool) { return only(byID, []string{s.id(address)}) })
	claim(func(address string) (Host, bool) { return only(byID, secret.Leaves(s.instances[address])) })
	claim(func(address string) (Host, bool) { return only(byID, containing(left, s.id(address))) })
	claim(func(address string) (Host, bool) { return only(byAddress, secret.Leaves(s.instances[address])) })
	if len(left) > 0 {
		claim(s.byPlace())
	}
	return machines
}

// only returns the host that texts name, if they name exactly one.
func only(hosts map[string]Host, texts []string) (Host, bool) {
	var found Host
	for _, text := range texts {
		if host, ok := hosts[text]; ok {
			if found.ID != "" && found.ID != host.ID {
				return Host{}, false
			}
			found = host
		}
	}
	return found, found.ID != ""
}

func containing(hosts []Host, id string) []string {
	var ids []string
	for _, host := range hosts {
		if len(id) >= 4 && strings.Contains(host.ID, id) {
			ids = append(ids, host.ID)
		}
	}
	return ids
}

func (s State) byPlace() func(address string) (Host, bool) {
	listed, _ := s.Hosts()
	families := keysByFamily(s.Addresses())
	return func(address string) (Host, bool) {
		for _, at := range slots(address) {
			key, _ := parseKey(at.key)
			if index, ok := key.(int); ok && len(families[at.family]) == len(listed) && index < len(listed) {
				return listed[index], true
			}
		}
		return Host{}, false
	}
}

func keysByFamily(addresses []string) map[string]map[string]bool {
	families := map[string]map[string]bool{}
	for _, address := range addresses {
		for _, at := range slots(address) {
			addKey(families, at)
		}
	}
	return families
}

func addKey(families map[string]map[string]bool, at slot) {
	if families[at.family] == nil {
		families[at.family] = map[string]bool{}
	}
	families[at.family][at.key] = true
}
