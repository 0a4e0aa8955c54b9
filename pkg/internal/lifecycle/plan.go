package lifecycle

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/driver"
	"github.com/oneform-go/oneform/pkg/internal/provision"
	"github.com/oneform-go/oneform/pkg/internal/terraform"
)

// proposal is a saved plan with what is needed to judge it.
type proposal struct {
	// plan is the one to apply.
	plan *terraform.Plan
	// vanished is what the provider no longer finds, of all resources.
	vanished []string
	machines terraform.Machines
	moves    []provision.Move
	pending  []provision.Change
	// collateral describes what the plan destroys of surviving hosts, apart from their machines.
	collateral []string
}

// planOperation plans the record's operation, describes the plan in it, and returns the plan's file.
func (r *run) planOperation(ctx context.Context, spec provision.Spec, values provision.Inputs) (string, error) {
	if err := r.open(ctx, spec, values); err != nil {
		return "", err
	}
	r.warnOfDoubt()
	if err := r.enter(ctx, provision.Planning); err != nil {
		return "", err
	}
	op := r.record.Operation
	p := proposal{machines: r.state.Machines(r.hosts())}
	var err error
	switch {
	case op.Kind == provision.Deprovision:
		if p.plan, err = r.planTeardown(ctx); err == nil {
			p.vanished = r.state.Untouched(p.plan)
		}
	case op.Scales():
		err = r.planScaling(ctx, &p)
	default:
		p.plan, err = r.plan(ctx, "full", terraform.PlanOptions{})
	}
	if err != nil {
		return "", err
	}
	p.vanished = append(p.vanished, p.plan.Vanished()...)
	if err := errors.Join(r.checkConnection(p), r.checkLosses(p)); err != nil {
		return "", err
	}
	op.Plan = &provision.Plan{
		ID: strings.ToLower(rand.Text()[:10]), Operation: op.Kind, Changes: p.plan.Changes(p.machines),
		Pending: p.pending, Moves: p.moves, Inputs: inputChanges(r.record),
	}
	if r.record.Private.Differences = nil; r.upgrading() {
		old, err := r.snapshot(ctx, r.record.Spec.DriverDigest)
		if err != nil {
			return "", err
		}
		for _, difference := range driver.Diff(old, r.driver) {
			difference.Patch = r.redactor.Text(difference.Patch)
			r.record.Private.Differences = append(r.record.Private.Differences, provision.FileChange(difference))
		}
	}
	return p.plan.File, nil
}

func (r *run) hosts() []terraform.Host {
	hosts := make([]terraform.Host, len(r.record.Hosts))
	for i, host := range r.record.Hosts {
		hosts[i] = terraform.Host{ID: host.InstanceID, Address: host.Address}
	}
	return hosts
}

func (r *run) planTeardown(ctx context.Context) (*terraform.Plan, error) {
	plan, err := r.plan(ctx, "destroy", terraform.PlanOptions{Destroy: true})
	if err == nil || ctx.Err() != nil {
		return plan, err
	}
	if r.connectionChanged() && !r.opts.Force {
		return nil, errors.Join(err, diag.Errorf("the connection values have changed since the last apply, so the teardown needs a refresh to know that they reach the same resources").
			Fix("mend the error above, or give --force if they do"))
	}
	// The refresh evaluates the whole module, and so fails on an output that a
	// half-built state breaks. The machines must still be able to go.
	plan, again := r.plan(ctx, "destroy", terraform.PlanOptions{Destroy: true, NoRefresh: true})
	if again != nil {
		return nil, err
	}
	r.log(provision.LevelWarning, "Planned the teardown from the stored state, since refreshing it failed: %v", err)
	return plan, nil
}

func (r *run) connectionChanged() bool {
	last := r.record.Private.Connection
	return last != "" && last != r.inputs.digest(ofConnection)
}

// checkConnection refuses to forget resources that may only be out of sight,
// because the provider now looks into another region or account. Credentials can
// come from the environment, so everything vanishing at once is a sign of that too.
func (r *run) checkConnection(p proposal) error {
	if len(p.vanished) == 0 {
		return nil
	}
	remote, vanished := r.state.Remote(), set(p.vanished)
	switch {
	case r.opts.Force:
	case r.connectionChanged():
		return diag.Errorf("the provider's connection values have changed since the last apply, and with them %s cannot be found; going on would stop tracking what may still exist", p.vanished[0]).
			Fix("put the old values back with `oneform provider update %d`, or give --force if those resources are really gone", r.record.ProviderID)
	case len(remote) > 1 && r.record.CutOff.IsZero() && !slices.ContainsFunc(remote, func(address string) bool { return !vanished[address] }):
		return diag.Errorf("the provider finds none of this provision's %d resources; going on would stop tracking what may still exist", len(remote)).
			Fix("check that your credentials are for the same account and region, or give --force if everything is really gone")
	}
	slices.Sort(p.vanished)
	r.log(provision.LevelWarning, "The provider no longer finds %s", strings.Join(slices.Compact(p.vanished), ", "))
	return nil
}

// checkLosses refuses a plan that would destroy or replace a host that was not named.
func (r *run) checkLosses(p proposal) error {
	op := r.record.Operation
	if op.Kind == provision.Deprovision {
		return nil
	}
	var faults diag.List
	losses := p.plan.Losses(r.hosts(), p.machines)
	named, accepted, staying := set(op.Remove), set(op.Replace), p.plan.Staying(p.machines)
	for _, host := range r.record.Hosts {
		if op.Kind == provision.DelHost && named[host.InstanceID] && staying[host.InstanceID] {
			faults = append(faults, diag.Errorf("the driver would keep host %d (%s) with one host fewer, so it cannot be removed on its own", host.ID, host.Address).
				Fix("remove another host, or change the driver so that each host has one index or key"))
		}
		if named[host.InstanceID] || accepted[host.InstanceID] {
			delete(losses, host.InstanceID)
		}
	}
	if r.opts.AllowReplace {
		return faults.Err()
	}
	const remedy = "nothing was applied; give --allow-replace if that is what you want, or remove hosts by name with del-host"
	for _, host := range r.record.Hosts {
		if loss, ok := losses[host.InstanceID]; ok {
			faults = append(faults, diag.Errorf("the plan would destroy or replace host %d (%s), which was not named: %s", host.ID, host.Address, loss).Fix(remedy))
		}
	}
	reported := set(slices.Collect(maps.Values(losses)))
	for _, loss := range p.collateral {
		if !reported[loss] {
			faults = append(faults, diag.Errorf("the plan would destroy part of a host that was not named: %s", loss).Fix(remedy))
		}
	}
	return faults.Err()
}
