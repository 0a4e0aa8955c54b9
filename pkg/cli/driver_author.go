package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/oneform-go/oneform/pkg/cli/internal/view"
	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/driver"
	"github.com/oneform-go/oneform/pkg/inputs"
	"github.com/oneform-go/oneform/pkg/internal/scaffold"
	"github.com/oneform-go/oneform/pkg/oneform"
)

// verdict is the JSON of `validate`.
type verdict struct {
	Valid       bool      `json:"valid"`
	Diagnostics diag.List `json:"diagnostics"`
}

func (a *app) validateCommand() *cobra.Command {
	var strict bool
	cmd := &cobra.Command{
		Use:   "validate DIR...",
		Short: "Report every fault of a driver, without running a tool",
		Long:  `Check each driver's files, inputs, templates and playbook. A bundled driver's name works as DIR too.`,
		Example: examples(`
oneform validate ./mycloud
oneform validate drivers/* --strict --json`),
		Args: arguments(1, -1),
		ValidArgsFunction: func(cmd *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
			return a.completeDriver(cmd, nil, prefix)
		},
		RunE: func(_ *cobra.Command, dirs []string) error {
			all := verdict{Valid: true, Diagnostics: diag.List{}}
			for _, dir := range dirs {
				faults := a.validate(dir)
				valid := !faults.HasErrors() && (!strict || len(faults) == 0)
				all = verdict{all.Valid && valid, append(all.Diagnostics, faults...)}
				a.stderr.Diagnostics(faults)
				a.show(all, func(out *view.Printer) { out.Verdict(dir, valid, faults) })
			}
			if !all.Valid {
				return reportedError{all.Diagnostics}
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&strict, "strict", false, "Fail on warnings too")
	return cmd
}

// validate checks the directory dir or, if there is none, the driver of that name.
func (a *app) validate(dir string) diag.List {
	if info, err := os.Stat(dir); err == nil && info.IsDir() || strings.Contains(dir, "/") {
		return driver.Validate(dir)
	}
	engine, err := a.engine()
	if err != nil {
		return diag.From(err)
	}
	known := engine.Drivers()
	i := slices.IndexFunc(known, func(d *driver.Driver) bool { return d.Name() == dir })
	if i < 0 {
		return driver.Validate(dir)
	}
	scratch, err := os.MkdirTemp("", "oneform-validate-")
	if err != nil {
		return diag.From(err)
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	if err := known[i].Extract(filepath.Join(scratch, dir)); err != nil {
		return diag.From(err)
	}
	faults := driver.Validate(filepath.Join(scratch, dir))
	for i := range faults {
		faults[i].File = strings.TrimPrefix(faults[i].File, scratch+"/")
	}
	return faults
}

func (a *app) driverInitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init NAME",
		Short: "Write a small driver that works, to start from",
		Long:  `Write a driver into the directory NAME, which may be a path. No existing file is touched.`,
		Example: examples(`
oneform driver init mycloud
oneform provision create ./mycloud`),
		Args: arguments(1, 1), ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(_ *cobra.Command, args []string) error {
			dir := args[0]
			if dir == "" {
				return usagef("name the driver, as in `oneform driver init mycloud`", "NAME is empty")
			}
			path, err := filepath.Abs(dir)
			if err != nil {
				return err
			}
			name := filepath.Base(path)
			if err := scaffold.Write(dir, name); err != nil {
				return err
			}
			if !strings.Contains(dir, "/") {
				dir = "./" + dir
			}
			a.show(map[string]string{"name": name, "path": path}, func(out *view.Printer) {
				out.Successf("Wrote driver %s in %s", name, dir)
				out.Linef("  Check it: oneform driver test %s", dir)
				out.Linef("  Run it:   oneform provision create %s", dir)
			})
			return nil
		},
	}
	acceptYes(cmd)
	return cmd
}

func (a *app) driverTestCommand() *cobra.Command {
	var (
		in      inputFlags
		scripts bool
	)
	cmd := a.onDriver(&cobra.Command{
		Use:   "test DRIVER",
		Short: "Check a driver with Terraform and Ansible, creating nothing",
		Long: `Run "oneform validate", "terraform validate", a render of every deployment at 0, 1 and 3
hosts, and Ansible's syntax check.`,
		Example: examples(`
oneform driver test ./mycloud
oneform driver test ./mycloud --var-file example.yaml`),
		RunE: a.withEngine(func(ctx context.Context, engine *oneform.Engine, args []string) error {
			// A driver that does not load takes nothing from the environment, and the checks say why.
			var schema inputs.Schema
			if d, err := engine.Driver(args[0]); err == nil {
				schema = allInputs(d)
			}
			set, err := a.readInputs(&in, schema)
			if err != nil {
				return err
			}
			checks, err := engine.TestDriver(ctx, args[0], set.Inputs())
			failed := slices.ContainsFunc(checks, func(c oneform.Check) bool { return !c.OK })
			if scripts && err == nil && !failed {
				var more []oneform.Check
				more, err = engine.TestScripts(ctx, args[0], set.Inputs())
				checks = append(checks, more...)
			}
			if err != nil && !failed {
				return err
			}
			return a.showChecks(checks)
		}),
	})
	in.register(cmd, a.driverSchema)
	cmd.Flags().BoolVar(&scripts, "scripts", false, "Also take one real address through the IPAM scripts, which may cost money")
	return cmd
}

// showChecks prints them, and returns an error if one failed.
func (a *app) showChecks(checks []oneform.Check) error {
	var faults diag.List
	for _, check := range checks {
		switch {
		case check.OK:
		case check.Diagnostics.HasErrors():
			faults = append(faults, check.Diagnostics...)
		default:
			faults = append(faults, diag.Diagnostic{Severity: diag.Error, Summary: fmt.Sprintf("%s: %s", check.Name, check.Detail), Remedy: check.Remedy})
		}
	}
	a.show(map[string]any{"ok": len(faults) == 0, "checks": orEmpty(checks)}, func(out *view.Printer) { out.Checks(checks) })
	if len(faults) > 0 {
		return reportedError{faults}
	}
	return nil
}
