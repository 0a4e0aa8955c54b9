package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/oneform-go/oneform/pkg/cli/internal/view"
	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/oneform"
)

func (a *app) retryCommand() *cobra.Command {
	var flags runFlags
	cmd := a.onProvision(&cobra.Command{
		Use:   "retry ID",
		Short: "Finish a failed or interrupted operation",
		Long: `Wait for whatever is still running, then go on from the stage that failed. Nothing is made
twice, and after a failed playbook Terraform does not run again.`,
		Example: examples(`
oneform provision retry edge
oneform provision retry edge --skip-configure --yes`),
		RunE: a.withEngine(func(ctx context.Context, engine *oneform.Engine, args []string) error {
			return a.operate(flags, func(run oneform.Run) (*oneform.Provision, error) { return engine.Retry(ctx, args[0], run) })
		}),
	})
	flags.register(cmd, "allow-replace", "force", "skip-configure")
	return cmd
}

func (a *app) cancelCommand() *cobra.Command {
	cmd := a.onProvision(&cobra.Command{
		Use:     "cancel ID",
		Short:   "Stop a run, or discard a waiting plan",
		Long:    `Ask the run to stop, and wait until Terraform has saved its state. A waiting plan is discarded.`,
		Example: examples(`oneform provision cancel edge`),
		RunE: a.withEngine(func(ctx context.Context, engine *oneform.Engine, args []string) error {
			p, err := engine.Cancel(ctx, args[0])
			if p != nil {
				a.result = p
			}
			if err != nil {
				return err
			}
			a.show(p, func(out *view.Printer) { out.Cancelled(p) })
			return nil
		}),
	})
	acceptYes(cmd)
	return cmd
}

func (a *app) stateCommand() *cobra.Command {
	cmd := group("state", "List, print and restore versions of the Terraform state", `
oneform provision state list edge
oneform provision state restore edge 4`)
	cmd.AddCommand(a.stateListCommand(), a.statePullCommand(), a.stateRestoreCommand())
	return cmd
}

func (a *app) stateListCommand() *cobra.Command {
	return a.onProvision(&cobra.Command{
		Use: "list ID", Aliases: []string{"ls"}, Short: "List the stored versions",
		Example: examples(`oneform provision state list edge`),
		RunE: a.withEngine(func(ctx context.Context, engine *oneform.Engine, args []string) error {
			versions, err := engine.States(ctx, args[0])
			if err != nil {
				return err
			}
			a.show(orEmpty(versions), func(out *view.Printer) {
				if len(versions) == 0 {
					a.stderr.Linef("No state is stored for this provision.")
					return
				}
				out.States(versions)
			})
			return nil
		}),
	})
}

func stateVersion(id, text string) (int, error) {
	version, err := strconv.Atoi(text)
	if err != nil || version < 1 {
		return 0, usagef("`oneform provision state list "+id+"` shows them", "%q is not a version's number", text)
	}
	return version, nil
}

func (a *app) statePullCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "pull ID [VERSION]",
		Short: "Print the state, secrets included",
		Example: examples(`
(umask 077; oneform provision state pull edge > edge.tfstate)
oneform provision state pull edge 4`),
		Args: arguments(1, 2), ValidArgsFunction: firstArgument(a.provisionNames),
		RunE: a.withEngine(func(ctx context.Context, engine *oneform.Engine, args []string) (err error) {
			var version int
			if len(args) == 2 {
				if version, err = stateVersion(args[0], args[1]); err != nil {
					return err
				}
			}
			state, err := engine.State(ctx, args[0], version)
			if err != nil {
				return err
			}
			if a.json && !json.Valid(state) {
				return diag.Errorf("this version is damaged, and is not JSON").Fix("leave out --json to get it as it is")
			}
			a.stderr.Diagnostics(diag.List{diag.Warningf("the state is printed in the clear, with any secrets that it holds")})
			a.show(json.RawMessage(state), func(out *view.Printer) { out.Document(string(state)) })
			return nil
		}),
	}
}

func (a *app) stateRestoreCommand() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:   "restore ID VERSION",
		Short: "Make an earlier version the current state",
		Long: `Store that version again as the newest; the others are kept. No machine is touched, and a
resource that the version lacks is no longer tracked.`,
		Example: examples(`oneform provision state restore edge 4`),
		Args:    arguments(2, 2), ValidArgsFunction: firstArgument(a.provisionNames),
		RunE: a.withEngine(func(ctx context.Context, engine *oneform.Engine, args []string) error {
			version, err := stateVersion(args[0], args[1])
			if err != nil {
				return err
			}
			question := fmt.Sprintf("Restore state version %d of %s? Resources that it lacks will no longer be tracked.", version, args[0])
			if err := a.confirm(ctx, yes, question); err != nil {
				return err
			}
			var p *oneform.Provision
			_, err = a.watch(runFlags{yes: true}, func(run oneform.Run) (err error) {
				p, err = engine.RestoreState(ctx, args[0], version, run)
				return err
			})
			if p != nil {
				a.result = p
			}
			if err != nil {
				return err
			}
			a.show(p, func(out *view.Printer) {
				out.Successf("Restored state version %d of provision %s, with %s", version, view.Title(p), view.Count(p.Resources, "resource"))
				out.Linef("  To see what differs from it: oneform provision plan %d", p.ID)
			})
			return nil
		}),
	}
	yesFlag(cmd, &yes)
	return cmd
}
