package lifecycle

import (
	"context"
	"slices"

	"github.com/oneform-go/oneform/pkg/internal/provision"
	"github.com/oneform-go/oneform/pkg/internal/store"
	"github.com/oneform-go/oneform/pkg/inventory"
)

// register is CONFIGURING_ONE. It gives the template's objects their ids, registers
// the address ranges, and works out which hosts need the playbook.
func (r *run) register(ctx context.Context) error {
	gone := func(a *provision.Allocation) bool {
		return a.Kind == provision.AssignmentKind && r.record.Private.Attributes[a.InstanceID] == nil
	}
	if err := r.giveBack(ctx, gone); err != nil {
		return err
	}
	c, err := r.templateContext(ctx, &r.subject)
	if err != nil {
		return err
	}
	if r.record.OpenNebula != nil {
		c.Objects, err = r.ensureObjects(ctx, c)
	} else {
		c.Objects, err = r.numberObjects(ctx, c)
	}
	if err != nil {
		return err
	}
	rendered, err := r.render(c)
	if err != nil {
		return err
	}
	r.record.Objects = namedLike(rendered.Redacted().Objects(), c.Objects)
	if err := r.checkpoint(ctx); err != nil {
		return err
	}
	if err := r.registerRanges(ctx, rendered.Objects().Networks); err != nil {
		return err
	}

	op := r.record.Operation
	var owed []string
	joined, unconfigured := set(op.Joined), set(r.record.Unconfigured)
	for _, host := range r.ansibleHosts(rendered) {
		if op.Kind != provision.AddHost || joined[host.InstanceID] || unconfigured[host.Name] {
			owed = append(owed, host.Name)
		}
	}
	r.record.Unconfigured, r.record.Configured, op.Step = owed, false, provision.StepConfigure
	if op.SkipConfigure {
		return r.checkpoint(ctx)
	}
	return r.enter(ctx, provision.Configuring)
}

// namedLike gives objects the names that the objects with the same ids were registered under.
func namedLike(objects, registered inventory.Objects) inventory.Objects {
	rename := func(objects, registered []inventory.Object) {
		for i, object := range objects {
			for _, other := range registered {
				if object.ID != nil && *object.ID == *other.ID {
					objects[i].Name = other.Name
				}
			}
		}
	}
	rename(objects.Networks, registered.Networks)
	rename(objects.Datastores, registered.Datastores)
	return objects
}

// numberObjects takes the ids from our own store.
func (r *run) numberObjects(ctx context.Context, c inventory.Context) (inventory.Objects, error) {
	next := func(kind string) (id int, err error) {
		err = r.keeper.Write(ctx, func(tx *store.Tx) error { id, err = tx.NextID(kind); return err })
		return id, err
	}
	if r.record.ClusterID == nil {
		id, err := next("cluster")
		if err != nil {
			return inventory.Objects{}, err
		}
		r.record.ClusterID = &id
	}
	return r.number(c, next)
}

// number gives the template's objects ids: those that c has for them, or else new ones from next.
func (s *subject) number(c inventory.Context, next func(kind string) (int, error)) (inventory.Objects, error) {
	objects, err := s.declared(c)
	if err != nil {
		return objects, err
	}
	assign := func(kind string, declared, known []inventory.Object) error {
		for i, object := range declared {
			if at := slices.IndexFunc(known, func(o inventory.Object) bool { return o.Name == object.Name }); at >= 0 {
				declared[i].ID, known = known[at].ID, slices.Delete(slices.Clone(known), at, at+1)
				continue
			}
			id, err := next(kind)
			if err != nil {
				return err
			}
			declared[i].ID = &id
		}
		return nil
	}
	if err := assign("network", objects.Networks, c.Objects.Networks); err != nil {
		return objects, err
	}
	return objects, assign("datastore", objects.Datastores, c.Objects.Datastores)
}

// leaving returns the instance ids of the hosts that the operation's plan takes away.
func (r *run) leaving() []string {
	op := r.record.Operation
	named, doomed := set(op.Remove), map[string]bool{}
	for _, c := range op.Plan.Changes {
		doomed[c.Host] = doomed[c.Host] || c.Action != "create" && c.Action != "update"
	}
	var ids []string
	for _, host := range r.record.Hosts {
		if named[host.InstanceID] || doomed[host.Address] {
			ids = append(ids, host.InstanceID)
		}
	}
	return ids
}

// retireHosts takes the hosts that are about to be destroyed out of use, while they still answer.
func (r *run) retireHosts(ctx context.Context) error {
	leaving := r.leaving()
	if len(leaving) == 0 {
		return nil
	}
	if err := r.giveBack(ctx, func(a *provision.Allocation) bool { return slices.Contains(leaving, a.InstanceID) }); err != nil {
		return err
	}
	return r.pruneHosts(ctx, leaving, prune)
}

// checkSurroundings refuses a plan whose addresses or OpenNebula objects are sure to fail.
func (r *run) checkSurroundings(ctx context.Context) error {
	if r.record.Operation.Kind == provision.Deprovision {
		return r.pruneObjects(ctx, nil, checkPrune)
	}
	if leaving := r.leaving(); len(leaving) > 0 {
		if err := r.pruneHosts(ctx, leaving, checkPrune); err != nil {
			return err
		}
	}
	if r.rehearsed == nil {
		return nil
	}
	objects := r.rehearsed.Objects()
	if err := r.checkRanges(objects.Networks); err != nil {
		return err
	}
	return r.checkObjects(ctx, objects)
}
