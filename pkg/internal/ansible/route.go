package ansible

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// route is how Ansible would reach one host over SSH.
type route struct {
	Name, Program, Address, User, KeyFile string
	// Port is 0 when Ansible leaves it to ssh.
	Port, Timeout int
	// Early and Late are the configured arguments that Ansible puts before and after its own.
	Early, Late []string
	// Checking is Ansible's host_key_checking.
	Checking bool
	// Secret says that Ansible logs in with a password or a key that ssh alone does not have.
	Secret bool
	// Wait says that the coming play targets the host.
	Wait bool
}

// args returns ssh's arguments up to the remote command, in Ansible's order.
func (r route) args(add additions) []string {
	args := slices.Concat(add.First, r.Early)
	if !r.Checking {
		args = append(args, "-o", "StrictHostKeyChecking=no")
	}
	if r.Port != 0 {
		args = append(args, "-o", "Port="+strconv.Itoa(r.Port))
	}
	if r.KeyFile != "" {
		args = append(args, "-o", `IdentityFile="`+r.KeyFile+`"`)
	}
	if r.User != "" {
		args = append(args, "-o", `User="`+r.User+`"`)
	}
	args = append(args, "-o", "ConnectTimeout="+strconv.Itoa(r.Timeout))
	return slices.Concat(args, r.Late, add.Last, []string{"--", r.Address})
}

// settings returns what ssh makes of its arguments and configuration files, by
// lower-case keyword. It connects to nothing.
func (r route) settings(ctx context.Context, dir string) (map[string]string, error) {
	stdout, stderr, err := runSSH(ctx, dir, r.Program, append([]string{"-G"}, r.args(additions{})...))
	// A wrapper in place of ssh need not know -G.
	if _, ran := errors.AsType[*exec.ExitError](err); err != nil && (!ran || filepath.Base(r.Program) == "ssh") {
		return nil, errors.New(cmp.Or(lastLines(stderr, 2), err.Error()))
	}
	settings := map[string]string{"user": r.User, "hostname": r.Address, "port": strconv.Itoa(cmp.Or(r.Port, 22))}
	if !r.Checking {
		settings["stricthostkeychecking"] = "false"
	}
	for line := range strings.Lines(stdout) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		settings[key] = value
	}
	return settings, nil
}

// runSSH runs ssh with no terminal to prompt on. When ctx ends, so does any proxy that it started.
func runSSH(ctx context.Context, dir, program string, args []string) (stdout, stderr string, err error) {
	var out, errOut bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, userEnvironment(), &out, &errOut
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	// A jump host's persistent connection may hold the pipes long after ssh is done.
	cmd.WaitDelay = 500 * time.Millisecond
	if err = cmd.Run(); errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}
	return out.String(), errOut.String(), err
}

// quotePath makes path one literal argument of an ssh option.
func quotePath(path string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%").Replace(path) + `"`
}
