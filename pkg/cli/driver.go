package cli

import (
	"context"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/oneform-go/oneform/pkg/cli/internal/view"
	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/driver"
	"github.com/oneform-go/oneform/pkg/oneform"
)

func (a *app) driverCommand() *cobra.Command {
	cmd := group("driver", "Look at, write and test drivers", `
oneform driver show local
oneform driver init mycloud
oneform driver test ./mycloud`)
	cmd.AddCommand(a.driverListCommand(), a.driverShowCommand(), a.driverRenderCommand(), a.driverInitCommand(), a.driverTestCommand(), a.driverSyncCommand())
	return cmd
}

// onDriver gives a command its one argument, a driver's name or path.
func (a *app) onDriver(cmd *cobra.Command) *cobra.Command {
	cmd.Args, cmd.ValidArgsFunction = arguments(1, 1), a.completeDriver
	return cmd
}

func (a *app) driverListCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List the drivers that can be used by name",
		Example: examples(`oneform driver list`),
		Args:    arguments(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.withEngine(func(_ context.Context, engine *oneform.Engine, _ []string) error {
			bodies := []driver.Body{}
			for _, d := range engine.Drivers() {
				bodies = append(bodies, d.Body())
			}
			a.show(bodies, func(out *view.Printer) { out.Drivers(bodies) })
			return nil
		}),
	}
}

func (a *app) driverShowCommand() *cobra.Command {
	var (
		asSchema   bool
		deployment string
	)
	cmd := a.onDriver(&cobra.Command{
		Use: "show DRIVER", Short: "Show a driver's inputs and deployments",
		Example: examples(`
oneform driver show onprem
oneform driver show ./mycloud --json
oneform driver show ./mycloud --schema > mycloud.schema.json`),
		RunE: a.withEngine(func(_ context.Context, engine *oneform.Engine, args []string) error {
			d, err := engine.Driver(args[0])
			if err != nil {
				return err
			}
			var chosen driver.Deployment
			if asSchema || deployment != "" {
				if chosen, err = d.Deployment(deployment); err != nil {
					return err
				}
			}
			if asSchema {
				a.json, a.result = true, d.Schema(chosen.Inventory).JSONSchema()
				return nil
			}
			body := d.Body()
			if deployment != "" {
				body.DeploymentConfs = slices.DeleteFunc(body.DeploymentConfs, func(other driver.DeploymentBody) bool {
					return other.Inventory != chosen.Inventory
				})
			}
			a.show(body, func(out *view.Printer) { out.Driver(body) })
			return nil
		}),
	})
	cmd.Flags().BoolVar(&asSchema, "schema", false, "Print a deployment's inputs as JSON Schema")
	a.deploymentFlag(cmd, &deployment)
	return cmd
}

func (a *app) driverRenderCommand() *cobra.Command {
	var (
		in         inputFlags
		deployment string
		hosts      []string
		sensitive  bool
	)
	cmd := a.onDriver(&cobra.Command{
		Use: "render DRIVER", Short: "Print the inventory that a driver would give, offline",
		Long: `Render a deployment's template for the given hosts, with made-up ids. It needs no connection
values and no tools, and fetches no reference.`,
		Example: examples(`
oneform driver render local --hosts 192.0.2.1
oneform driver render ./mycloud --hosts 192.0.2.1,192.0.2.2 --var size=5 --json`),
		RunE: a.withEngine(func(_ context.Context, engine *oneform.Engine, args []string) error {
			d, err := engine.Driver(args[0])
			if err != nil {
				return err
			}
			chosen, err := d.Deployment(deployment)
			if err != nil {
				return err
			}
			schema := withoutConnection(d.Schema(chosen.Inventory))
			set, err := a.readInputs(&in, schema)
			if err != nil {
				return err
			}
			for _, name := range slices.Sorted(maps.Keys(set.Inputs().References)) {
				if _, connection := d.Connection().Lookup(name); !connection {
					a.stderr.Diagnostics(diag.List{diag.Warningf("input %s is a reference, which is not fetched here", name).Fix("give it a value with --var")})
				}
			}
			inv, faults := d.Preview(chosen.Inventory, set.Values(), trimmed(hosts))
			if faults.HasErrors() {
				return faults
			}
			a.stderr.Diagnostics(faults)
			if !sensitive {
				inv = inv.Redacted()
			}
			a.showInventory(inv)
			return nil
		}),
	})
	in.register(cmd, a.driverSchema)
	a.deploymentFlag(cmd, &deployment)
	cmd.Flags().StringSliceVar(&hosts, "hosts", nil, "The hosts' `ADDRESSES`, separated by commas")
	sensitiveFlag(cmd, &sensitive)
	return cmd
}
