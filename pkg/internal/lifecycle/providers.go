package lifecycle

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/provision"
	"github.com/oneform-go/oneform/pkg/internal/store"
)

// CreateProvider checks connection values and stores them. An empty name is the driver's.
func (m *Manager) CreateProvider(ctx context.Context, source Source, name, description string, request Given) (int, error) {
	v, err := resolve(ctx, source.Driver.Connection(), request)
	if faults := slices.Concat(checkName(name), diag.From(err)); faults.HasErrors() {
		return 0, faults
	}
	provider, err := newProvider(source, v)
	if err != nil {
		return 0, err
	}
	provider.Name, provider.Description = name, cmp.Or(description, provider.Description)
	err = m.Store.Write(ctx, func(tx *store.Tx) error {
		return cmp.Or(tx.PutDriver(source.Driver.Digest(), source.Driver.Archive()), storeProvider(tx, provider, source.Driver.Name()))
	})
	return provider.ID, err
}

func newProvider(source Source, v resolved) (*provision.Provider, error) {
	provider := &provision.Provider{Description: source.Driver.ProviderBody().Description, CreatedAt: time.Now()}
	return provider, connect(provider, source, v)
}

// connect gives a provider its connection values.
func connect(provider *provision.Provider, source Source, v resolved) (err error) {
	provider.Spec, err = describe(source, v, ofConnection)
	provider.Inputs = v.stored(ofConnection)
	provider.Inputs.Shown, provider.Spec.Shown = provider.Spec.Shown, nil
	return err
}

// storeProvider gives a new provider its id, and a free name like base if it has none.
func storeProvider(tx *store.Tx, provider *provision.Provider, base string) (err error) {
	if provider.ID, err = tx.NextID("provider"); err != nil {
		return err
	}
	if provider.Name == "" {
		if provider.Name, err = freeName(base, func(name string) (bool, error) { return tx.ProviderNameTaken(name, 0) }); err != nil {
			return err
		}
	}
	return tx.SaveProvider(provider)
}

// UpdateProvider changes a provider for the next run of each provision that uses
// it. An empty name or description keeps the old one.
func (m *Manager) UpdateProvider(ctx context.Context, provider *provision.Provider, name, description string, request Given) error {
	if faults := checkName(name); faults.HasErrors() {
		return faults
	}
	read := provider.Revision
	if len(request.names()) > 0 {
		d, err := m.snapshot(ctx, provider.Spec.DriverDigest)
		if err != nil {
			return err
		}
		v, err := resolve(ctx, d.Connection(), request, *provider.Inputs)
		if err != nil {
			return err
		}
		if err := connect(provider, Source{d, provider.Spec.DriverSource}, v); err != nil {
			return err
		}
	}
	provider.Name, provider.Description = cmp.Or(name, provider.Name), cmp.Or(description, provider.Description)
	provider.Revision++
	return m.Store.Write(ctx, func(tx *store.Tx) error {
		if stored, err := tx.Provider(provider.ID); err != nil {
			return err
		} else if stored.Revision != read {
			return diag.Errorf("someone else changed provider %d meanwhile", provider.ID).Fix("run the command again")
		}
		return tx.SaveProvider(provider)
	})
}
