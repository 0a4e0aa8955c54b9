package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/provision"
	"github.com/oneform-go/oneform/pkg/internal/store"
)

// Next is the command that moves a resting provision on, or "" when it waits for none.
func Next(record *provision.Record) string {
	if record.Operation == nil && slices.ContainsFunc(record.Allocations, unsettled) {
		return fmt.Sprintf("oneform provision retry %d", record.ID)
	}
	return next(record.ID, record.Status)
}

func next(id int, status provision.Status) string {
	switch {
	case status.State == provision.WaitingApproval:
		return fmt.Sprintf("oneform provision approve %d", id)
	case status.Operation != nil:
		return fmt.Sprintf("oneform provision retry %d", id)
	}
	return ""
}

// Retry finishes the operation that failed or was interrupted, from the step that
// it had reached. A plan that waits for approval is made again, and waits again.
func (m *Manager) Retry(ctx context.Context, id int, opts Options) error {
	return m.with(ctx, id, "retry", opts, func(ctx context.Context, r *run) error {
		op := r.record.Operation
		if op == nil && slices.ContainsFunc(r.record.Allocations, unsettled) {
			if err := r.prepareCommitted(ctx); err != nil {
				return err
			}
			return r.undoUnsettled(ctx)
		}
		if op == nil {
			r.log(provision.LevelInfo, "The provision is %s, and there is nothing to retry", r.record.State)
			return nil
		}
		op.Hold, op.SkipConfigure = op.Hold || opts.Hold, op.SkipConfigure || opts.SkipConfigure
		r.takeConsent()
		op.Partial = op.Partial || op.Step == provision.StepConfigure
		return r.drive(ctx, r.note("retry", "%s, from %s", op.Kind, r.record.State))
	})
}

// Cancel stops the run that is going on and waits for it; a retry can finish it.
// With no run going on, it drops an operation that has not touched anything yet,
// such as a plan that waits for approval.
func (m *Manager) Cancel(ctx context.Context, id int) error {
	for stopped := false; ; stopped = true {
		activity, err := m.Activity(ctx, id)
		if err != nil {
			return err
		}
		if activity.Holder == "" {
			err := m.with(ctx, id, "cancel", Options{}, func(ctx context.Context, r *run) error { return r.discard(ctx, stopped) })
			if _, busy := errors.AsType[busyError](err); !busy {
				return err
			}
		} else if err := m.stop(ctx, id); err != nil {
			return err
		}
	}
}

// stop asks the lease's holder to stop, and waits until that holder has gone.
func (m *Manager) stop(ctx context.Context, id int) error {
	for {
		lease, err := m.Store.Lease(ctx, id)
		if errors.Is(err, store.ErrNotFound) {
			return nil
		}
		if err == nil && lease.CancelledBy == "" {
			err = m.Store.Write(ctx, func(tx *store.Tx) error { return tx.RequestCancel(id, m.actor) })
		}
		if err != nil {
			return err
		}
		if activity, err := m.Activity(ctx, id); err != nil || activity.Holder == "" {
			return err
		}
		if err := sleep(ctx, waitInterval); err != nil {
			return err
		}
	}
}

// discard is the end of a cancellation. stopped says that it met a live run.
func (r *run) discard(ctx context.Context, stopped bool) error {
	record, op := r.record, r.record.Operation
	dropPlan := []write{r.blob(store.BlobPlan, nil), r.blob(store.BlobPlanFiles, nil)}
	switch waiting := record.State == provision.WaitingApproval; {
	case stopped && record.Failure != nil:
		return nil
	case record.Abandon():
		return r.checkpoint(ctx, append(dropPlan, r.note("cancel", "dropped the %s before it was applied", op.Kind))...)
	case waiting:
		record.State, record.Private.Binding = provision.Planning, ""
		record.Fail(provision.Failure{Interrupted: true, Diagnostics: diag.List{diag.Errorf("the plan was cancelled by %s", r.actor)}}, time.Now())
		return r.checkpoint(ctx, append(dropPlan, r.note("cancel", "dropped plan %s", op.Plan.ID))...)
	case stopped:
		return diag.Errorf("the run ended before it could be cancelled, and provision %d is %s", r.id, record.State).
			Fix("`oneform provision show %d` says what it did", r.id)
	}
	return diag.Errorf("provision %d is %s, and has no run or plan to cancel", r.id, record.State).Fix("`oneform provision show %d` says where it stands", r.id)
}
