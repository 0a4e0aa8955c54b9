// Package proc runs the processes that must not be lost sight of.
//
// A process writes to files, never to pipes: a pipe whose reader is killed
// would kill the writer too, in the middle of its work. Its standard output is
// locked, and the lock lasts exactly as long as the process, so anyone can tell
// later whether it still runs, with no process id to go stale.
package proc

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"
)

const pollInterval = 20 * time.Millisecond

// Command describes one process.
type Command struct {
	Path string
	Args []string
	// Env is the whole environment; nil means ours.
	Env []string
	Dir string
	// Spool is an existing private directory for the output. Busy watches it.
	Spool string
	// Stdout and Stderr get each line without its end, however long it is, from
	// one goroutine. They must copy what they keep. Nil discards.
	Stdout, Stderr func(line []byte)
	// Grace is how long the process may take after its one SIGINT before its
	// process group is killed. Zero waits for as long as it takes.
	Grace time.Duration
	// DieWithUs asks Linux for a SIGTERM when we die. That signal may arrive
	// twice, so it suits only a process that has nothing to save.
	DieWithUs bool
}

// Run runs c to its end and returns the exit code, which is 128 plus the signal
// for a process that a signal ended. The process has its own session, so a
// terminal's Ctrl-C does not reach it; when ctx ends it gets exactly one SIGINT.
// The error is nil whenever the process ran, cancelled or not.
func Run(ctx context.Context, c Command) (int, error) {
	if err := context.Cause(ctx); err != nil {
		return 0, err
	}
	stdout, err := newSpool(c.Spool, "*"+lockedSuffix, c.Stdout)
	if err != nil {
		return 0, err
	}
	defer stdout.remove()
	stderr, err := newSpool(c.Spool, "*.stderr", c.Stderr)
	if err != nil {
		return 0, err
	}
	defer stderr.remove()
	if err := flock(stdout.writer, syscall.LOCK_EX); err != nil {
		return 0, err
	}

	cmd := exec.Command(c.Path, c.Args...) // A context would kill it; it gets one SIGINT below.
	cmd.Env, cmd.Dir, cmd.Stdout, cmd.Stderr = c.Env, c.Dir, stdout.writer, stderr.writer
	cmd.SysProcAttr = attributes(c.DieWithUs)
	started, exited := make(chan error), make(chan error, 1)
	go func() {
		// Linux sends the parent-death signal when the starting thread ends.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			exited <- cmd.Wait()
		}
	}()
	if err := <-started; err != nil {
		return 0, fmt.Errorf("start %s: %w", filepath.Base(c.Path), err)
	}

	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	cancelled := ctx.Done()
	var overdue <-chan time.Time
	for {
		select {
		case <-poll.C:
			stdout.read()
			stderr.read()
		case <-cancelled:
			cancelled = nil
			_ = cmd.Process.Signal(os.Interrupt)
			if c.Grace > 0 {
				overdue = time.After(c.Grace)
			}
		case <-overdue:
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		case err := <-exited:
			return exitCode(cmd, errors.Join(stdout.finish(), stderr.finish(), waitError(err)))
		}
	}
}

func waitError(err error) error {
	if _, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil
	}
	return err
}

func exitCode(cmd *exec.Cmd, err error) (int, error) {
	if err != nil {
		return 0, fmt.Errorf("run %s: %w", filepath.Base(cmd.Path), err)
	}
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return cmd.ProcessState.ExitCode(), nil
}
