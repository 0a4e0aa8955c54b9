package lifecycle

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/provision"
	"github.com/oneform-go/oneform/pkg/internal/store"
	"github.com/oneform-go/oneform/pkg/internal/supervisor"
	"github.com/oneform-go/oneform/pkg/internal/terraform"
)

// Sweep makes good what dead processes left: it stores their states, calls their
// runs interrupted and removes their files. It passes over whatever is still held.
// A provision that cannot be swept now keeps its files, and says why at its next operation.
func (m *Manager) Sweep(ctx context.Context) {
	m.root.SweepTemp()
	ids := m.root.Used()
	leases, _ := m.Store.Leases(ctx)
	for _, lease := range leases {
		ids = append(ids, lease.Provision)
	}
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		if dir := m.root.Dir(id); dir.Owned() || dir.Busy() {
			continue
		}
		if held, err := m.tryAcquire(ctx, id, cleanUp); err == nil {
			_ = m.holding(ctx, held, Options{}, func(context.Context, *run) error { return nil })
		}
	}
}

// recover runs when a lease has just been taken. A record in a working state
// then means that its holder died.
func (r *run) recover(ctx context.Context) error {
	if err := r.settle(ctx); err != nil {
		return err
	}
	if !provision.IsWorking(r.record.State) {
		return nil
	}
	entry := r.note("interrupted", "%s stopped in %s: its process died", r.record.Operation.Kind, r.record.State)
	r.record.Fail(provision.Failure{
		Interrupted: true,
		Diagnostics: diag.List{diag.Errorf("the run was interrupted: its process was killed, or the machine stopped")},
	}, time.Now())
	return r.checkpoint(ctx, entry)
}

// settle stores what the working directory holds and only then cleans it.
// No tool may be running there.
func (r *run) settle(ctx context.Context) error {
	if err := r.settleApply(ctx); err != nil {
		return diag.Errorf("the last apply could not be recorded: %v", err).
			Fix("its files stay in %s; mend the cause, such as a full disk, and run the command again", r.dir.Driver)
	}
	if err := r.settleReplies(ctx); err != nil {
		return err
	}
	if manifest, kept := r.dir.Kept(); kept {
		files, err := r.dir.Pack(manifest)
		if err == nil {
			err = r.keeper.Write(ctx, r.blob(store.BlobFiles, files))
		}
		if err != nil {
			return fmt.Errorf("store the files that the driver generated: %w", err)
		}
	}
	return r.dir.Clean()
}

// settleApply takes in the state of an apply that was cut off, and works out what it may have lost.
func (r *run) settleApply(ctx context.Context) error {
	data, err := r.Store.Blob(ctx, r.id, store.BlobApplying)
	if err != nil || data == nil {
		return err
	}
	var intent supervisor.Intent
	if err := json.Unmarshal(data, &intent); err != nil {
		return err
	}
	module := terraform.Module{Dir: filepath.Join(r.dir.Driver, "terraform")}
	data, err = module.ReadFile(terraform.ErroredStateFile)
	if err == nil && len(data) == 0 && !intent.OwnsState {
		data, err = module.ReadFile(terraform.StateFile)
	}
	if err != nil {
		return err
	}
	err = r.keeper.Write(ctx, func(tx *store.Tx) error {
		_, err := supervisor.StoreState(ctx, r.Store, tx, r.id, data, "recovered from an apply that was cut off")
		return err
	})
	if err != nil {
		return err
	}
	state, err := r.storedState(ctx, r.id)
	if err != nil {
		return err
	}
	doubts := slices.Concat(r.record.InDoubt, intent.Creates)
	slices.Sort(doubts)
	r.record.InDoubt, r.record.CutOff = state.Missing(slices.Compact(doubts)), intent.Started
	writes := []write{r.blob(store.BlobApplying, nil)}
	if len(r.record.InDoubt) > 0 {
		writes = append(writes, r.note("in-doubt", "Terraform was cut off, and may have created these untracked: %s", strings.Join(r.record.InDoubt, ", ")))
	}
	return r.checkpoint(ctx, writes...)
}

// warnOfDoubt tells whoever resumes a run what an earlier one may have lost.
func (r *run) warnOfDoubt() {
	if r.record.InDoubt = r.state.Missing(r.record.InDoubt); len(r.record.InDoubt) > 0 {
		r.log(provision.LevelWarning, "Terraform was cut off before it could save its state, so these may exist without being tracked: %s. "+
			"Look for them at the provider (with oneform_tags they have provision_id=%d) and delete any that you find; "+
			"`oneform provision logs %d` has the ids that Terraform reported.", strings.Join(r.record.InDoubt, ", "), r.id, r.id)
	}
}

// storedState is the zero State when there is none.
func (m *Manager) storedState(ctx context.Context, id int) (terraform.State, error) {
	data, err := m.Store.State(ctx, id, 0)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return terraform.State{}, err
	}
	return terraform.ParseState(data)
}
