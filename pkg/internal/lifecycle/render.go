package lifecycle

import (
	"context"
	"encoding/json"
	"io/fs"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/secret"
	"github.com/oneform-go/oneform/pkg/inventory"
)

// templateContext is what a provision's template can read.
func (m *Manager) templateContext(ctx context.Context, s *subject) (inventory.Context, error) {
	record, values := s.record, s.values(ofProvision)
	history, err := m.Store.History(ctx, record.ID)
	if err != nil {
		return inventory.Context{}, err
	}
	body, err := json.Marshal(map[string]any{
		"id": record.ID, "name": record.Name, "description": record.Description, "driver": s.spec.Driver,
		"deployment_file": s.spec.Deployment, "onedeploy_tags": s.spec.OnedeployTags, "fireedge": s.spec.Fireedge,
		"provider_id": record.ProviderID, "state": record.State, "tags": Tags(record, values),
		"registration_time": record.CreatedAt.Unix(), "historic": history,
	})
	c := inventory.Context{
		Body: body, Schema: only(s.inputs.schema, ofProvision), Values: values,
		Version: m.oneVersion(record), FrontendIP: m.frontend(record), Objects: record.Objects,
	}
	for _, host := range record.Hosts {
		c.Hosts = append(c.Hosts, inventory.Host{
			ID: host.InstanceID, Address: host.Address, Index: host.Index, Attributes: record.Private.Attributes[host.InstanceID],
		})
	}
	return c, err
}

func (s *subject) render(c inventory.Context) (*inventory.Inventory, error) {
	rendered, faults := s.driver.Render(s.spec.Deployment, c)
	if faults.HasErrors() {
		return nil, s.redactor.Diagnostics(faults)
	}
	s.redactor.Add(rendered.Secrets()...)
	return rendered, nil
}

func (s *subject) templates() fs.FS {
	templates, _ := fs.Sub(s.driver.FS(), "ansible/templates")
	return templates
}

// declared returns the template's objects, without ids.
func (s *subject) declared(c inventory.Context) (inventory.Objects, error) {
	objects, faults := s.driver.Objects(s.spec.Deployment, c)
	return objects, s.redactor.Diagnostics(faults).Err()
}

// inventory renders the provision as it is recorded.
func (r *run) inventory(ctx context.Context) (*inventory.Inventory, error) {
	c, err := r.templateContext(ctx, &r.subject)
	if err != nil {
		return nil, err
	}
	return r.render(c)
}

// inspect loads a provision for a command that changes nothing, and so takes no lease.
func (m *Manager) inspect(ctx context.Context, id int) (*subject, inventory.Context, error) {
	record, err := m.Store.Provision(ctx, id)
	if err != nil {
		return nil, inventory.Context{}, err
	}
	if record.ClusterID == nil && len(record.Hosts) == 0 {
		return nil, inventory.Context{}, diag.Errorf("provision %d is %s, and has no hosts and no inventory", id, record.State).
			Fix("`oneform provision show %d` says where it stands", id)
	}
	s := &subject{record: record, redactor: &secret.Redactor{}}
	if s.driver, err = m.snapshot(ctx, record.Spec.DriverDigest); err != nil {
		return nil, inventory.Context{}, err
	}
	// A template never sees the connection, so its references need not be readable.
	if s.inputs, err = reload(ctx, only(s.driver.Schema(record.Spec.Deployment), ofProvision), record.Private.Inputs); err != nil {
		return nil, inventory.Context{}, err
	}
	if err := m.load(ctx, s, record.Spec, record.Private.Inputs); err != nil {
		return nil, inventory.Context{}, err
	}
	c, err := m.templateContext(ctx, s)
	return s, c, err
}

// Inventory renders a provision's inventory. It is never stored, since it may hold the value of a reference.
func (m *Manager) Inventory(ctx context.Context, id int, sensitive bool) (*inventory.Inventory, error) {
	s, c, err := m.inspect(ctx, id)
	if err != nil {
		return nil, err
	}
	if sensitive {
		return s.render(c)
	}
	for i, host := range c.Hosts {
		c.Hosts[i].Attributes = s.redactor.JSON(host.Attributes)
	}
	rendered, err := s.render(c)
	if err != nil {
		return nil, err
	}
	return rendered.Redacted(), nil
}
