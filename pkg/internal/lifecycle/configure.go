package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/ansible"
	"github.com/oneform-go/oneform/pkg/internal/provision"
	"github.com/oneform-go/oneform/pkg/internal/workspace"
	"github.com/oneform-go/oneform/pkg/inventory"
)

// Configure runs the playbook again, on the hosts that match limit if it is set.
func (m *Manager) Configure(ctx context.Context, id int, limit string, forgetHostKeys bool, opts Options) error {
	return m.with(ctx, id, string(provision.Configure), opts, func(ctx context.Context, r *run) error {
		if err := r.requireApplied(r.record.Status); err != nil {
			return err
		}
		if err := r.load(ctx, &r.subject, r.record.Spec, r.record.Private.Inputs); err != nil {
			return err
		}
		if err := r.checkAnsible(&r.subject).Err(); err != nil {
			return err
		}
		description := "running the playbook on " + cmp.Or(limit, "all hosts")
		if forgetHostKeys {
			description += ", with the pinned host keys forgotten"
		}
		before := r.record.Status
		r.record.Operation = &provision.Operation{
			Kind: provision.Configure, Step: provision.StepConfigure, Committed: true, Limit: limit, ForgetHostKeys: forgetHostKeys, Before: &before,
		}
		return r.drive(ctx, r.note(string(provision.Configure), "%s", description))
	})
}

// configure runs the playbook, and keeps account of the hosts that it still owes a run.
func (r *run) configure(ctx context.Context) error {
	record, op := r.record, r.record.Operation
	rendered, err := r.inventory(ctx)
	if err != nil {
		return err
	}
	job, err := r.ansibleJob(&r.subject, r.dir, rendered)
	if err != nil {
		return err
	}
	job.Emit, job.Limit = r.emitAnsible, op.Limit
	if op.ForgetHostKeys {
		job.HostKeys = nil
	}
	// A front end must hear of each new host, so a run that has one is never partial.
	incremental := r.driver.Incremental() && !r.driver.NeedsFrontend(r.spec.Deployment)
	if op.Partial && op.Limit == "" && incremental && len(record.Unconfigured) > 0 {
		job.Only = record.Unconfigured
	} else if op.Limit == "" {
		record.Unconfigured, record.Configured = nil, false
		for _, host := range job.Hosts {
			record.Unconfigured = append(record.Unconfigured, host.Name)
		}
	}
	r.warnOfAbsentHosts(job.Hosts)
	if err := r.checkpoint(ctx); err != nil {
		return err
	}

	result, runErr := job.Tool.Run(ctx, job)
	// Hosts that this run did not reach keep their pins, even when it forgets keys.
	if record.HostKeys == nil {
		record.HostKeys = map[string][]string{}
	}
	maps.Copy(record.HostKeys, result.HostKeys)
	op.ForgetHostKeys = false
	done := set(result.Done)
	owed := slices.DeleteFunc(slices.Concat(record.Unconfigured, result.Unfinished), func(name string) bool { return done[name] })
	slices.Sort(owed)
	record.Unconfigured = slices.Compact(owed)
	switch {
	case runErr != nil && op.Limit != "" && op.Before != nil && len(result.Done)+len(result.Unfinished) == 0 && ctx.Err() == nil:
		// A pattern that matched no host has touched none, so the provision is as it was.
		record.Status = *op.Before
	case runErr != nil:
		record.Configured = false
	case op.Limit == "":
		record.Unconfigured, record.Configured = nil, true
	default:
		runErr = r.concludeLimited(job.Hosts)
	}
	if runErr != nil {
		return errors.Join(runErr, r.checkpoint(ctx))
	}
	return nil
}

// concludeLimited keeps a run on some hosts from passing off a failure on the others as mended.
func (r *run) concludeLimited(hosts []ansible.Host) error {
	record, op := r.record, r.record.Operation
	var left []string
	unconfigured := set(record.Unconfigured)
	for _, host := range hosts {
		if host.InstanceID != "" && unconfigured[host.Name] {
			left = append(left, host.Name)
		}
	}
	if len(left) == 0 {
		record.Unconfigured, record.Configured = nil, true
	}
	if len(left) == 0 || op.Before.State == provision.Running {
		return nil
	}
	op.Limit = ""
	return diag.Errorf("the playbook succeeded on the hosts chosen, but %s still failed earlier or never ran it", strings.Join(left, ", "))
}

