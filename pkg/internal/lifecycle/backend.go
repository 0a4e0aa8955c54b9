package lifecycle

import (
	"context"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/store"
	"github.com/oneform-go/oneform/pkg/internal/terraform"
)

// followBackend starts a run from the state in the driver's own backend. That
// state rules, and ours is a copy; but the copy shows when the backend has lost
// the state, or holds another provision's.
func (r *run) followBackend(ctx context.Context) error {
	stored := r.state
	if err := r.readState(ctx); err != nil {
		return err
	}
	pushed, err := r.module.PushErroredState(ctx, r.state)
	if pushed && err == nil {
		err = r.readState(ctx)
	}
	if err != nil {
		return err
	}
	if err := r.undoRenumbering(ctx, stored); err != nil {
		return err
	}
	switch {
	case stored.Resources() == 0 && r.state.Resources() > 0 && r.record.CutOff.IsZero():
		return diag.Errorf("the driver's backend already holds %d resources that this provision did not create, such as %s", r.state.Resources(), r.state.Addresses()[0]).
			Fix("give each provision a state of its own in the backend, or remove the backend block")
	case stored.Resources() > 0 && (r.state.Lineage != stored.Lineage || r.state.Serial < stored.Serial && r.state.Layout() != stored.Layout()):
		return diag.Errorf("the driver's backend holds an empty, older or foreign state, and this provision tracks %d resources", stored.Resources()).
			Fix("check the backend's settings, or put our copy back: `oneform provision state list %d`, then `state restore`", r.id)
	case r.state.Lineage == stored.Lineage && r.state.Serial <= stored.Serial, r.state.Data == nil:
		return nil
	}
	return r.keeper.Write(ctx, r.addState(r.state, "read from the backend", false))
}

func (r *run) readState(ctx context.Context) error {
	data, err := r.module.ReadState(ctx)
	if err == nil {
		r.state, err = terraform.ParseState(data)
	}
	r.redactor.Add(r.state.Secrets()...)
	return err
}

// undoRenumbering takes back the moves that the backend got for a plan that was never committed.
func (r *run) undoRenumbering(ctx context.Context, stored terraform.State) error {
	if len(r.record.Renumbered) == 0 {
		return nil
	}
	if r.state.Layout() != stored.Layout() && r.state.Data != nil {
		undone, err := r.state.Renumber(terraform.Inverse(r.record.Renumbered))
		if err != nil {
			return err
		}
		if undone.Layout() == stored.Layout() {
			if err := r.writeState(ctx, undone, false); err != nil {
				return err
			}
		}
	}
	r.record.Renumbered = nil
	return r.checkpoint(ctx)
}

// writeState gives Terraform another state to start from.
func (r *run) writeState(ctx context.Context, state terraform.State, force bool) error {
	if err := r.module.WriteState(ctx, state.Data, force); err != nil {
		return err
	}
	// A backend may give the state another serial.
	return r.readState(ctx)
}

func (r *run) addState(state terraform.State, reason string, override bool) write {
	return func(tx *store.Tx) error {
		rejection, err := tx.AddState(r.id, store.State{
			Data: state.Data, Lineage: state.Lineage, Serial: state.Serial, Resources: state.Resources(), Reason: reason, Override: override,
		})
		if rejection != "" {
			return diag.Errorf("the state was not stored, because %s", rejection)
		}
		return err
	}
}
