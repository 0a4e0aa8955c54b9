package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"strconv"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/provision"
)

// Listed is a provision without its private part, with what its current state tracks.
type Listed struct {
	provision.Record
	Resources int
}

// ProvisionID finds a provision by number or name. Of several that have had the
// name, it is the one that is not DONE, or else the newest.
func (s *Store) ProvisionID(ctx context.Context, ref string) (int, error) {
	var id int
	err := scanOne(ctx, s.db, `SELECT id FROM provisions WHERE id = $1 OR name = $2 ORDER BY state = 'DONE', id DESC LIMIT 1`,
		[]any{number(ref), ref}, &id)
	return id, err
}

// number is 0, which is no id, when ref is a name.
func number(ref string) int {
	n, _ := strconv.Atoi(ref)
	return n
}

// Provision returns one provision, whole.
func (s *Store) Provision(ctx context.Context, id int) (*provision.Record, error) {
	r := &provision.Record{Private: &provision.Private{}}
	return r, s.decode(ctx, s.db, `SELECT record, sealed FROM provisions WHERE id = $1`, id, r, r.Private)
}

// Provisions lists provisions by id. Those that are DONE come only with all.
func (s *Store) Provisions(ctx context.Context, all bool) ([]Listed, error) {
	return scanAll(ctx, s.db, `SELECT record, coalesce((SELECT resources FROM states
			WHERE provision_id = provisions.id AND status <> 'rejected' ORDER BY version DESC LIMIT 1), 0)
		FROM provisions WHERE $1 OR state <> 'DONE' ORDER BY id`, []any{all},
		func(rows *sql.Rows, item *Listed) error {
			var plain []byte
			if err := rows.Scan(&plain, &item.Resources); err != nil {
				return err
			}
			return json.Unmarshal(plain, &item.Record)
		})
}

// NameTaken reports whether a provision other than id, and not DONE, has the name.
func (t *Tx) NameTaken(name string, id int) (bool, error) {
	var count int
	err := scanOne(t.ctx, t.tx, `SELECT count(*) FROM provisions WHERE name = $1 AND state <> 'DONE' AND id <> $2`, []any{name, id}, &count)
	return count > 0, err
}

// SaveProvision stores a new or changed provision.
func (t *Tx) SaveProvision(r *provision.Record) error {
	if taken, err := t.NameTaken(r.Name, r.ID); err != nil {
		return err
	} else if taken && r.State != provision.Done {
		return diag.Errorf("a provision named %q exists", r.Name).Fix("choose another --name; `oneform provision list` shows those in use")
	}
	plain, sealed, err := t.encode(r, r.Private)
	if err != nil {
		return err
	}
	return t.exec(`INSERT INTO provisions (id, name, state, provider_id, record, sealed) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (id) DO UPDATE SET name = $2, state = $3, provider_id = $4, record = $5, sealed = $6`,
		r.ID, r.Name, string(r.State), r.ProviderID, plain, sealed)
}

// DeleteProvision removes a provision and all that is stored of it, with the
// provider that was made for it if no other provision uses that.
func (t *Tx) DeleteProvision(r *provision.Record) error {
	return errors.Join(
		t.exec(`DELETE FROM provisions WHERE id = $1`, r.ID),
		t.exec(`DELETE FROM providers WHERE id = $1 AND record ->> 'implicit'
			AND NOT EXISTS (SELECT 1 FROM provisions WHERE provider_id = $1)`, r.ProviderID),
		t.pruneDrivers())
}
