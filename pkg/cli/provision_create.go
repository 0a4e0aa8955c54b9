package cli

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/oneform-go/oneform/pkg/cli/internal/given"
	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/driver"
	"github.com/oneform-go/oneform/pkg/inputs"
	"github.com/oneform-go/oneform/pkg/oneform"
)

// labelFlags say what a provision is called and how long it lives.
type labelFlags struct {
	name, description string
	ttl               ttlValue
	protect           bool
}

func (f *labelFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.name, "name", "", "The provision's `NAME`")
	cmd.Flags().StringVar(&f.description, "description", "", "A `TEXT` about the provision")
	cmd.Flags().Var(&f.ttl, "ttl", "Let \"oneform reap\" tear it down after this `TIME`: 8h, 2d or never")
	cmd.Flags().BoolVar(&f.protect, "protect", false, "Refuse any teardown, until --protect=false")
}

type createOptions struct {
	labels               labelFlags
	inputs               inputFlags
	flags                runFlags
	deployment, provider string
	askAll               bool
}

func (a *app) registerCreate(cmd *cobra.Command, o *createOptions, schema schemaFunc) {
	o.labels.register(cmd)
	o.inputs.register(cmd, schema)
	a.deploymentFlag(cmd, &o.deployment)
	cmd.Flags().StringVarP(&o.provider, "provider", "p", "", "Take the connection values from the stored provider with this `ID`")
	completeFlag(cmd, "provider", anyArgument(a.providerNames))
	interactiveFlag(cmd, &o.askAll)
}

func (a *app) deploymentFlag(cmd *cobra.Command, deployment *string) {
	cmd.Flags().StringVarP(deployment, "deployment", "d", "", "The `NAME` of the driver's template, if it has several")
	completeFlag(cmd, "deployment", a.completeDeployments)
}

func interactiveFlag(cmd *cobra.Command, askAll *bool) {
	cmd.Flags().BoolVarP(askAll, "interactive", "i", false, "Ask for every input, not only the missing ones")
}

func (a *app) createCommand() *cobra.Command {
	var o createOptions
	cmd := &cobra.Command{
		Use:   "create DRIVER",
		Short: "Make and configure hosts",
		Long: `Plan the driver's Terraform, show the plan, apply it and run the playbook.

On a terminal, missing inputs are asked for. Without --provider, the connection values
are among the inputs, and a provider is stored for them.`,
		Example: examples(`
oneform provision create local
oneform provision create ./mycloud --name edge --var oneform_hosts=3 --ttl 8h --yes
oneform provision create ./mycloud --var-file edge.yaml --var 'token={"from_env": "CLOUD_TOKEN"}'`),
		Args: arguments(1, 1), ValidArgsFunction: a.completeDriver,
		RunE: a.withEngine(func(ctx context.Context, engine *oneform.Engine, args []string) error {
			return a.create(ctx, engine, args[0], &o)
		}),
	}
	a.registerCreate(cmd, &o, a.driverSchema)
	o.flags.register(cmd, "plan", "skip-configure")
	return cmd
}

func (a *app) create(ctx context.Context, engine *oneform.Engine, source string, o *createOptions) error {
	d, err := engine.Driver(source)
	if err != nil {
		return err
	}
	deployment, err := a.chooseDeployment(ctx, d, o.deployment)
	if err != nil {
		return err
	}
	schema := d.Schema(deployment)
	if o.provider != "" {
		// A mistyped provider is better known before the form than after it.
		if _, err := engine.Provider(ctx, o.provider, oneform.ShowOptions{}); err != nil {
			return err
		}
		schema = withoutConnection(schema)
	}
	set, err := a.collectInputs(ctx, &o.inputs, schema, o.askAll)
	if err != nil {
		return err
	}
	if err := a.canConfirm(o.flags.agreed()); err != nil {
		return append(set.Check(schema), diag.From(err)...)
	}
	request := oneform.CreateRequest{
		Driver: source, Deployment: deployment, Provider: o.provider, Inputs: set.Inputs(),
		Name: o.labels.name, Description: o.labels.description, TTL: time.Duration(o.labels.ttl), Protect: o.labels.protect,
	}
	return a.operate(o.flags, func(run oneform.Run) (*oneform.Provision, error) { return engine.Create(ctx, request, run) })
}

