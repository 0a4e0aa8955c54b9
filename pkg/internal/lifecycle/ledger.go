package lifecycle

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/ipam"
	"github.com/oneform-go/oneform/pkg/internal/provision"
)

// The ledger is the record's list of allocations. An entry is stored before its
// side effect, becomes active when its whole command has succeeded, and leaves
// only when it has been undone.

func unsettled(a *provision.Allocation) bool { return a.Status != provision.Active }

func (r *run) allocations(match func(*provision.Allocation) bool) []*provision.Allocation {
	return slices.DeleteFunc(slices.Clone(r.record.Allocations), func(a *provision.Allocation) bool { return !match(a) })
}

func (r *run) detail(a *provision.Allocation) provision.AllocationDetail {
	return r.record.Private.Allocations[a.Token]
}

func newToken() string { return strings.ToLower(rand.Text()) }

// intend stores an allocation that is about to be made.
func (r *run) intend(ctx context.Context, a *provision.Allocation, detail provision.AllocationDetail) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	if r.record.Private.Allocations == nil {
		r.record.Private.Allocations = map[string]provision.AllocationDetail{}
	}
	a.Status, a.Token = provision.Tentative, cmp.Or(a.Token, newToken())
	r.record.Allocations, r.record.Private.Allocations[a.Token] = append(r.record.Allocations, a), detail
	return r.checkpoint(ctx)
}

func (r *run) strike(a *provision.Allocation) {
	r.record.Allocations = slices.DeleteFunc(r.record.Allocations, func(other *provision.Allocation) bool { return other == a })
	delete(r.record.Private.Allocations, a.Token)
}

// allOrNothing keeps the allocations that work makes, or undoes them all if it
// fails. What work returns is stored together with their becoming active.
func (r *run) allOrNothing(ctx context.Context, work func() ([]write, error)) error {
	if err := r.undoUnsettled(ctx); err != nil {
		return err
	}
	also, err := work()
	if err != nil {
		// The undo goes on after a cancellation, which is one of the ways to get here.
		ctx = context.WithoutCancel(ctx)
		return errors.Join(err, r.checkpoint(ctx), r.undoUnsettled(ctx))
	}
	for _, a := range r.record.Allocations {
		a.Status = provision.Active
	}
	return r.checkpoint(ctx, also...)
}

// giveBack undoes the allocations that match, and all that rests on them.
func (r *run) giveBack(ctx context.Context, match func(*provision.Allocation) bool, also ...write) error {
	doomed := map[string]bool{}
	for _, a := range r.record.Allocations {
		if match(a) || doomed[a.Parent] {
			doomed[a.Token], a.Status = true, provision.Releasing
		}
	}
	if len(doomed) > 0 {
		if err := r.checkpoint(ctx, also...); err != nil {
			return err
		}
	}
	return r.undoUnsettled(ctx)
}

// undoUnsettled undoes, newest first, whatever is not active. What fails stays
// listed, with all that it rests on, unless the run is forced to forget it.
func (r *run) undoUnsettled(ctx context.Context) error {
	var faults diag.List
	needed := map[string]bool{}
	for _, a := range slices.Backward(r.allocations(unsettled)) {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		if needed[a.Token] {
			needed[a.Parent] = true
			continue
		}
		var entry write
		switch err := r.undo(ctx, a); {
		case err == nil:
			r.log(provision.LevelInfo, "Gave back %s", label(a))
			entry = r.note("release", "gave back %s", label(a))
			r.strike(a)
		case r.opts.Force && ctx.Err() == nil:
			r.log(provision.LevelWarning, "Forgot %s, which may still exist and cost money: %v", label(a), err)
			entry = r.note("forget", "forgot %s (token %s), which could not be given back", label(a), a.Token)
			r.strike(a)
		default:
			a.Status, a.Error, needed[a.Parent] = provision.Releasing, r.redactor.Text(err.Error()), true
			entry = r.note("failure", "could not give back %s", label(a))
			faults = append(faults, diag.Errorf("%s could not be given back, and stays listed: %s", label(a), a.Error).
				Fix("`oneform provision retry %d` tries again, and with --force forgets it", r.id))
		}
		if err := r.checkpoint(ctx, entry); err != nil {
			return err
		}
	}
	return faults.Err()
}

func (r *run) undo(ctx context.Context, a *provision.Allocation) error {
	switch a.Kind {
	case provision.RangeKind:
		return r.unregisterRange(ctx, a)
	case provision.LeaseKind:
		return r.freeAddress(ctx, a)
	case provision.AssignmentKind:
		return r.unassign(ctx, a)
	}
	return fmt.Errorf("an allocation of kind %q is unknown", a.Kind)
}

func label(a *provision.Allocation) string {
	address := cmp.Or(a.External, a.Address, "with token "+a.Token)
	switch {
	case a.Kind == provision.AssignmentKind:
		return fmt.Sprintf("the assignment of %s to %s", address, a.InstanceID)
	case a.IsPublic():
		return "the public address " + address
	}
	return fmt.Sprintf("the %s of %s on %s", a.Kind, address, a.Network)
}

// settleReplies takes in what scripts answered after we died, before their files are cleaned away.
func (r *run) settleReplies(ctx context.Context) error {
	scripts, found := ipam.Scripts{Spool: r.dir.Scratch}, false
	for _, a := range r.allocations(func(a *provision.Allocation) bool { return a.Status == provision.Tentative && a.Address == "" }) {
		if reply, ok := scripts.RecoverRange(a.Token); ok && a.Kind == provision.RangeKind {
			r.takeRange(a, reply)
			found = true
		} else if address, ok := scripts.RecoverAddress(a.Token); ok && a.Kind == provision.LeaseKind && r.leaseOf(a.Network, address) == nil {
			a.Address, found = address, true
		}
	}
	if !found {
		return nil
	}
	return r.checkpoint(ctx)
}

// takeRange lays what a script or OpenNebula answered over what was asked for.
func (r *run) takeRange(a *provision.Allocation, reply ipam.Range) {
	ar := ipam.Range(r.detail(a).Range)
	maps.Copy(ar, reply)
	a.Address, _ = ipam.FirstFree(ar, nil)
	a.External = ar.External()
}
