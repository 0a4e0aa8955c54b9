package cli

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/oneform-go/oneform/pkg/cli/internal/view"
	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/oneform"
)

func (a *app) updateCommand() *cobra.Command {
	var (
		labels labelFlags
		in     inputFlags
		flags  runFlags
	)
	cmd := a.onProvision(&cobra.Command{
		Use:   "update ID",
		Short: "Change inputs, or the name, lifetime and protection",
		Long: `Plan and apply new inputs; the others keep their values. With none, apply what is pending
and repair drift. With only --name, --description, --ttl or --protect, no tool runs.`,
		Example: examples(`
oneform provision update edge --var size=large
oneform provision update edge --var image=debian-13 --allow-replace
oneform provision update edge --ttl 2d --protect=false`),
	})
	cmd.RunE = a.withEngine(func(ctx context.Context, engine *oneform.Engine, args []string) error {
		edits := strings.Join(changed(cmd, "name", "description", "ttl", "protect"), ", ")
		if edits == "" {
			return a.update(ctx, engine, args[0], &in, flags)
		}
		if flags.run.Hold {
			return usagef("make the two changes in two commands", "%s cannot wait in a plan", edits)
		}
		if in.used() || changed(cmd, "allow-replace", "force", "skip-configure") != nil {
			// The edit comes last, so that a declined plan changes nothing at all.
			if err := a.update(ctx, engine, args[0], &in, flags); err != nil {
				if _, shown := errors.AsType[reportedError](err); shown {
					a.stderr.Diagnostics(diag.List{diag.Warningf("%s did not take effect", edits)})
				}
				return err
			}
		}
		p, err := engine.Edit(ctx, args[0], labels.edit(cmd))
		if err != nil {
			return err
		}
		a.show(p, func(out *view.Printer) {
			out.Successf("Updated provision %s: %s", view.Title(p), strings.ReplaceAll(edits, "--", ""))
		})
		return nil
	})
	labels.register(cmd)
	in.register(cmd, a.provisionSchema)
	flags.registerChange(cmd)
	return cmd
}

// edit holds the labels that were given.
func (f *labelFlags) edit(cmd *cobra.Command) oneform.Edit {
	var edit oneform.Edit
	if cmd.Flags().Changed("name") {
		edit.Name = &f.name
	}
	if cmd.Flags().Changed("description") {
		edit.Description = &f.description
	}
	if cmd.Flags().Changed("ttl") {
		edit.TTL = new(time.Duration(f.ttl))
	}
	if cmd.Flags().Changed("protect") {
		edit.Protect = &f.protect
	}
	return edit
}

func (a *app) update(ctx context.Context, engine *oneform.Engine, id string, in *inputFlags, flags runFlags) error {
	p, err := engine.Provision(ctx, id, oneform.ShowOptions{})
	if err != nil {
		return err
	}
	schema, err := storedSchema(p.UserInputs)
	if err != nil {
		return err
	}
	set, err := a.readInputs(in, schema)
	if err != nil {
		return err
	}
	return a.operate(flags, func(run oneform.Run) (*oneform.Provision, error) { return engine.Update(ctx, id, set.Inputs(), run) })
}

func (a *app) upgradeCommand() *cobra.Command {
	var (
		in    inputFlags
		flags runFlags
	)
	cmd := &cobra.Command{
		Use:   "upgrade ID [DRIVER]",
		Short: "Move to a newer driver",
		Long: `A provision keeps a snapshot of its driver. Take a new one, from DRIVER or from where the
first came, show the differences and the plan, and apply it.`,
		Example: examples(`
oneform provision upgrade edge
oneform provision upgrade edge ./v2/mycloud --var disk=40`),
		Args: arguments(1, 2),
		ValidArgsFunction: func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
			if len(args) == 0 {
				return firstArgument(a.provisionNames)(cmd, args, prefix)
			}
			return a.completeDriver(cmd, args[1:], prefix)
		},
		RunE: a.withEngine(func(ctx context.Context, engine *oneform.Engine, args []string) error {
			return a.upgrade(ctx, engine, args[0], strings.Join(args[1:], ""), &in, flags)
		}),
	}
	in.register(cmd, a.provisionSchema)
	flags.registerChange(cmd)
	return cmd
}

