package cli

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/oneform-go/oneform/pkg/cli/internal/given"
	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/inputs"
)

// maxHosts bounds --amount and --ids, so that a slip of the finger is refused at once.
const maxHosts = 10000

// inputHelp ends the help of the commands that take inputs.
const inputHelp = `

Inputs come from ONEFORM_VAR_NAME, then each --var-file, then each --var; a later one wins.
Other users of this machine can read a command line, so give a secret in a file, in the
environment, or as a reference that is fetched at each run: {"from_env": "NAME"},
{"from_file": "PATH"} or {"from_command": ["PROGRAM", "ARGUMENT"]}.`

// inputFlags are --var and --var-file.
type inputFlags struct{ sources given.Sources }

// register adds the flags. schema gives the inputs that the command's arguments offer for completion.
func (f *inputFlags) register(cmd *cobra.Command, schema schemaFunc) {
	f.sources.Stdin, f.sources.Env = os.Stdin, os.LookupEnv
	cmd.Long += inputHelp
	cmd.Flags().StringArrayVar(&f.sources.Vars, "var", nil, "Set an input as `NAME=VALUE`; lists and maps as JSON or HCL")
	cmd.Flags().StringArrayVar(&f.sources.Files, "var-file", nil, "Read inputs from a .json, .yaml or .tfvars `FILE`, or - for stdin")
	completeFlag(cmd, "var", completeInputs(schema))
	// This comes before the arguments are looked at: after `--var key secret`, one is the secret.
	count := cmd.Args
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if err := f.sources.Malformed().Err(); err != nil {
			return err
		}
		return count(cmd, args)
	}
}

func (f *inputFlags) used() bool { return len(f.sources.Vars)+len(f.sources.Files) > 0 }

// readInputs returns the given values, with those of schema from the environment.
func (a *app) readInputs(f *inputFlags, schema inputs.Schema) (*given.Set, error) {
	set, faults := f.sources.Read(schema)
	if faults.HasErrors() {
		return nil, faults
	}
	a.stderr.Diagnostics(faults)
	return set, nil
}

func withoutConnection(schema inputs.Schema) inputs.Schema {
	return slices.DeleteFunc(slices.Clone(schema), func(in inputs.Input) bool { return in.Connection })
}

func yesFlag(cmd *cobra.Command, yes *bool) {
	cmd.Flags().BoolVarP(yes, "yes", "y", false, "Go ahead without asking")
}

// acceptYes lets a script pass --yes to a command that changes something but never asks.
func acceptYes(cmd *cobra.Command) {
	cmd.Flags().BoolP("yes", "y", false, "Accepted for scripts; this command asks for no confirmation")
}

func sensitiveFlag(cmd *cobra.Command, sensitive *bool) {
	cmd.Flags().BoolVar(sensitive, "sensitive", false, "Show secrets in the clear")
}

// changed returns those of the named flags that were given, with their dashes.
func changed(cmd *cobra.Command, names ...string) []string {
	var found []string
	for _, name := range names {
		if cmd.Flags().Changed(name) {
			found = append(found, "--"+name)
		}
	}
	return found
}

func usagef(remedy, format string, args ...any) error {
	return usageError{diag.Errorf(format, args...).Fix("%s", remedy)}
}

// ttlValue is a Go duration that may start with days, or "never", which is 0.
type ttlValue time.Duration

func (v *ttlValue) Type() string { return "duration" }

func (v *ttlValue) String() string {
	if *v == 0 {
		return ""
	}
	return time.Duration(*v).String()
}

func (v *ttlValue) Set(text string) error {
	if text == "never" {
		*v = 0
		return nil
	}
	bad := errors.New("write a time such as 90m, 8h or 2d12h, or never")
	if strings.ContainsAny(text, "+-") {
		return bad
	}
	var total time.Duration
	if days, rest, found := strings.Cut(text, "d"); found {
		// A day is 24 hours, so the number reads as hours.
		hours, err := time.ParseDuration(days + "h")
		if err != nil || strings.Trim(days, "0123456789.") != "" || hours > math.MaxInt64/24 {
			return bad
		}
		if total, text = 24*hours, rest; rest == "" {
			text = "0"
		}
	}
	rest, err := time.ParseDuration(text)
	if err != nil || total+rest < 0 {
		return bad
	}
	*v = ttlValue(total + rest)
	return nil
}

// idsValue is a list of numbers and ranges, such as 1,4..6, with repeats dropped.
type idsValue []int

func (v *idsValue) Type() string   { return "ids" }
func (v *idsValue) String() string { return strings.Trim(fmt.Sprint([]int(*v)), "[]") }

func (v *idsValue) Set(text string) error {
	ids := *v
	for part := range strings.SplitSeq(text, ",") {
		from, to, isRange := strings.Cut(strings.TrimSpace(part), "..")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.ParseUint(from, 10, 31)
		last, lastErr := strconv.ParseUint(to, 10, 31)
		if firstErr != nil || lastErr != nil || first > last {
			return errors.New("write ids and rising ranges, such as 1,4..6")
		}
		if len(ids)+int(last-first) >= maxHosts {
			return fmt.Errorf("name at most %d", maxHosts)
		}
		for id := first; id <= last; id++ {
			ids = append(ids, int(id))
		}
	}
	slices.Sort(ids)
	*v = slices.Compact(ids)
	return nil
}

// amountValue is a number of hosts.
type amountValue int

func (v *amountValue) Type() string   { return "int" }
func (v *amountValue) String() string { return strconv.Itoa(int(*v)) }

func (v *amountValue) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > maxHosts {
		return fmt.Errorf("write a whole number from 1 to %d", maxHosts)
	}
	*v = amountValue(n)
	return nil
}
