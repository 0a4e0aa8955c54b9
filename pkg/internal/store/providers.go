package store

import (
	"context"
	"errors"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/provision"
)

// ProviderID finds a provider by number or name.
func (s *Store) ProviderID(ctx context.Context, ref string) (int, error) {
	var id int
	err := scanOne(ctx, s.db, `SELECT id FROM providers WHERE id = $1 OR name = $2`, []any{number(ref), ref}, &id)
	return id, err
}

// Provider returns one provider, whole.
func (s *Store) Provider(ctx context.Context, id int) (*provision.Provider, error) {
	return s.provider(ctx, s.db, id)
}

// Provider returns one provider as this transaction sees it.
func (t *Tx) Provider(id int) (*provision.Provider, error) { return t.store.provider(t.ctx, t.tx, id) }

func (s *Store) provider(ctx context.Context, q querier, id int) (*provision.Provider, error) {
	p := &provision.Provider{Inputs: &provision.Inputs{}}
	return p, s.decode(ctx, q, `SELECT record, sealed FROM providers WHERE id = $1`, id, p, p.Inputs)
}

// Providers lists providers by id.
func (s *Store) Providers(ctx context.Context) ([]*provision.Provider, error) {
	ids, err := scanAll(ctx, s.db, `SELECT id FROM providers ORDER BY id`, nil, scanValue[int])
	var providers []*provision.Provider
	for _, id := range ids {
		switch p, err := s.Provider(ctx, id); {
		case err == nil:
			providers = append(providers, p)
		case !errors.Is(err, ErrNotFound):
			return nil, err
		}
	}
	return providers, err
}

// ProviderUsers returns the provisions that use a provider and are not DONE.
func (s *Store) ProviderUsers(ctx context.Context, id int) ([]int, error) {
	return providerUsers(ctx, s.db, id)
}

func providerUsers(ctx context.Context, q querier, id int) ([]int, error) {
	return scanAll(ctx, q, `SELECT id FROM provisions WHERE provider_id = $1 AND state <> 'DONE' ORDER BY id`, []any{id}, scanValue[int])
}

// ProviderNameTaken reports whether a provider other than id has the name.
func (t *Tx) ProviderNameTaken(name string, id int) (bool, error) {
	var count int
	err := scanOne(t.ctx, t.tx, `SELECT count(*) FROM providers WHERE name = $1 AND id <> $2`, []any{name, id}, &count)
	return count > 0, err
}

// SaveProvider stores a new or changed provider.
func (t *Tx) SaveProvider(p *provision.Provider) error {
	if taken, err := t.ProviderNameTaken(p.Name, p.ID); err != nil {
		return err
	} else if taken {
		return diag.Errorf("a provider named %q exists", p.Name).Fix("choose another --name; `oneform provider list` shows those in use")
	}
	plain, sealed, err := t.encode(p, p.Inputs)
	if err != nil {
		return err
	}
	return t.exec(`INSERT INTO providers (id, name, record, sealed) VALUES ($1, $2, $3, $4)
		ON CONFLICT (id) DO UPDATE SET name = $2, record = $3, sealed = $4`, p.ID, p.Name, plain, sealed)
}

// DeleteProvider removes a provider, unless a provision still needs it.
func (t *Tx) DeleteProvider(id int) error {
	users, err := providerUsers(t.ctx, t.tx, id)
	if err != nil {
		return err
	}
	if len(users) > 0 {
		return diag.Errorf("provider %d is in use by provisions %v, which cannot be torn down without it", id, users).
			Fix("run `oneform provision deprovision %d` first", users[0])
	}
	return errors.Join(t.exec(`DELETE FROM providers WHERE id = $1`, id), t.pruneDrivers())
}
