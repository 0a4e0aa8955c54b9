package store

import (
	"context"
	"errors"
)

// Blob names something that is stored once for each provision.
type Blob string

// The blobs.
const (
	// BlobPlan is the saved plan that waits for approval.
	BlobPlan Blob = "plan"
	// BlobPlanFiles is BlobFiles as that plan needs it.
	BlobPlanFiles Blob = "plan-files"
	// BlobFiles is what the tools have written beside the driver's own files.
	BlobFiles Blob = "files"
	// BlobApplying exists from the start of an apply until its last state is stored.
	BlobApplying Blob = "applying"
)

// Blob returns a provision's blob, or nil.
func (s *Store) Blob(ctx context.Context, id int, kind Blob) ([]byte, error) {
	data, err := s.unseal(ctx, s.db, `SELECT sealed FROM blobs WHERE provision_id = $1 AND kind = $2`, id, string(kind))
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	return data, err
}

// PutBlob stores a provision's blob. Empty data removes it.
func (t *Tx) PutBlob(id int, kind Blob, data []byte) error {
	if len(data) == 0 {
		return t.exec(`DELETE FROM blobs WHERE provision_id = $1 AND kind = $2`, id, string(kind))
	}
	sealed, err := t.seal(data)
	if err != nil {
		return err
	}
	return t.exec(`INSERT INTO blobs (provision_id, kind, sealed) VALUES ($1, $2, $3)
		ON CONFLICT (provision_id, kind) DO UPDATE SET sealed = $3`, id, string(kind), sealed)
}

// Driver returns the archive of a driver's snapshot.
func (s *Store) Driver(ctx context.Context, digest string) ([]byte, error) {
	return s.unseal(ctx, s.db, `SELECT sealed FROM drivers WHERE digest = $1`, digest)
}

// PutDriver stores a snapshot. It stays for as long as a record names its digest,
// so that record must be saved in the same transaction.
func (t *Tx) PutDriver(digest string, archive []byte) error {
	sealed, err := t.seal(archive)
	if err != nil {
		return err
	}
	return t.exec(`INSERT INTO drivers (digest, sealed) VALUES ($1, $2) ON CONFLICT (digest) DO NOTHING`, digest, sealed)
}

func (t *Tx) pruneDrivers() error {
	return t.exec(`DELETE FROM drivers
		WHERE NOT EXISTS (SELECT 1 FROM provisions WHERE instr(record, digest) > 0)
		AND NOT EXISTS (SELECT 1 FROM providers WHERE instr(record, digest) > 0)`)
}
