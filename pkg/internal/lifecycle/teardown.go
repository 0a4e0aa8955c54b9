package lifecycle

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/durable"
	"github.com/oneform-go/oneform/pkg/internal/provision"
	"github.com/oneform-go/oneform/pkg/internal/store"
	"github.com/oneform-go/oneform/pkg/inventory"
)

// Deprovision destroys all that a provision has, from whatever state it is in.
func (m *Manager) Deprovision(ctx context.Context, id int, opts Options) error {
	return m.with(ctx, id, string(provision.Deprovision), opts, func(ctx context.Context, r *run) error {
		return r.deprovision(ctx, "teardown asked for")
	})
}

// Reap deprovisions a provision if it is still expired once its lease is held.
func (m *Manager) Reap(ctx context.Context, id int, opts Options) error {
	return m.with(ctx, id, "reap", opts, func(ctx context.Context, r *run) error {
		if !Expired(r.record) || r.record.Protected {
			return nil
		}
		return r.deprovision(ctx, "expired at "+r.record.ExpiresAt.Format(time.DateTime))
	})
}

// Expired reports whether a provision has outlived its time.
func Expired(record *provision.Record) bool {
	return record.State != provision.Done && !record.ExpiresAt.IsZero() && !record.ExpiresAt.After(time.Now())
}

func (r *run) deprovision(ctx context.Context, why string) error {
	if r.record.State == provision.Done {
		r.log(provision.LevelInfo, "The provision is torn down already")
		return nil
	}
	return r.begin(ctx, r.opts.operation(provision.Deprovision), nil, why)
}

// tearDownNothing ends a provision that never reached an apply, with no tool.
func (r *run) tearDownNothing(ctx context.Context, first []write) error {
	if err := r.confirm(ctx, provision.Plan{Operation: provision.Deprovision, Changes: []provision.Change{}}); err != nil {
		return err
	}
	if err := r.enter(ctx, provision.DeprovisioningOne, first...); err != nil {
		return err
	}
	return r.tearDown(ctx, "")
}

// tearDown goes on from DEPROVISIONING_ONE. planFile is empty when nothing was ever applied.
func (r *run) tearDown(ctx context.Context, planFile string) error {
	record := r.record
	if planFile != "" {
		if err := r.giveBack(ctx, func(*provision.Allocation) bool { return true }); err != nil {
			return err
		}
		if err := r.pruneObjects(ctx, nil, prune); err != nil {
			return err
		}
	}
	record.ClusterID, record.Objects, record.Configured = nil, inventory.Objects{}, false
	if err := r.enter(ctx, provision.Deprovisioning); err != nil {
		return err
	}
	if planFile != "" {
		if err := r.apply(ctx, planFile); err != nil {
			return err
		}
		if left := r.state.Addresses(); len(left) > 0 {
			return diag.Errorf("Terraform succeeded, but its state still has %s", strings.Join(left, ", "))
		}
	}
	if err := errors.Join(r.dir.Clean(), r.dir.DropCache()); err != nil {
		return err
	}
	record.Operation, record.Hosts, record.HostKeys, record.Unconfigured, record.Private.Attributes = nil, nil, nil, nil, nil
	return r.enter(ctx, provision.Done, r.blob(store.BlobFiles, nil), r.note("done", "everything tracked is destroyed"))
}

// Delete forgets a provision. While it has resources that takes force, and its
// state is first saved in stateFile, or in the current directory. The result is that file.
func (m *Manager) Delete(ctx context.Context, id int, force bool, stateFile string) (saved string, err error) {
	err = m.with(ctx, id, "delete", Options{}, func(ctx context.Context, r *run) error {
		state, err := r.storedState(ctx, id)
		if err != nil {
			return err
		}
		left := state.Resources() + len(r.record.InDoubt) + len(r.record.Allocations)
		if r.record.OpenNebula != nil && r.record.Applied {
			left = max(left, 1)
		}
		if r.record.State != provision.Done && left > 0 {
			switch {
			case r.record.Protected:
				return r.protectedError()
			case !force:
				return diag.Errorf("provision %d still has %d resources", id, left).
					Fix("run `oneform provision deprovision %d` first; or give --force to save its state to a file and leave them running", id)
			}
			file := cmp.Or(stateFile, fmt.Sprintf("provision-%d-%s.tfstate", id, time.Now().Format("20060102-150405")))
			if saved, err = r.saveRemains(state.Data, file); err != nil {
				return err
			}
		}
		return r.erase(ctx)
	})
	return saved, err
}

// saveRemains writes the state to file, and beside it the addresses that are still held.
func (r *run) saveRemains(state []byte, file string) (saved string, err error) {
	if len(r.record.Allocations) > 0 {
		held, err := json.MarshalIndent(map[string]any{"allocations": r.record.Allocations, "details": r.record.Private.Allocations}, "", "  ")
		if err == nil {
			_, err = saveState(held, file+".addresses.json")
		}
		if err != nil {
			return "", err
		}
	}
	if state == nil {
		return "", nil
	}
	return saveState(state, file)
}

func saveState(data []byte, file string) (string, error) {
	file, err := filepath.Abs(file)
	if err == nil {
		err = durable.Create(file, data)
	}
	switch {
	case errors.Is(err, fs.ErrExist):
		return "", diag.Errorf("the file exists, so the state was not saved and nothing was deleted").At(file, 0).Fix("name another with --state-file")
	case err != nil:
		return "", diag.Errorf("the state was not saved, so nothing was deleted: %v", err).Fix("name a writable place with --state-file")
	}
	return file, nil
}

// erase removes the provision from the disk and then from the store.
func (r *run) erase(ctx context.Context) error {
	if err := errors.Join(r.dir.Clean(), r.dir.DropCache()); err != nil {
		return err
	}
	err := r.keeper.Write(ctx, func(tx *store.Tx) error { return tx.DeleteProvision(r.record) })
	r.deleted = err == nil
	return err
}
