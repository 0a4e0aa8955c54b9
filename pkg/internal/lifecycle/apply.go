package lifecycle

import (
	"context"
	"errors"
	"time"

	"github.com/oneform-go/oneform/pkg/internal/provision"
	"github.com/oneform-go/oneform/pkg/internal/store"
	"github.com/oneform-go/oneform/pkg/internal/supervisor"
	"github.com/oneform-go/oneform/pkg/internal/terraform"
)

// commit is the point of no return. The new inputs, driver and numbering become
// the provision's in one transaction, which a cancellation that came first refuses.
func (r *run) commit(ctx context.Context, also []write) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	op := r.record.Operation
	// The state is written several times over: by the tool, with a backup, and through the store's log.
	if err := r.dir.CheckRoom(2<<20 + 4*(len(r.state.Data)+len(op.Plan.Changes)*(8<<10))); err != nil {
		return err
	}
	files, err := r.dir.Pack(r.manifest)
	if err != nil {
		return err
	}
	also = append(also, r.blob(store.BlobFiles, files), r.blob(store.BlobPlan, nil), r.blob(store.BlobPlanFiles, nil))
	if len(op.Plan.Moves) > 0 {
		also = append(also, r.addState(r.state, "renumbered for del-host", false))
	}
	state := provision.Applying
	if op.Scales() {
		state = provision.Scaling
	} else if op.Kind == provision.Deprovision {
		state = provision.DeprovisioningOne
	}
	if op.Kind != provision.Deprovision {
		op.Replace = r.leaving()
	}
	r.record.Commit()
	r.record.Pending, r.record.Private.Connection = op.Plan.Pending, r.inputs.digest(ofConnection)
	if err := r.record.Enter(state, time.Now()); err != nil {
		return err
	}
	if err := r.checkpointThrough(ctx, r.keeper.WriteUnlessCancelled, also); err != nil {
		return err
	}
	return r.dir.Keep(r.manifest)
}

// apply applies a saved plan, and leaves the state that it ended with in r.state.
func (r *run) apply(ctx context.Context, planFile string) (err error) {
	op := r.record.Operation
	job := supervisor.Job{
		Database: r.settings.Database(), KeyFile: r.settings.KeyFile, Lease: r.lease, Module: r.module, PlanFile: planFile,
		Stage: r.record.State, Reason: string(op.Kind), Creates: terraform.Creates(op.Plan.Changes), Secrets: r.redactor.Secrets(),
	}
	if err := errors.Join(context.Cause(ctx), r.keeper.Flush(ctx)); err != nil {
		return err
	}
	if r.supervised {
		err = r.applySupervised(ctx, job)
	} else {
		err = supervisor.Apply(ctx, r.Store, r.keeper, job)
	}
	state, stateErr := r.storedState(ctx, r.id)
	r.state = state
	r.redactor.Add(state.Secrets()...)
	return errors.Join(err, stateErr)
}

func (r *run) applySupervised(ctx context.Context, job supervisor.Job) error {
	lock, err := r.dir.SupervisorLock()
	if err != nil {
		return err
	}
	err = supervisor.Spawn(ctx, job, lock, r.show)
	// Terraform goes on if its supervisor alone was killed.
	for r.dir.Busy() {
		time.Sleep(waitInterval)
	}
	return err
}
