package lifecycle

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/ansible"
	"github.com/oneform-go/oneform/pkg/internal/provision"
	"github.com/oneform-go/oneform/pkg/inventory"
)

// maxStandIns is enough hosts to run every branch of a usual template.
const maxStandIns = 16

// startPreflight refuses, before the apply, what is sure to fail after it.
// Ansible takes a while to start, so its check of the playbook runs beside
// Terraform's plan; the function returned waits for the verdict.
func (r *run) startPreflight(ctx context.Context) (func() error, error) {
	op := r.record.Operation
	passed := func() error { return nil }
	if op.Kind == provision.Deprovision {
		return passed, nil
	}
	if err := r.checkConfigurable(); err != nil {
		return nil, err
	}
	rendered, err := r.rehearse(ctx, &r.subject)
	if r.rehearsed = rendered; err != nil || op.SkipConfigure || r.record.Configured && !r.upgrading() {
		return passed, err
	}
	dir, remove, err := r.root.Temp()
	if err != nil {
		return nil, err
	}
	if _, err := dir.Prepare(r.driver.Extract, nil, false); err != nil {
		remove()
		return nil, err
	}
	job, err := r.ansibleJob(&r.subject, dir, rendered)
	if err != nil {
		remove()
		return nil, err
	}
	verdict := make(chan error, 1)
	go func() {
		err := job.Tool.Check(ctx, job)
		remove()
		verdict <- err
	}()
	return func() error { return <-verdict }, nil
}

func (r *run) checkConfigurable() error {
	if op := r.record.Operation; op.SkipConfigure || op.Kind == provision.Deprovision {
		return nil
	}
	return r.checkAnsible(&r.subject).Err()
}

// checkAnsible names what the playbook needs and this machine lacks.
func (m *Manager) checkAnsible(s *subject) diag.List {
	_, err := ansible.Find(m.settings.Ansible)
	faults := diag.From(err)
	if m.frontend(s.record) == "" && s.driver.NeedsFrontend(s.spec.Deployment) {
		faults = append(faults, diag.Errorf("deployment %s configures an OpenNebula front end, and none is set", s.spec.Deployment).
			Fix("set frontend_ip in %s/config.yaml, or give --skip-configure to create the hosts only", m.settings.Home))
	}
	return faults
}

// rehearse renders the inventory for made-up hosts. The inventory is nil when
// the template needs what only the real hosts have.
func (m *Manager) rehearse(ctx context.Context, s *subject) (*inventory.Inventory, error) {
	c, err := m.templateContext(ctx, s)
	if err != nil {
		return nil, err
	}
	render := func(hosts []inventory.Host) (*inventory.Inventory, error) {
		c, last := c, 0
		c.Hosts = hosts
		var err error
		if c.Objects, err = s.number(c, func(string) (int, error) { last++; return last, nil }); err != nil {
			return nil, err
		}
		return s.render(c)
	}
	standIns, faithful, err := s.standIns()
	if err != nil {
		return nil, err
	}
	rendered, err := render(standIns)
	if err == nil {
		return rendered, nil
	}
	reads, _ := inventory.Reads(s.templates(), s.spec.Deployment+".j2")
	if faithful && !slices.ContainsFunc(reads, func(read inventory.Read) bool { return read.Path == "one.hosts" }) {
		return nil, err
	}
	// The fault may lie with the stand-ins. It is the template's own if it comes without them too.
	if _, without := render(nil); without != nil && without.Error() == err.Error() && len(standIns) > 0 {
		return nil, err
	}
	return nil, nil // No inventory, and no fault that is certain.
}

// standIns makes up the hosts that the inputs ask for, at addresses reserved for
// documentation. faithful says that they are as many as the real ones will be.
func (s *subject) standIns() (hosts []inventory.Host, faithful bool, err error) {
	values := s.variables()
	var addresses []string
	var faults diag.List
	_ = json.Unmarshal(values[hostList], &addresses)
	slices.Sort(addresses)
	for i, address := range addresses {
		if i > 0 && address == addresses[i-1] {
			faults = append(faults, diag.Errorf("%s has %s twice", hostList, address).Fix("list each host once"))
		}
	}
	var asked float64
	if json.Unmarshal(values[hostCount], &asked) == nil && (asked < 0 || asked != math.Trunc(asked)) {
		faults = append(faults, diag.Errorf("%s is not a number of hosts", hostCount).Fix("give a whole number, 0 or more"))
	}
	_, count := s.wantedHosts()
	faithful = count <= maxStandIns && (values[hostList] != nil || values[hostCount] != nil)
	if !faithful {
		count = maxStandIns
	}
	for i := range count {
		hosts = append(hosts, inventory.Host{ID: fmt.Sprintf("host-%d", i+1), Address: fmt.Sprintf("192.0.2.%d", i+1), Index: i})
	}
	return hosts, faithful, faults.Err()
}
