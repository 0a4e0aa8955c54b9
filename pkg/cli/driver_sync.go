package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/oneform-go/oneform/pkg/cli/internal/view"
	"github.com/oneform-go/oneform/pkg/oneform"
)

func (a *app) driverSyncCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sync [DRIVER...]",
		Short: "Link drivers' IPAM scripts where OpenNebula looks for them",
		Long: `Check that each driver loads, by default every one that has a name. When OpenNebula is configured,
link its IPAM scripts into one_remotes. No existing file is touched.`,
		Example: examples(`
oneform driver sync
oneform driver sync ./mycloud`),
		Args: arguments(0, -1),
		ValidArgsFunction: func(cmd *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
			return a.completeDriver(cmd, nil, prefix)
		},
		RunE: a.withEngine(func(_ context.Context, engine *oneform.Engine, args []string) error {
			report, err := engine.SyncDrivers(args...)
			a.show(report, func(out *view.Printer) {
				for _, name := range report.Success {
					out.Successf("Driver %s loads", name)
				}
				for _, link := range report.Linked {
					out.Linef("  Linked %s", link)
				}
				if len(report.Linked) == 0 {
					out.Linef("No new links were made")
				}
			})
			return err
		}),
	}
	acceptYes(cmd)
	return cmd
}
