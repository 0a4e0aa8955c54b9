package ansible

import (
	"context"
	"os/exec"
	"slices"

	"github.com/oneform-go/oneform/pkg/diag"
)

// Shell returns an ssh command, not yet started, that reaches host with the
// user, port, key and pins that Ansible would use. It starts Ansible to learn
// them. The command needs the job's Dir and Scratch until it has ended, and its
// standard streams are the caller's to set. As with ssh, the words of command
// are joined for the remote shell; none asks for a login shell.
func Shell(ctx context.Context, job Job, host string, command []string) (*exec.Cmd, error) {
	job.Limit, job.Only, job.Emit = "", []string{host}, nil
	if !slices.ContainsFunc(job.Hosts, func(h Host) bool { return h.Name == host }) {
		return nil, diag.List{newTally(job).noHost()}
	}
	if job.Tool.Path == "" {
		var err error
		if job.Tool, err = Find(""); err != nil {
			return nil, err
		}
	}
	w, err := newWorkspace(job)
	if err != nil {
		return nil, diag.From(err)
	}
	defer w.removeStrays()
	r, err := w.describe(ctx, host)
	if err != nil {
		return nil, err
	}
	g := gateWithoutSockets(w)
	g.enrol(host)
	l, err := g.link(ctx, r)
	if err != nil {
		return nil, diag.From(err)
	}
	// ssh need not announce a key that it adds to a file of ours.
	l.Last = append(l.Last, "-o", "LogLevel=ERROR")
	cmd := exec.CommandContext(ctx, r.Program, append(r.args(l.additions), command...)...)
	cmd.Dir = w.job.Dir
	return cmd, nil
}

// describe has Ansible resolve the route to host, and run nothing.
func (w *workspace) describe(ctx context.Context, host string) (route, error) {
	w.env = append(w.env, "ONEFORM_ANSIBLE_DESCRIBE="+host)
	var reply *message
	receive := func(m message) { reply = &m }
	ended, err := w.start(ctx, w.job.Tool, receive, playbook)
	if err == nil && reply == nil {
		// A playbook that does not load, for want of a collection say, must not lock the user out.
		var empty string
		if empty, err = w.writeBesidePlaybook(".oneform-*.yaml", []byte("- hosts: all\n")); err == nil {
			ended, err = w.start(ctx, w.job.Tool, receive, empty)
		}
	}
	switch {
	case ctx.Err() != nil:
		return route{}, interrupted(ctx, nil)
	case err != nil:
		return route{}, diag.From(err)
	case reply == nil:
		return route{}, ended.diagnostics()
	case reply.Kind == kindFatal:
		return route{}, diag.List{pluginFailure(*reply)}
	case len(reply.Routes) == 0:
		return route{}, diag.List{diag.Errorf("host %s cannot be reached over SSH: %s", host, reply.Message)}
	}
	return reply.Routes[0], nil
}
