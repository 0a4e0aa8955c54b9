package opennebula

import (
	"context"
	"errors"
	"slices"
)

// A host's states, and the statuses that one.host.status takes.
const (
	hostDisabled           = 4
	hostMonitoringDisabled = 7
	hostOffline            = 8

	enable  = 0
	disable = 1
)

// CheckPrune reports, changing nothing, what Prune would refuse.
func (c *Client) CheckPrune(ctx context.Context, keep Set, force bool) error {
	_, err := c.plan(ctx, keep, force)
	return err
}

// Prune removes the objects with keep's mark that keep lacks, and the ranges
// that a kept network's template no longer declares. A keep with only a Mark
// removes everything. Addresses held on a network go with it.
//
// It removes nothing if VMs or images are on those objects, or the cluster has
// members without the mark. force deletes the VMs and images, and takes those
// members out of the cluster. Reservations, virtual routers, and VMs elsewhere
// that use the images are in the way even then.
func (c *Client) Prune(ctx context.Context, keep Set, force bool) error {
	r, err := c.plan(ctx, keep, force)
	if err != nil {
		return err
	}
	var disabled []int
	for _, o := range r.objects {
		if o.kind == host && !slices.Contains([]int{hostDisabled, hostMonitoringDisabled, hostOffline}, o.number("STATE")) {
			disabled = append(disabled, o.id())
			if err = unlessMissing(c.do(ctx, "host.status", o.id(), disable)); err != nil {
				break
			}
		}
	}
	// The scheduler may have placed a VM between the check and the disabling.
	if err == nil && len(disabled) > 0 {
		r, err = c.plan(ctx, keep, force)
	}
	if err != nil {
		for _, id := range disabled {
			err = errors.Join(err, unlessMissing(c.do(context.WithoutCancel(ctx), "host.status", id, enable)))
		}
		return err
	}
	return r.run(ctx)
}

// plan works out a removal, and fails if anything is in its way.
func (c *Client) plan(ctx context.Context, keep Set, force bool) (*removal, error) {
	if err := keep.Mark.check(); err != nil {
		return nil, err
	}
	objects, err := c.survey(ctx, keep.Mark)
	if err != nil {
		return nil, err
	}
	r := &removal{Client: c, force: force}
	for _, o := range slices.Backward(objects) {
		if o.key == "" {
			continue
		}
		kept, declared := keep.holds(o)
		if o.kind == network && (!kept || declared != nil) {
			// Only the network's own document lists its leases.
			vn, err := c.idleNetwork(ctx, o.id())
			if err != nil {
				return nil, err
			}
			if vn == nil {
				continue
			}
			o.node = *vn
		}
		if !kept {
			r.addObject(o, objects)
			continue
		}
		for _, ar := range o.all("AR_POOL/AR") {
			if key := ar.text(declaredKey); declared != nil && key != "" && !declared[key] {
				r.addRange(o.node, ar)
			}
		}
	}
	return r, r.check(ctx)
}

// holds reports whether the set has o. For a network with a sound template it
// also returns the keys of the declared ranges.
func (s Set) holds(o object) (kept bool, ranges map[string]bool) {
	same := func(k Object) bool { return s.keyFor(k.Name) == o.key }
	switch o.kind {
	case cluster:
		return s.Cluster.Name != "" || s.Cluster.ID != nil || len(s.Datastores)+len(s.Networks)+len(s.Hosts) > 0, nil
	case datastore:
		return slices.ContainsFunc(s.Datastores, same), nil
	case host:
		return slices.ContainsFunc(s.Hosts, func(h Host) bool { return s.keyFor(h.ResourceID) == o.key }), nil
	}
	i := slices.IndexFunc(s.Networks, same)
	if i < 0 {
		return false, nil
	}
	specs, err := Set{Mark: s.Mark, Networks: s.Networks[i : i+1]}.specs()
	if err != nil {
		return true, nil
	}
	ranges = map[string]bool{}
	for _, ar := range specs[1].ranges {
		ranges[ar[declaredKey]] = true
	}
	return true, ranges
}
