package lifecycle

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/inputs"
	"github.com/oneform-go/oneform/pkg/internal/provision"
	"github.com/oneform-go/oneform/pkg/internal/store"
)

// hold stores the saved plan, with the files that it may rely on, until it is approved.
func (r *run) hold(ctx context.Context, planFile string) error {
	plan, err := os.ReadFile(planFile)
	if err != nil {
		return fmt.Errorf("read the saved plan: %w", err)
	}
	files, err := r.dir.Pack(r.manifest)
	if err != nil {
		return err
	}
	op := r.record.Operation
	op.AllowReplace, op.Force, r.record.Private.Binding = r.opts.AllowReplace, r.opts.Force, r.binding(plan)
	return r.enter(ctx, provision.WaitingApproval, r.blob(store.BlobPlan, plan), r.blob(store.BlobPlanFiles, files),
		r.note("plan", "saved plan %s for approval", r.record.Operation.Plan.ID))
}

// takeConsent gives this run the flags that the waiting plan was made with.
func (r *run) takeConsent() {
	op := r.record.Operation
	r.opts.AllowReplace, r.opts.Force = r.opts.AllowReplace || op.AllowReplace, r.opts.Force || op.Force
}

// binding identifies a saved plan with the driver, inputs and state that it was made from.
func (r *run) binding(plan []byte) string {
	everything := func(inputs.Input) bool { return true }
	return fmt.Sprintf("%x %s %s %s %d", sha256.Sum256(plan), r.spec.DriverDigest, r.inputs.digest(everything), r.state.Lineage, r.state.Serial)
}

// Approve applies exactly the plan that waits, or refuses it as stale. planID may be empty.
func (m *Manager) Approve(ctx context.Context, id int, planID string, opts Options) error {
	return m.with(ctx, id, "approve", opts, func(ctx context.Context, r *run) error {
		op := r.record.Operation
		switch {
		case r.record.State != provision.WaitingApproval:
			return diag.Errorf("provision %d is %s, and no plan waits for approval; any earlier plan is stale, since it was applied, cancelled or overtaken by another change", id, r.record.State).
				Fix("make a new one with `oneform provision plan %d`", id)
		case planID != "" && planID != op.Plan.ID:
			return diag.Errorf("plan %s is stale: the plan that waits now is %s", planID, op.Plan.ID).Fix("review it with `oneform provision show %d`", id)
		}
		op.SkipConfigure = op.SkipConfigure || opts.SkipConfigure
		r.takeConsent()
		if err := r.checkProtection(op); err != nil {
			return err
		}
		file, err := r.reopenPlan(ctx)
		if err != nil {
			return err
		}
		if err := r.checkSurroundings(ctx); err != nil {
			return err
		}
		if err := r.confirm(ctx, r.record.Plan()); err != nil {
			return err
		}
		return r.carryOut(ctx, file, r.note("approve", "approved plan %s", op.Plan.ID))
	})
}

// reopenPlan rebuilds the working directory as the waiting plan left it, and returns the plan's file.
func (r *run) reopenPlan(ctx context.Context) (string, error) {
	spec, values := r.record.Intended()
	if err := r.prepare(ctx, spec, values, store.BlobPlanFiles); err != nil {
		return "", err
	}
	if err := r.checkConfigurable(); err != nil {
		return "", err
	}
	if err := r.initialise(ctx, false); err != nil {
		return "", err
	}
	if err := r.reopenState(ctx); err != nil {
		return "", err
	}
	plan, err := r.Store.Blob(ctx, r.id, store.BlobPlan)
	if err != nil {
		return "", err
	}
	if r.binding(plan) != r.record.Private.Binding {
		return "", diag.Errorf("plan %s is stale: the inputs, the provider's connection values or the state have changed since it was saved", r.record.Operation.Plan.ID).
			Fix("nothing was applied; `oneform provision retry %d` plans the same change again", r.id)
	}
	// The plan holds its variables, and the tools refuse one that has changed. Only ephemeral ones are needed again.
	err = r.module.SetVariables(r.values(func(input inputs.Input) bool {
		return r.driver.Declares(input.Name) && (input.Ephemeral || !r.inputs.volatile(input))
	}))
	if err != nil {
		return "", err
	}
	file := filepath.Join(r.dir.Scratch, "approved.tfplan")
	return file, os.WriteFile(file, plan, 0o600)
}

func (r *run) reopenState(ctx context.Context) error {
	if r.module.OwnsState {
		return r.readState(ctx)
	}
	state, err := r.storedState(ctx, r.id)
	if moves := r.record.Operation.Plan.Moves; err == nil && len(moves) > 0 {
		state, err = state.Renumber(moves)
	}
	if err != nil || state.Data == nil {
		return err
	}
	return r.writeState(ctx, state, false)
}
