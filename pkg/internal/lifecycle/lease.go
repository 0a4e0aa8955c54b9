package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/proc"
	"github.com/oneform-go/oneform/pkg/internal/provision"
	"github.com/oneform-go/oneform/pkg/internal/store"
)

const (
	waitInterval = 50 * time.Millisecond
	// patience bounds the wait for one brief holder, or for one who has yet to record its lease.
	patience = 30 * time.Second
)

// These activities are brief, so others wait for them instead of being refused.
const (
	cleanUp   = "clean-up"
	leasing   = "lease"
	releasing = "release"
)

func isBrief(lease provision.Lease) bool {
	return slices.ContainsFunc([]string{cleanUp, leasing, releasing}, func(activity string) bool {
		return strings.HasSuffix(lease.Owner, ", "+activity+")")
	})
}

// claim is a provision's lease, with the file lock that proves its holder alive.
type claim struct {
	lease provision.Lease
	lock  *os.File
	// fresh says that the provision was stored with this lease, so nobody has left anything behind.
	fresh bool
}

func (m *Manager) owner(activity string) string {
	return fmt.Sprintf("%s (pid %d, %s)", m.actor, os.Getpid(), activity)
}

// acquire takes a provision's lease. It waits for the tools of a dead holder to
// end, and refuses while the holder lives.
func (m *Manager) acquire(ctx context.Context, id int, activity string, waiting func()) (claim, error) {
	dir := m.root.Dir(id)
	var generation int64
	for deadline := time.Now().Add(patience); ; {
		if !dir.Owned() && dir.Busy() {
			waiting()
			deadline = time.Now().Add(patience)
		} else if held, err := m.tryAcquire(ctx, id, activity); !errors.Is(err, proc.ErrLocked) {
			return held, err
		}
		lease, err := m.Store.Lease(ctx, id)
		if err == nil && lease.Generation != generation {
			generation, deadline = lease.Generation, time.Now().Add(patience)
		}
		switch late := time.Now().After(deadline); {
		case err == nil && dir.Owned() && (late || !isBrief(lease)):
			return claim{}, heldError(lease)
		case late:
			return claim{}, diag.Errorf("provision %d is locked by another oneform process", id).Fix("try again when it has ended")
		}
		if err := sleep(ctx, waitInterval); err != nil {
			return claim{}, err
		}
	}
}

// tryAcquire returns proc.ErrLocked while anything on this machine holds the provision.
func (m *Manager) tryAcquire(ctx context.Context, id int, activity string) (claim, error) {
	dir := m.root.Dir(id)
	lock, err := dir.Own()
	if err != nil {
		return claim{}, err
	}
	held := claim{lock: lock}
	if dir.Busy() {
		err = proc.ErrLocked
	} else {
		err = m.Store.Write(ctx, func(tx *store.Tx) (err error) {
			held.lease, err = tx.Acquire(id, m.owner(activity), m.root.Node)
			return err
		})
	}
	if err != nil {
		_ = lock.Close()
	}
	if other, ok := errors.AsType[*store.HeldError](err); ok {
		err = heldError(other.Lease)
	}
	return held, err
}

// busyError is the refusal that names a lease's holder.
type busyError struct{ diag.Diagnostic }

func (e busyError) Unwrap() error { return e.Diagnostic }

func heldError(lease provision.Lease) error {
	return busyError{diag.Errorf("provision %d is held by %s since %s", lease.Provision, lease.Owner, lease.Acquired.Format(time.DateTime)).
		Fix("wait for that to end, or stop it with `oneform provision cancel %d`", lease.Provision)}
}

// Activity says who works on a provision now.
type Activity struct {
	// Holder is empty when nobody does.
	Holder string
	// Orphaned says that the holder has died, and the tool that it started has yet to end.
	Orphaned bool
}

// Activity tells from the locks, not from the record, so a killed run is never taken for a live one.
func (m *Manager) Activity(ctx context.Context, id int) (Activity, error) {
	lease, err := m.Store.Lease(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return Activity{}, nil
	} else if err != nil {
		return Activity{}, err
	}
	switch dir := m.root.Dir(id); {
	case lease.Node == m.root.Node && dir.Owned(), lease.Node != m.root.Node && lease.Expires.After(time.Now()):
		return Activity{Holder: lease.Owner}, nil
	case dir.Busy():
		return Activity{Holder: lease.Owner + ", which has died; its tool is still finishing", Orphaned: true}, nil
	}
	return Activity{}, nil
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
