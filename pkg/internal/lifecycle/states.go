package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/provision"
	"github.com/oneform-go/oneform/pkg/internal/store"
	"github.com/oneform-go/oneform/pkg/internal/terraform"
)

// State returns one stored version of a provision's state, or the current one for 0.
func (m *Manager) State(ctx context.Context, id, version int) ([]byte, error) {
	data, err := m.Store.State(ctx, id, version)
	switch {
	case errors.Is(err, store.ErrNotFound) && version == 0:
		err = diag.Errorf("provision %d has no Terraform state yet", id).Fix("`oneform provision show %d` says where it stands", id)
	case errors.Is(err, store.ErrNotFound):
		err = diag.Errorf("provision %d has no state version %d", id, version).Fix("`oneform provision state list %d` shows them", id)
	}
	return data, err
}

// RestoreState stores an earlier version again as the newest, so nothing is
// overwritten. Options.Confirm sees the resources that would no longer be tracked.
func (m *Manager) RestoreState(ctx context.Context, id, version int, opts Options) error {
	return m.with(ctx, id, "state restore", opts, func(ctx context.Context, r *run) error {
		if err := r.requireLive(); err != nil {
			return err
		}
		data, err := r.State(ctx, id, version)
		if err != nil {
			return err
		}
		restored, err := terraform.ParseState(data)
		if err != nil {
			return diag.Errorf("version %d cannot be restored: %v", version, err).Fix("choose another from `oneform provision state list %d`", id)
		}
		current, err := r.storedState(ctx, id)
		if err != nil {
			return err
		}
		plan := provision.Plan{Operation: "state-restore", Changes: []provision.Change{}}
		machines := current.Machines(r.hosts())
		for _, address := range current.Untracks(restored) {
			plan.Changes = append(plan.Changes, provision.Change{Address: address, Action: "forget", Host: machines[address].Address})
			r.log(provision.LevelWarning, "Version %d does not have %s, which would go on existing untracked", version, address)
		}
		if err := r.confirm(ctx, plan); err != nil {
			return err
		}
		if restored, err = restored.WithSerial(max(restored.Serial, current.Serial) + 1); err != nil {
			return err
		}
		if restored, err = r.restoreBackend(ctx, restored); err != nil {
			return err
		}
		return r.adopt(ctx, restored, fmt.Sprintf("restored from version %d", version))
	})
}

// restoreBackend puts a state into the driver's own backend, if it has one, and returns it as that has it.
func (r *run) restoreBackend(ctx context.Context, state terraform.State) (_ terraform.State, err error) {
	if r.driver, err = r.snapshot(ctx, r.record.Spec.DriverDigest); err != nil || !r.driver.OwnsState() {
		return state, err
	}
	if err := r.prepareCommitted(ctx); err != nil {
		return state, err
	}
	if err := r.initialise(ctx, false); err != nil {
		return state, err
	}
	err = r.writeState(ctx, state, true)
	return r.state, err
}

// adopt makes a state current, and the record's hosts those of the state.
func (r *run) adopt(ctx context.Context, state terraform.State, reason string) error {
	writes := []write{r.addState(state, reason, true), r.note("state", "%s", reason)}
	r.record.Renumbered = nil
	if hosts, err := state.Hosts(); err == nil {
		same := len(hosts) == len(r.record.Hosts) && !slices.ContainsFunc(hosts, func(host terraform.Host) bool {
			return r.record.Private.Attributes[host.ID] == nil
		})
		if !same {
			r.record.Configured = false
			r.log(provision.LevelWarning, "The hosts differ from before. `oneform provision plan %d` shows what brings them in line with the inputs", r.id)
		}
		writes = append(writes, func(tx *store.Tx) error { _, err := r.mergeHosts(tx, hosts); return err })
	}
	return r.checkpoint(ctx, writes...)
}
