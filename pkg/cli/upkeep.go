package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/oneform-go/oneform/pkg/cli/internal/view"
	"github.com/oneform-go/oneform/pkg/oneform"
)

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "doctor",
		Short:   "Check the tools and the data directory",
		Long:    `Name each tool that is missing or too old, and how to get it. The exit code is 1 if a check fails.`,
		Example: examples(`oneform doctor`),
		Args:    arguments(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.withEngine(func(ctx context.Context, engine *oneform.Engine, _ []string) error {
			return a.showChecks(engine.Doctor(ctx))
		}),
	}
}

func (a *app) backupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy all providers, provisions and states to a file",
		Long: `Write a consistent copy, also while runs are going on. Secrets and states stay encrypted in it,
and the key is not in it: keep a copy of the key file somewhere else.`,
		Example: examples(`oneform backup oneform.backup`),
		Args:    arguments(1, 1),
		RunE: a.withEngine(func(ctx context.Context, engine *oneform.Engine, args []string) error {
			if err := engine.Backup(ctx, args[0]); err != nil {
				return err
			}
			a.show(map[string]string{"file": args[0]}, func(out *view.Printer) {
				out.Successf("Backed up to %s", args[0])
				out.Linef("  It can be restored only with the key file, which it does not hold.")
			})
			return nil
		}),
	}
	acceptYes(cmd)
	return cmd
}

func (a *app) restoreCommand() *cobra.Command {
	var replace, yes bool
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Bring back a backup",
		Long: `Restore a backup, with the key that it was made under. Existing data is refused unless
--replace is given, and is then saved aside first.`,
		Example: examples(`
ONEFORM_KEY_FILE=/safe/oneform.key oneform restore oneform.backup
oneform restore oneform.backup --replace`),
		Args: arguments(1, 1),
		RunE: a.withEngine(func(ctx context.Context, engine *oneform.Engine, args []string) error {
			// Without --replace nothing can be lost.
			if err := a.confirm(ctx, yes || !replace, "Replace all data with the backup? Hosts made since then will no longer be tracked."); err != nil {
				return err
			}
			previous, err := engine.Restore(ctx, args[0], replace)
			if err != nil {
				return err
			}
			a.show(map[string]string{"file": args[0], "previous": previous}, func(out *view.Printer) {
				out.Successf("Restored %s", args[0])
				if previous != "" {
					out.Linef("  The data that it replaced is in %s", previous)
				}
			})
			return nil
		}),
	}
	cmd.Flags().BoolVar(&replace, "replace", false, "Replace the existing data")
	yesFlag(cmd, &yes)
	return cmd
}

func (a *app) keyCommand() *cobra.Command {
	var yes bool
	rotate := &cobra.Command{
		Use:     "rotate",
		Short:   "Encrypt everything under a new key",
		Long:    `Make a new key and encrypt all secrets, states and plans with it. The old key is kept in a file of its own.`,
		Example: examples(`oneform key rotate`),
		Args:    arguments(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.withEngine(func(ctx context.Context, engine *oneform.Engine, _ []string) error {
			if err := a.confirm(ctx, yes, "Rotate the key? Your copies of the key file will no longer open the data."); err != nil {
				return err
			}
			retired, err := engine.RotateKey(ctx)
			if err != nil {
				return err
			}
			a.show(map[string]string{"retired": retired}, func(out *view.Printer) {
				out.Successf("Rotated the key; copy the new key file to wherever you keep it")
				out.Linef("  Earlier backups need the old key, which is now in %s", retired)
			})
			return nil
		}),
	}
	yesFlag(rotate, &yes)
	cmd := group("key", "Manage the key that encrypts secrets and state", `oneform key rotate`)
	cmd.AddCommand(rotate)
	return cmd
}
