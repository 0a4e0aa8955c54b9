package cli

import (
	"context"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/oneform-go/oneform/pkg/cli/internal/view"
	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/provision"
	"github.com/oneform-go/oneform/pkg/oneform"
)

func (a *app) deprovisionCommand() *cobra.Command {
	var flags runFlags
	cmd := a.onProvision(&cobra.Command{
		Use: "deprovision ID", SuggestFor: []string{"destroy", "teardown", "down"},
		Short: "Destroy all of a provision's resources",
		Long:  `Destroy everything that the provision tracks, in whatever state it is. Its record stays, as DONE.`,
		Example: examples(`
oneform provision deprovision edge
oneform provision deprovision edge --plan`),
		RunE: a.withEngine(func(ctx context.Context, engine *oneform.Engine, args []string) error {
			return a.operate(flags, func(run oneform.Run) (*oneform.Provision, error) { return engine.Deprovision(ctx, args[0], run) })
		}),
	})
	flags.register(cmd, "plan", "force")
	return cmd
}

// deleted is the JSON of a provision or provider that is no more.
type deleted struct {
	ID        int    `json:"id"`
	Name      string `json:"name"`
	Deleted   bool   `json:"deleted"`
	StateFile string `json:"state_file,omitempty"`
}

func (a *app) deleteCommand() *cobra.Command {
	var (
		options oneform.DeleteOptions
		yes     bool
	)
	cmd := a.onProvision(&cobra.Command{
		Use:   "delete ID",
		Short: "Forget a provision, with its log and states",
		Long: `Delete the record. This destroys nothing, so it is refused while resources exist. With
--force the state is first saved to a file, in the clear, and the resources live on untracked.`,
		Example: examples(`
oneform provision delete edge
oneform provision delete edge --force --state-file edge.tfstate`),
		RunE: a.withEngine(func(ctx context.Context, engine *oneform.Engine, args []string) error {
			if options.StateFile != "" && !options.Force {
				return usagef("add --force, or use `oneform provision state pull`", "--state-file needs --force")
			}
			p, err := engine.Provision(ctx, args[0], oneform.ShowOptions{})
			if err != nil {
				return err
			}
			a.result = p
			question := "Delete provision " + view.Title(p) + ", with its log and states?"
			if p.Resources > 0 {
				if !options.Force {
					// The engine would refuse this too, but only after the question.
					return diag.Errorf("provision %s still has %s", view.Title(p), view.Count(p.Resources, "resource")).
						Fix("run `oneform provision deprovision %d` first; or give --force to save its state to a file and leave them running", p.ID)
				}
				question = "Forget provision " + view.Title(p) + ", and leave " + view.Count(p.Resources, "resource") + " running untracked?"
			}
			if err := a.confirm(ctx, yes, question); err != nil {
				return err
			}
			stateFile, err := engine.Delete(ctx, args[0], options)
			if err != nil {
				return err
			}
			a.show(deleted{p.ID, p.Name, true, stateFile}, func(out *view.Printer) {
				out.Successf("Deleted provision %s", view.Title(p))
				if stateFile != "" {
					out.Linef("%s Nothing was destroyed. The Terraform state, with any secrets in the clear, is in %s", out.Caution("!"), stateFile)
				}
			})
			return nil
		}),
	})
	cmd.Flags().BoolVar(&options.Force, "force", false, "Forget it although resources exist, after saving its state")
	cmd.Flags().StringVar(&options.StateFile, "state-file", "", "The new `FILE` for that state (default: one in this directory)")
	yesFlag(cmd, &yes)
	return cmd
}

// reaped is the JSON of `reap`.
type reaped struct {
	DryRun bool `json:"dry_run"`
	// Provisions are those that had expired, as they now stand.
	Provisions []*oneform.Provision `json:"provisions"`
}

func (a *app) reapCommand() *cobra.Command {
	var (
		flags  runFlags
		dryRun bool
	)
	cmd := &cobra.Command{
		Use:   "reap",
		Short: "Tear down the provisions whose --ttl has passed",
		Long: `Tear down each expired provision that is not protected, going on after a failure. Nothing
expires by itself: run this from cron or a timer.`,
		Example: examples(`
oneform reap --dry-run
oneform reap --yes`),
		Args: arguments(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.withEngine(func(ctx context.Context, engine *oneform.Engine, _ []string) error {
			if err := a.canConfirm(flags.yes || dryRun); err != nil {
				return err
			}
			expired, err := engine.Expired(ctx)
			if err != nil {
				return err
			}
			if !dryRun && len(expired) > 0 {
				expired, err = a.reap(ctx, engine, flags, expired)
			}
			a.show(reaped{dryRun, orEmpty(expired)}, func(out *view.Printer) {
				if len(expired) > 0 {
					out.Provisions(expired)
				} else if err == nil {
					a.stderr.Linef("Nothing has expired.")
				}
			})
			return err
		}),
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "Only list what has expired")
	flags.register(cmd)
	return cmd
}

func (a *app) reap(ctx context.Context, engine *oneform.Engine, flags runFlags, expired []*oneform.Provision) (after []*oneform.Provision, err error) {
	_, err = a.watch(flags, func(run oneform.Run) (err error) {
		// A plan does not name its provision, so say whose turn it is.
		show, current := run.Events, -1
		run.Events = func(e oneform.Event) {
			if e.Provision != current {
				current = e.Provision
				show(oneform.Event{Time: time.Now(), Stage: e.Stage, Kind: provision.EventMessage, Level: provision.LevelInfo, Message: "Tearing down provision " + titleOf(expired, current)})
			}
			show(e)
		}
		after, err = engine.Reap(ctx, run)
		return err
	})
	return after, err
}

func titleOf(list []*oneform.Provision, id int) string {
	for _, p := range list {
		if p.ID == id {
			return view.Title(p)
		}
	}
	return strconv.Itoa(id)
}
