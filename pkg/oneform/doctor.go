package oneform

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"

	"github.com/hashicorp/go-version"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/ansible"
	"github.com/oneform-go/oneform/pkg/internal/terraform"
)

// Check is one finding of Doctor or TestDriver.
type Check struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
	// Remedy says what to do when the check failed, or when something optional is missing.
	Remedy      string    `json:"remedy,omitempty"`
	Diagnostics diag.List `json:"diagnostics,omitempty"`
}

// Doctor looks at the tools and the home, and says how to get what is missing or too old.
func (e *Engine) Doctor(ctx context.Context) []Check {
	const ansibleHint = "install ansible-core " + ansible.MinVersion + " or newer, for example with `apt install ansible-core` or `pipx install ansible-core`"
	tf, tfErr := terraform.Find(ctx, e.settings.Terraform, "")
	playbook, playbookErr := ansible.Find(e.settings.Ansible)
	sshd := checkProgram("sshd", "only the local driver needs it: install OpenSSH's server, for example with `apt install openssh-server`",
		"sshd", "/usr/sbin/sshd", "/usr/local/sbin/sshd", "/sbin/sshd")
	sshd.OK = true
	return []Check{
		checkTool(ctx, "terraform", tf.Path, tfErr, tf.Version, terraform.MinVersion, terraform.InstallHint),
		checkTool(ctx, "ansible", playbook.Path, playbookErr, playbook.Version, ansible.MinVersion, ansibleHint),
		checkProgram("ssh", "install OpenSSH's client, for example with `apt install openssh-client`", "ssh"),
		sshd,
		e.checkHome(ctx),
	}
}

func failedCheck(name string, err error) Check {
	fault := diag.From(err)[0]
	remedy := fault.Remedy
	fault.Remedy = ""
	return Check{Name: name, Detail: fault.Error(), Remedy: remedy}
}

func checkTool(ctx context.Context, name, path string, findErr error, ask func(context.Context) (string, error), oldest, hint string) Check {
	if findErr != nil {
		return failedCheck(name, findErr)
	}
	found, err := ask(ctx)
	if err != nil {
		return Check{Name: name, Detail: err.Error(), Remedy: hint}
	}
	if v, err := version.NewVersion(found); err != nil || v.Core().LessThan(version.Must(version.NewVersion(oldest))) {
		return Check{Name: name, Detail: fmt.Sprintf("%s is version %s, which is too old: %s or newer is needed", path, found, oldest), Remedy: hint}
	}
	return Check{Name: name, OK: true, Detail: path + " " + found}
}

func checkProgram(name, hint string, candidates ...string) Check {
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return Check{Name: name, OK: true, Detail: path}
		}
	}
	return Check{Name: name, Detail: name + " is not on PATH", Remedy: hint}
}

func (e *Engine) checkHome(ctx context.Context) Check {
	if _, err := os.Stat(e.settings.Database()); errors.Is(err, fs.ErrNotExist) {
		return Check{Name: "data", OK: true, Detail: e.settings.Home + " has no data yet"}
	}
	if _, err := e.use(ctx); err != nil {
		return failedCheck("data", err)
	}
	if info, err := os.Stat(e.settings.KeyFile); err == nil && info.Mode().Perm()&0o077 != 0 {
		return Check{Name: "data", Detail: "other users can read the key " + e.settings.KeyFile, Remedy: "chmod 600 " + e.settings.KeyFile}
	}
	return Check{Name: "data", OK: true, Detail: e.settings.Home + " opens with the key " + e.settings.KeyFile}
}
