package lifecycle

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/inputs"
	"github.com/oneform-go/oneform/pkg/internal/provision"
	"github.com/oneform-go/oneform/pkg/inventory"
)

// maxAmount is far above real use, and keeps a slip of the finger from overflowing the count.
const maxAmount = 100_000

// AddHosts adds an amount of new hosts, or the existing machines at some addresses.
func (m *Manager) AddHosts(ctx context.Context, id, amount int, addresses []string, opts Options) error {
	return m.with(ctx, id, string(provision.AddHost), opts, func(ctx context.Context, r *run) error {
		if err := r.requireApplied(r.committedStatus()); err != nil {
			return err
		}
		op := opts.operation(provision.AddHost)
		op.Partial = true
		list, hasList := r.hostList()
		count, hasCount := number(r.record.Private.Inputs.Values[hostCount])
		switch {
		case amount < 0 || amount > maxAmount || (amount > 0) == (len(addresses) > 0):
			return diag.Errorf("add-host takes either an amount from 1 to %d or addresses", maxAmount).Fix("give --amount or --ips")
		case amount > 0 && hasCount:
			return r.scale(ctx, op, hostCount, count+amount, fmt.Sprintf("adding %d to %d hosts", amount, count))
		case amount > 0 && hasList:
			return diag.Errorf("this driver takes existing machines, so it cannot add an amount").Fix("give their addresses with --ips")
		case !hasList && hasCount:
			return diag.Errorf("this driver creates its machines, so it cannot take addresses").Fix("give --amount")
		case !hasList:
			return unscalable()
		}
		var faults diag.List
		for _, address := range addresses {
			if err := inventory.CheckAddress(address); err != nil {
				faults = append(faults, diag.From(err)...)
			} else if slices.Contains(list, address) {
				faults = append(faults, diag.Errorf("%s is among the hosts already", address).Fix("leave it out of --ips"))
			}
			list = append(list, address)
		}
		if faults.HasErrors() {
			return faults
		}
		return r.scale(ctx, op, hostList, list, "adding "+strings.Join(addresses, ", "))
	})
}

// RemoveHosts destroys exactly the hosts with the given ids, or an amount of the newest.
func (m *Manager) RemoveHosts(ctx context.Context, id, amount int, ids []int, opts Options) error {
	return m.with(ctx, id, string(provision.DelHost), opts, func(ctx context.Context, r *run) error {
		if err := r.requireApplied(r.committedStatus()); err != nil {
			return err
		}
		leaving, err := r.chooseHosts(amount, ids)
		if err != nil {
			return err
		}
		op := opts.operation(provision.DelHost)
		list, hasList := r.hostList()
		listed := len(list)
		var names []string
		for _, host := range leaving {
			op.Remove, names = append(op.Remove, host.InstanceID), append(names, fmt.Sprintf("%d (%s)", host.ID, host.Address))
			list = slices.DeleteFunc(list, func(entry string) bool { return entry == host.Address })
		}
		description := "removing host " + strings.Join(names, ", ")
		count, hasCount := number(r.record.Private.Inputs.Values[hostCount])
		switch {
		case hasList && listed-len(list) == len(leaving):
			op.KeepOrder = true
			return r.scale(ctx, op, hostList, list, description)
		case hasCount && count >= len(leaving):
			return r.scale(ctx, op, hostCount, count-len(leaving), description)
		case hasList || hasCount:
			return diag.Errorf("neither %s nor %s accounts for host %s", hostList, hostCount, strings.Join(names, ", ")).
				Fix("change the inputs with `oneform provision update %d --allow-replace`", id)
		}
		return unscalable()
	})
}

func (r *run) chooseHosts(amount int, ids []int) ([]provision.Host, error) {
	hosts := r.record.Hosts
	switch {
	case amount < 0 || (amount > 0) == (len(ids) > 0):
		return nil, diag.Errorf("del-host takes either an amount of 1 or more or host ids").Fix("give --amount or --ids")
	case amount > len(hosts):
		return nil, diag.Errorf("provision %d has only %d hosts", r.id, len(hosts)).Fix("give a smaller --amount")
	case amount > 0:
		return hosts[len(hosts)-amount:], nil
	}
	var chosen []provision.Host
	var known []string
	for _, host := range hosts {
		known = append(known, strconv.Itoa(host.ID))
		if slices.Contains(ids, host.ID) {
			chosen = append(chosen, host)
		}
	}
	var unknown []string
	for _, id := range ids {
		if text := strconv.Itoa(id); !slices.Contains(known, text) {
			unknown = append(unknown, text)
		}
	}
	if len(unknown) > 0 {
		return nil, diag.Errorf("provision %d has no host %s", r.id, strings.Join(unknown, ", ")).Fix("its hosts have the ids %s", strings.Join(known, ", "))
	}
	return chosen, nil
}

// committedStatus looks past an uncommitted operation, since a new one takes its place.
func (r *run) committedStatus() provision.Status {
	if op := r.record.Operation; op != nil && !op.Committed && op.Before != nil {
		return *op.Before
	}
	return r.record.Status
}

func (r *run) hostList() ([]string, bool) {
	list := []string{}
	err := json.Unmarshal(r.record.Private.Inputs.Values[hostList], &list)
	return list, err == nil
}

func unscalable() error {
	return diag.Errorf("this provision has no value of its own for %s or %s, so its hosts cannot be scaled", hostCount, hostList).
		Fix("declare one of them in the driver's variables.tf, and give it a plain value")
}

func (r *run) scale(ctx context.Context, op provision.Operation, name string, value any, description string) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return r.change(ctx, op, Source{}, Given{Values: []inputs.Value{inputs.JSON(name, encoded)}}, description)
}
