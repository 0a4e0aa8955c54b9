package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/ansible"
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

// pickHost finds an inventory host by its name, or by a provisioned host's id, instance id or address.
func (s *subject) pickHost(members []ansible.Host, wanted string) (string, error) {
	var instance string
	for _, host := range s.record.Hosts {
		if wanted == strconv.Itoa(host.ID) || wanted == host.InstanceID || wanted == host.Address || wanted == "" && len(s.record.Hosts) == 1 {
			instance = host.InstanceID
		}
	}
	var names []string
	for _, member := range members {
		if member.Name == wanted {
			return wanted, nil
		}
		names = append(names, member.Name)
	}
	for _, member := range members {
		if instance != "" && member.InstanceID == instance {
			return member.Name, nil
		}
	}
	summary := fmt.Sprintf("provision %d has no host %q", s.record.ID, wanted)
	if wanted == "" {
		summary = fmt.Sprintf("provision %d has %d hosts", s.record.ID, len(s.record.Hosts))
	}
	return "", diag.Errorf("%s", summary).Fix("name one by id, address or inventory name: %s", strings.Join(names, ", "))
}
