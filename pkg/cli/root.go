package cli

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/oneform-go/oneform/pkg/cli/internal/view"
	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/oneform"
)

func (a *app) rootCommand() *cobra.Command {
	root := group("oneform", "Turn a driver directory into configured hosts", `
oneform provision create local --yes
oneform provision list
oneform driver init mycloud`)
	root.Long = `oneform turns a driver directory into configured hosts: Terraform or OpenTofu makes the
machines, and Ansible configures them.

DRIVER is a driver's name, or a path if it has a slash. ID is a number or a name.
Exit codes: 0 done, 1 failed or invalid, 2 usage, 3 drift found.`
	root.SilenceErrors, root.SilenceUsage = true, true
	root.CompletionOptions.DisableDefaultCmd = true
	root.PersistentFlags().BoolVar(&a.json, "json", false, "Print one JSON value on stdout, also on failure")
	root.SetFlagErrorFunc(flagError)

	var showVersion bool
	root.Flags().BoolVar(&showVersion, "version", false, "Print the version")
	root.RunE = func(cmd *cobra.Command, _ []string) error {
		if showVersion {
			a.showVersion()
			return nil
		}
		return cmd.Help()
	}
	root.SetHelpCommand(helpCommand())
	section(root, "Core commands", a.provisionCommand(), a.driverCommand(), a.providerCommand(), a.validateCommand())
	section(root, "Upkeep commands", a.doctorCommand(), a.reapCommand(), a.backupCommand(), a.restoreCommand(), a.keyCommand())
	root.AddCommand(a.versionCommand(), a.completionCommand())
	return root
}

// execute runs the command that args name, and returns its exit code.
func (a *app) execute(ctx context.Context, args []string) int {
	root := a.rootCommand()
	root.SetArgs(orEmpty(args)) // With nil, cobra would read os.Args.
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.PersistentPreRun = func(*cobra.Command, []string) { a.started = true }
	help := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		var text strings.Builder
		cmd.SetOut(&text)
		help(cmd, args)
		// A group's own usage line says this already.
		page := strings.Replace(text.String(), "  "+cmd.CommandPath()+" [command]\n", "", 1)
		a.show(map[string]string{"help": page}, func(out *view.Printer) { out.Block("", page) })
	})

	cmd, err := root.ExecuteContextC(ctx)
	if cmd.Name() == cobra.ShellCompRequestCmd {
		a.json = false // The flag belongs to the line being completed.
	}
	if err != nil && !a.started {
		a.json = a.json || asksForJSON(args) // Parsing may have stopped short of it.
		faults := explain(err)
		if last := &faults[len(faults)-1]; last.Remedy == "" {
			last.Remedy = "see `" + cmd.CommandPath() + " --help`"
		}
		err = usageError{faults}
	}
	if a.opened != nil {
		if closeErr := a.opened.Close(); err == nil {
			err = closeErr
		}
	}
	return a.finish(a.result, err)
}

func asksForJSON(args []string) bool {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	return slices.ContainsFunc(args, func(arg string) bool {
		text, found := strings.CutPrefix(arg, "--json=")
		on, _ := strconv.ParseBool(text)
		return arg == "--json" || found && on
	})
}

// group returns a command that only holds others.
func group(use, short, example string) *cobra.Command {
	return &cobra.Command{
		Use: use + " COMMAND", Short: short, Example: examples(example),
		DisableFlagsInUseLine: true, SuggestionsMinimumDistance: 2,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return unknownCommand(cmd, args[0])
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
}

func section(parent *cobra.Command, title string, commands ...*cobra.Command) {
	parent.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, cmd := range commands {
		cmd.GroupID = title
	}
	parent.AddCommand(commands...)
}

func helpCommand() *cobra.Command {
	return &cobra.Command{
		Use: "help [COMMAND...]", Short: "Show a command's help", Example: examples("oneform help provision create"),
		RunE: func(cmd *cobra.Command, args []string) error {
			topic, rest, err := cmd.Root().Find(args)
			if err != nil {
				return usageError{err}
			}
			if len(rest) > 0 {
				return usageError{unknownCommand(topic, rest[0])}
			}
			topic.InitDefaultHelpFlag()
			return topic.Help()
		},
	}
}

func examples(text string) string {
	return "  " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n  ")
}

func unknownCommand(parent *cobra.Command, name string) error {
	fault := diag.Errorf("%s has no command %q", parent.CommandPath(), name)
	if near := parent.SuggestionsFor(name); len(near) > 0 {
		return fault.Fix("did you mean `%s %s`?", parent.CommandPath(), strings.Join(near, "` or `"))
	}
	return fault.Fix("see `%s --help`", parent.CommandPath())
}

// flagError words a mistake in the flags without the argument that held it,
// which may be a secret, as in Terraform's -var=password=….
func flagError(cmd *cobra.Command, err error) error {
	if rest := cmd.Flags().Args(); cmd.HasSubCommands() && len(rest) > 0 {
		return unknownCommand(cmd, rest[0])
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() != "" {
		fault := diag.Errorf("unknown flag: -%s", unknown.GetSpecifiedName())
		if name, _, _ := strings.Cut(unknown.GetSpecifiedShortnames(), "="); cmd.Flag(name) != nil {
			return fault.Fix("write --%s, with two dashes", name)
		}
		return fault
	}
	if _, ok := errors.AsType[*pflag.InvalidSyntaxError](err); ok {
		return diag.Errorf("a flag has no name, or too many dashes")
	}
	return err
}

// arguments accepts from least to most of them; a most below 0 is no limit. The
// error counts them rather than showing them, since a stray one may be a secret.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return diag.Errorf("an argument is missing").Fix("usage: %s", cmd.UseLine())
		case most >= 0 && len(args) > most:
			return diag.Errorf("%s too many", view.Count(len(args)-most, "argument")).Fix("usage: %s", cmd.UseLine())
		}
		return nil
	}
}

// withEngine makes a command's run function from one that needs the engine.
func (a *app) withEngine(run func(ctx context.Context, engine *oneform.Engine, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		engine, err := a.engine()
		if err != nil {
			return err
		}
		return run(cmd.Context(), engine, args)
	}
}
