package cli

import (
	"context"
	"os"
	"sync"
	"sync/atomic"

	"github.com/charmbracelet/x/term"

	"github.com/oneform-go/oneform/pkg/cli/internal/form"
	"github.com/oneform-go/oneform/pkg/cli/internal/view"
	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/oneform"
)

// app is what the commands of one invocation share.
type app struct {
	// stdout takes results, and stderr progress and diagnostics.
	stdout, stderr *view.Printer
	// json is --json.
	json bool
	// result is what --json prints.
	result any
	// started is set once the command line has been understood.
	started bool

	opened   *oneform.Engine
	progress atomic.Pointer[view.Progress]
	finished sync.Once
}

func newApp() *app {
	return &app{stdout: view.NewPrinter(os.Stdout), stderr: view.NewPrinter(os.Stderr)}
}

// engine opens the engine on first use, so help works whatever the settings are.
func (a *app) engine() (*oneform.Engine, error) {
	if a.opened != nil {
		return a.opened, nil
	}
	engine, err := oneform.Open(oneform.Options{})
	if err != nil {
		return nil, err
	}
	a.opened = engine
	return engine, nil
}

// show makes result the command's JSON, or else calls human to print it.
func (a *app) show(result any, human func(out *view.Printer)) {
	a.result = result
	if !a.json {
		human(a.stdout)
	}
}

// interactive reports whether there is a person to ask.
func (a *app) interactive() bool {
	return a.stderr.IsTerminal() && term.IsTerminal(os.Stdin.Fd())
}

func (a *app) asker() form.Asker { return form.Asker{In: os.Stdin, Out: os.Stderr, Printer: a.stderr} }

// canConfirm refuses a change that nobody has agreed to or can agree to.
func (a *app) canConfirm(yes bool) error {
	if yes || a.interactive() {
		return nil
	}
	return diag.Errorf("this change needs confirmation, and there is no terminal to ask on").Fix("add --yes to go ahead")
}

// confirm returns nil if --yes was given or the person agrees.
func (a *app) confirm(ctx context.Context, yes bool, question string) error {
	if err := a.canConfirm(yes); yes || err != nil {
		return err
	}
	if agreed, _ := a.asker().Confirm(ctx, question); !agreed {
		return form.ErrAborted
	}
	return nil
}

// stopProgress ends the display of a run, and reports whether there was one.
func (a *app) stopProgress(ok bool) bool {
	progress := a.progress.Swap(nil)
	if progress != nil {
		progress.Close(ok)
	}
	return progress != nil
}

// orEmpty makes a nil list print as [] in JSON.
func orEmpty[S ~[]E, E any](list S) S {
	if list == nil {
		return S{}
	}
	return list
}