// chooseDeployment returns the identifier of the named deployment, the only one, or the one that a person picks.
func (a *app) chooseDeployment(ctx context.Context, d *driver.Driver, name string) (string, error) {
	deployment, err := d.Deployment(name)
	if err != nil && name == "" && a.interactive() {
		return a.asker().Deployment(ctx, d.Body().DeploymentConfs)
	}
	return deployment.Inventory, err
}

// collectInputs reads the given values, and on a terminal asks for the missing ones.
func (a *app) collectInputs(ctx context.Context, f *inputFlags, schema inputs.Schema, askAll bool) (*given.Set, error) {
	if askAll && !a.interactive() {
		return nil, usagef("give the inputs with --var or --var-file", "--interactive needs a terminal")
	}
	set, err := a.readInputs(f, schema)
	if err != nil || !a.interactive() {
		return set, err
	}
	return set, a.asker().Inputs(ctx, schema, set, askAll)
}

func (a *app) planCommand() *cobra.Command {
	var (
		o       createOptions
		destroy bool
	)
	cmd := &cobra.Command{
		Use:   "plan ID|DRIVER",
		Short: "Save a plan that waits for approval",
		Long: `Save a plan and stop in WAITING_APPROVAL. "approve" applies exactly that plan, and "cancel"
discards it.

Given a provision, plan an update or, with --destroy, a teardown. Given a path, or a
driver's name that no provision has, plan a new provision with the flags of "create".`,
		Example: examples(`
oneform provision plan edge --var size=large
oneform provision plan edge --destroy
oneform provision plan ./mycloud --name edge --var oneform_hosts=3`),
		Args: arguments(1, 1), ValidArgsFunction: firstArgument(a.provisionNames, a.driverNames),
	}
	cmd.RunE = a.withEngine(func(ctx context.Context, engine *oneform.Engine, args []string) error {
		o.flags.run.Hold = true
		if !destroy {
			isNew, err := namesDriver(ctx, engine, args[0])
			if err != nil {
				return err
			}
			if isNew {
				return a.create(ctx, engine, args[0], &o)
			}
		}
		if extra := changed(cmd, "name", "description", "ttl", "protect", "deployment", "provider", "interactive"); extra != nil {
			return usagef("to plan a new provision, name a driver; to rename or protect this one, use `oneform provision update`",
				"a plan for an existing provision takes no %s", strings.Join(extra, ", "))
		}
		if !destroy {
			return a.update(ctx, engine, args[0], &o.inputs, o.flags)
		}
		if o.inputs.used() {
			return usagef("leave out --var and --var-file", "--destroy takes no inputs")
		}
		return a.operate(o.flags, func(run oneform.Run) (*oneform.Provision, error) { return engine.Deprovision(ctx, args[0], run) })
	})
	a.registerCreate(cmd, &o, firstSchema(a.provisionSchema, a.driverSchema))
	o.flags.register(cmd, "allow-replace", "force", "skip-configure")
	cmd.Flags().BoolVar(&destroy, "destroy", false, "Plan the provision's teardown")
	return cmd
}

// namesDriver reports whether arg is a path, or a driver's name that no provision has.
func namesDriver(ctx context.Context, engine *oneform.Engine, arg string) (bool, error) {
	if strings.Contains(arg, "/") || arg == "." || arg == ".." {
		return true, nil
	}
	_, err := engine.Provision(ctx, arg, oneform.ShowOptions{})
	if errors.Is(err, oneform.ErrNotFound) {
		if _, driverErr := engine.Driver(arg); driverErr == nil {
			return true, nil
		}
	}
	return false, err
}

func (a *app) approveCommand() *cobra.Command {
	var (
		flags  runFlags
		planID string
	)
	cmd := a.onProvision(&cobra.Command{
		Use:   "approve ID",
		Short: "Apply the plan that waits",
		Long: `Show the saved plan and apply exactly that. It is refused as stale if the inputs, the
driver or the state have changed since it was made.`,
		Example: examples(`
oneform provision approve edge
oneform provision approve edge --plan-id 3f9c2a71 --yes`),
		RunE: a.withEngine(func(ctx context.Context, engine *oneform.Engine, args []string) error {
			return a.operate(flags, func(run oneform.Run) (*oneform.Provision, error) { return engine.Approve(ctx, args[0], planID, run) })
		}),
	})
	flags.register(cmd)
	cmd.Flags().StringVar(&planID, "plan-id", "", "Refuse unless the waiting plan has this `ID`")
	return cmd
}
