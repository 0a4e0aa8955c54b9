package lifecycle

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/provision"
	"github.com/oneform-go/oneform/pkg/internal/store"
	"github.com/oneform-go/oneform/pkg/internal/terraform"
)

// takeHosts makes provisioned_hosts the provision's hosts.
func (r *run) takeHosts(ctx context.Context) error {
	hosts, err := r.checkedHosts()
	if err != nil && len(r.record.Pending) > 0 {
		// A plan with targets leaves an output as it was if that reads any resource outside them.
		plan, planErr := r.plan(ctx, "outputs", terraform.PlanOptions{RefreshOnly: true})
		if planErr != nil {
			return planErr
		}
		if err := r.apply(ctx, plan.File); err != nil {
			return err
		}
		hosts, err = r.checkedHosts()
	}
	if err != nil {
		return err
	}
	op := r.record.Operation
	op.Step, op.Plan, op.Remove, op.Replace = provision.StepRegister, nil, nil, nil
	r.record.InDoubt, r.record.CutOff = nil, time.Time{}
	return r.enter(ctx, provision.ConfiguringOne, func(tx *store.Tx) (err error) {
		op.Joined, err = r.mergeHosts(tx, hosts)
		return err
	})
}

// checkedHosts reads the hosts, and holds them against what was asked for.
func (r *run) checkedHosts() ([]terraform.Host, error) {
	hosts, err := r.state.Hosts()
	if err != nil {
		return nil, err
	}
	op := r.record.Operation
	named := set(op.Remove)
	for _, host := range hosts {
		if op.Kind == provision.DelHost && named[host.ID] {
			return nil, diag.Errorf("Terraform succeeded, but host %s is still in provisioned_hosts", host.Address).At("terraform/outputs.tf", 0).
				Fix("make the output follow the hosts' resources")
		}
	}
	if name, wanted := r.wantedHosts(); len(hosts) < wanted {
		return nil, diag.Errorf("Terraform succeeded, but provisioned_hosts has %d hosts and %s asks for %d", len(hosts), name, wanted).
			At("terraform/outputs.tf", 0).Fix("make the output list every host")
	}
	return hosts, nil
}

// wantedHosts is how many hosts the reserved inputs ask for, and which input does.
func (s *subject) wantedHosts() (name string, count int) {
	values := s.variables()
	var list []string
	if json.Unmarshal(values[hostList], &list) == nil && len(list) > 0 {
		slices.Sort(list)
		return hostList, len(slices.Compact(list))
	}
	count, _ = number(values[hostCount])
	return hostCount, count
}

// number reads a whole number, also one that a driver keeps in a string.
func number(value json.RawMessage) (int, bool) {
	var text json.Number
	if json.Unmarshal(value, &text) != nil {
		return 0, false
	}
	n, err := text.Int64()
	return int(n), err == nil
}

// mergeHosts keeps the id and index of each known host, and appends the new
// ones, whose instance ids it returns.
func (r *run) mergeHosts(tx *store.Tx, hosts []terraform.Host) (joined []string, _ error) {
	record := r.record
	addresses := map[string]string{}
	record.Private.Attributes = map[string]json.RawMessage{}
	for _, host := range hosts {
		addresses[host.ID], record.Private.Attributes[host.ID] = host.Address, host.Attributes
	}
	merged := make([]provision.Host, 0, len(hosts))
	for _, host := range record.Hosts {
		if address, ok := addresses[host.InstanceID]; ok {
			host.Address = address
			merged = append(merged, host)
			delete(addresses, host.InstanceID)
		} else {
			delete(record.HostKeys, host.InstanceID)
		}
	}
	for _, host := range hosts {
		if _, isNew := addresses[host.ID]; isNew {
			id, err := tx.NextID("host")
			if err != nil {
				return nil, err
			}
			merged = append(merged, provision.Host{ID: id, InstanceID: host.ID, Address: host.Address, Index: record.NextIndex})
			record.NextIndex++
			joined = append(joined, host.ID)
		}
	}
	record.Hosts = merged
	return joined, nil
}
