package oneform

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/lifecycle"
	"github.com/oneform-go/oneform/pkg/internal/provision"
)

// PublicIP is a public address: a range of size 1 on the elastic network.
type PublicIP struct {
	// ID is the range's ar_id.
	ID      int    `json:"id"`
	Network string `json:"network"`
	// Address is the one on the network, and ExternalIP the one that the world sees.
	Address    string `json:"address"`
	ExternalIP string `json:"external_ip"`
	// Status is active; or pending or releasing for one that Retry gives back.
	Status string `json:"status"`
	// Error says why the last attempt to give it back failed.
	Error string `json:"error,omitempty"`
}

// Lease is an address that was taken from a network.
type Lease struct {
	Network string `json:"network"`
	Address string `json:"address"`
	// ExternalIP is set for a public address.
	ExternalIP string `json:"external_ip,omitempty"`
	// HostID is set when the address is assigned to a host.
	HostID *int `json:"host_id,omitempty"`
	// Status and Error are as in PublicIP, for the lease or its assignment.
	Status string `json:"status"`
	Error  string `json:"error,omitempty"`
}

// LeaseRequest names an address to take.
type LeaseRequest struct {
	// Network is a name or an id. It may be empty when only one network fits.
	Network string
	// Address is empty for any free one. A public address may be named by its external one.
	Address string
	// Host, by id, address or inventory name, gets the address through the driver's elastic code.
	Host string
}

// ReleaseRequest names a leased address.
type ReleaseRequest struct {
	// Network may be empty unless the address is leased on several.
	Network string
	Address string
}

// AddIPs registers more public addresses, all of them or none.
func (e *Engine) AddIPs(ctx context.Context, id string, amount int, run Run) (*Provision, error) {
	return e.operate(ctx, id, func(m *lifecycle.Manager, id int) error { return m.AddIPs(ctx, id, amount, lifecycle.Options(run)) })
}

// RemoveIPs gives back the public addresses with the given ids.
func (e *Engine) RemoveIPs(ctx context.Context, id string, rangeIDs []int, run Run) (*Provision, error) {
	return e.operate(ctx, id, func(m *lifecycle.Manager, id int) error {
		return m.RemoveIPs(ctx, id, rangeIDs, lifecycle.Options(run))
	})
}

// Lease takes an address. Calls at the same time wait for each other, and never get the same one.
func (e *Engine) Lease(ctx context.Context, id string, request LeaseRequest, run Run) (*Lease, error) {
	m, number, err := e.find(ctx, id)
	if err != nil {
		return nil, err
	}
	token, err := m.Lease(ctx, number, lifecycle.LeaseRequest(request), lifecycle.Options(run))
	if err != nil {
		return nil, err
	}
	record, err := m.Store.Provision(ctx, number)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(record.Allocations, func(a *provision.Allocation) bool { return a.Token == token })
	if at < 0 {
		return nil, diag.Errorf("someone else released the address as soon as it was leased").Fix("lease another")
	}
	return new(leaseBody(record, record.Allocations[at])), nil
}

// Release unassigns a leased address and frees it.
func (e *Engine) Release(ctx context.Context, id string, request ReleaseRequest, run Run) (*Provision, error) {
	return e.operate(ctx, id, func(m *lifecycle.Manager, id int) error {
		return m.Release(ctx, id, request.Network, request.Address, lifecycle.Options(run))
	})
}

func leaseBody(r *provision.Record, a *provision.Allocation) Lease {
	lease := Lease{Network: a.Network, Address: a.Address, ExternalIP: a.External, Status: string(a.Status), Error: a.Error}
	for _, assignment := range r.Allocations {
		if assignment.Parent != a.Token {
			continue
		}
		if a.Status == provision.Active {
			lease.Status = string(assignment.Status)
		}
		lease.Error = cmp.Or(lease.Error, assignment.Error)
		for _, host := range r.Hosts {
			if host.InstanceID == assignment.InstanceID {
				lease.HostID = new(host.ID)
			}
		}
	}
	return lease
}

func (p *Provision) addAddresses(r *provision.Record) {
	p.PublicIPs, p.Leases = []PublicIP{}, []Lease{}
	for _, a := range r.Allocations {
		switch {
		case a.Kind == provision.LeaseKind:
			p.Leases = append(p.Leases, leaseBody(r, a))
		case a.IsPublic():
			p.PublicIPs = append(p.PublicIPs, PublicIP{
				ID: a.RangeID, Network: a.Network, Address: a.Address, ExternalIP: a.External, Status: string(a.Status), Error: a.Error,
			})
		}
	}
	for i, network := range p.OneObjects.Networks {
		var ranges []any
		for _, ip := range p.PublicIPs {
			if ip.Network == strings.TrimSuffix(network.Name, lifecycle.Suffix(p.ID)) && ip.ExternalIP != "" {
				ranges = append(ranges, map[string]any{"ar_id": ip.ID, "ipam": p.Driver, "ip": ip.ExternalIP, "size": 1})
			}
		}
		if len(ranges) > 0 {
			p.OneObjects.Networks[i].Template = withRanges(network.Template, ranges)
		}
	}
}

// withRanges lists ranges in a network's template after its own, as OneForm does.
func withRanges(template json.RawMessage, ranges []any) json.RawMessage {
	fields := map[string]json.RawMessage{}
	_ = json.Unmarshal(template, &fields)
	var own []json.RawMessage
	if declared := fields["ar"]; json.Unmarshal(declared, &own) != nil && declared != nil {
		own = []json.RawMessage{declared}
	}
	all := make([]any, len(own))
	for i, ar := range own {
		all[i] = ar
	}
	fields["ar"], _ = json.Marshal(append(all, ranges...))
	template, _ = json.Marshal(fields)
	return template
}
