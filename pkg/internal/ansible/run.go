package ansible

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/oneform-go/oneform/pkg/diag"
)

// Check has Ansible load the playbook and the inventory, and run nothing. The
// error is a diag.List, and names a missing collection or role.
func (t Tool) Check(ctx context.Context, job Job) error {
	job.Limit, job.Only = "", nil
	w, err := newWorkspace(job)
	if err != nil {
		return diag.From(err)
	}
	defer w.remove()
	ended, err := w.start(ctx, t, func(message) {}, "--syntax-check", playbook)
	switch {
	case ctx.Err() != nil:
		return interrupted(ctx, nil)
	case err != nil:
		return diag.From(err)
	case ended.code != 0:
		return ended.diagnostics()
	}
	return nil
}

// Run runs the playbook, waiting before each play until its SSH hosts answer,
// and judges the outcome. The Result is valid on error too. The error is a
// diag.List; when ctx ended it also wraps the cause of that.
func (t Tool) Run(ctx context.Context, job Job) (Result, error) {
	seen := newTally(job)
	w, err := newWorkspace(job)
	if err != nil {
		return seen.result(job.HostKeys), diag.From(err)
	}
	defer w.remove()
	g := newGate(w)
	defer g.close(context.WithoutCancel(ctx))

	running, abandon := context.WithCancel(ctx)
	defer abandon()
	var refusals diag.List
	ended, err := w.start(running, t, func(m message) {
		seen.record(m)
		switch m.Kind {
		case KindPlay, KindTask, KindResult:
			job.emit(Event{
				Kind: m.Kind, Play: m.Play, Task: m.Task, Host: m.Host, Status: m.Status, Message: m.Message,
				Elapsed: time.Duration(m.Seconds * float64(time.Second)),
			})
		case kindFatal:
			refusals = append(refusals, pluginFailure(m))
		case kindAdmit:
			a, faults := g.admit(ctx, m.Routes)
			refusals = append(refusals, faults...)
			if err := w.answer(a); err != nil {
				refusals = append(refusals, diag.From(err)...)
				abandon()
			}
		}
	}, playbook)

	keys := map[string][]string{}
	maps.Copy(keys, job.HostKeys)
	g.harvest(keys)
	result := seen.result(keys)
	failures := seen.failures(w)
	switch {
	case ctx.Err() != nil && (err != nil || ended.code != 0 || !seen.ended):
		return result, interrupted(ctx, failures)
	case err != nil:
		return result, append(failures, diag.From(err)...)
	case len(refusals) > 0:
		return result, append(failures, refusals...)
	case len(failures) > 0 && seen.ended:
		return result, failures
	case ended.code != 0 || !seen.ended:
		return result, append(failures, ended.diagnostics()...)
	}
	return result, seen.idleness().Err()
}

func pluginFailure(m message) diag.Diagnostic {
	return diag.Errorf("oneform cannot work with this Ansible: %s", m.Message).Fix(install)
}

// interruption is a diag.List to whoever asks, and the end of a context as well.
type interruption struct {
	diag.List
	cause error
}

func interrupted(ctx context.Context, failures diag.List) error {
	cause := context.Cause(ctx)
	return interruption{append(failures, diag.Errorf("Ansible was interrupted: %v", cause)), fmt.Errorf("%w: %w", ctx.Err(), cause)}
}

func (i interruption) Unwrap() error { return i.List }

func (i interruption) Is(target error) bool { return errors.Is(i.cause, target) }
