package lifecycle

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/provision"
	"github.com/oneform-go/oneform/pkg/internal/store"
)

// Update applies changed inputs, and whatever else is pending or has drifted.
func (m *Manager) Update(ctx context.Context, id int, request Given, opts Options) error {
	return m.with(ctx, id, string(provision.Update), opts, func(ctx context.Context, r *run) error {
		description := "with the same inputs"
		if names := request.names(); len(names) > 0 {
			description = "setting " + strings.Join(names, ", ")
		}
		return r.change(ctx, opts.operation(provision.Update), Source{}, request, description)
	})
}

// Upgrade moves a provision to another version of its driver.
func (m *Manager) Upgrade(ctx context.Context, id int, source Source, request Given, opts Options) error {
	return m.with(ctx, id, string(provision.Upgrade), opts, func(ctx context.Context, r *run) error {
		d, spec := source.Driver, r.record.Spec
		old, err := r.snapshot(ctx, spec.DriverDigest)
		if err != nil {
			return err
		}
		current, err := r.Store.CurrentVersion(ctx, id)
		if err != nil {
			return err
		}
		if old.OwnsState() != d.OwnsState() && current.Resources > 0 {
			return diag.Errorf("the new driver keeps its Terraform state in another place, so it would not find this provision's %d resources", current.Resources).
				Fix("keep the backend, cloud and encryption blocks as they were, or create a new provision")
		}
		return r.change(ctx, opts.operation(provision.Upgrade), source, request,
			fmt.Sprintf("from %s %s to %s %s", spec.Driver, spec.DriverVersion, d.Name(), d.Version()))
	})
}

// change begins an operation that proposes other inputs, and another driver if source has one.
func (r *run) change(ctx context.Context, op provision.Operation, source Source, request Given, description string) error {
	if err := r.requireLive(); err != nil {
		return err
	}
	provider, err := r.provider(ctx, r.record)
	if err != nil {
		return err
	}
	var also []write
	if d := source.Driver; d != nil {
		also = append(also, func(tx *store.Tx) error { return tx.PutDriver(d.Digest(), d.Archive()) })
	} else {
		source.From = r.record.Spec.DriverSource
		if source.Driver, err = r.snapshot(ctx, r.record.Spec.DriverDigest); err != nil {
			return err
		}
	}
	submitted, err := r.submit(ctx, source, r.record.Spec.Deployment, provider, r.record.Private.Inputs, request)
	if err != nil {
		return err
	}
	// The driver's name is in the tags of the machines, so a directory called mycloud-2 must not change it.
	submitted.spec.Driver = r.record.Spec.Driver
	r.driver, r.inputs, op.Proposed = source.Driver, submitted.inputs, &submitted.spec
	if op.Kind == provision.Update {
		op.Unfinished = r.unfinishedScope(request)
	}
	return r.begin(ctx, op, submitted.values, description, also...)
}

// unfinishedScope returns the scope of a scaling that failed, if the request only
// resizes. Backing out of that scaling then leaves unrelated changes pending, as it did.
func (r *run) unfinishedScope(request Given) []string {
	op, names := r.committedStatus().Operation, request.names()
	if op == nil || op.Step != provision.StepPlan || len(names) == 0 ||
		slices.ContainsFunc(names, func(name string) bool { return name != hostCount && name != hostList }) {
		return nil
	}
	return op.Scope
}

// Edit is a change that runs no tool. oneform.Edit documents it.
type Edit struct {
	Name        *string
	Description *string
	TTL         *time.Duration
	Protect     *bool
}

// Edit changes what a provision is called and how long it lives.
func (m *Manager) Edit(ctx context.Context, id int, edit Edit) error {
	return m.with(ctx, id, "edit", Options{}, func(ctx context.Context, r *run) error {
		var changes []string
		var faults diag.List
		if edit.Name != nil {
			if faults = checkName(*edit.Name); *edit.Name == "" {
				faults = diag.List{diag.Errorf("the name is empty").Fix("give one with --name")}
			}
			changes, r.record.Name = append(changes, fmt.Sprintf("renamed from %q to %q", r.record.Name, *edit.Name)), *edit.Name
		}
		if edit.Description != nil {
			changes, r.record.Description = append(changes, "description changed"), *edit.Description
		}
		if edit.TTL != nil {
			faults = slices.Concat(faults, checkTTL(*edit.TTL))
			changes, r.record.ExpiresAt = append(changes, "time to live set to "+edit.TTL.String()), expiry(*edit.TTL)
		}
		if edit.Protect != nil {
			changes, r.record.Protected = append(changes, fmt.Sprintf("protection set to %t", *edit.Protect)), *edit.Protect
		}
		if faults.HasErrors() || len(changes) == 0 {
			return faults.Err()
		}
		return r.checkpoint(ctx, r.note("edit", "%s", strings.Join(changes, "; ")))
	})
}
