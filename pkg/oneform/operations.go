package oneform

import (
	"cmp"
	"context"
	"errors"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/lifecycle"
)

// Create checks the request, stores a provision and brings it to RUNNING. A
// request that is refused, or whose plan is declined, leaves nothing behind.
func (e *Engine) Create(ctx context.Context, request CreateRequest, run Run) (*Provision, error) {
	source, err := e.source(request.Driver)
	if err != nil {
		return nil, err
	}
	m, err := e.use(ctx)
	if err != nil {
		return nil, err
	}
	id, err := m.Create(ctx, lifecycle.CreateRequest{
		Source: source, Deployment: request.Deployment, Provider: request.Provider, Name: request.Name,
		Description: request.Description, Inputs: lifecycle.Given(request.Inputs), TTL: request.TTL, Protect: request.Protect,
	}, lifecycle.Options(run))
	return outcome(ctx, m, id, err)
}

// Update applies changed inputs. With none, it applies what is pending and repairs drift.
func (e *Engine) Update(ctx context.Context, id string, in Inputs, run Run) (*Provision, error) {
	return e.operate(ctx, id, func(m *lifecycle.Manager, id int) error {
		return m.Update(ctx, id, lifecycle.Given(in), lifecycle.Options(run))
	})
}

// Upgrade moves a provision to the driver with a name or path, or with "" to
// what is now in the place that its driver came from.
func (e *Engine) Upgrade(ctx context.Context, id, driver string, in Inputs, run Run) (*Provision, error) {
	return e.operate(ctx, id, func(m *lifecycle.Manager, id int) error {
		record, err := m.Store.Provision(ctx, id)
		if err != nil {
			return err
		}
		source, err := e.source(cmp.Or(driver, record.Spec.DriverSource))
		if err != nil {
			return err
		}
		return m.Upgrade(ctx, id, source, lifecycle.Given(in), lifecycle.Options(run))
	})
}

// AddHosts adds hosts, and leaves unrelated changes pending.
func (e *Engine) AddHosts(ctx context.Context, id string, request AddHostsRequest, run Run) (*Provision, error) {
	return e.operate(ctx, id, func(m *lifecycle.Manager, id int) error {
		return m.AddHosts(ctx, id, request.Amount, request.Addresses, lifecycle.Options(run))
	})
}

// RemoveHosts destroys exactly the hosts named, and leaves unrelated changes pending.
func (e *Engine) RemoveHosts(ctx context.Context, id string, request RemoveHostsRequest, run Run) (*Provision, error) {
	return e.operate(ctx, id, func(m *lifecycle.Manager, id int) error {
		return m.RemoveHosts(ctx, id, request.Amount, request.IDs, lifecycle.Options(run))
	})
}

// Configure runs the playbook again, without Terraform.
func (e *Engine) Configure(ctx context.Context, id string, request ConfigureRequest, run Run) (*Provision, error) {
	return e.operate(ctx, id, func(m *lifecycle.Manager, id int) error {
		return m.Configure(ctx, id, request.Limit, request.ForgetHostKeys, lifecycle.Options(run))
	})
}

// Retry waits for any tool that an interrupted run left going, and finishes the
// operation. A plan that waits for approval is made again, and waits again.
func (e *Engine) Retry(ctx context.Context, id string, run Run) (*Provision, error) {
	return e.operate(ctx, id, func(m *lifecycle.Manager, id int) error { return m.Retry(ctx, id, lifecycle.Options(run)) })
}

// Approve applies exactly the plan that waits, or refuses it as stale. A planID
// that is not empty must be that plan's.
func (e *Engine) Approve(ctx context.Context, id, planID string, run Run) (*Provision, error) {
	return e.operate(ctx, id, func(m *lifecycle.Manager, id int) error { return m.Approve(ctx, id, planID, lifecycle.Options(run)) })
}

// Deprovision destroys all that a provision has. Its record stays, as DONE.
func (e *Engine) Deprovision(ctx context.Context, id string, run Run) (*Provision, error) {
	return e.operate(ctx, id, func(m *lifecycle.Manager, id int) error { return m.Deprovision(ctx, id, lifecycle.Options(run)) })
}

// Edit changes what a provision is called and how long it lives. It runs no tool.
func (e *Engine) Edit(ctx context.Context, id string, edit Edit) (*Provision, error) {
	return e.operate(ctx, id, func(m *lifecycle.Manager, id int) error { return m.Edit(ctx, id, lifecycle.Edit(edit)) })
}

// Cancel stops a run, in any process, and waits for it. With none going on, it
// drops a plan that waits for approval.
func (e *Engine) Cancel(ctx context.Context, id string) (*Provision, error) {
	return e.operate(ctx, id, func(m *lifecycle.Manager, id int) error { return m.Cancel(ctx, id) })
}

// Delete forgets a provision that has no resources. If it was forced to forget
// one that has, the result is the file that the state was saved in.
func (e *Engine) Delete(ctx context.Context, id string, options DeleteOptions) (stateFile string, err error) {
	m, number, err := e.find(ctx, id)
	if err != nil {
		return "", err
	}
	return m.Delete(ctx, number, options.Force, options.StateFile)
}

// Drift returns the resources that have changed or vanished outside Terraform. It changes nothing.
func (e *Engine) Drift(ctx context.Context, id string, run Run) ([]Change, error) {
	m, number, err := e.find(ctx, id)
	if err != nil {
		return nil, err
	}
	return m.Drift(ctx, number, lifecycle.Options(run))
}

// Reap tears down every expired provision that is not protected, and goes on
// after a failure. It returns each expired provision as it then stands.
func (e *Engine) Reap(ctx context.Context, run Run) ([]*Provision, error) {
	expired, err := e.Expired(ctx)
	if err != nil {
		return nil, err
	}
	m, err := e.use(ctx)
	if err != nil {
		return nil, err
	}
	var faults diag.List
	for i, p := range expired {
		if p.Protected || ctx.Err() != nil {
			continue
		}
		reaped, err := outcome(ctx, m, p.ID, m.Reap(ctx, p.ID, lifecycle.Options(run)))
		expired[i] = cmp.Or(reaped, p)
		for _, fault := range diag.From(err) {
			fault.Summary = p.Name + ": " + fault.Summary
			faults = append(faults, fault)
		}
	}
	return expired, cmp.Or(faults.Err(), context.Cause(ctx))
}

func (e *Engine) operate(ctx context.Context, ref string, operation func(*lifecycle.Manager, int) error) (*Provision, error) {
	m, id, err := e.find(ctx, ref)
	if err != nil {
		return nil, err
	}
	return outcome(ctx, m, id, operation(m, id))
}

// outcome returns a provision as an operation left it, with the operation's error.
func outcome(ctx context.Context, m *lifecycle.Manager, id int, failure error) (*Provision, error) {
	p, err := show(ctx, m, id, ShowOptions{})
	if errors.Is(err, ErrNotFound) && failure != nil {
		return nil, failure
	}
	return p, cmp.Or(failure, err)
}
