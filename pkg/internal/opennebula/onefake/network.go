package onefake

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

func (s *Server) prepareNetwork(o *object) error {
	t := o.template
	switch mad := strings.ToLower(t.get("VN_MAD")); {
	case mad == "":
		return fail("No VN_MAD in template for Virtual Network.")
	case mad == "dummy" && t.get("BRIDGE") == "":
		return fail("BRIDGE is mandatory for driver %s", mad)
	case (mad == "vxlan" || mad == "802.1q") && t.get("PHYDEV") == "":
		return fail("PHYDEV is mandatory for driver %s", mad)
	case (mad == "vxlan" || mad == "802.1q") && t.get("VLAN_ID") == "" && !strings.EqualFold(t.get("AUTOMATIC_VLAN_ID"), "YES"):
		return fail("VLAN_ID (or AUTOMATIC_VLAN_ID) is mandatory for driver %s", mad)
	}
	o.state = networkCreating
	o.template = t.without("AUTOMATIC_VLAN_ID", "AUTOMATIC_OUTER_VLAN_ID").
		with("BRIDGE", cmp.Or(t.get("BRIDGE"), "onebr"+strconv.Itoa(s.lastID[Network]+1))).
		with("SECURITY_GROUPS", cmp.Or(t.get("SECURITY_GROUPS"), "0"))
	return nil
}

// advance ends a network's create or delete action. The ranges of its template
// appear only now, and a bad one fails the network. The fake runs no scripts for those.
func (s *Server) advance(o *object) {
	switch {
	case o.kind != Network:
	case o.state == networkDeleting:
		s.drop(o)
		s.freeAll(owner{"VNET", o.id})
	case o.state == networkCreating:
		o.state = networkReady
		for _, ar := range o.template.vectors("AR") {
			if err := o.addRange(ar); err != nil {
				o.state, o.template = networkError, o.template.with("ERROR", err.Error())
			}
		}
		o.template = o.template.without("AR")
	}
}

func (s *Server) deleteNetwork(o *object) error {
	if slices.ContainsFunc(o.ranges, func(r *addressRange) bool { return len(r.leases) > 0 }) {
		return fail("Can not remove a virtual network with leases in use")
	}
	if o.state == networkCreating || o.state == networkDeleting {
		return fail("Can not remove a Virtual Network, wrong state")
	}
	for len(o.ranges) > 0 {
		if s.removeRange(o, o.ranges[0]) != nil {
			return fail("Cannot delete virtual network. ")
		}
	}
	o.state = networkDeleting
	return nil
}

func (s *Server) actOnNetwork(o *object, action string, args params) (any, error) {
	if action == "rm_ar" {
		if o.state != networkReady {
			return nil, fail("Could not remove the range, Virtual Network is in wrong state")
		}
		return o.id, s.removeRange(o, o.find(strconv.Itoa(args.number(1))))
	}
	name, known := map[string]string{"add_ar": "AR", "update_ar": "AR", "hold": "LEASES", "release": "LEASES", "reserve": ""}[action]
	if !known {
		return nil, nil
	}
	t, err := parse(args.text(1))
	if err != nil {
		return nil, err
	}
	if action == "reserve" {
		return s.reserve(o, t)
	}
	if len(t.vectors(name)) == 0 {
		return nil, fail("The %s vector attribute is missing.", name)
	}
	switch given := t.vectors(name)[0]; action {
	case "add_ar":
		if mad := cmp.Or(given["IPAM_MAD"], o.template.get("IPAM_MAD")); mad != "" {
			given["IPAM_MAD"] = mad
		}
		if given, err = s.register(given); err == nil {
			err = o.addRange(given)
		}
	case "update_ar":
		r := o.find(given["AR_ID"])
		if r != nil && r.fatalUpdate(given) {
			s.t.Error("onefake: changing what VMs inherit from a range with a hold crashes OpenNebula 7.4.0")
		}
		err = r.update(given)
	default:
		err = s.holdOrRelease(o, action == "hold", given)
	}
	return o.id, err
}

func (o *object) find(id string) *addressRange {
	for _, r := range o.ranges {
		if r.attributes["AR_ID"] == id {
			return r
		}
	}
	return nil
}

func (s *Server) removeRange(o *object, r *addressRange) error {
	if r == nil {
		return fail("Address Range does not exist")
	}
	if len(r.leases) > 0 {
		return fail("Address Range has leases in use")
	}
	if _, err := s.script("unregister_address_range", r.attributes, nil); err != nil {
		return err
	}
	o.ranges = slices.DeleteFunc(o.ranges, func(other *addressRange) bool { return other == r })
	return nil
}

// holdOrRelease acts on every range with the address, unless the request names one.
func (s *Server) holdOrRelease(o *object, hold bool, request map[string]string) error {
	done := false
	for _, r := range o.ranges {
		i, ok := r.index(request)
		if !ok || (request["AR_ID"] != "" && request["AR_ID"] != r.attributes["AR_ID"]) {
			continue
		}
		current, used := r.leases[i]
		if hold && !used {
			if _, err := s.script("allocate_address", r.attributes, r.address(i)); err == nil {
				r.leases[i], done = onHold(), true
			}
		} else if !hold {
			// The script runs whoever has the address, and its failure is not reported.
			if _, err := s.script("free_address", r.attributes, r.address(i)); err == nil && current == onHold() {
				delete(r.leases, i)
			}
		}
	}
	if hold && !done {
		return fail("Address is not part of the address range or in use.")
	}
	return nil
}

// leaseAny gives away the first free address, or the one that get_address picks.
func (s *Server) leaseAny(o *object, to owner) error {
	for _, r := range o.ranges {
		var i uint64
		for r.leases[i] != (owner{}) {
			i++
		}
		if i >= r.size() {
			continue
		}
		if scripted(r.attributes) {
			reply, err := s.reply("get_address", "ADDRESS", r.attributes, map[string]string{})
			var inside bool
			if i, inside = r.index(reply); err != nil || !inside || r.leases[i] != (owner{}) {
				continue
			}
		}
		r.leases[i] = to
		return nil
	}
	return fail("Cannot get IP/MAC lease from virtual network %d.", o.id)
}

func (s *Server) freeAll(of owner) {
	for _, o := range s.all(Network, nil) {
		for _, r := range o.ranges {
			for _, i := range slices.Sorted(maps.Keys(r.leases)) {
				if r.leases[i] != of {
					continue
				}
				if of.element == "VM" {
					if _, err := s.script("free_address", r.attributes, r.address(i)); err != nil {
						continue
					}
				}
				delete(r.leases, i)
			}
		}
	}
}

// reserve makes a network with a copy of o's template, in o's clusters.
func (s *Server) reserve(o *object, request template) (any, error) {
	reservation := &object{kind: Network, name: request.get("NAME"), state: networkReady, template: slices.Clone(o.template), clusters: slices.Clone(o.clusters), on: []*object{o}}
	id, err := s.insert(reservation)
	for range atoi(request.get("SIZE")) {
		if err == nil {
			err = s.leaseAny(o, owner{"VNET", reservation.id})
		}
	}
	return id, err
}

func atoi(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}
