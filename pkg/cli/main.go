// Package cli is the oneform command line.
package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/oneform-go/oneform/pkg/diag"
)

// Main runs one command, given the arguments after the program's name, and
// returns its exit code. It uses the process's standard streams and takes over
// its signals. The program must call oneform.Supervise first, and exit when Main
// returns: after a second signal the command may still be running.
func Main(args []string) int {
	// Without this, a write to a closed stdout or stderr ends the process.
	// Ignoring the signal instead would pass on to the tools that we start.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	stops := make(chan os.Signal, 2)
	signal.Notify(stops, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(stops, syscall.SIGHUP)
	}
	defer signal.Stop(stops)

	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	a := newApp()
	done := make(chan int, 1)
	go func() { done <- a.execute(ctx, args) }()

	select {
	case code := <-done:
		return code
	case <-stops:
	}
	if progress := a.progress.Load(); progress != nil {
		progress.Notice("Terraform is being given time to stop. Interrupt again to leave at once.")
	}
	cancel()

	select {
	case code := <-done:
		return code
	case <-stops:
	}
	fault := diag.Errorf("interrupted twice, so leaving at once")
	if a.stopProgress(false) {
		fault = fault.Fix("if Terraform is running, its supervisor will finish stopping it and store its state; `oneform provision list` shows where things stand")
	}
	return a.finish(nil, fault)
}
