package lifecycle

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/ansible"
	"github.com/oneform-go/oneform/pkg/internal/elastic"
	"github.com/oneform-go/oneform/pkg/internal/provision"
	"github.com/oneform-go/oneform/pkg/inventory"
)

// assignable finds the host, and refuses an assignment that cannot work before any address is taken.
func (r *run) assignable(ctx context.Context, network inventory.Object, wanted string) (provision.Host, error) {
	switch {
	case !isElastic(network):
		return provision.Host{}, diag.Errorf("only an address of the elastic network can be assigned to a host, and %s is not that", network.Name).Fix("leave --host out")
	case !elastic.Has(r.driver.FS()):
		return provision.Host{}, diag.Errorf("the driver has no elastic/ code to assign an address with").Fix("add it, or leave --host out")
	}
	rendered, err := r.inventory(ctx)
	if err != nil {
		return provision.Host{}, err
	}
	members := r.ansibleHosts(rendered)
	if at := slices.IndexFunc(members, func(member ansible.Host) bool { return member.Name == wanted && member.InstanceID != "" }); at >= 0 {
		wanted = members[at].InstanceID
	}
	host, ok := r.findHost(wanted)
	if !ok {
		return host, diag.Errorf("provision %d has no host %q", r.id, wanted).Fix("name one by id, address or inventory name; `oneform provision show %d` lists them", r.id)
	}
	return host, elastic.Driver{Dir: r.dir.Driver}.Check()
}

// assign attaches a leased address to a host. Doing so again converges.
func (r *run) assign(ctx context.Context, network inventory.Object, lease *provision.Allocation, host provision.Host) error {
	a := &provision.Allocation{
		Kind: provision.AssignmentKind, Parent: lease.Token, Network: network.Name, Address: lease.Address, External: lease.External, InstanceID: host.InstanceID,
	}
	if earlier := r.restingOn(lease); len(earlier) == 0 {
		detail := provision.AllocationDetail{Range: r.detail(lease).Range, Host: r.record.Private.Attributes[host.InstanceID], HostID: host.ID}
		if err := r.intend(ctx, a, detail); err != nil {
			return err
		}
	} else if a = earlier[0]; a.InstanceID != host.InstanceID {
		return diag.Errorf("%s is assigned to host %d", label(lease), r.detail(a).HostID).Fix("release it first")
	}
	code, request, err := r.elasticRequest(ctx, a)
	if err != nil {
		return err
	}
	commands, err := code.Assign(ctx, request)
	// The host's commands need not be idempotent, so they run the first time only.
	if err == nil && a.Status == provision.Tentative {
		err = r.runOnHost(ctx, a.InstanceID, commands)
	}
	return err
}

func (r *run) unassign(ctx context.Context, a *provision.Allocation) error {
	code, request, err := r.elasticRequest(ctx, a)
	if err != nil {
		return err
	}
	commands, err := code.Deactivate(ctx, request)
	if _, exists := r.findHost(a.InstanceID); err == nil && exists {
		err = r.runOnHost(ctx, a.InstanceID, commands)
	}
	if err != nil {
		// A host that is down must not keep the address attached and billed.
		r.log(provision.LevelWarning, "The host may still be set up for %s: %v", a.Address, err)
	}
	return code.Unassign(ctx, request)
}

func (r *run) elasticRequest(ctx context.Context, a *provision.Allocation) (elastic.Driver, elastic.Request, error) {
	scripts, c, err := r.scripts(ctx)
	detail := r.detail(a)
	request := elastic.Request{
		IP: a.Address, ExternalIP: a.External, Range: detail.Range, Host: detail.Host, HostID: detail.HostID, Provision: c.Provision, Provider: c.Provider,
	}
	for _, network := range r.record.Objects.Networks {
		if strings.TrimSuffix(network.Name, Suffix(r.id)) == a.Network {
			request.Network = network.Template
		}
	}
	return elasticCode(scripts), request, err
}

// runOnHost runs the shell lines that an elastic class queued, until one fails.
func (r *run) runOnHost(ctx context.Context, instanceID string, lines []string) error {
	if len(lines) == 0 {
		return nil
	}
	if op := r.record.Operation; r.opts.SkipConfigure || op != nil && op.SkipConfigure {
		r.log(provision.LevelWarning, "Left out %d commands that the elastic code has for the host, since configuration is skipped", len(lines))
		return nil
	}
	rendered, err := r.inventory(ctx)
	if err != nil {
		return err
	}
	job, err := r.ansibleJob(&r.subject, r.dir, rendered)
	if err != nil {
		return err
	}
	name, err := r.pickHost(job.Hosts, instanceID)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, r.settings.ScriptTimeout)
	defer cancel()
	cmd, err := ansible.Shell(ctx, job, name, []string{"sh", "-e"})
	if err != nil {
		return err
	}
	cmd.Stdin = strings.NewReader("{\n" + strings.Join(lines, "\n") + "\n} </dev/null\n")
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("the elastic code's commands failed on %s: %w: %s", name, err, strings.TrimSpace(string(output)))
	}
	return nil
}