func (r *run) warnOfAbsentHosts(members []ansible.Host) {
	present := map[string]bool{}
	for _, member := range members {
		present[member.InstanceID] = true
	}
	for _, host := range r.record.Hosts {
		if !present[host.InstanceID] {
			r.log(provision.LevelWarning, "No inventory host has the address of host %d (%s), so Ansible may not configure it", host.ID, host.Address)
		}
	}
}

// ansibleJob describes a run in a prepared directory. rendered may be nil, for a check of the playbook alone.
func (m *Manager) ansibleJob(s *subject, dir workspace.Dir, rendered *inventory.Inventory) (ansible.Job, error) {
	auth, err := m.oneAuth(s)
	if err != nil {
		return ansible.Job{}, err
	}
	tool, err := ansible.Find(m.settings.Ansible)
	job := ansible.Job{
		Tool: tool, Dir: filepath.Join(dir.Driver, "ansible"), Scratch: dir.Scratch, Inventory: []byte("all: {}\n"),
		Tags: s.spec.OnedeployTags, HostKeys: s.record.HostKeys, SSHTimeout: m.settings.SSHTimeout,
		ExtraVars: map[string]any{
			"provision_id": s.record.ID, "version": m.oneVersion(s.record), "one_server": m.frontend(s.record),
			"form_server": "", "one_auth": auth, "user_inputs": s.values(ofProvision),
		},
	}
	if rendered != nil {
		job.Inventory, job.Hosts = rendered.Ansible(), s.ansibleHosts(rendered)
	}
	return job, err
}

// ansibleHosts tells which inventory hosts are provisioned ones: by address, or
// else by being named after an address or an instance id.
func (s *subject) ansibleHosts(rendered *inventory.Inventory) []ansible.Host {
	instances := map[string]string{}
	for _, host := range s.record.Hosts {
		instances[host.Address], instances[host.InstanceID] = host.InstanceID, host.InstanceID
	}
	members := rendered.Members()
	hosts := make([]ansible.Host, len(members))
	for i, member := range members {
		address, _ := member.Vars["ansible_host"].(string)
		hosts[i] = ansible.Host{Name: member.Name, InstanceID: cmp.Or(instances[address], instances[member.Name]), Vars: member.Vars}
	}
	return hosts
}

func (r *run) emitAnsible(e ansible.Event) {
	event := provision.Event{
		Kind: provision.EventMessage, Level: provision.LevelInfo, Host: e.Host, Task: e.Task, Message: e.Message, ElapsedMS: e.Elapsed.Milliseconds(),
	}
	detail := ""
	if e.Message != "" {
		detail = ": " + e.Message
	}
	switch e.Kind {
	case ansible.KindWait:
		event.Kind, event.Status, event.Message = provision.EventHost, "waiting", e.Host+": waiting for SSH"+detail
	case ansible.KindReady:
		event.Kind, event.Status, event.Message = provision.EventHost, "ready", e.Host+": answers SSH"
	case ansible.KindPlay:
		event.Message = "Play: " + e.Play
	case ansible.KindTask:
		event.Kind, event.Status, event.Message = provision.EventTask, "started", "Task: "+e.Task
	case ansible.KindResult:
		event.Kind, event.Status, event.Message = provision.EventTask, e.Status, fmt.Sprintf("%s: %s: %s%s", e.Host, e.Task, e.Status, detail)
		if e.Status == ansible.StatusFailed || e.Status == ansible.StatusUnreachable {
			event.Level = provision.LevelError
		}
	default:
		if event.Level = provision.LevelDebug; e.Status == ansible.StatusWarning {
			event.Level = provision.LevelWarning
		}
	}
	r.emit(event)
}
