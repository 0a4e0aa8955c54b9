package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/oneform-go/oneform/pkg/internal/provision"
)

// leaseTTL is how long a lease outlasts its last renewal.
const leaseTTL = 30 * time.Second

// ErrLeaseLost says that someone else now holds the lease that a write named.
var ErrLeaseLost = errors.New("this run no longer holds the provision's lease")

// HeldError says who holds a lease that was asked for.
type HeldError struct{ Lease provision.Lease }

func (e *HeldError) Error() string {
	return fmt.Sprintf("provision %d is held by %s", e.Lease.Provision, e.Lease.Owner)
}

// Acquire takes a provision's lease for a caller that holds node's file lock on
// it. That lock proves any holder on the same node dead; a holder on another is
// respected until its lease expires, and the error is then a *HeldError.
func (t *Tx) Acquire(id int, owner, node string) (provision.Lease, error) {
	now := time.Now()
	held, err := leases(t.ctx, t.tx, id)
	if err != nil {
		return provision.Lease{}, err
	}
	if len(held) > 0 && held[0].Node != node && held[0].Expires.After(now) {
		return provision.Lease{}, &HeldError{held[0]}
	}
	generation, err := t.NextID("lease")
	if err != nil {
		return provision.Lease{}, err
	}
	lease := provision.Lease{Provision: id, Owner: owner, Node: node, Generation: int64(generation), Acquired: now, Expires: now.Add(leaseTTL)}
	return lease, t.exec(`INSERT INTO leases (provision_id, owner, node, generation, acquired, expires, cancelled_by)
		VALUES ($1, $2, $3, $4, $5, $6, '')
		ON CONFLICT (provision_id) DO UPDATE SET owner = $2, node = $3, generation = $4, acquired = $5, expires = $6, cancelled_by = ''`,
		id, owner, node, generation, now.UnixMilli(), lease.Expires.UnixMilli())
}

// Leases returns every lease, those of dead holders included.
func (s *Store) Leases(ctx context.Context) ([]provision.Lease, error) { return leases(ctx, s.db, 0) }

// Lease returns a provision's lease, or ErrNotFound.
func (s *Store) Lease(ctx context.Context, id int) (provision.Lease, error) {
	return lease(ctx, s.db, id)
}

func lease(ctx context.Context, q querier, id int) (provision.Lease, error) {
	held, err := leases(ctx, q, id)
	if err != nil {
		return provision.Lease{}, err
	}
	if len(held) == 0 {
		return provision.Lease{}, ErrNotFound
	}
	return held[0], nil
}

func leases(ctx context.Context, q querier, id int) ([]provision.Lease, error) {
	return scanAll(ctx, q, `SELECT provision_id, owner, node, generation, acquired, expires, cancelled_by
		FROM leases WHERE $1 IN (0, provision_id)`, []any{id}, func(rows *sql.Rows, l *provision.Lease) error {
		var acquired, expires int64
		err := rows.Scan(&l.Provision, &l.Owner, &l.Node, &l.Generation, &acquired, &expires, &l.CancelledBy)
		l.Acquired, l.Expires = time.UnixMilli(acquired), time.UnixMilli(expires)
		return err
	})
}

// RequestCancel asks the holder of a provision's lease, if there is one, to stop.
func (t *Tx) RequestCancel(id int, by string) error {
	return t.exec(`UPDATE leases SET cancelled_by = $2 WHERE provision_id = $1`, id, by)
}
