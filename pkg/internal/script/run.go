// Package script runs a driver's own programs, within a time and an output limit.
//
// Such a program may be spending money, so neither a cancellation nor our death
// stops it. It reads and writes files, never pipes, and proc.Busy on its spool
// directory is true for as long as it runs.
package script

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/oneform-go/oneform/pkg/internal/proc"
)

const (
	// DefaultTimeout applies when a Job names none.
	DefaultTimeout = 5 * time.Minute
	// MaxOutput is how many bytes a program may print on each stream.
	MaxOutput = 1 << 20

	pollInterval = 10 * time.Millisecond
	// orphanMargin lets our own timer fire before the keeper's.
	orphanMargin = 2 * time.Second
)

// keeper is the program's parent. It alone holds the lock, on descriptor 3, so a
// daemon that the program leaves behind does not count as the program; and it
// applies the timeout, $1 seconds, if we are dead by then.
const keeper = `(trap 'kill -s KILL $!; exit' TERM; sleep "$1" & wait $! && kill -s KILL 0) >/dev/null 2>&1 3>&- &
shift
"$@" 3>&-
code=$?
kill $! 2>/dev/null
wait $! 2>/dev/null
exit $code`

// Job is one run of a program.
type Job struct {
	// Name is what messages call the program, such as ipam/get_address.
	Name string
	// Command is the program, by an absolute path or a name on PATH, and its arguments.
	Command []string
	Dir     string
	// Env is added to our environment.
	Env []string
	// Stdin may hold secrets: its file has no name while the program runs.
	Stdin []byte
	// Spool is an existing private directory.
	Spool string
	// Reply names a file in Spool that gets the standard output and is left
	// there. When it is empty nothing is left.
	Reply string
	// Timeout ends the program and all that it started. Zero is DefaultTimeout.
	Timeout time.Duration
	// Log gets each line of standard error as it comes, and may be nil.
	Log func(line string)
}

// Run runs the job to its end; ctx only keeps it from starting. The error names
// the program and quotes its standard error. The Result is valid with an error too.
func Run(ctx context.Context, job Job) (Result, error) {
	result := Result{name: job.Name}
	if err := context.Cause(ctx); err != nil {
		return result, err
	}
	files, err := openStreams(job)
	defer files.close()
	if err != nil {
		return result, fmt.Errorf("start %s: %w", job.Name, err)
	}
	timeout := cmp.Or(job.Timeout, DefaultTimeout)
	seconds := strconv.Itoa(int((timeout + orphanMargin).Seconds()))
	cmd := exec.Command("/bin/sh", append([]string{"-c", keeper, "sh", seconds}, job.Command...)...) //nolint:noctx // A context would kill it.
	cmd.Dir = job.Dir
	// Python would otherwise add its caches to the driver's files.
	cmd.Env = append(append(cmd.Environ(), "PYTHONDONTWRITEBYTECODE=1"), job.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = files.stdin, files.stdout, files.stderr, []*os.File{files.lock}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return result, fmt.Errorf("start %s: %w", job.Name, err)
	}

	log := follower{file: files.stderr, deliver: job.Log}
	overdue := watch(cmd, timeout, files, &log)
	flooded := files.flooded()
	log.finish()
	result.Stdout, result.stderr = head(files.stdout), string(head(files.stderr))
	switch code := cmd.ProcessState.ExitCode(); {
	case flooded:
		_ = files.stdout.Truncate(int64(len(result.Stdout)))
		return result, result.Fault("printed more than %d MiB and was stopped", MaxOutput>>20).Fix("make it print only its reply and short messages")
	case overdue:
		return result, result.Fault("did not finish within %s and was stopped", timeout).Fix("check that it can reach its service, and that it waits for no input")
	case code < 0:
		return result, result.Fault("ended with %s", cmd.ProcessState)
	case code != 0:
		return result, ExitError{result.failure(code)}
	}
	return result, nil
}

// watch waits for cmd, stops it at either limit, and reports whether time ran out.
func watch(cmd *exec.Cmd, timeout time.Duration, files *streams, log *follower) (overdue bool) {
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // Nothing is copied, so ProcessState says it all.
		close(exited)
	}()
	poll, deadline := time.NewTicker(pollInterval), time.NewTimer(timeout)
	defer poll.Stop()
	defer deadline.Stop()
	for {
		select {
		case <-exited:
			return false
		case <-deadline.C:
			overdue = true
		case <-poll.C:
			if !files.flooded() {
				log.read()
				continue
			}
		}
		killTree(cmd.Process.Pid)
		<-exited
		return overdue
	}
}

// streams are the files of one run.
type streams struct{ stdin, stdout, stderr, lock *os.File }

func openStreams(job Job) (*streams, error) {
	s := &streams{}
	if job.Spool == "" {
		return s, errors.New("it has no directory for its output")
	}
	// proc.Busy looks for locked files with this suffix.
	marker, err := os.CreateTemp(job.Spool, "*.stdout")
	if err != nil {
		return s, err
	}
	_ = marker.Close()
	if s.lock, err = proc.Lock(marker.Name(), time.Second); err != nil {
		return s, err
	}
	if s.stdin, err = nameless(job.Spool); err != nil {
		return s, err
	}
	if _, err = s.stdin.Write(job.Stdin); err != nil {
		return s, err
	}
	if _, err = s.stdin.Seek(0, io.SeekStart); err != nil {
		return s, err
	}
	if s.stderr, err = nameless(job.Spool); err != nil {
		return s, err
	}
	if job.Reply == "" {
		s.stdout, err = nameless(job.Spool)
	} else {
		s.stdout, err = os.OpenFile(filepath.Join(job.Spool, job.Reply), os.O_RDWR|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	}
	return s, err
}

// nameless returns a private file that vanishes with its last user. Writes go
// to its end, even after `echo >/dev/stderr` has opened it afresh.
func nameless(dir string) (*os.File, error) {
	file, err := os.CreateTemp(dir, "script-*")
	if err != nil {
		return nil, err
	}
	defer func() { _, _ = file.Close(), os.Remove(file.Name()) }()
	return os.OpenFile(file.Name(), os.O_RDWR|os.O_APPEND, 0)
}

func (s *streams) flooded() bool { return size(s.stdout) > MaxOutput || size(s.stderr) > MaxOutput }

func (s *streams) close() {
	if s.lock != nil {
		_ = os.Remove(s.lock.Name())
	}
	for _, file := range []*os.File{s.stdin, s.stdout, s.stderr, s.lock} {
		if file != nil {
			_ = file.Close()
		}
	}
}

func size(file *os.File) int64 {
	info, err := file.Stat()
	if err != nil {
		return 0
	}
	return info.Size()
}

func head(file *os.File) []byte {
	data, _ := io.ReadAll(io.NewSectionReader(file, 0, MaxOutput))
	return data
}

// ReadReply returns what a job with that Spool and Reply has printed, or nil.
func ReadReply(spool, reply string) []byte {
	file, err := os.Open(filepath.Join(spool, reply))
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	return head(file)
}
