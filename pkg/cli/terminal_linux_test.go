package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/oneform-go/oneform/pkg/oneform"
)

// user has a directory with the driver ./pretend in it.
type user struct {
	t    *testing.T
	work string
	env  []string
}

func newUser(t *testing.T) *user {
	t.Parallel()
	work := t.TempDir()
	require.NoError(t, copyDriver(work, "pretend"))
	return &user{t, work, append(environment(t, work), "TERM=xterm")}
}

func (u *user) command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(u.t.Context(), 3*time.Minute)
	u.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "oneform", args...)
	cmd.Dir, cmd.Env = u.work, u.env
	return cmd
}

func (u *user) query(into any, args ...string) {
	u.t.Helper()
	output, err := u.command(append(args, "--json")...).Output()
	require.NoError(u.t, err, string(output))
	require.NoError(u.t, json.Unmarshal(output, into))
}

func (u *user) write(name, text string) {
	require.NoError(u.t, os.WriteFile(filepath.Join(u.work, name), []byte(text), 0o700))
}

// terminal is a command that runs on a pseudo-terminal.
type terminal struct {
	t    *testing.T
	cmd  *exec.Cmd
	keys io.Writer

	mu     sync.Mutex
	screen []byte
	seen   int
}

func (u *user) onTerminal(args ...string) *terminal {
	t := u.t
	outer, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	require.NoError(t, err)
	t.Cleanup(func() { _ = outer.Close() })
	fd := int(outer.Fd())
	require.NoError(t, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	require.NoError(t, unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 40, Col: 120}))
	number, err := unix.IoctlGetUint32(fd, unix.TIOCGPTN)
	require.NoError(t, err)
	inner, err := os.OpenFile(fmt.Sprintf("/dev/pts/%d", number), os.O_RDWR|syscall.O_NOCTTY, 0)
	require.NoError(t, err)
	defer inner.Close()

	term := &terminal{t: t, cmd: u.command(args...), keys: outer}
	term.cmd.Stdin, term.cmd.Stdout, term.cmd.Stderr = inner, inner, inner
	term.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	require.NoError(t, term.cmd.Start())
	go func() { _, _ = io.Copy(term, outer) }()
	return term
}

func (term *terminal) Write(data []byte) (int, error) {
	term.mu.Lock()
	defer term.mu.Unlock()
	term.screen = append(term.screen, data...)
	return len(data), nil
}

func (term *terminal) raw() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return string(term.screen)
}

// answer waits for text that comes after the last awaited, and then types keys.
func (term *terminal) answer(text, keys string) {
	term.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		shown := ansi.Strip(term.raw())
		if at := strings.Index(shown[min(term.seen, len(shown)):], text); at >= 0 {
			term.seen += at + len(text)
			break
		}
		require.True(term.t, time.Now().Before(deadline), "%q never came:\n%s", text, shown)
	}
	_, err := io.WriteString(term.keys, keys)
	require.NoError(term.t, err)
}

func (term *terminal) exitCode() int {
	_ = term.cmd.Wait() // The code says it all.
	return term.cmd.ProcessState.ExitCode()
}

func TestTheFormAsksForWhatIsMissing(t *testing.T) {
	u := newUser(t)
	u.write("pretend/terraform/provider.tf", `
variable "region" { type = string }
variable "token" {
  type      = string
  sensitive = true
}`)
	u.write("pretend/ansible/templates/tuned.j2", `{#
name: Tuned hosts
user_inputs:
  - {name: cores, type: number, match: {type: number, values: {min: 1, max: 8}}}
  - {name: backups, type: bool}
  - {name: roles, type: list(string), match: {type: list, values: [web, mail]}}
#}
node:
  hosts:
`)
	const down = "\x1b[B"
	term := u.onTerminal("provision", "create", "./pretend", "--name", "edge", "--skip-configure")
	term.answer("tuned: Tuned hosts", down+"\r")
	term.answer("south", down+"\r")
	term.answer("Hidden", "\r")
	term.answer("a value is required", "hunter2-hunter2\r")
	term.answer("south-b", down+"\r") // The default zone is in the other region.
	term.answer("cores", "9\r")
	term.answer("8", "\x7f4\r")
	term.answer("Yes", "y")
	term.answer("mail", down+"x\r")
	term.answer("1 to create", "")
	term.answer("Apply this plan?", "y\r")
	term.answer("is RUNNING with 1 host", "")
	require.Zero(t, term.exitCode())
	assert.NotContains(t, term.raw(), "hunter2")

	var p oneform.Provision
	u.query(&p, "provision", "show", "edge")
	for name, want := range map[string]string{"zone": `"south-b"`, "cores": "4", "backups": "true", "roles": `["mail"]`, "size": `"small"`} {
		assert.JSONEq(t, want, string(p.UserInputsValues[name]), name)
	}
	var provider oneform.Provider
	u.query(&provider, "provider", "show", fmt.Sprint(p.ProviderID), "--sensitive")
	assert.JSONEq(t, `"hunter2-hunter2"`, string(provider.Connection["token"]))
}

