package oneform

import (
	"context"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/lifecycle"
	"github.com/oneform-go/oneform/pkg/internal/provision"
	"github.com/oneform-go/oneform/pkg/internal/store"
)

// CreateProvider checks a driver's connection values and stores them, encrypted.
func (e *Engine) CreateProvider(ctx context.Context, request ProviderRequest) (*Provider, error) {
	source, err := e.source(request.Driver)
	if err != nil {
		return nil, err
	}
	m, err := e.use(ctx)
	if err != nil {
		return nil, err
	}
	id, err := m.CreateProvider(ctx, source, request.Name, request.Description, lifecycle.Given(request.Inputs))
	if err != nil {
		return nil, err
	}
	stored, err := m.Store.Provider(ctx, id)
	if err != nil {
		return nil, err
	}
	return providerBody(ctx, m, stored, ShowOptions{})
}

// UpdateProvider changes a provider for the next run of each provision that uses it.
func (e *Engine) UpdateProvider(ctx context.Context, id string, request ProviderRequest) (*Provider, error) {
	if request.Driver != "" {
		return nil, diag.Errorf("a provider's driver cannot be changed").Fix("create another provider")
	}
	m, stored, err := e.findProvider(ctx, id)
	if err != nil {
		return nil, err
	}
	if err := m.UpdateProvider(ctx, stored, request.Name, request.Description, lifecycle.Given(request.Inputs)); err != nil {
		return nil, err
	}
	return providerBody(ctx, m, stored, ShowOptions{})
}

// DeleteProvider removes a provider that no provision needs any more.
func (e *Engine) DeleteProvider(ctx context.Context, id string) error {
	m, stored, err := e.findProvider(ctx, id)
	if err != nil {
		return err
	}
	return m.Store.Write(ctx, func(tx *store.Tx) error { return tx.DeleteProvider(stored.ID) })
}

// Provider returns one provider.
func (e *Engine) Provider(ctx context.Context, id string, options ShowOptions) (*Provider, error) {
	m, stored, err := e.findProvider(ctx, id)
	if err != nil {
		return nil, err
	}
	return providerBody(ctx, m, stored, options)
}

// Providers lists providers by id.
func (e *Engine) Providers(ctx context.Context) ([]*Provider, error) {
	m, err := e.use(ctx)
	if err != nil {
		return nil, err
	}
	listed, err := m.Store.Providers(ctx)
	if err != nil {
		return nil, err
	}
	providers := make([]*Provider, len(listed))
	for i := range listed {
		if providers[i], err = providerBody(ctx, m, listed[i], ShowOptions{}); err != nil {
			return nil, err
		}
	}
	return providers, nil
}

func (e *Engine) findProvider(ctx context.Context, ref string) (*lifecycle.Manager, *provision.Provider, error) {
	m, err := e.use(ctx)
	if err != nil {
		return nil, nil, err
	}
	stored, err := m.FindProvider(ctx, ref)
	return m, stored, err
}

func providerBody(ctx context.Context, m *lifecycle.Manager, p *provision.Provider, options ShowOptions) (*Provider, error) {
	users, err := m.Store.ProviderUsers(ctx, p.ID)
	if err != nil {
		return nil, err
	}
	return &Provider{
		ID: p.ID, Name: p.Name, Description: p.Description, Version: p.Spec.DriverVersion, Driver: p.Spec.Driver, CloudProvider: p.Spec.Driver,
		Fireedge: objectOrEmpty(p.Spec.Fireedge), Connection: visible(p.Inputs.Shown, *p.Inputs, options), UserInputs: p.Spec.Schema,
		ProvisionIDs: users, RegistrationTime: p.CreatedAt.Unix(),
	}, nil
}
