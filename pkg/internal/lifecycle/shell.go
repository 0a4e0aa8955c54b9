package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/ansible"
	"github.com/oneform-go/oneform/pkg/internal/provision"
	"github.com/oneform-go/oneform/pkg/internal/store"
)

// Shell runs a command, or a login shell, on a host over SSH as Ansible would
// reach it, and returns its exit code.
func (m *Manager) Shell(ctx context.Context, id int, host string, command []string, stdin io.Reader, stdout, stderr io.Writer) (int, error) {
	s, c, err := m.inspect(ctx, id)
	if err != nil {
		return 0, err
	}
	rendered, err := s.render(c)
	if err != nil {
		return 0, err
	}
	dir, remove, err := m.root.Temp()
	if err != nil {
		return 0, err
	}
	defer remove()
	job, err := m.ansibleJob(s, dir, rendered)
	if err != nil {
		return 0, err
	}
	if host, err = s.pickHost(job.Hosts, host); err != nil {
		return 0, err
	}
	files, err := m.Store.Blob(ctx, id, store.BlobFiles)
	if err != nil {
		return 0, err
	}
	if _, err := dir.Prepare(s.driver.Extract, files, false); err != nil {
		return 0, err
	}
	cmd, err := ansible.Shell(ctx, job, host, command)
	if err != nil {
		return 0, s.redactor.Diagnostics(diag.From(err))
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
	err = cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() > 0 {
		return exit.ExitCode(), nil
	}
	if err != nil {
		return 0, fmt.Errorf("run ssh: %w", err)
	}
	return 0, nil
}

// findHost finds a provisioned host by its instance id, address or id. "" finds the only one.
func (s *subject) findHost(wanted string) (provision.Host, bool) {
	hosts := s.record.Hosts
	at := slices.IndexFunc(hosts, func(host provision.Host) bool { return wanted == host.InstanceID || wanted == host.Address })
	if at < 0 {
		at = slices.IndexFunc(hosts, func(host provision.Host) bool {
			return wanted == strconv.Itoa(host.ID) || wanted == "" && len(hosts) == 1
		})
	}
	if at < 0 {
		return provision.Host{}, false
	}
	return hosts[at], true
}

// pickHost finds an inventory host by its name, or by a provisioned host's id, instance id or address.
func (s *subject) pickHost(members []ansible.Host, wanted string) (string, error) {
	host, found := s.findHost(wanted)
	var names []string
	for _, member := range members {
		if member.Name == wanted {
			return wanted, nil
		}
		names = append(names, member.Name)
	}
	for _, member := range members {
		if found && member.InstanceID == host.InstanceID {
			return member.Name, nil
		}
	}
	summary := fmt.Sprintf("provision %d has no host %q", s.record.ID, wanted)
	if wanted == "" {
		summary = fmt.Sprintf("provision %d has %d hosts", s.record.ID, len(s.record.Hosts))
	}
	return "", diag.Errorf("%s", summary).Fix("name one by id, address or inventory name: %s", strings.Join(names, ", "))
}
