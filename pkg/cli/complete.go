package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/oneform-go/oneform/pkg/cli/internal/view"
	"github.com/oneform-go/oneform/pkg/driver"
	"github.com/oneform-go/oneform/pkg/inputs"
	"github.com/oneform-go/oneform/pkg/oneform"
)

// Completion has no place to show an error, so whatever fails here offers nothing.

func (a *app) completionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "completion bash|zsh|fish|powershell",
		Short: "Print a shell's completion script",
		Long:  `Complete commands and flags, and the names of provisions, providers, drivers, deployments and inputs.`,
		Example: examples(`
source <(oneform completion bash)
oneform completion zsh > "${fpath[1]}/_oneform"
oneform completion fish > ~/.config/fish/completions/oneform.fish`),
		Args: arguments(1, 1), ValidArgs: []string{"bash", "zsh", "fish", "powershell"},
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var script strings.Builder
			switch root := cmd.Root(); args[0] {
			case "bash":
				err = root.GenBashCompletionV2(&script, true)
			case "zsh":
				err = root.GenZshCompletion(&script)
			case "fish":
				err = root.GenFishCompletion(&script, true)
			case "powershell":
				err = root.GenPowerShellCompletionWithDesc(&script)
			default:
				err = usagef("name bash, zsh, fish or powershell", "there is no completion for %q", args[0])
			}
			if err == nil {
				a.show(map[string]string{"shell": args[0], "script": script.String()}, func(out *view.Printer) { out.Document(script.String()) })
			}
			return err
		},
	}
}

// namesFunc lists candidates, each made by candidate.
type namesFunc func(context.Context) []string

func candidate(name, description string) string {
	return cobra.CompletionWithDesc(view.OneLine(name), view.Prose(description))
}

func matching(candidates []string, prefix string) []string {
	return slices.DeleteFunc(candidates, func(c string) bool { return !strings.HasPrefix(c, prefix) })
}

func anyArgument(lists ...namesFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
		var names []string
		for _, list := range lists {
			names = append(names, list(cmd.Context())...)
		}
		return matching(names, prefix), cobra.ShellCompDirectiveNoFileComp
	}
}

func firstArgument(lists ...namesFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return anyArgument(lists...)(cmd, args, prefix)
	}
}

func completeFlag(cmd *cobra.Command, name string, complete cobra.CompletionFunc) {
	// This fails only for a flag that was not defined, which the tests would show.
	_ = cmd.RegisterFlagCompletionFunc(name, complete)
}

// lookUp returns what get finds, or the zero value.
func lookUp[T any](a *app, get func(*oneform.Engine) (T, error)) (found T) {
	if engine, err := a.engine(); err == nil {
		found, _ = get(engine)
	}
	return found
}

func (a *app) provisionNames(ctx context.Context) (names []string) {
	for _, p := range lookUp(a, func(e *oneform.Engine) ([]*oneform.Provision, error) {
		return e.Provisions(ctx, oneform.ListOptions{All: true})
	}) {
		names = append(names, candidate(p.Name, p.Driver+", "+string(p.State)))
	}
	return names
}

func (a *app) providerNames(ctx context.Context) (names []string) {
	for _, p := range lookUp(a, func(e *oneform.Engine) ([]*oneform.Provider, error) { return e.Providers(ctx) }) {
		names = append(names, candidate(p.Name, p.Driver))
	}
	return names
}

func (a *app) driverNames(context.Context) (names []string) {
	for _, d := range lookUp(a, func(e *oneform.Engine) ([]*driver.Driver, error) { return e.Drivers(), nil }) {
		names = append(names, candidate(d.Name(), d.ProviderBody().Description))
	}
	return names
}

// completeDriver offers drivers' names, and directories when no name fits.
func (a *app) completeDriver(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	names, directive := firstArgument(a.driverNames)(cmd, args, prefix)
	if len(args) == 0 && len(names) == 0 {
		return nil, cobra.ShellCompDirectiveFilterDirs
	}
	return names, directive
}

