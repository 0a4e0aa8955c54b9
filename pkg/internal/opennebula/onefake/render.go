package onefake

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

func (s *Server) pool(kind Kind, args params) string {
	if kind == Network || kind == VM || kind == Image {
		args.number(2) // These take an owner and a span of ids, which the fake requires and ignores.
	}
	var b strings.Builder
	for _, o := range s.all(kind, nil) {
		b.WriteString(s.render(o, false))
	}
	return tag(elementOf(kind)+"_POOL", b.String())
}

func elementOf(kind Kind) string {
	if kind == Network {
		return "VNET"
	}
	return strings.ToUpper(string(kind))
}

func ids(name string, objects []*object) string {
	var b strings.Builder
	for _, o := range objects {
		b.WriteString(field("ID", o.id))
	}
	return tag(name, b.String())
}

// render leaves a network's leases out unless full, as the daemon's pools do.
func (s *Server) render(o *object, full bool) string {
	parts := []string{field("ID", o.id), field("NAME", o.name), field("STATE", o.state), o.template.xml()}
	clusters := ids("CLUSTERS", s.all(Cluster, func(c *object) bool { return slices.Contains(o.clusters, c.id) }))
	switch o.kind {
	case Cluster:
		parts = append(parts, ids("HOSTS", s.members(o, Host)), ids("DATASTORES", s.members(o, Datastore)), ids("VNETS", s.members(o, Network)))
	case Host:
		parts = append(parts, field("IM_MAD", o.template.get("IM_MAD")), field("VM_MAD", o.template.get("VM_MAD")),
			field("CLUSTER_ID", o.clusters[0]), ids("VMS", s.sittingOn(o, VM)))
	case Datastore:
		parts = append(parts, clusters, ids("IMAGES", s.sittingOn(o, Image)))
	case Image:
		parts = append(parts, ids("VMS", s.sittingOn(o, VM)))
	case VM:
		for _, base := range o.on {
			if base.kind == Datastore {
				parts = append(parts, tag("HISTORY_RECORDS", tag("HISTORY", field("DS_ID", base.id))))
			}
		}
	case Network:
		var ranges []string
		for _, r := range o.ranges {
			ranges = append(ranges, r.xml(full))
		}
		parent := ""
		if len(o.on) > 0 {
			parent = strconv.Itoa(o.on[0].id)
		}
		parts = append(parts, clusters, tag("PARENT_NETWORK_ID", parent), tag("AR_POOL", ranges...))
	}
	return tag(elementOf(o.kind), parts...)
}

func (r *addressRange) xml(withLeases bool) string {
	content := fields(r.attributes) + field("USED_LEASES", len(r.leases))
	if r.attributes["IP"] != "" {
		content += field("IP_END", r.address(r.size() - 1)["IP"])
	}
	if !withLeases {
		return tag("AR", content)
	}
	var leases []string
	for _, i := range slices.Sorted(maps.Keys(r.leases)) {
		leases = append(leases, tag("LEASE", fields(r.address(i)), field(r.leases[i].element, r.leases[i].id)))
	}
	return tag("AR", content, tag("LEASES", leases...))
}
