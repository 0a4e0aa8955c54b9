package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/oneform-go/oneform/pkg/cli/internal/view"
	"github.com/oneform-go/oneform/pkg/oneform"
)

func (a *app) addIPCommand() *cobra.Command {
	var flags runFlags
	amount := amountValue(1)
	cmd := a.onProvision(&cobra.Command{
		Use:     "add-ip ID",
		Short:   "Add public addresses",
		Long:    `Register public addresses through the driver's IPAM scripts: all of them, or none.`,
		Example: examples(`oneform provision add-ip edge --amount 2`),
		RunE: a.withEngine(func(ctx context.Context, engine *oneform.Engine, args []string) error {
			return a.operate(flags, func(run oneform.Run) (*oneform.Provision, error) {
				return engine.AddIPs(ctx, args[0], int(amount), run)
			})
		}),
	})
	cmd.Flags().Var(&amount, "amount", "The `NUMBER` of addresses to add")
	flags.register(cmd)
	return cmd
}

func (a *app) delIPCommand() *cobra.Command {
	var (
		ids   idsValue
		flags runFlags
	)
	cmd := &cobra.Command{
		Use:   "del-ip ID [AR_IDS]",
		Short: "Give public addresses back",
		Long:  `Unregister the public addresses with the given ids. "provision show" lists them.`,
		Example: examples(`
oneform provision del-ip edge --ids 0,2
oneform provision del-ip edge 3`),
		Args: arguments(1, 2), ValidArgsFunction: firstArgument(a.provisionNames),
		RunE: a.withEngine(func(ctx context.Context, engine *oneform.Engine, args []string) error {
			remedy := "`oneform provision show " + args[0] + "` lists the ids"
			for _, text := range args[1:] {
				if err := ids.Set(text); err != nil {
					return usagef(remedy, "%q is not an id: %v", text, err)
				}
			}
			if len(ids) == 0 {
				return usagef(remedy, "say which addresses go, with --ids")
			}
			return a.operate(flags, func(run oneform.Run) (*oneform.Provision, error) { return engine.RemoveIPs(ctx, args[0], ids, run) })
		}),
	}
	cmd.Flags().Var(&ids, "ids", "Remove the addresses with these `IDS`, such as 0,2..4")
	flags.register(cmd, "force", "skip-configure")
	return cmd
}

func (a *app) leaseCommand() *cobra.Command {
	var (
		request oneform.LeaseRequest
		flags   runFlags
	)
	cmd := a.onProvision(&cobra.Command{
		Use:   "lease ID",
		Short: "Take an address from a network",
		Long: `Take any free address, or the one named. With --host, also assign an address of the elastic
network to that host.`,
		Example: examples(`
oneform provision lease edge --host n1
oneform provision lease edge --network private --address 10.0.0.20`),
		RunE: a.withEngine(func(ctx context.Context, engine *oneform.Engine, args []string) error {
			var lease *oneform.Lease
			_, err := a.watch(flags, func(run oneform.Run) (err error) {
				lease, err = engine.Lease(ctx, args[0], request, run)
				return err
			})
			if err == nil {
				a.show(lease, func(out *view.Printer) { out.Leased(lease) })
			}
			return err
		}),
	})
	networkFlag(cmd, &request.Network)
	cmd.Flags().StringVar(&request.Address, "address", "", "Take this `ADDRESS` instead of any free one")
	cmd.Flags().StringVar(&request.Host, "host", "", "Assign it to this `HOST`: an id, an address or an inventory name")
	flags.register(cmd, "skip-configure")
	return cmd
}

func (a *app) releaseCommand() *cobra.Command {
	var (
		network string
		flags   runFlags
	)
	cmd := &cobra.Command{
		Use:     "release ID ADDRESS",
		Short:   "Unassign a leased address and free it",
		Long:    `Free an address that "provision lease" took. A public one stays with the provision until "provision del-ip".`,
		Example: examples(`oneform provision release edge 10.0.0.20`),
		Args:    arguments(2, 2), ValidArgsFunction: firstArgument(a.provisionNames),
		RunE: a.withEngine(func(ctx context.Context, engine *oneform.Engine, args []string) error {
			var p *oneform.Provision
			_, err := a.watch(flags, func(run oneform.Run) (err error) {
				p, err = engine.Release(ctx, args[0], oneform.ReleaseRequest{Network: network, Address: args[1]}, run)
				return err
			})
			if err == nil {
				a.show(p, func(out *view.Printer) { out.Successf("Released %s", args[1]) })
			} else if p != nil {
				a.result = p
			}
			return err
		}),
	}
	networkFlag(cmd, &network)
	flags.register(cmd, "force", "skip-configure")
	return cmd
}

func networkFlag(cmd *cobra.Command, network *string) {
	cmd.Flags().StringVar(network, "network", "", "The `NETWORK`, by name or id, when several fit")
}
