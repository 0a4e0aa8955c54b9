package oneform

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"time"

	"github.com/oneform-go/oneform/pkg/inputs"
	"github.com/oneform-go/oneform/pkg/internal/lifecycle"
	"github.com/oneform-go/oneform/pkg/internal/provision"
	"github.com/oneform-go/oneform/pkg/inventory"
)

const (
	logPage     = 1000
	logInterval = 100 * time.Millisecond
)

// Provision returns one provision.
func (e *Engine) Provision(ctx context.Context, id string, options ShowOptions) (*Provision, error) {
	m, number, err := e.find(ctx, id)
	if err != nil {
		return nil, err
	}
	return show(ctx, m, number, options)
}

// Provisions lists provisions by id.
func (e *Engine) Provisions(ctx context.Context, options ListOptions) ([]*Provision, error) {
	return e.list(ctx, options.All, func(*provision.Record) bool { return true })
}

// Expired lists the provisions that have outlived their time and are not DONE, protected ones included.
func (e *Engine) Expired(ctx context.Context) ([]*Provision, error) {
	return e.list(ctx, false, lifecycle.Expired)
}

func (e *Engine) list(ctx context.Context, all bool, keep func(*provision.Record) bool) ([]*Provision, error) {
	m, err := e.use(ctx)
	if err != nil {
		return nil, err
	}
	listed, err := m.Store.Provisions(ctx, all)
	if err != nil {
		return nil, err
	}
	provisions := []*Provision{}
	for i := range listed {
		if item := &listed[i]; keep(&item.Record) {
			p, err := body(ctx, m, &item.Record, item.Resources, item.Spec.Shown)
			if err != nil {
				return nil, err
			}
			provisions = append(provisions, p)
		}
	}
	return provisions, nil
}

func show(ctx context.Context, m *lifecycle.Manager, id int, options ShowOptions) (*Provision, error) {
	record, err := m.Store.Provision(ctx, id)
	if err != nil {
		return nil, err
	}
	state, err := m.Store.CurrentVersion(ctx, id)
	if err != nil {
		return nil, err
	}
	return body(ctx, m, record, state.Resources, visible(record.Spec.Shown, record.Private.Inputs, options))
}

// visible returns the values that options ask for.
func visible(shown inputs.Values, stored provision.Inputs, options ShowOptions) inputs.Values {
	values := inputs.Values{}
	maps.Copy(values, shown)
	if !options.Sensitive {
		return values
	}
	for name := range values {
		if reference, ok := stored.References[name]; ok {
			values[name], _ = json.Marshal(reference)
		} else {
			values[name] = stored.Values[name]
		}
	}
	return values
}

func body(ctx context.Context, m *lifecycle.Manager, r *provision.Record, resources int, values inputs.Values) (*Provision, error) {
	history, err := m.Store.History(ctx, r.ID)
	if err != nil {
		return nil, err
	}
	activity, err := m.Activity(ctx, r.ID)
	if err != nil {
		return nil, err
	}
	p := &Provision{
		ID: r.ID, Name: r.Name, Description: r.Description, Driver: r.Spec.Driver, DriverVersion: r.Spec.DriverVersion,
		DriverDigest: r.Spec.DriverDigest, DeploymentFile: r.Spec.Deployment, OnedeployTags: r.Spec.OnedeployTags,
		Fireedge: objectOrEmpty(r.Spec.Fireedge), UserInputs: r.Spec.Schema, UserInputsValues: values, ProviderID: r.ProviderID,
		State: r.State, Tags: lifecycle.Tags(r, values), OneObjects: objects(r), RegistrationTime: r.CreatedAt.Unix(), Historic: history,
		DriverSource: r.Spec.DriverSource, Tool: r.Tool, Since: r.Since.Unix(), Protected: r.Protected, Configured: r.Configured, Resources: resources,
		Holder: activity.Holder, Failure: r.Failure, Pending: r.Pending, InDoubt: r.InDoubt,
	}
	p.addAddresses(r)
	if !r.ExpiresAt.IsZero() {
		p.ExpiresAt = r.ExpiresAt.Unix()
	}
	if r.OpenNebula != nil {
		p.OpenNebula = r.OpenNebula.Endpoint
	}
	if r.Operation != nil {
		p.Operation = string(r.Operation.Kind)
	}
	if r.State == provision.WaitingApproval {
		p.Plan = new(r.Plan())
	}
	p.Interrupted = r.Failure != nil && r.Failure.Interrupted || provision.IsWorking(r.State) && activity.Orphaned
	if provision.IsWorking(r.State) && activity.Holder == "" {
		// Either the run has ended since the record was read, or its end could not be stored.
		again, err := m.Store.Provision(ctx, r.ID)
		p.Interrupted = err == nil && again.Since.Equal(r.Since)
	}
	if activity.Holder == "" || activity.Orphaned {
		p.Next = lifecycle.Next(r)
	}
	return p, nil
}

func objectOrEmpty(value json.RawMessage) json.RawMessage {
	if len(value) == 0 {
		return json.RawMessage("{}")
	}
	return value
}

func objects(r *provision.Record) Objects {
	convert := func(declared []inventory.Object) []Object {
		converted := make([]Object, len(declared))
		for i, object := range declared {
			converted[i] = Object(object)
		}
		return converted
	}
	o := Objects{Hosts: make([]Host, len(r.Hosts)), Networks: convert(r.Objects.Networks), Datastores: convert(r.Objects.Datastores)}
	if r.ClusterID != nil {
		o.Cluster = Cluster{ID: r.ClusterID, Name: r.Name + lifecycle.Suffix(r.ID)}
	}
	for i, host := range r.Hosts {
		o.Hosts[i] = Host{ID: host.ID, Name: host.Address, ResourceID: host.InstanceID, Index: host.Index}
	}
	return o
}

// Logs calls each for every stored event in order, with no gap and no repeat,
// until each returns an error.
func (e *Engine) Logs(ctx context.Context, id string, options LogOptions, each func(Event) error) error {
	m, number, err := e.find(ctx, id)
	if err != nil {
		return err
	}
	for after := options.After; ; {
		// A run stores its last events before it lets the lease go, so the lease is looked at first.
		activity, err := m.Activity(ctx, number)
		if err != nil {
			return err
		}
		events, err := m.Store.Events(ctx, number, after, logPage)
		if err != nil {
			return err
		}
		for _, event := range events {
			if err := each(event); err != nil {
				return err
			}
			after = event.Seq
		}
		if len(events) == logPage {
			continue
		}
		if !options.Follow || activity.Holder == "" {
			return nil
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(logInterval):
		}
	}
}

// Inventory renders a provision's inventory.
func (e *Engine) Inventory(ctx context.Context, id string, options ShowOptions) (*inventory.Inventory, error) {
	m, number, err := e.find(ctx, id)
	if err != nil {
		return nil, err
	}
	return m.Inventory(ctx, number, options.Sensitive)
}

// SSH runs a command, or a login shell, on a host as Ansible would reach it. host
// is an inventory name, an address or an id, and may be empty if there is one host.
func (e *Engine) SSH(ctx context.Context, id, host string, command []string, stdin io.Reader, stdout, stderr io.Writer) (exitCode int, err error) {
	m, number, err := e.find(ctx, id)
	if err != nil {
		return 0, err
	}
	return m.Shell(ctx, number, host, command, stdin, stdout, stderr)
}
