package store

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/oneform-go/oneform/pkg/internal/provision"
)

// beat is how soon a logged event is stored and a cancellation is noticed.
const beat = 200 * time.Millisecond

// CancelledError says who asked a lease's holder to stop.
type CancelledError struct{ By string }

func (e *CancelledError) Error() string { return "cancelled by " + e.By }

// Keeper writes on behalf of a lease's holder. It renews the lease, and stores
// the log in batches. It is safe for concurrent use.
type Keeper struct {
	store *Store
	lease provision.Lease
	quit  context.CancelFunc
	done  chan struct{}

	writing sync.Mutex
	renewed time.Time

	logging sync.Mutex
	events  []provision.Event
}

// Keep starts keeping a lease. It calls stop with a *CancelledError or
// ErrLeaseLost when the holder must give up its work.
func (s *Store) Keep(ctx context.Context, lease provision.Lease, stop func(error)) *Keeper {
	ctx, quit := context.WithCancel(context.WithoutCancel(ctx))
	k := &Keeper{store: s, lease: lease, quit: quit, done: make(chan struct{}), renewed: time.Now()}
	go func() {
		defer close(k.done)
		ticker := time.NewTicker(beat)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
				if err := k.check(ctx, s.db); errors.Is(err, ErrLeaseLost) || isCancelled(err) {
					stop(err)
				}
				if k.due() {
					// A failure leaves the events queued, and the holder's next write reports it.
					_ = k.Flush(ctx)
				}
			}
		}
	}()
	return k
}

func isCancelled(err error) bool {
	_, ok := errors.AsType[*CancelledError](err)
	return ok
}

func (k *Keeper) check(ctx context.Context, q querier) error {
	held, err := lease(ctx, q, k.lease.Provision)
	switch {
	case errors.Is(err, ErrNotFound), err == nil && held.Generation != k.lease.Generation:
		return ErrLeaseLost
	case err == nil && held.CancelledBy != "":
		return &CancelledError{By: held.CancelledBy}
	}
	return err
}

func (k *Keeper) due() bool {
	k.writing.Lock()
	defer k.writing.Unlock()
	return len(k.queued()) > 0 || time.Since(k.renewed) > leaseTTL/6
}

// Log queues an event for the next write.
func (k *Keeper) Log(event provision.Event) {
	k.logging.Lock()
	defer k.logging.Unlock()
	k.events = append(k.events, event)
}

func (k *Keeper) queued() []provision.Event {
	k.logging.Lock()
	defer k.logging.Unlock()
	return slices.Clip(k.events)
}

// Flush stores the queued events and renews the lease.
func (k *Keeper) Flush(ctx context.Context) error {
	return k.Write(ctx, func(*Tx) error { return nil })
}

// Write runs change in a transaction that fails with ErrLeaseLost once another
// holder has taken over.
func (k *Keeper) Write(ctx context.Context, change func(*Tx) error) error {
	return k.write(ctx, false, change)
}

// WriteUnlessCancelled is Write for the point of no return: it also fails, with
// a *CancelledError, if a cancellation was requested first.
func (k *Keeper) WriteUnlessCancelled(ctx context.Context, change func(*Tx) error) error {
	return k.write(ctx, true, change)
}

func (k *Keeper) write(ctx context.Context, heedCancel bool, change func(*Tx) error) error {
	k.writing.Lock()
	defer k.writing.Unlock()
	id, events, now := k.lease.Provision, k.queued(), time.Now()
	err := k.store.Write(ctx, func(t *Tx) error {
		if err := k.check(ctx, t.tx); err != nil && (heedCancel || !isCancelled(err)) {
			return err
		}
		if err := t.exec(`UPDATE leases SET expires = $2 WHERE provision_id = $1`, id, now.Add(leaseTTL).UnixMilli()); err != nil {
			return err
		}
		for _, event := range events {
			if err := t.appendTo("events", id, event); err != nil {
				return err
			}
		}
		return change(t)
	})
	if err == nil {
		k.renewed = now
		k.logging.Lock()
		k.events = k.events[len(events):]
		k.logging.Unlock()
	}
	return err
}

// Close stores the queued events and stops renewing. With release it also gives
// the lease up; without, the lease stays with another process that shares it.
func (k *Keeper) Close(ctx context.Context, release bool) error {
	k.quit()
	<-k.done
	return k.Write(ctx, func(t *Tx) error {
		if !release {
			return nil
		}
		return t.exec(`DELETE FROM leases WHERE provision_id = $1`, k.lease.Provision)
	})
}
