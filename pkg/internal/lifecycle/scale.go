package lifecycle

import (
	"context"
	"maps"
	"slices"

	"github.com/oneform-go/oneform/pkg/internal/provision"
	"github.com/oneform-go/oneform/pkg/internal/terraform"
)

// planScaling plans only the hosts concerned, and sets aside as pending what the
// provision would change even without the scaling.
func (r *run) planScaling(ctx context.Context, p *proposal) error {
	op := r.record.Operation
	probe, err := r.plan(ctx, "full", terraform.PlanOptions{})
	if err != nil {
		return err
	}
	full, before := probe, r.state
	if !op.Committed {
		if full, err = r.findScope(ctx, p, probe); err != nil {
			return err
		}
	}
	p.plan, p.vanished = full, full.Vanished()
	if len(terraform.Outside(full.Changes(nil), op.Scope)) > 0 {
		// The whole scope is named, finished parts too: a resource that is only
		// depended on would be planned with all its instances.
		options := terraform.PlanOptions{Targets: op.Scope, RefreshOnly: len(op.Scope) == 0}
		if p.plan, err = r.plan(ctx, "scoped", options); err != nil {
			return err
		}
		var planned []string
		for _, change := range p.plan.Changes(nil) {
			planned = append(planned, change.Address)
		}
		p.pending = terraform.Outside(full.Changes(p.machines), planned)
	}
	p.collateral = before.Collateral(p.moves, probe, full, p.plan)
	return nil
}

// findScope renumbers the working state if a removal needs that, sets the
// operation's scope, and returns the plan of everything. probe is that plan
// before any renumbering.
func (r *run) findScope(ctx context.Context, p *proposal, probe *terraform.Plan) (full *terraform.Plan, err error) {
	op := r.record.Operation
	if op.Kind == provision.DelHost {
		p.moves = r.state.Renumbering(probe, p.machines, op.Remove, op.KeepOrder)
	}
	var baseline *terraform.Plan
	if len(p.moves) > 0 || len(r.record.Pending) > 0 || !probe.OnlyScales() {
		if baseline, err = r.planBaseline(ctx); err != nil {
			return nil, err
		}
	}
	full = probe
	if len(p.moves) > 0 {
		if err := r.renumber(ctx, p.moves); err != nil {
			return nil, err
		}
		p.machines = p.machines.Moved(p.moves)
		if full, err = r.plan(ctx, "renumbered", terraform.PlanOptions{}); err != nil {
			return nil, err
		}
	}
	op.Scope = slices.Sorted(maps.Keys(set(slices.Concat(terraform.Scope(full, baseline, p.moves), op.Unfinished))))
	return full, nil
}

// planBaseline plans with the hosts as they are.
func (r *run) planBaseline(ctx context.Context) (*terraform.Plan, error) {
	scaled := r.variables()
	unscaled := maps.Clone(scaled)
	for name, value := range r.record.Private.Inputs.Values {
		if slices.Contains([]string{hostCount, hostList}, name) && scaled[name] != nil {
			unscaled[name] = value
		}
	}
	if err := r.module.SetVariables(unscaled); err != nil {
		return nil, err
	}
	baseline, err := r.plan(ctx, "baseline", terraform.PlanOptions{})
	if err != nil {
		return nil, err
	}
	return baseline, r.module.SetVariables(scaled)
}

// renumber moves resources in the working state. The stored state follows only
// at the commit. A driver's own backend must have the moves at once, so they are
// recorded first, for undoRenumbering.
func (r *run) renumber(ctx context.Context, moves []provision.Move) error {
	renumbered, err := r.state.Renumber(moves)
	if err != nil {
		return err
	}
	if r.module.OwnsState {
		r.record.Renumbered = moves
		if err := r.checkpoint(ctx); err != nil {
			return err
		}
	}
	return r.writeState(ctx, renumbered, false)
}