func (a *app) findDriver(arg string) *driver.Driver {
	return lookUp(a, func(e *oneform.Engine) (*driver.Driver, error) { return e.Driver(arg) })
}

func (a *app) findProvision(ctx context.Context, id string) *oneform.Provision {
	return lookUp(a, func(e *oneform.Engine) (*oneform.Provision, error) {
		return e.Provision(ctx, id, oneform.ShowOptions{})
	})
}

func (a *app) completeDeployments(_ *cobra.Command, args []string, prefix string) (names []string, _ cobra.ShellCompDirective) {
	if len(args) > 0 {
		if d := a.findDriver(args[0]); d != nil {
			for _, deployment := range d.Body().DeploymentConfs {
				names = append(names, candidate(deployment.Inventory, deployment.Name))
			}
		}
	}
	return matching(names, prefix), cobra.ShellCompDirectiveNoFileComp
}

func (a *app) completeProvisionAndHost(cmd *cobra.Command, args []string, prefix string) (names []string, _ cobra.ShellCompDirective) {
	if len(args) != 1 {
		return firstArgument(a.provisionNames)(cmd, args, prefix)
	}
	if p := a.findProvision(cmd.Context(), args[0]); p != nil {
		for _, host := range p.OneObjects.Hosts {
			names = append(names, candidate(host.Name, host.ResourceID))
		}
	}
	return matching(names, prefix), cobra.ShellCompDirectiveNoFileComp
}

// schemaFunc returns the inputs of what a command's first argument names.
type schemaFunc func(ctx context.Context, arg string) inputs.Schema

// completeInputs offers "NAME=", and after it the input's choices.
func completeInputs(schemaOf schemaFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) (names []string, _ cobra.ShellCompDirective) {
		if len(args) == 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		schema := schemaOf(cmd.Context(), args[0])
		if name, _, hasName := strings.Cut(prefix, "="); hasName {
			if in, ok := schema.Lookup(name); ok && !in.Sensitive {
				for _, choice := range in.Choices(nil) {
					names = append(names, view.OneLine(name+"="+choice))
				}
			}
			return matching(names, prefix), cobra.ShellCompDirectiveNoFileComp
		}
		for _, in := range schema {
			names = append(names, candidate(in.Name+"=", in.Description))
		}
		return matching(names, prefix), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	}
}

func firstSchema(first, second schemaFunc) schemaFunc {
	return func(ctx context.Context, arg string) inputs.Schema {
		if schema := first(ctx, arg); schema != nil {
			return schema
		}
		return second(ctx, arg)
	}
}

// allInputs returns the inputs of every deployment, each name once.
func allInputs(d *driver.Driver) inputs.Schema {
	var all inputs.Schema
	for _, deployment := range d.Body().DeploymentConfs {
		for _, in := range d.Schema(deployment.Inventory) {
			if _, seen := all.Lookup(in.Name); !seen {
				all = append(all, in)
			}
		}
	}
	return all
}

func (a *app) driverSchema(_ context.Context, arg string) inputs.Schema {
	if d := a.findDriver(arg); d != nil {
		return allInputs(d)
	}
	return nil
}

func (a *app) connectionSchema(_ context.Context, arg string) inputs.Schema {
	if d := a.findDriver(arg); d != nil {
		return d.Connection()
	}
	return nil
}

func (a *app) provisionSchema(ctx context.Context, id string) (schema inputs.Schema) {
	if p := a.findProvision(ctx, id); p != nil {
		schema, _ = storedSchema(p.UserInputs)
	}
	return schema
}

func (a *app) providerSchema(ctx context.Context, id string) inputs.Schema {
	return lookUp(a, func(e *oneform.Engine) (inputs.Schema, error) {
		p, err := e.Provider(ctx, id, oneform.ShowOptions{})
		if err != nil {
			return nil, err
		}
		return storedSchema(p.UserInputs)
	})
}