func TestInteractiveAsksForOptionalInputs(t *testing.T) {
	u := newUser(t)
	term := u.onTerminal("provider", "create", "./pretend", "--name", "prod", "-i")
	term.answer("south", "\x1b[B\r")
	term.answer("Hidden", "\r")
	require.Zero(t, term.exitCode())
	var provider oneform.Provider
	u.query(&provider, "provider", "show", "prod")
	assert.JSONEq(t, `"south"`, string(provider.Connection["region"]))
}

func TestAnythingButYesLeavesNothing(t *testing.T) {
	u := newUser(t)
	u.env = append(u.env, "NO_COLOR=1")
	for _, keys := range []string{"\r", "\x03", "\x04"} {
		term := u.onTerminal("provision", "create", "./pretend", "--skip-configure")
		term.answer("Apply this plan?", keys)
		term.answer("nothing was changed", "")
		assert.Equal(t, exitFailed, term.exitCode())
		assert.NotRegexp(t, "\x1b\\[[0-9;]*m", term.raw())
	}
	var list []oneform.Provision
	u.query(&list, "provision", "list", "--all")
	assert.Empty(t, list)
}

func TestASecondInterruptLeavesAtOnce(t *testing.T) {
	u := newUser(t)
	// This tool is deaf to the interrupt until the test lets it go on.
	u.write("tofu", `#!/bin/sh
case " $* " in *" apply "*)
	trap '' INT
	while [ -e "$WORK/deaf" ]; do touch "$WORK/holding"; sleep 0.1; done
esac
exec tofu "$@"
`)
	u.write("deaf", "")
	u.env = append(u.env, "ONEFORM_TERRAFORM="+filepath.Join(u.work, "tofu"))
	term := u.onTerminal("provision", "create", "./pretend", "--name", "edge", "--skip-configure", "--yes")
	require.Eventually(t, func() bool {
		_, err := os.Stat(filepath.Join(u.work, "holding"))
		return err == nil
	}, time.Minute, 10*time.Millisecond)
	term.answer("Applying", "\x03")
	term.answer("Terraform is being given time to stop", "\x03")
	term.answer("supervisor will finish", "")
	assert.Equal(t, exitFailed, term.exitCode())

	require.NoError(t, os.Remove(filepath.Join(u.work, "deaf")))
	var p oneform.Provision
	u.query(&p, "provision", "retry", "edge", "--yes")
	assert.Equal(t, oneform.Running, p.State)
	assert.Equal(t, 1, p.Resources)
}

func TestClosedPipesDoNotStopARun(t *testing.T) {
	u := newUser(t)
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	require.NoError(t, reader.Close())
	defer writer.Close()
	cmd := u.command("provision", "create", "./pretend", "--name", "edge", "--skip-configure", "--yes")
	cmd.Stdout, cmd.Stderr = writer, writer
	require.NoError(t, cmd.Run())

	var p oneform.Provision
	u.query(&p, "provision", "show", "edge")
	assert.Equal(t, oneform.Running, p.State)
}

func TestAResultThatCannotBeWrittenIsAFailure(t *testing.T) {
	u := newUser(t)
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	require.NoError(t, err)
	defer full.Close()
	var stderr strings.Builder
	cmd := u.command("version")
	cmd.Stdout, cmd.Stderr = full, &stderr
	require.Error(t, cmd.Run())
	assert.Contains(t, stderr.String(), "the result was not written")
}
