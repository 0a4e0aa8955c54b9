package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/oneform-go/oneform/pkg/cli/internal/view"
	"github.com/oneform-go/oneform/pkg/oneform"
)

func (a *app) providerCommand() *cobra.Command {
	cmd := group("provider", "Store a driver's connection values under a name", `
oneform provider create ./mycloud --name prod --var-file prod.yaml
oneform provision create ./mycloud --provider prod`)
	cmd.AddCommand(a.providerBodyCommand(), a.providerCreateCommand(), a.providerListCommand(),
		a.providerShowCommand(), a.providerUpdateCommand(), a.providerDeleteCommand())
	return cmd
}

// onProvider gives a command its one argument, a provider's number or name.
func (a *app) onProvider(cmd *cobra.Command) *cobra.Command {
	cmd.Args, cmd.ValidArgsFunction = arguments(1, 1), firstArgument(a.providerNames)
	return cmd
}

func (a *app) providerBodyCommand() *cobra.Command {
	return a.onDriver(&cobra.Command{
		Use: "body DRIVER", Short: "Print the provider body that a driver gives, as JSON",
		Example: examples(`oneform provider body ./mycloud`),
		RunE: a.withEngine(func(_ context.Context, engine *oneform.Engine, args []string) error {
			d, err := engine.Driver(args[0])
			if err != nil {
				return err
			}
			a.json, a.result = true, d.ProviderBody()
			return nil
		}),
	})
}

func providerLabels(cmd *cobra.Command, request *oneform.ProviderRequest) {
	cmd.Flags().StringVar(&request.Name, "name", "", "The provider's `NAME`")
	cmd.Flags().StringVar(&request.Description, "description", "", "A `TEXT` about the provider")
	acceptYes(cmd)
}

func (a *app) providerCreateCommand() *cobra.Command {
	var (
		request oneform.ProviderRequest
		in      inputFlags
		askAll  bool
	)
	cmd := a.onDriver(&cobra.Command{
		Use: "create DRIVER", Short: "Store connection values",
		Long: `Store the values of the driver's provider.tf, encrypted. On a terminal, missing ones are asked for.`,
		Example: examples(`
oneform provider create ./mycloud --name prod --var-file prod.yaml
oneform provider create ./mycloud --name prod --var 'token={"from_command": ["pass", "cloud/token"]}'`),
		RunE: a.withEngine(func(ctx context.Context, engine *oneform.Engine, args []string) error {
			d, err := engine.Driver(args[0])
			if err != nil {
				return err
			}
			set, err := a.collectInputs(ctx, &in, d.Connection(), askAll)
			if err != nil {
				return err
			}
			request.Driver, request.Inputs = args[0], set.Inputs()
			p, err := engine.CreateProvider(ctx, request)
			if err != nil {
				return err
			}
			a.show(p, func(out *view.Printer) { out.Successf("Created provider %s (ID %d)", p.Name, p.ID) })
			return nil
		}),
	})
	providerLabels(cmd, &request)
	in.register(cmd, a.connectionSchema)
	interactiveFlag(cmd, &askAll)
	return cmd
}

func (a *app) providerListCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List providers",
		Example: examples(`oneform provider list`),
		Args:    arguments(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.withEngine(func(ctx context.Context, engine *oneform.Engine, _ []string) error {
			list, err := engine.Providers(ctx)
			if err != nil {
				return err
			}
			a.show(orEmpty(list), func(out *view.Printer) {
				if len(list) == 0 {
					a.stderr.Linef("No providers. `oneform provider create DRIVER` stores one.")
					return
				}
				out.Providers(list)
			})
			return nil
		}),
	}
}

func (a *app) providerShowCommand() *cobra.Command {
	var options oneform.ShowOptions
	cmd := a.onProvider(&cobra.Command{
		Use: "show ID", Short: "Show a provider",
		Example: examples(`
oneform provider show prod
oneform provider show prod --sensitive --json`),
		RunE: a.withEngine(func(ctx context.Context, engine *oneform.Engine, args []string) error {
			p, err := engine.Provider(ctx, args[0], options)
			if err != nil {
				return err
			}
			a.show(p, func(out *view.Printer) { out.Provider(p) })
			return nil
		}),
	})
	sensitiveFlag(cmd, &options.Sensitive)
	return cmd
}

func (a *app) providerUpdateCommand() *cobra.Command {
	var (
		request oneform.ProviderRequest
		in      inputFlags
	)
	cmd := a.onProvider(&cobra.Command{
		Use: "update ID", Short: "Change connection values, or the name",
		Long: `Change the given values and keep the others. Provisions use them from their next run.`,
		Example: examples(`
oneform provider update prod --var-file new-token.yaml
oneform provider update prod --name live`),
		RunE: a.withEngine(func(ctx context.Context, engine *oneform.Engine, args []string) error {
			// The environment may hold another account's values, so only the flags count.
			in.sources.Env = func(string) (string, bool) { return "", false }
			set, err := a.readInputs(&in, a.providerSchema(ctx, args[0]))
			if err != nil {
				return err
			}
			if !in.used() && request.Name == "" && request.Description == "" {
				return usagef("give --var, --var-file, --name or --description; this command does not read ONEFORM_VAR_ values", "there is nothing to change")
			}
			request.Inputs = set.Inputs()
			p, err := engine.UpdateProvider(ctx, args[0], request)
			if err != nil {
				return err
			}
			a.show(p, func(out *view.Printer) { out.Successf("Updated provider %s (ID %d)", p.Name, p.ID) })
			return nil
		}),
	})
	providerLabels(cmd, &request)
	in.register(cmd, a.providerSchema)
	cmd.Long += "\n\nThis command ignores ONEFORM_VAR_NAME, which may hold another account's values."
	return cmd
}

func (a *app) providerDeleteCommand() *cobra.Command {
	var yes bool
	cmd := a.onProvider(&cobra.Command{
		Use: "delete ID", Short: "Delete a provider that no provision uses",
		Example: examples(`oneform provider delete prod`),
		RunE: a.withEngine(func(ctx context.Context, engine *oneform.Engine, args []string) error {
			p, err := engine.Provider(ctx, args[0], oneform.ShowOptions{})
			if err != nil {
				return err
			}
			if err := a.confirm(ctx, yes, fmt.Sprintf("Delete provider %s (ID %d), with its connection values?", p.Name, p.ID)); err != nil {
				return err
			}
			if err := engine.DeleteProvider(ctx, args[0]); err != nil {
				return err
			}
			a.show(deleted{ID: p.ID, Name: p.Name, Deleted: true}, func(out *view.Printer) {
				out.Successf("Deleted provider %s (ID %d)", p.Name, p.ID)
			})
			return nil
		}),
	})
	yesFlag(cmd, &yes)
	return cmd
}
