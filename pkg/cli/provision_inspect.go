package cli

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/oneform-go/oneform/pkg/cli/internal/view"
	"github.com/oneform-go/oneform/pkg/internal/provision"
	"github.com/oneform-go/oneform/pkg/inventory"
	"github.com/oneform-go/oneform/pkg/oneform"
)

func (a *app) listCommand() *cobra.Command {
	var options oneform.ListOptions
	cmd := &cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List provisions",
		Example: examples(`
oneform provision list
oneform provision list --all --json`),
		Args: arguments(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.withEngine(func(ctx context.Context, engine *oneform.Engine, _ []string) error {
			list, err := engine.Provisions(ctx, options)
			if err != nil {
				return err
			}
			a.show(orEmpty(list), func(out *view.Printer) {
				if len(list) == 0 {
					a.stderr.Linef("No provisions. `oneform provision create local` makes one on this machine.")
					return
				}
				out.Provisions(list)
			})
			return nil
		}),
	}
	cmd.Flags().BoolVarP(&options.All, "all", "a", false, "Include those that are DONE")
	return cmd
}

func (a *app) showCommand() *cobra.Command {
	var options oneform.ShowOptions
	cmd := a.onProvision(&cobra.Command{
		Use:   "show ID",
		Short: "Show where a provision stands, and why",
		Long: `Show the state and since when, who is working on it, the cause of a failure and the next
command, then the hosts, the inputs and the history.`,
		Example: examples(`
oneform provision show edge
oneform provision show 1 --json`),
		RunE: a.withEngine(func(ctx context.Context, engine *oneform.Engine, args []string) error {
			p, err := engine.Provision(ctx, args[0], options)
			if err != nil {
				return err
			}
			a.show(p, func(out *view.Printer) { out.Provision(p) })
			return nil
		}),
	})
	sensitiveFlag(cmd, &options.Sensitive)
	return cmd
}

func (a *app) logsCommand() *cobra.Command {
	var (
		options oneform.LogOptions
		all     bool
	)
	cmd := a.onProvision(&cobra.Command{
		Use:   "logs ID",
		Short: "Print a provision's log",
		Example: examples(`
oneform provision logs edge --follow
oneform provision logs edge --all --json`),
		RunE: a.withEngine(func(ctx context.Context, engine *oneform.Engine, args []string) error {
			events := []oneform.Event{}
			err := engine.Logs(ctx, args[0], options, func(e oneform.Event) error {
				switch {
				case e.Level == provision.LevelDebug && !all:
				case a.json:
					events = append(events, e)
				default:
					a.stdout.LogEntry(e)
				}
				return a.stdout.Err()
			})
			a.result = events
			// Ctrl-C is how a person stops following, and finish judges a failed write.
			if options.Follow && ctx.Err() != nil || errors.Is(err, a.stdout.Err()) {
				return nil
			}
			return err
		}),
	})
	cmd.Flags().BoolVarP(&all, "all", "a", false, "Include debug events")
	cmd.Flags().BoolVarP(&options.Follow, "follow", "f", false, "Go on printing until the current run ends")
	return cmd
}

func (a *app) inventoryCommand() *cobra.Command {
	var options oneform.ShowOptions
	cmd := a.onProvision(&cobra.Command{
		Use:   "inventory ID",
		Short: "Print the Ansible inventory",
		Example: examples(`
oneform provision inventory edge
oneform provision inventory edge --sensitive --json`),
		RunE: a.withEngine(func(ctx context.Context, engine *oneform.Engine, args []string) error {
			inv, err := engine.Inventory(ctx, args[0], options)
			if err != nil {
				return err
			}
			a.showInventory(inv)
			return nil
		}),
	})
	sensitiveFlag(cmd, &options.Sensitive)
	return cmd
}

func (a *app) showInventory(inv *inventory.Inventory) {
	a.show(inv, func(out *view.Printer) { out.Document(string(inv.YAML())) })
}

func (a *app) sshCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ssh ID [HOST] [-- COMMAND...]",
		Short: "Open a shell or run a command on a host",
		Long: `Connect with the user, port, key and pinned host key that Ansible uses. HOST is an inventory
name, an address or a host id, and may be left out when there is one host. The exit code
is the command's.`,
		Example: examples(`
oneform provision ssh edge 192.0.2.14
oneform provision ssh edge 2 -- uptime`),
		Args: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				args = args[:dash]
			}
			return arguments(1, 2)(cmd, args)
		},
		ValidArgsFunction: a.completeProvisionAndHost,
	}
	cmd.RunE = a.withEngine(func(ctx context.Context, engine *oneform.Engine, args []string) error {
		var command []string
		if dash := cmd.ArgsLenAtDash(); dash >= 0 {
			args, command = args[:dash], args[dash:]
		}
		// The files themselves go to ssh, which looks for a terminal behind them.
		var stdout, stderr io.Writer = os.Stdout, os.Stderr
		var outText, errText bytes.Buffer
		if a.json {
			if len(command) == 0 {
				return usagef("add -- COMMAND, or leave out --json", "a shell has no JSON form")
			}
			stdout, stderr = &outText, &errText
		}
		code, err := engine.SSH(ctx, args[0], strings.Join(args[1:], ""), command, os.Stdin, stdout, stderr)
		if err != nil {
			return err
		}
		a.result = map[string]any{"exit_code": code, "stdout": outText.String(), "stderr": errText.String()}
		return exitError(code)
	})
	return cmd
}

func (a *app) driftCommand() *cobra.Command {
	return a.onProvision(&cobra.Command{
		Use:   "drift ID",
		Short: "Report resources that changed or vanished",
		Long:  `Compare the real resources with the state, and change nothing. The exit code is 3 if any differ.`,
		Example: examples(`
oneform provision drift edge
oneform provision drift edge --json`),
		RunE: a.withEngine(func(ctx context.Context, engine *oneform.Engine, args []string) error {
			var changes []oneform.Change
			if _, err := a.watch(runFlags{}, func(run oneform.Run) (err error) {
				changes, err = engine.Drift(ctx, args[0], run)
				return err
			}); err != nil {
				return err
			}
			a.show(map[string]any{"drifted": len(changes) > 0, "changes": orEmpty(changes)}, func(out *view.Printer) {
				if len(changes) == 0 {
					out.Successf("No drift")
					return
				}
				out.Failuref("%s drifted", view.Count(len(changes), "resource"))
				out.Changes(changes)
				out.Linef("To plan the repair: oneform provision plan %s", args[0])
			})
			if len(changes) > 0 {
				return exitError(exitDrift)
			}
			return nil
		}),
	})
}
