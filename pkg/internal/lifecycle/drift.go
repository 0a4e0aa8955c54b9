package lifecycle

import (
	"context"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/provision"
	"github.com/oneform-go/oneform/pkg/internal/terraform"
)

// Drift reports the resources that have changed or vanished outside Terraform. It applies nothing.
func (m *Manager) Drift(ctx context.Context, id int, opts Options) (drift []provision.Change, err error) {
	err = m.with(ctx, id, "drift", opts, func(ctx context.Context, r *run) error {
		if err := r.requireLive(); err != nil {
			return err
		}
		if !r.record.Applied {
			return diag.Errorf("provision %d has created nothing yet", id).Fix("first run `%s`", Next(r.record))
		}
		if r.record.State == provision.WaitingApproval && len(r.record.Renumbered) > 0 {
			return diag.Errorf("the driver's backend is renumbered for the plan that waits, and a drift check would make that stale").
				Fix("first run `%s`, or cancel the plan", Next(r.record))
		}
		if err := r.open(ctx, r.record.Spec, r.record.Private.Inputs); err != nil {
			return err
		}
		plan, err := r.plan(ctx, "drift", terraform.PlanOptions{RefreshOnly: true})
		if err == nil {
			drift = plan.Drift(r.state.Machines(r.hosts()))
		}
		return err
	})
	return drift, err
}
