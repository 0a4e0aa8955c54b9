package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/provision"
	"github.com/oneform-go/oneform/pkg/internal/secret"
	"github.com/oneform-go/oneform/pkg/internal/store"
	"github.com/oneform-go/oneform/pkg/internal/supervisor"
	"github.com/oneform-go/oneform/pkg/internal/terraform"
	"github.com/oneform-go/oneform/pkg/internal/workspace"
	"github.com/oneform-go/oneform/pkg/inventory"
)

// run is one holder's turn on a provision.
type run struct {
	*Manager
	subject
	id     int
	opts   Options
	lease  provision.Lease
	keeper *store.Keeper
	dir    workspace.Dir
	// deleted says that the provision is no longer in the store.
	deleted bool

	// These are set once the working directory is prepared.
	manifest workspace.Manifest
	module   terraform.Module
	// state is the one that Terraform will start from.
	state terraform.State
	// rehearsed is the inventory for made-up hosts, if the template renders for those.
	rehearsed *inventory.Inventory

	// announced is the state that the last stage event named, or that the run found.
	announced provision.State
	showing   sync.Mutex
}

// with does work under the provision's lease.
func (m *Manager) with(ctx context.Context, id int, activity string, opts Options, work func(context.Context, *run) error) error {
	told := opts.Events == nil
	held, err := m.acquire(ctx, id, activity, func() {
		if !told {
			told = true
			opts.Events(provision.Event{
				Time: time.Now(), Provision: id, Kind: provision.EventMessage, Level: provision.LevelInfo,
				Message: "Waiting for the tool of an interrupted run to finish",
			})
		}
	})
	if err != nil {
		return err
	}
	return m.holding(ctx, held, opts, work)
}

// holding makes good what an earlier holder left, does work, records how it
// ended, cleans up and lets the lease go.
func (m *Manager) holding(ctx context.Context, held claim, opts Options, work func(context.Context, *run) error) (err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	id := held.lease.Provision
	r := &run{Manager: m, id: id, opts: opts, lease: held.lease, dir: m.root.Dir(id), keeper: m.Store.Keep(ctx, held.lease, cancel)}
	r.redactor = &secret.Redactor{}
	defer func() {
		if closeErr := r.keeper.Close(ctx, true); err == nil {
			err = closeErr
		}
		_ = held.lock.Close()
	}()
	if r.record, err = m.Store.Provision(ctx, id); err != nil {
		return fmt.Errorf("read provision %d: %w", id, err)
	}
	r.announced = r.record.State
	if !held.fresh {
		if err := r.recover(ctx); err != nil {
			return err
		}
	}
	err = work(ctx, r)
	if !r.deleted {
		err = r.conclude(ctx, err)
	}
	return err
}

// conclude records a failure and cleans the working directory. The error that it returns holds no secret.
func (r *run) conclude(ctx context.Context, failure error) error {
	if failure == nil {
		return r.settle(ctx)
	}
	interruption := context.Cause(ctx)
	if lease, err := r.Store.Lease(ctx, r.id); err == nil && lease.CancelledBy != "" {
		interruption = &store.CancelledError{By: lease.CancelledBy}
	}
	faults := r.redactor.Diagnostics(diag.From(failure))
	for i := range faults {
		faults[i].Summary = supervisor.Shorten(faults[i].Summary)
		// An adapter cannot know which provision its remedy is for.
		faults[i].Remedy = strings.ReplaceAll(faults[i].Remedy, " ID --", fmt.Sprintf(" %d --", r.id))
	}
	declined := errors.Is(failure, ErrDeclined)
	if interruption != nil && !declined {
		faults = interrupted(faults, interruption)
	}

	// What a failed step changed in memory alone did not happen.
	record, err := r.Store.Provision(ctx, r.id)
	if err == nil {
		r.record = record
		err = errors.Join(r.settle(ctx), r.recordFailure(ctx, faults, declined, interruption != nil))
	}
	faults = append(faults, r.redactor.Diagnostics(diag.From(err))...)
	return &runError{faults: faults, causes: []error{failure, interruption}}
}

// interrupted puts the interruption first, and drops the errors that only repeat it.
func interrupted(faults diag.List, cause error) diag.List {
	summary := "the run was interrupted"
	if !errors.Is(cause, context.Canceled) {
		summary += ": " + cause.Error()
	}
	all := diag.List{diag.Errorf("%s", summary)}
	for _, fault := range faults {
		echoes := []string{cause.Error(), "the run was interrupted", "execution halted"}
		if !slices.Contains(all, fault) && !slices.ContainsFunc(echoes, func(echo string) bool { return strings.Contains(fault.Summary, echo) }) {
			all = append(all, fault)
		}
	}
	return all
}

func (r *run) recordFailure(ctx context.Context, faults diag.List, declined, wasInterrupted bool) error {
	if !provision.IsWorking(r.record.State) {
		return nil
	}
	op := r.record.Operation
	if declined && !r.record.Applied && op.Before == nil {
		return r.erase(ctx)
	}
	if !declined {
		// The caller gets these as the error, so they go to the log alone.
		r.keeper.Log(r.finish(provision.Event{Kind: provision.EventMessage, Level: provision.LevelError, Message: faults.Error()}))
	}
	// A change that never got past its plan has touched nothing, so the provision
	// is as it was. A teardown stays on the record: someone wants those machines gone.
	if (declined || !wasInterrupted && op.Kind != provision.Deprovision) && r.record.Abandon() {
		return r.checkpoint(ctx, r.note(string(op.Kind), "not applied: %s", faults[0].Summary))
	}
	action := "failure"
	if wasInterrupted {
		action = "interrupted"
	}
	entry := r.note(action, "%s stopped in %s: %s", op.Kind, r.record.State, faults[0].Summary)
	r.record.Fail(provision.Failure{Diagnostics: faults, Interrupted: wasInterrupted}, time.Now())
	return r.checkpoint(ctx, entry)
}

// runError shows only redacted diagnostics, and still answers errors.Is for its causes.
type runError struct {
	faults diag.List
	causes []error
}

func (e *runError) Error() string        { return e.faults.Error() }
func (e *runError) Unwrap() error        { return e.faults }
func (e *runError) Is(target error) bool { return errors.Is(errors.Join(e.causes...), target) }
