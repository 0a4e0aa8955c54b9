package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/oneform-go/oneform/pkg/cli/internal/view"
	"github.com/oneform-go/oneform/pkg/oneform"
)

// runFlags say how an operation is approved and what it may do.
type runFlags struct {
	yes bool
	run oneform.Run
}

// register adds --yes and the named flags.
func (f *runFlags) register(cmd *cobra.Command, names ...string) {
	yesFlag(cmd, &f.yes)
	for _, name := range names {
		switch name {
		case "plan":
			cmd.Flags().BoolVar(&f.run.Hold, name, false, "Save the plan and wait for \"provision approve\"")
		case "allow-replace":
			cmd.Flags().BoolVar(&f.run.AllowReplace, name, false, "Let the plan destroy or replace hosts that were not named")
		case "force":
			cmd.Flags().BoolVar(&f.run.Force, name, false, "Delete OpenNebula VMs and images that are in the way, and stop tracking what has vanished or cannot be given back")
		case "skip-configure":
			cmd.Flags().BoolVar(&f.run.SkipConfigure, name, false, "Leave Ansible out")
		}
	}
}

// registerChange adds the flags of an operation that plans a change to a provision.
func (f *runFlags) registerChange(cmd *cobra.Command) {
	f.register(cmd, "plan", "allow-replace", "force", "skip-configure")
}

// agreed reports whether the operation needs no question. A held plan changes nothing.
func (f *runFlags) agreed() bool { return f.yes || f.run.Hold }

// watch calls work with a Run whose events and plans go to stderr. It returns
// the last stage that was worked in.
func (a *app) watch(f runFlags, work func(oneform.Run) error) (oneform.State, error) {
	progress := a.stderr.Progress()
	a.progress.Store(progress)
	run := f.run
	run.Events = progress.Event
	if !run.Hold {
		run.Confirm = func(ctx context.Context, plan oneform.Plan) (bool, error) {
			progress.Pause()
			a.stderr.Plan(plan)
			if err := a.canConfirm(f.yes); f.yes || err != nil {
				return err == nil, err
			}
			// Ctrl-C at the question is a no: Terraform is not running.
			if !a.progress.CompareAndSwap(progress, nil) {
				return false, nil
			}
			defer a.progress.Store(progress)
			agreed, _ := a.asker().Confirm(ctx, "Apply this plan?")
			return agreed, nil
		}
	}
	err := work(run)
	a.stopProgress(err == nil)
	return progress.Stage(), err
}

// operate runs one operation on a provision, and says how it ended.
func (a *app) operate(f runFlags, operation func(oneform.Run) (*oneform.Provision, error)) error {
	if err := a.canConfirm(f.agreed()); err != nil {
		return err
	}
	var p *oneform.Provision
	stage, err := a.watch(f, func(run oneform.Run) (err error) {
		p, err = operation(run)
		return err
	})
	if p == nil {
		return err
	}
	a.result = p
	if errors.Is(err, oneform.ErrDeclined) {
		return err
	}
	if err != nil {
		a.stderr.Diagnostics(explain(err))
		a.stderr.Stopped(p, stage)
		return reportedError{err}
	}
	if f.run.Hold && p.Plan != nil {
		a.stderr.Plan(*p.Plan)
	}
	a.show(p, func(out *view.Printer) { out.Outcome(p) })
	return nil
}
