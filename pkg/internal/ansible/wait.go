package ansible

import (
	"cmp"
	"context"
	"errors"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/oneform-go/oneform/pkg/diag"
)

const (
	firstPause = 250 * time.Millisecond
	lastPause  = 5 * time.Second
	// loginTime is how long a login may take after the connection is made.
	loginTime = 30 * time.Second
	// sshFailed is ssh's own exit code, as opposed to the remote command's.
	sshFailed = 255
)

// waiter is one wait for a set of hosts.
type waiter struct {
	*gate
	began  time.Time
	slots  chan struct{}
	events chan Event
}

// await logs in to every host, again and again, until all let us in or the time
// is up. A fault that waiting cannot mend ends the wait for all of them.
func (g *gate) await(ctx context.Context, links []link) diag.List {
	timeout := cmp.Or(g.job.SSHTimeout, DefaultSSHTimeout)
	waiting, stop := context.WithTimeout(ctx, timeout)
	defer stop()
	w := waiter{gate: g, began: time.Now(), slots: make(chan struct{}, parallelism), events: make(chan Event)}
	causes, faults := make([]string, len(links)), make([]error, len(links))
	var group sync.WaitGroup
	for i, l := range links {
		g.job.emit(Event{Kind: KindWait, Host: l.Name})
		group.Go(func() {
			if causes[i], faults[i] = w.watch(waiting, l); faults[i] != nil {
				stop()
			}
		})
	}
	go func() {
		group.Wait()
		close(w.events)
	}()
	for e := range w.events {
		g.job.emit(e)
	}

	list := diag.From(errors.Join(faults...))
	if len(list) > 0 || ctx.Err() != nil {
		return list
	}
	for i, l := range links {
		if causes[i] != "" {
			list = append(list, diag.Errorf("host %s (%s) did not answer over SSH within %s: %s", l.Name, l.where, timeout, causes[i]).
				Fix("check that it is up, that its port is open to this machine, and that it accepts the user and key"))
		}
	}
	return list
}

// watch returns nothing once the host answers, or else the last cause when ctx
// ends, or a fault that is final.
func (w waiter) watch(ctx context.Context, l link) (cause string, fault error) {
	for pause := firstPause; ; pause = min(pause*3/2, lastPause) {
		latest, fault := w.probe(ctx, l)
		if fault = cmp.Or(fault, w.generalise(l)); fault != nil {
			return "", fault
		}
		switch {
		case latest == "":
			w.events <- Event{Kind: KindReady, Host: l.Name, Elapsed: time.Since(w.began)}
			return "", nil
		case ctx.Err() != nil:
			return cmp.Or(cause, latest), nil
		case latest != cause:
			cause = latest
			w.events <- Event{Kind: KindWait, Host: l.Name, Message: cause, Elapsed: time.Since(w.began)}
		}
		select {
		case <-ctx.Done():
			return cause, nil
		case <-time.After(pause):
		}
	}
}

// probe logs in once and runs a command. The cause is empty when that worked.
func (w waiter) probe(ctx context.Context, l link) (cause string, fault error) {
	w.slots <- struct{}{}
	defer func() { <-w.slots }()
	ctx, cancel := context.WithTimeout(ctx, time.Duration(l.Timeout)*time.Second+loginTime)
	defer cancel()
	// A quiet ssh would not say why it failed.
	args := slices.DeleteFunc(l.args(additions{Last: l.Last}), func(arg string) bool { return arg == "-q" })
	own := []string{"-o", "BatchMode=yes", "-o", "ControlPath=none", "-o", "LogLevel=INFO"}
	stdout, stderr, err := runSSH(ctx, w.job.Dir, l.Program, slices.Concat(own, args, []string{"exit 0"}))
	denied := strings.Contains(stderr, "Permission denied (")
	exited, _ := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil, denied && l.Secret:
		return "", nil
	case ctx.Err() != nil:
		return "the connection was not answered, or the login did not finish", nil
	case keyChanged(stderr):
		return "", changedKey("host " + l.Name + " (" + l.where + ")")
	case strings.Contains(stderr, "Host key verification failed"):
		before, _, _ := strings.Cut(stderr, "Host key verification failed")
		return "", diag.Errorf("ssh does not trust the host key of host %s (%s) or of its jump host: %s", l.Name, l.where,
			cmp.Or(lastLines(before, 1), "the key is unknown")).Fix("check that key, and put it in your own known_hosts")
	case denied:
		if reason := w.unusableKey(l, stderr); reason != "" {
			return "", diag.Errorf("ssh cannot use the private key for host %s: %s", l.Name, reason).
				Fix("give an OpenSSH or PEM private key with no passphrase; a key file must be private (mode 0600)")
		}
	case exited != nil && exited.ExitCode() != sshFailed:
		return strings.TrimSuffix("the login works, but commands do not: "+lastLines(stdout+"\n"+stderr, 1), ": "), nil
	}
	var lines []string
	for line := range strings.Lines(stderr) {
		if !strings.HasPrefix(line, "Warning: Permanently added") && !strings.HasPrefix(line, "debug") {
			lines = append(lines, line)
		}
	}
	return cmp.Or(lastLines(strings.Join(lines, ""), 3), err.Error()), nil
}

// unusableKey returns ssh's complaint about the key that the job named, if any.
func (w waiter) unusableKey(l link, stderr string) string {
	for line := range strings.Lines(stderr) {
		line = strings.TrimSpace(line)
		switch {
		case !strings.HasPrefix(line, "Load key ") && !strings.HasPrefix(line, "no such identity"):
		case strings.Contains(line, w.path("keys")):
			return "the text given is not a key (" + line[strings.LastIndex(line, ": ")+2:] + ")"
		case l.KeyFile != "" && strings.Contains(line, l.KeyFile):
			return line
		}
	}
	return ""
}
