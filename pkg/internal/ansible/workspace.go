package ansible

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/oneform-go/oneform/pkg/internal/proc"
)

//go:embed plugin/oneform.py
var plugin []byte

const (
	pluginDir     = "plugins"
	inventoryFile = "inventory.yaml"
	// grace is how long Ansible may take to stop after its SIGINT.
	grace = 10 * time.Second
)

// workspace holds the files of one start of Ansible.
type workspace struct {
	job Job
	// dir is inside the job's Scratch.
	dir string
	// strays are the files that had to go into the job's Dir.
	strays    []string
	args, env []string
}

func newWorkspace(job Job) (*workspace, error) {
	if job.Dir == "" || job.Scratch == "" {
		return nil, errors.New("prepare Ansible: the job lacks a directory")
	}
	var dirErr, scratchErr error
	job.Dir, dirErr = filepath.Abs(job.Dir)
	job.Scratch, scratchErr = filepath.Abs(job.Scratch)
	dir, err := os.MkdirTemp(job.Scratch, "ansible-")
	if err = cmp.Or(dirErr, scratchErr, err); err != nil {
		return nil, fmt.Errorf("prepare Ansible: %w", err)
	}
	w := &workspace{job: job, dir: dir}
	if err := w.fill(); err != nil {
		w.remove()
		return nil, err
	}
	return w, nil
}

func (w *workspace) fill() error {
	vars, err := encodeVars(w.job.ExtraVars)
	if err != nil {
		return err
	}
	err = cmp.Or(w.write(pluginDir+"/oneform.py", plugin), w.write(inventoryFile, w.job.Inventory), w.write("vars.yaml", vars))
	if err != nil {
		return err
	}
	w.args = []string{"--inventory", w.path(inventoryFile), "--extra-vars", "@" + w.path("vars.yaml")}
	if w.job.Tags != "" {
		w.args = append(w.args, "--tags="+w.job.Tags)
	}
	if limit := encodeLimit(w.job.Limit, w.job.Only); limit != nil {
		if err := w.write("limit", limit); err != nil {
			return err
		}
		// Ansible splits this argument at colons, unless it holds a comma.
		w.args = append(w.args, "--limit", "@"+w.path("limit")+",")
	}
	configured, err := w.configure()
	if err != nil {
		return err
	}
	w.env = append(append(userEnvironment(), configured...),
		"ANSIBLE_STDOUT_CALLBACK=oneform",
		"ANSIBLE_NOCOLOR=1", "ANSIBLE_FORCE_COLOR=0", "ANSIBLE_NOCOWS=1",
		"ANSIBLE_INVENTORY_ENABLED=yaml", "ANSIBLE_INVENTORY_UNPARSED_FAILED=1",
		"ANSIBLE_LOCAL_TEMP="+w.path("tmp"),
		"ONEFORM_ANSIBLE_ANSWER="+w.path(answerFile),
	)
	return nil
}

func (w *workspace) path(name string) string { return filepath.Join(w.dir, name) }

func (w *workspace) write(name string, data []byte) error {
	path := w.path(name)
	if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600)); err != nil {
		return fmt.Errorf("prepare Ansible: %w", err)
	}
	return nil
}

// writeBesidePlaybook writes a file whose place gives it its meaning: Ansible
// looks for group_vars beside a playbook, and for relative paths beside a configuration.
func (w *workspace) writeBesidePlaybook(pattern string, data []byte) (string, error) {
	file, err := os.CreateTemp(w.job.Dir, pattern)
	if err != nil {
		return "", fmt.Errorf("prepare Ansible: %w", err)
	}
	w.strays = append(w.strays, file.Name())
	_, err = file.Write(data)
	if err = cmp.Or(err, file.Close()); err != nil {
		return "", fmt.Errorf("prepare Ansible: %w", err)
	}
	return file.Name(), nil
}

func (w *workspace) removeStrays() {
	for _, path := range w.strays {
		_ = os.Remove(path)
	}
}

func (w *workspace) remove() {
	w.removeStrays()
	_ = os.RemoveAll(w.dir)
}

// start runs ansible-playbook to its end. Messages from the plugin go to
// receive, which holds up nothing but the reading of further ones.
func (w *workspace) start(ctx context.Context, t Tool, receive func(message), args ...string) (exit, error) {
	printed := &transcript{workspace: w}
	code, err := proc.Run(ctx, proc.Command{
		Path: t.Path, Args: append(args, w.args...), Env: w.env, Dir: w.job.Dir,
		Spool: w.job.Scratch, Grace: grace, DieWithUs: true,
		Stdout: func(line []byte) {
			if m, ok := decodeMessage(line); ok {
				printed.flush()
				receive(m)
			} else {
				printed.stdout(string(line))
			}
		},
		Stderr: func(line []byte) { printed.stderr(string(line)) },
	})
	printed.flush()
	return exit{code: code, transcript: printed}, err
}
