// Package supervisor applies a saved plan and stores the states that it produces,
// in a process that outlives the one that asked for it.
package supervisor

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/provision"
	"github.com/oneform-go/oneform/pkg/internal/store"
	"github.com/oneform-go/oneform/pkg/internal/terraform"
)

// watchInterval is how soon a state that the tool writes in mid-apply is stored.
const watchInterval = 100 * time.Millisecond

// Job is one apply.
type Job struct {
	Database string
	KeyFile  string
	Lease    provision.Lease
	Module   terraform.Module
	PlanFile string
	// Stage and Reason label the events and the stored states.
	Stage  provision.State
	Reason string
	// Creates names the resources that the plan brings into being.
	Creates []string
	// Secrets are hidden in all output.
	Secrets []string
}

// Intent is stored, as store.BlobApplying, before the tool starts. It goes when the
// tool has ended in good order and its last state is stored; so whoever finds it
// later knows that an apply was cut off.
type Intent struct {
	Creates   []string  `json:"creates"`
	OwnsState bool      `json:"owns_state"`
	Started   time.Time `json:"started"`
}

// Apply does the job in this process. Cancelling ctx gives the tool one SIGINT
// and all the time that it needs. The state is stored whatever the outcome.
func Apply(ctx context.Context, db *store.Store, keeper *store.Keeper, job Job) error {
	id := job.Lease.Provision
	intent, err := json.Marshal(Intent{Creates: job.Creates, OwnsState: job.Module.OwnsState, Started: time.Now()})
	if err != nil {
		return err
	}
	if err := keeper.Write(ctx, func(tx *store.Tx) error { return tx.PutBlob(id, store.BlobApplying, intent) }); err != nil {
		return err
	}

	watching, stopWatching := context.WithCancel(context.WithoutCancel(ctx))
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		watch(watching, keeper, job)
	}()
	applyErr := job.Module.Apply(ctx, job.PlanFile)
	stopWatching()
	<-watched

	ctx = context.WithoutCancel(ctx)
	data, err := job.Module.ReadFile(terraform.ErroredStateFile)
	if err == nil && len(data) == 0 {
		data, err = job.Module.ReadState(ctx)
	}
	if err != nil {
		return errors.Join(applyErr, err)
	}
	exit, failed := errors.AsType[*terraform.ExitError](applyErr)
	orderly := !failed || !exit.Aborted
	var rejection string
	err = keeper.Write(ctx, func(tx *store.Tx) (err error) {
		if rejection, err = StoreState(ctx, db, tx, id, data, job.Reason); err != nil || !orderly || rejection != "" {
			return err
		}
		return tx.PutBlob(id, store.BlobApplying, nil)
	})
	switch {
	case errors.Is(err, store.ErrLeaseLost) && len(data) > 0:
		err = errors.Join(err, db.Write(ctx, func(tx *store.Tx) error {
			return tx.KeepState(id, describe(data, job.Reason), "its run had lost the lease")
		}))
	case err != nil:
		err = diag.Errorf("Terraform's state could not be stored: %v", err).
			Fix("free some disk space; the next command stores what Terraform wrote in %s, and names any resource that is missing from it", job.Module.Dir)
	case rejection != "":
		err = diag.Errorf("the state that Terraform left was not taken, because %s; the last good one stays", rejection).
			Fix("`oneform provision state list %d` shows both", id)
	}
	return errors.Join(applyErr, err)
}

// StoreState stores the last state of an apply, unless it is stored already. The
// result says why it did not become current, if it did not.
func StoreState(ctx context.Context, db *store.Store, tx *store.Tx, id int, data []byte, reason string) (rejection string, err error) {
	current, err := db.State(ctx, id, 0)
	switch {
	case err != nil && !errors.Is(err, store.ErrNotFound):
		return "", err
	case bytes.Equal(data, current):
	case len(data) == 0:
		rejection = "it is empty"
	default:
		if rejection, err = tx.AddState(id, describe(data, reason)); err != nil {
			return "", err
		}
	}
	return rejection, tx.SettleState(id)
}

// describe leaves the lineage empty for a damaged state, which the store then rejects.
func describe(data []byte, reason string) store.State {
	state, _ := terraform.ParseState(data)
	return store.State{Data: data, Lineage: state.Lineage, Serial: state.Serial, Resources: state.Resources(), Reason: reason}
}

// watch stores each new state that the tool writes. Neither tool syncs that
// file, and both rewrite it in place, so this copy is what survives a power cut.
func watch(ctx context.Context, keeper *store.Keeper, job Job) {
	if job.Module.OwnsState {
		return
	}
	path := filepath.Join(job.Module.Dir, terraform.StateFile)
	stamp := func() string {
		info, err := os.Stat(path)
		if err != nil {
			return ""
		}
		return fmt.Sprint(info.ModTime().UnixNano(), info.Size())
	}
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	for stored := stamp(); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		seen := stamp()
		if seen == stored {
			continue
		}
		data, err := os.ReadFile(path)
		state := describe(data, job.Reason)
		state.Interim = true
		if err == nil && state.Lineage != "" && keeper.Write(ctx, func(tx *store.Tx) error {
			_, err := tx.AddState(job.Lease.Provision, state)
			return err
		}) == nil {
			stored = seen
		}
	}
}
