package opennebula

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/oneform-go/oneform/pkg/diag"
)

// The ways to update a template.
const (
	replace = 0
	merge   = 1
)

// Ensure makes the daemon hold the set, and returns it with ids and full names.
// It creates what is missing, and applies changed names, addresses, tags and
// templates; attributes that others added stay. It removes nothing: see Prune.
// With an error, the ids are those of the objects that it had reached.
func (c *Client) Ensure(ctx context.Context, set Set) (Set, error) {
	set.Datastores, set.Networks, set.Hosts = slices.Clone(set.Datastores), slices.Clone(set.Networks), slices.Clone(set.Hosts)
	specs, objects, err := c.prepare(ctx, set)
	if err != nil {
		return set, err
	}
	ids := []**int{&set.Cluster.ID}
	set.Cluster.Name = specs[0].name
	for _, list := range [][]Object{set.Datastores, set.Networks} {
		for i := range list {
			list[i].Name = specs[len(ids)].name
			ids = append(ids, &list[i].ID)
		}
	}
	for i := range set.Hosts {
		ids = append(ids, &set.Hosts[i].ID)
	}
	for _, id := range ids {
		*id = nil
	}
	if err := c.vacate(ctx, specs, objects); err != nil {
		return set, err
	}
	clusterID := -1
	for i, w := range specs {
		o, err := c.obtain(ctx, set.Mark, w, objects, clusterID)
		if err == nil {
			*ids[i] = new(o.id())
			err = c.converge(ctx, w, o, clusterID)
		}
		if err != nil {
			return set, within("registering "+w.String(), err)
		}
		clusterID = *set.Cluster.ID
	}
	return set, nil
}

// CheckEnsure reports what Ensure would refuse before its first change: what
// Check does, and names that belong to objects without our mark.
func (c *Client) CheckEnsure(ctx context.Context, set Set) error {
	_, _, err := c.prepare(ctx, set)
	return err
}

func (c *Client) prepare(ctx context.Context, set Set) ([]spec, []object, error) {
	specs, err := set.specs()
	if err != nil {
		return nil, nil, err
	}
	objects, err := c.survey(ctx, set.Mark)
	if err != nil {
		return nil, nil, err
	}
	var faults diag.List
	for _, o := range objects {
		name := o.text("NAME")
		if o.key == "" && slices.ContainsFunc(specs, func(w spec) bool { return w.kind == o.kind && w.name == name }) {
			faults = append(faults, diag.Errorf("OpenNebula already has %s, which lacks this provision's mark", o).
				Fix("oneform adopts nothing: rename or remove it there, then retry"))
		}
	}
	return specs, objects, faults.Err()
}

// vacate renames each host of ours whose address has passed to another, since
// names are unique and two hosts may have swapped. The stand-in never resolves.
func (c *Client) vacate(ctx context.Context, specs []spec, objects []object) error {
	for i, o := range objects {
		name := o.text("NAME")
		if o.kind != host || !slices.ContainsFunc(specs, func(w spec) bool { return w.kind == host && w.name == name && w.key != o.key }) {
			continue
		}
		err := c.do(ctx, "host.rename", o.id(), fmt.Sprintf("oneform-moved-%d.invalid", o.id()))
		if err == nil {
			objects[i].node, err = c.fetch(ctx, "host.info", o.id())
		}
		if err != nil {
			return within("freeing the address of "+o.String(), err)
		}
	}
	return nil
}

// obtain finds the object for w, or allocates one that is marked from its first moment.
func (c *Client) obtain(ctx context.Context, m Mark, w spec, objects []object, clusterID int) (node, error) {
	if i := slices.IndexFunc(objects, func(o object) bool { return o.kind == w.kind && o.key == w.key }); i >= 0 {
		return objects[i].node, nil
	}
	var args []any
	switch w.kind {
	case cluster:
		args = []any{m.birthmark() + w.key}
	case host:
		args = []any{w.name, m.birthmark() + w.key, parent("", w.attributes...).text("VM_MAD"), clusterID}
	default:
		// Ranges are added afterwards: here the daemon would accept a bad one, and fail the network later.
		args = []any{document(append([]node{single("NAME", w.name)}, w.attributes...)...), clusterID}
	}
	id, err := c.allocate(ctx, w.kind, args...)
	if err != nil {
		return node{}, err
	}
	return c.fetch(ctx, w.kind+".info", id)
}

func (c *Client) converge(ctx context.Context, w spec, o node, clusterID int) error {
	if w.kind == network {
		var err error
		if o, err = c.readyNetwork(ctx, o.id()); err != nil {
			return err
		}
	}
	// The template comes first, because a new cluster's name is its only mark until then.
	if attributes, mode := update(o.child("TEMPLATE"), w.attributes); attributes != nil {
		if err := c.do(ctx, w.kind+".update", o.id(), document(attributes...), mode); err != nil {
			return err
		}
	}
	if o.text("NAME") != w.name {
		if err := c.do(ctx, w.kind+".rename", o.id(), w.name); err != nil {
			return err
		}
	}
	if w.kind != cluster && !slices.Contains(append(o.numbers("CLUSTERS/ID"), o.number("CLUSTER_ID")), clusterID) {
		if err := c.do(ctx, "cluster.add"+memberOf(w.kind), clusterID, o.id()); err != nil {
			return err
		}
	}
	return c.ensureRanges(ctx, o, w.ranges)
}

// memberOf returns a kind as the cluster's methods spell it.
func memberOf(kind string) string {
	if kind == network {
		return "vnet"
	}
	return kind
}

// update returns what to send so that a template holds wanted, and no longer
// holds what we set earlier and wanted lacks. It returns nil if nothing differs.
func update(template node, wanted []node) (attributes []node, mode int) {
	have, want := byName(template.Children), byName(wanted)
	mode = merge
	for name := range strings.SplitSeq(template.text(markKey+"/ONEFORM_ATTRIBUTES"), ",") {
		if have[name] != nil && want[name] == nil {
			delete(have, name)
			mode = replace
		}
	}
	if mode == replace {
		for _, a := range template.Children {
			if have[a.name()] != nil && want[a.name()] == nil {
				attributes = append(attributes, a)
			}
		}
		return append(attributes, wanted...), replace
	}
	for name := range want {
		// The daemon reads these once, at creation, and does not keep them.
		consumed := name == "AUTOMATIC_VLAN_ID" || name == "AUTOMATIC_OUTER_VLAN_ID"
		if !consumed && !slices.EqualFunc(have[name], want[name], node.equal) {
			return wanted, merge
		}
	}
	return nil, merge
}

// within puts the action before an error. A diagnostic keeps its remedy, and
// any other error its identity.
func within(action string, err error) error {
	if d, ok := err.(diag.Diagnostic); ok { //nolint:errorlint // A wrapped one already has its context.
		d.Summary = action + ": " + d.Summary
		return d
	}
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", action, err)
}
