package lifecycle

import (
	"cmp"
	"context"
	"time"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/provision"
	"github.com/oneform-go/oneform/pkg/internal/store"
)

// begin records a new operation and carries it out.
func (r *run) begin(ctx context.Context, op provision.Operation, proposed *provision.Inputs, description string, also ...write) error {
	if r.record.State == provision.WaitingApproval {
		r.log(provision.LevelWarning, "The plan that was waiting for approval is stale now, and is discarded")
	}
	r.record.Begin(op, proposed)
	return r.drive(ctx, append(also, r.note(string(op.Kind), "%s", description))...)
}

// drive takes the record's operation from the step that it has reached to its
// end. first is stored with the first checkpoint.
func (r *run) drive(ctx context.Context, first ...write) error {
	op := r.record.Operation
	if err := r.checkProtection(op); err != nil {
		return err
	}
	if op.Step != provision.StepPlan {
		state := provision.Configuring
		if op.Step == provision.StepRegister {
			state = provision.ConfiguringOne
		}
		if err := r.enter(ctx, state, first...); err != nil {
			return err
		}
		if err := r.prepareCommitted(ctx); err != nil {
			return err
		}
		return r.afterApply(ctx)
	}

	first = append(first, r.blob(store.BlobPlan, nil), r.blob(store.BlobPlanFiles, nil))
	if op.Kind == provision.Deprovision && !r.record.Applied && !op.Hold {
		return r.tearDownNothing(ctx, first)
	}
	if err := r.enter(ctx, provision.Init, first...); err != nil {
		return err
	}
	file, err := r.makePlan(ctx)
	if err != nil {
		return err
	}
	if op.Hold {
		return r.hold(ctx, file)
	}
	if err := r.confirm(ctx, r.record.Plan()); err != nil {
		return err
	}
	return r.carryOut(ctx, file)
}

// makePlan initialises, plans and checks the plan, and returns the saved plan's file.
func (r *run) makePlan(ctx context.Context) (string, error) {
	spec, values := r.record.Intended()
	if err := r.load(ctx, &r.subject, spec, values); err != nil {
		return "", err
	}
	playbookChecked, err := r.startPreflight(ctx)
	if err != nil {
		return "", err
	}
	file, err := r.planOperation(ctx, spec, values)
	if err = cmp.Or(err, playbookChecked()); err != nil {
		return "", err
	}
	return file, r.checkSurroundings(ctx)
}

func (r *run) confirm(ctx context.Context, plan provision.Plan) error {
	if r.opts.Confirm == nil {
		return nil
	}
	yes, err := r.opts.Confirm(ctx, plan)
	if err == nil && !yes {
		return ErrDeclined
	}
	return err
}

// carryOut applies the saved plan and does all that follows.
func (r *run) carryOut(ctx context.Context, planFile string, also ...write) error {
	if err := r.commit(ctx, also); err != nil {
		return err
	}
	if r.record.Operation.Kind == provision.Deprovision {
		return r.tearDown(ctx, planFile)
	}
	if err := r.retireHosts(ctx); err != nil {
		return err
	}
	if err := r.apply(ctx, planFile); err != nil {
		return err
	}
	if err := r.takeHosts(ctx); err != nil {
		return err
	}
	return r.afterApply(ctx)
}

func (r *run) afterApply(ctx context.Context) error {
	op := r.record.Operation
	if op.Step == provision.StepRegister {
		if err := r.register(ctx); err != nil {
			return err
		}
	}
	outcome := "%s finished"
	if op.SkipConfigure {
		outcome += ", without Ansible"
	} else if err := r.configure(ctx); err != nil {
		return err
	}
	r.record.Operation = nil
	return r.enter(ctx, provision.Running, r.note("running", outcome, op.Kind))
}

func (r *run) checkProtection(op *provision.Operation) error {
	tearsDown := op.Kind == provision.Deprovision || len(op.Remove)+len(op.Replace) > 0 || r.opts.AllowReplace
	if r.record.Protected && tearsDown && op.Step == provision.StepPlan {
		return r.protectedError()
	}
	return nil
}

func (r *run) protectedError() error {
	return diag.Errorf("provision %d is protected, so none of its hosts may be torn down", r.id).
		Fix("lift the protection with `oneform provision update %d --protect=false`", r.id)
}

// requireLive refuses a change to a provision that has been torn down.
func (r *run) requireLive() error {
	if r.record.State == provision.Done {
		return diag.Errorf("provision %d was torn down at %s", r.id, r.record.Since.Format(time.DateTime)).Fix("create a new one")
	}
	return nil
}

// requireApplied refuses a change that needs the hosts to be as the record has them.
func (r *run) requireApplied(status provision.Status) error {
	if err := r.requireLive(); err != nil {
		return err
	}
	if op := status.Operation; op != nil && op.Step != provision.StepConfigure {
		return diag.Errorf("provision %d is in %s, with its %s unfinished", r.id, status.State, op.Kind).Fix("first run `%s`", next(r.id, status))
	}
	return nil
}
