package lifecycle

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/inputs"
	"github.com/oneform-go/oneform/pkg/internal/ipam"
	"github.com/oneform-go/oneform/pkg/internal/provision"
	"github.com/oneform-go/oneform/pkg/internal/store"
	"github.com/oneform-go/oneform/pkg/inventory"
)

// maxAddresses bounds one add-ip, since each address is billed.
const maxAddresses = 1024

// withNetworks does work on a provision's addresses, given its networks. It leaves the state as it is.
func (m *Manager) withNetworks(ctx context.Context, id int, activity string, opts Options, work func(context.Context, *run, []inventory.Object) error) error {
	return m.with(ctx, id, activity, opts, func(ctx context.Context, r *run) error {
		if err := r.requireApplied(r.record.Status); err != nil {
			return err
		}
		if err := r.prepareCommitted(ctx); err != nil {
			return err
		}
		if r.record.OpenNebula == nil && ipam.Has(r.driver.FS()) {
			// Scripts that cannot be trusted to run are refused before the ledger changes.
			if _, _, err := r.scripts(ctx); err != nil {
				return err
			}
		}
		rendered, err := r.inventory(ctx)
		if err != nil {
			return err
		}
		return work(ctx, r, rendered.Objects().Networks)
	})
}

// AddIPs registers more public addresses, all of them or none.
func (m *Manager) AddIPs(ctx context.Context, id, amount int, opts Options) error {
	if amount < 1 || amount > maxAddresses {
		return diag.Errorf("add-ip takes an amount from 1 to %d", maxAddresses).Fix("give --amount")
	}
	return m.withNetworks(ctx, id, "add-ip", opts, func(ctx context.Context, r *run, networks []inventory.Object) error {
		network, err := r.publicNetwork(networks)
		if err != nil {
			return err
		}
		count, err := r.countPublic(ctx, len(r.publicRanges())+amount)
		if err != nil {
			return err
		}
		changes := slices.Repeat([]provision.Change{{Address: "a public address on " + network.Name, Action: "create"}}, amount)
		if err := r.confirm(ctx, provision.Plan{Operation: "add-ip", Changes: changes}); err != nil {
			return err
		}
		return r.allOrNothing(ctx, func() ([]write, error) {
			entry, err := r.addPublic(ctx, networks, amount)
			return append(entry, count), err
		})
	})
}

// RemoveIPs unregisters the public addresses with the given ar_ids. One that is leased takes force.
func (m *Manager) RemoveIPs(ctx context.Context, id int, rangeIDs []int, opts Options) error {
	if len(rangeIDs) == 0 {
		return diag.Errorf("del-ip takes the ids of public addresses").Fix("give --ids; `oneform provision show %d` lists them", id)
	}
	return m.withNetworks(ctx, id, "del-ip", opts, func(ctx context.Context, r *run, _ []inventory.Object) error {
		if r.record.Protected {
			return r.protectedError()
		}
		chosen, err := r.chooseRanges(ctx, rangeIDs)
		if err != nil {
			return err
		}
		plan := provision.Plan{Operation: "del-ip"}
		for _, a := range chosen {
			plan.Changes = append(plan.Changes, provision.Change{Address: label(a), Action: "delete"})
		}
		isChosen := func(a *provision.Allocation) bool { return slices.Contains(chosen, a) }
		count, err := r.countPublic(ctx, len(slices.DeleteFunc(r.publicRanges(), isChosen)))
		if err != nil {
			return err
		}
		if err := r.confirm(ctx, plan); err != nil {
			return err
		}
		return r.giveBack(ctx, isChosen, count)
	})
}

func (r *run) chooseRanges(ctx context.Context, ids []int) ([]*provision.Allocation, error) {
	var chosen []*provision.Allocation
	var faults diag.List
	public, known := r.allocations((*provision.Allocation).IsPublic), []string{}
	for _, a := range public {
		known = append(known, fmt.Sprintf("%d (%s)", a.RangeID, a.External))
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		at := slices.IndexFunc(public, func(a *provision.Allocation) bool { return a.RangeID == id })
		if at < 0 {
			faults = append(faults, diag.Errorf("provision %d has no public address with id %d", r.id, id).Fix("it has these: [%s]", strings.Join(known, ", ")))
			continue
		}
		used, err := r.usedElsewhere(ctx, r.detail(public[at]).NetworkID)
		if err != nil {
			return nil, err
		}
		if (used[public[at].Address] || len(r.restingOn(public[at])) > 0) && public[at].Status == provision.Active && !r.opts.Force {
			faults = append(faults, diag.Errorf("%s is leased", label(public[at])).Fix("release it first, or give --force"))
		}
		chosen = append(chosen, public[at])
	}
	return chosen, faults.Err()
}

// countPublic checks a number of public addresses against the driver's rule for
// it, and returns the write that makes it the input's value.
func (r *run) countPublic(ctx context.Context, count int) (write, error) {
	name, _ := r.publicInput()
	if name == "" {
		return func(*store.Tx) error { return nil }, nil
	}
	if r.inputs.isReference(name) {
		return nil, diag.Errorf("%s is a reference, so it cannot be changed", name).Fix("give it a plain value with `oneform provision update %d`", r.id)
	}
	v, err := resolve(ctx, only(r.inputs.schema, func(input inputs.Input) bool { return input.Name == name }),
		Given{Values: []inputs.Value{inputs.Text(name, strconv.Itoa(count))}})
	return func(*store.Tx) error {
		stored := &r.record.Private.Inputs
		stored.Values[name], r.record.Spec.Shown[name] = v.values[name], v.shown(ofProvision)[name]
		if !slices.Contains(stored.Given, name) {
			stored.Given = append(stored.Given, name)
		}
		return nil
	}, err
}
