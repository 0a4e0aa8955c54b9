package opennebula

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/oneform-go/oneform/pkg/diag"
)

// Object is a cluster, datastore or network. A datastore or network is known
// by its name, so one with a new name is a new object.
type Object struct {
	ID       *int
	Name     string
	Template json.RawMessage
}

// Host is known by its ResourceID and named by its Address, which may change.
type Host struct {
	ID                  *int
	Address, ResourceID string
}

// Set is all that a provision has in OpenNebula. Ids are only ever results.
// Names may be given with or without their " (provision_<id>)".
type Set struct {
	Mark                 Mark
	Cluster              Object
	Datastores, Networks []Object
	Hosts                []Host
	// HostTemplate applies to every host. Its im_mad and vm_mad (or vmm_mad) default to kvm.
	HostTemplate json.RawMessage
}

// Check reports, without a call, all that OpenNebula could not hold. Ensure
// checks the same, but by then machines have been paid for.
func (s Set) Check() error {
	_, err := s.specs()
	return err
}

// spec is what one object should be.
type spec struct {
	kind, key, name string
	attributes      []node              // the mark last
	ranges          []map[string]string // a network's declared ranges
}

func (s spec) String() string { return nounOf(s.kind) + " " + strconv.Quote(s.name) }

// The daemon's limits on a name.
const (
	notInNames = "&|:\\\";/'#{}$<>\t\n\v\f\r"
	nameLimit  = 128
)

func (s Set) suffix() string { return fmt.Sprintf(" (provision_%d)", s.Mark.ProvisionID) }

// keyFor returns the key of the datastore, network or host with this name or resource id.
func (s Set) keyFor(name string) string { return digest(strings.TrimSuffix(name, s.suffix())) }

func (m Mark) check() error {
	if m.Token == "" || strings.ContainsFunc(m.Token, func(r rune) bool { return r <= ' ' || r > '~' || r == '>' }) {
		return diag.Errorf("provision %d has no usable token to mark its OpenNebula objects with", m.ProvisionID)
	}
	return nil
}

// specs returns the cluster, datastores, networks and hosts, in that order.
func (s Set) specs() ([]spec, error) {
	if err := s.Mark.check(); err != nil {
		return nil, err
	}
	var faults diag.List
	var specs []spec
	mark := s.Mark.values(converter{"the provision", &faults})
	add := func(w spec, extra map[string]string) {
		if slices.ContainsFunc(specs, func(o spec) bool { return o.kind == w.kind && (o.name == w.name || o.key == w.key) }) {
			faults = append(faults, diag.Errorf("%s is there twice", w).Fix("OpenNebula needs each to have a name of its own"))
		}
		// The mark lists the attributes that are ours, so that one which leaves the template can be taken out.
		values := maps.Clone(mark)
		maps.Copy(values, extra)
		values["ONEFORM_KEY"] = w.key
		values["ONEFORM_ATTRIBUTES"] = keyList(w.attributes)
		w.attributes = append(slices.Clip(w.attributes), vector(markKey, values))
		specs = append(specs, w)
	}

	add(spec{kind: cluster, key: cluster, name: s.clusterName(), attributes: converter{"the cluster", &faults}.attributes(s.Cluster.Template)}, nil)
	for i, o := range slices.Concat(s.Datastores, s.Networks) {
		base := strings.TrimSuffix(o.Name, s.suffix())
		w := spec{kind: datastore, key: s.keyFor(base), name: base + s.suffix()}
		if i >= len(s.Datastores) {
			w.kind = network
		}
		c := converter{nounOf(w.kind) + " " + strconv.Quote(base), &faults}
		if base == "" || base[0] == ' ' || len(w.name) > nameLimit || strings.ContainsFunc(base, notInName) {
			faults = append(faults, diag.Errorf("OpenNebula does not allow the name of %s", c.subject).
				Fix(`use 1 to %d bytes, with no space first and none of & | : \ " ; / ' # { } $ < >`, nameLimit-len(s.suffix())))
		}
		if w.attributes = c.attributes(o.Template); w.kind == network {
			w.ranges, w.attributes = c.network(w.attributes)
		}
		add(w, nil)
	}
	attributes := hostAttributes(converter{"the host template", &faults}.attributes(s.HostTemplate))
	for _, h := range s.Hosts {
		w := spec{kind: host, key: s.keyFor(h.ResourceID), name: h.Address, attributes: attributes}
		if !hostName(h.Address) {
			faults = append(faults, diag.Errorf("OpenNebula cannot name a host %q", h.Address).
				Fix("use an IPv4 address, or a DNS name of 2 to 63 characters"))
		}
		if h.ResourceID == "" {
			faults = append(faults, diag.Errorf("%s has no instance id", w))
		}
		add(w, map[string]string{"RESOURCE_ID": converter{w.String(), &faults}.text("instance_id", h.ResourceID)})
	}
	return specs, faults.Err()
}