func (a *app) upgrade(ctx context.Context, engine *oneform.Engine, id, source string, in *inputFlags, flags runFlags) error {
	p, err := engine.Provision(ctx, id, oneform.ShowOptions{})
	if err != nil {
		return err
	}
	d, err := engine.Driver(cmp.Or(source, p.DriverSource))
	if err != nil {
		return err
	}
	schema := withoutConnection(d.Schema(p.DeploymentFile))
	set, err := a.readInputs(in, schema)
	if err != nil {
		return err
	}
	if a.interactive() {
		// A stored value stands in for a default, so only new inputs are asked for.
		for i, input := range schema {
			if stored, ok := p.UserInputsValues[input.Name]; ok {
				schema[i].Default, schema[i].Mandatory = stored, false
			}
		}
		if err := a.asker().Inputs(ctx, schema, set, false); err != nil {
			return err
		}
	}
	return a.operate(flags, func(run oneform.Run) (*oneform.Provision, error) {
		return engine.Upgrade(ctx, id, source, set.Inputs(), run)
	})
}

func (a *app) addHostCommand() *cobra.Command {
	var (
		amount    amountValue
		addresses []string
		flags     runFlags
	)
	cmd := a.onProvision(&cobra.Command{
		Use:   "add-host ID",
		Short: "Add hosts",
		Long: `Add new machines, one unless --amount says more, or with --ips existing ones. Only the
hosts concerned are planned; any other change is reported as pending.`,
		Example: examples(`
oneform provision add-host edge --amount 2
oneform provision add-host rack --ips 192.0.2.14,192.0.2.15`),
	})
	cmd.RunE = a.withEngine(func(ctx context.Context, engine *oneform.Engine, args []string) error {
		request := oneform.AddHostsRequest{Amount: int(amount), Addresses: trimmed(addresses)}
		switch hasIPs := cmd.Flags().Changed("ips"); {
		case hasIPs && amount != 0:
			return usagef("give one of them", "--amount and --ips cannot be used together")
		case hasIPs && len(request.Addresses) == 0:
			return usagef("write it as --ips 192.0.2.14,192.0.2.15", "--ips names no address")
		case !hasIPs && amount == 0:
			request.Amount = 1
		}
		return a.operate(flags, func(run oneform.Run) (*oneform.Provision, error) { return engine.AddHosts(ctx, args[0], request, run) })
	})
	cmd.Flags().Var(&amount, "amount", "The `NUMBER` of hosts to make")
	cmd.Flags().StringSliceVar(&addresses, "ips", nil, "The `ADDRESSES` of existing machines, separated by commas")
	flags.registerChange(cmd)
	return cmd
}

// trimmed drops the spaces and empty entries that a typed list may have.
func trimmed(list []string) []string {
	var kept []string
	for _, entry := range list {
		if entry = strings.TrimSpace(entry); entry != "" {
			kept = append(kept, entry)
		}
	}
	return kept
}

func (a *app) delHostCommand() *cobra.Command {
	var (
		amount amountValue
		ids    idsValue
		flags  runFlags
	)
	cmd := a.onProvision(&cobra.Command{
		Use:   "del-host ID",
		Short: "Remove hosts",
		Long:  `Destroy exactly the named hosts, or the newest ones. "provision show" lists the ids.`,
		Example: examples(`
oneform provision del-host edge --ids 1,4..6
oneform provision del-host edge --amount 1`),
		RunE: a.withEngine(func(ctx context.Context, engine *oneform.Engine, args []string) error {
			if (amount == 0) == (len(ids) == 0) {
				return usagef("`oneform provision show "+args[0]+"` lists the ids", "say which hosts go, with either --ids or --amount")
			}
			request := oneform.RemoveHostsRequest{Amount: int(amount), IDs: ids}
			return a.operate(flags, func(run oneform.Run) (*oneform.Provision, error) {
				return engine.RemoveHosts(ctx, args[0], request, run)
			})
		}),
	})
	cmd.Flags().Var(&amount, "amount", "Remove this `NUMBER` of the newest hosts")
	cmd.Flags().Var(&ids, "ids", "Remove the hosts with these `IDS`, such as 1,4..6")
	flags.registerChange(cmd)
	return cmd
}

func (a *app) configureCommand() *cobra.Command {
	var request oneform.ConfigureRequest
	cmd := a.onProvision(&cobra.Command{
		Use:   "configure ID",
		Short: "Run the playbook again",
		Long:  `Run the driver's playbook on the hosts as they are. Terraform does not run.`,
		Example: examples(`
oneform provision configure edge
oneform provision configure edge --limit 'node[0]'`),
		RunE: a.withEngine(func(ctx context.Context, engine *oneform.Engine, args []string) error {
			return a.operate(runFlags{yes: true}, func(run oneform.Run) (*oneform.Provision, error) {
				return engine.Configure(ctx, args[0], request, run)
			})
		}),
	})
	cmd.Flags().StringVar(&request.Limit, "limit", "", "Configure only the hosts that match this Ansible `PATTERN`")
	cmd.Flags().BoolVar(&request.ForgetHostKeys, "forget-host-keys", false, "Drop the pinned SSH host keys, and trust the ones seen next")
	acceptYes(cmd)
	return cmd
}
