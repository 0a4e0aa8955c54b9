package lifecycle

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/provision"
	"github.com/oneform-go/oneform/pkg/internal/secret"
	"github.com/oneform-go/oneform/pkg/internal/store"
	"github.com/oneform-go/oneform/pkg/internal/terraform"
)

// CreateRequest describes a new provision. oneform.CreateRequest documents it.
type CreateRequest struct {
	Source      Source
	Deployment  string
	Provider    string
	Name        string
	Description string
	Inputs      Given
	TTL         time.Duration
	Protect     bool
}

// Create checks a request, stores the provision and brings it up. The id is 0
// when the request was refused, and nothing is stored then.
func (m *Manager) Create(ctx context.Context, request CreateRequest, opts Options) (int, error) {
	s, provider, err := m.draft(ctx, request, opts)
	if err != nil {
		return 0, err
	}
	held, err := m.storeNew(ctx, s, provider)
	if err != nil {
		return 0, err
	}
	return s.record.ID, m.holding(ctx, held, opts, func(ctx context.Context, r *run) error {
		r.driver, r.inputs = s.driver, s.inputs
		return r.drive(ctx)
	})
}

// draft makes the records of a request, and reports all that is wrong with it at once.
func (m *Manager) draft(ctx context.Context, request CreateRequest, opts Options) (_ *subject, provider *provision.Provider, err error) {
	d := request.Source.Driver
	if request.Provider != "" {
		if provider, err = m.FindProvider(ctx, request.Provider); err != nil {
			return nil, nil, err
		}
		if provider.Spec.Driver != d.Name() {
			return nil, nil, diag.Errorf("provider %q is for the driver %s, not %s", provider.Name, provider.Spec.Driver, d.Name()).
				Fix("choose another from `oneform provider list`, or leave --provider out")
		}
	}
	submitted, submitErr := m.submit(ctx, request.Source, request.Deployment, provider, provision.Inputs{}, request.Inputs)
	tool, toolErr := terraform.Find(ctx, m.settings.Terraform, "")
	faults := slices.Concat(checkName(request.Name), checkTTL(request.TTL), diag.From(submitErr), diag.From(toolErr))
	if faults.HasErrors() {
		return nil, nil, faults
	}

	now, op := time.Now(), opts.operation(provision.Create)
	record := &provision.Record{
		Name: request.Name, Description: request.Description, Tool: tool.Kind, CreatedAt: now, ExpiresAt: expiry(request.TTL),
		Protected: request.Protect, Spec: submitted.spec, Status: provision.Status{State: provision.Pending, Since: now, Operation: &op},
		Private: &provision.Private{Inputs: *submitted.values},
	}
	s := &subject{record: record, spec: submitted.spec, driver: d, inputs: submitted.inputs, redactor: &secret.Redactor{}}
	s.redactor.Add(s.inputs.secrets()...)
	if err := m.bindOpenNebula(ctx, s); err != nil {
		return nil, nil, s.redactor.Diagnostics(diag.From(err))
	}
	_, err = m.rehearse(ctx, s)
	if faults = diag.From(err); !opts.SkipConfigure {
		faults = append(faults, m.checkAnsible(s)...)
	}
	if faults.HasErrors() {
		return nil, nil, faults
	}
	if provider == nil {
		if provider, err = newProvider(request.Source, submitted.inputs); err != nil {
			return nil, nil, err
		}
		provider.Implicit = true
	}
	return s, provider, nil
}

// storeNew stores a provision with its lease already taken, so that nobody sees it without a holder.
func (m *Manager) storeNew(ctx context.Context, s *subject, provider *provision.Provider) (claim, error) {
	held, record := claim{fresh: true}, s.record
	err := m.Store.Write(ctx, func(tx *store.Tx) (err error) {
		// A run directory with no record holds the state of a database that was moved away.
		for record.ID == 0 || slices.Contains(m.root.Used(), record.ID) {
			if record.ID, err = tx.NextID("provision"); err != nil {
				return err
			}
		}
		if record.Name == "" {
			record.Name, err = freeName(s.spec.Driver+"-"+strconv.Itoa(record.ID), func(name string) (bool, error) { return tx.NameTaken(name, 0) })
			if err != nil {
				return err
			}
		}
		if provider.ID == 0 {
			err = storeProvider(tx, provider, record.Name)
		} else {
			_, err = tx.Provider(provider.ID)
		}
		if err != nil {
			return err
		}
		record.ProviderID = provider.ID
		if held.lock, err = m.root.Dir(record.ID).Own(); err != nil {
			return err
		}
		if held.lease, err = tx.Acquire(record.ID, m.owner(string(provision.Create)), m.root.Node); err != nil {
			return err
		}
		if err := cmp.Or(tx.PutDriver(s.driver.Digest(), s.driver.Archive()), tx.SaveProvision(record)); err != nil {
			return err
		}
		return tx.AddHistory(record.ID, provision.Entry{
			Action: string(provision.Create), Time: record.CreatedAt.Unix(), By: m.actor,
			Description: "from driver " + s.spec.Driver + " " + s.spec.DriverVersion + ", deployment " + s.spec.Deployment,
		})
	})
	if err != nil && held.lock != nil {
		_ = held.lock.Close()
	}
	return held, err
}

func checkTTL(ttl time.Duration) diag.List {
	if ttl < 0 {
		return diag.List{diag.Errorf("the time to live, %s, is in the past", ttl).Fix("give one such as 8h, or 0 for none")}
	}
	return nil
}

func expiry(ttl time.Duration) time.Time {
	if ttl == 0 {
		return time.Time{}
	}
	return time.Now().Add(ttl)
}