func notInName(r rune) bool { return !sendable(string(r)) || strings.ContainsRune(notInNames, r) }

// clusterName fits the provision's name, which may be any text, to the daemon's rules.
func (s Set) clusterName() string {
	name := strings.Map(func(r rune) rune {
		if notInName(r) {
			return '_'
		}
		return r
	}, strings.TrimSpace(strings.TrimSuffix(s.Cluster.Name, s.suffix())))
	name = strings.ToValidUTF8(name[:min(len(name), nameLimit-len(s.suffix()))], "")
	return cmp.Or(name, "cluster") + s.suffix()
}

func hostName(name string) bool {
	const punctuation = "-._"
	return len(name) >= 2 && len(name) <= 63 && strings.Trim(name, punctuation) == name &&
		strings.Trim(name, punctuation+"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ") == ""
}

func hostAttributes(attributes []node) []node {
	given := parent("", attributes...)
	for _, name := range []string{"IM_MAD", "VM_MAD", "VMM_MAD"} {
		_, attributes = take(attributes, name)
	}
	return append(attributes,
		single("IM_MAD", cmp.Or(given.text("IM_MAD"), "kvm")),
		single("VM_MAD", cmp.Or(given.text("VM_MAD"), given.text("VMM_MAD"), "kvm")))
}

func keyList(attributes []node) string {
	return strings.Join(slices.Sorted(maps.Keys(byName(attributes))), ",")
}

func byName(attributes []node) map[string][]node {
	grouped := map[string][]node{}
	for _, a := range attributes {
		grouped[a.name()] = append(grouped[a.name()], a)
	}
	return grouped
}

// network splits a network's attributes from the ranges that it declares.
func (c converter) network(attributes []node) (ranges []map[string]string, rest []node) {
	given := parent("", attributes...)
	if given.text("VN_MAD") == "" {
		c.fail("vn_mad", "is missing", "name a network driver, such as bridge")
	}
	ars, rest := take(attributes, "AR")
	seen := map[string]int{}
	for _, n := range ars {
		ar := n.values()
		if len(ar) == 0 {
			c.fail("ar", "is not a mapping or a list of them", "write it like {type: IP4, ip: 10.0.0.2, size: 50}")
			continue
		}
		// An entry with an id lists a range that exists; it declares none.
		if size, err := strconv.ParseUint(ar["SIZE"], 10, 64); ar["AR_ID"] != "" || (err == nil && size == 0) {
			continue
		} else if err != nil && ar["SIZE"] != "" {
			c.fail("ar.size", "is not a whole number", "give the number of addresses")
		}
		if ar["TYPE"] != "" {
			ar["TYPE"] = strings.ToUpper(ar["TYPE"])
		}
		if ar["IPAM_MAD"] == "" && given.text("IPAM_MAD") != "" {
			ar["IPAM_MAD"] = given.text("IPAM_MAD")
		}
		// A range is known by what the daemon cannot change in it.
		identity := digest(ar["TYPE"], ar["IP"], ar["IP6"], ar["MAC"], ar["IPAM_MAD"], ar["SHARED"])
		seen[identity]++
		ar["ONEFORM_ATTRIBUTES"] = keyList(vector("", ar).Children)
		ar[declaredKey] = identity + "-" + strconv.Itoa(seen[identity])
		ranges = append(ranges, ar)
	}
	// The daemon adds the default group when it creates a network, but not when it updates one.
	if groups := given.text("SECURITY_GROUPS"); groups != "" {
		ids := strings.Split(strings.ReplaceAll("0,"+groups, " ", ""), ",")
		slices.SortFunc(ids, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
		_, rest = take(rest, "SECURITY_GROUPS")
		rest = append(rest, single("SECURITY_GROUPS", strings.Join(slices.Compact(ids), ",")))
	}
	return ranges, rest
}
