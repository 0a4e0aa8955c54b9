package supervisor

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/provision"
	"github.com/oneform-go/oneform/pkg/internal/secret"
	"github.com/oneform-go/oneform/pkg/internal/store"
)

// The supervisor is our own binary with Argument as its only argument. Its
// standard input brings the Job as one line. One more byte there cancels it, and
// the end of that pipe is the parent's death. Its standard output takes reports,
// and descriptor 3 is the lock that says that it lives.
const (
	// Argument marks the process as a supervisor.
	Argument = "oneform-supervisor"
	lockFD   = 3
)

// report is an event, or the outcome.
type report struct {
	Event  *provision.Event `json:"event,omitempty"`
	Ended  bool             `json:"ended,omitempty"`
	Faults diag.List        `json:"faults,omitempty"`
}

// Spawn does the job in a supervisor, and closes lock once that has it. Events
// reach show redacted and already logged.
func Spawn(ctx context.Context, job Job, lock *os.File, show func(provision.Event)) error {
	defer func() { _ = lock.Close() }()
	self, err := os.Executable()
	if runtime.GOOS == "linux" {
		// This stays our own binary even if the file has been replaced since we started.
		self, err = "/proc/self/exe", nil
	}
	if err != nil {
		return fmt.Errorf("find our own binary: %w", err)
	}
	cmd := exec.Command(self, Argument) // It must outlive the context.
	cmd.Args[0], cmd.ExtraFiles = os.Args[0], []*os.File{lock}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	orders, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	reports, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("start the supervisor: %w", err)
	}
	_ = lock.Close()
	// If this fails the supervisor is dead, which its silence reports below.
	_ = json.NewEncoder(orders).Encode(job)
	defer context.AfterFunc(ctx, func() { _, _ = orders.Write([]byte{0}) })()

	var outcome report
	for decoder := json.NewDecoder(reports); !outcome.Ended; {
		outcome = report{}
		if decoder.Decode(&outcome) != nil {
			_, _ = io.Copy(io.Discard, reports)
			break
		}
		if outcome.Event != nil {
			show(*outcome.Event)
		}
	}
	if err := cmd.Wait(); !outcome.Ended {
		return diag.Errorf("the supervisor of Terraform ended before its work did: %v", err)
	}
	return outcome.Faults.Err()
}

// Main is the supervisor's whole life. It returns the exit code.
func Main() int {
	syscall.CloseOnExec(lockFD)
	// Handled, not ignored: Terraform would inherit an ignored signal.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE, syscall.SIGHUP)
	ctx, stopSignals := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stopSignals()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)

	orders := bufio.NewReader(os.Stdin)
	line, err := orders.ReadBytes('\n')
	var job Job
	if err != nil || json.Unmarshal(line, &job) != nil {
		return 2
	}
	var orphaned atomic.Bool
	go func() {
		for {
			_, err := orders.ReadByte()
			orphaned.Store(err != nil)
			cancel(errors.New("the run was interrupted"))
			if err != nil {
				return
			}
		}
	}()

	redactor := &secret.Redactor{}
	redactor.Add(job.Secrets...)
	reports := json.NewEncoder(os.Stdout)
	db, err := store.Open(context.WithoutCancel(ctx), job.Database, job.KeyFile)
	if err == nil {
		keeper := db.Keep(ctx, job.Lease, cancel)
		job.Module.Emit = func(event provision.Event) {
			event = Finish(event, job.Lease.Provision, job.Stage, redactor)
			keeper.Log(event)
			_ = reports.Encode(report{Event: &event})
		}
		err = Apply(ctx, db, keeper, job)
		_ = keeper.Close(ctx, orphaned.Load())
		_ = db.Close()
	}
	_ = reports.Encode(report{Ended: true, Faults: redactor.Diagnostics(diag.From(err))})
	return 0
}

// maxMessage bounds one event, so that a tool cannot flood the log with a line.
const maxMessage = 64 << 10

// Finish makes a tool's event fit to store and to show.
func Finish(event provision.Event, id int, stage provision.State, redactor *secret.Redactor) provision.Event {
	event.Time, event.Provision, event.Stage = time.Now(), id, stage
	event.Resource, event.Host, event.Task = redactor.Text(event.Resource), redactor.Text(event.Host), redactor.Text(event.Task)
	event.Message = Shorten(redactor.Text(event.Message))
	return event
}

// Shorten cuts the middle out of an overlong text. It must be redacted first,
// or half a secret could remain.
func Shorten(text string) string {
	if len(text) <= maxMessage {
		return text
	}
	return fmt.Sprintf("%s [%d bytes left out] %s", text[:maxMessage/2], len(text)-maxMessage, text[len(text)-maxMessage/2:])
}
