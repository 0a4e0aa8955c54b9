package lifecycle

import (
	"context"
	"errors"
	"slices"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/ipam"
	"github.com/oneform-go/oneform/pkg/internal/opennebula"
	"github.com/oneform-go/oneform/pkg/internal/provision"
	"github.com/oneform-go/oneform/pkg/internal/script"
	"github.com/oneform-go/oneform/pkg/inventory"
)

// LeaseRequest names an address to take. oneform.LeaseRequest documents it.
type LeaseRequest struct {
	Network string
	Address string
	Host    string
}

// Lease takes an address, assigns it to a host if one is named, and returns the lease's token.
func (m *Manager) Lease(ctx context.Context, id int, request LeaseRequest, opts Options) (token string, err error) {
	err = m.withNetworks(ctx, id, leasing, opts, func(ctx context.Context, r *run, networks []inventory.Object) error {
		network, err := r.pickNetwork(ctx, networks, request)
		if err != nil {
			return err
		}
		var host provision.Host
		if request.Host != "" {
			if host, err = r.assignable(ctx, network, request.Host); err != nil {
				return err
			}
		}
		return r.allOrNothing(ctx, func() (_ []write, err error) {
			lease := r.leaseOf(network.Name, request.Address)
			switch {
			case lease == nil:
				if lease, err = r.takeAddress(ctx, network, request.Address); err != nil {
					return nil, err
				}
			case request.Host == "":
				return nil, diag.Errorf("%s is leased already", request.Address).Fix("name another address, or none for any free one")
			}
			if token = lease.Token; request.Host == "" {
				return []write{r.note("lease", "took %s on %s", lease.Address, network.Name)}, nil
			}
			return []write{r.note("lease", "took %s on %s for host %d", lease.Address, network.Name, host.ID)}, r.assign(ctx, network, lease, host)
		})
	})
	return token, err
}

// Release unassigns a leased address and frees it. network may be empty.
func (m *Manager) Release(ctx context.Context, id int, network, address string, opts Options) error {
	return m.withNetworks(ctx, id, releasing, opts, func(ctx context.Context, r *run, networks []inventory.Object) error {
		if network != "" {
			found, err := r.pickNetwork(ctx, networks, LeaseRequest{Network: network})
			if err != nil {
				return err
			}
			network = found.Name
		}
		leases := r.allocations(func(a *provision.Allocation) bool {
			return (network == "" || a.Network == network) && r.isLeaseOf(a, address)
		})
		switch len(leases) {
		case 0:
			return diag.Errorf("provision %d has no lease on %q", id, address).Fix("`oneform provision show %d` lists its leases", id)
		case 1:
			return r.giveBack(ctx, func(a *provision.Allocation) bool { return a == leases[0] })
		}
		return diag.Errorf("%s is leased on %d networks", address, len(leases)).Fix("name one with --network")
	})
}

func sameAddress(a, b string) bool {
	a, errA := ipam.Canonical(a)
	b, errB := ipam.Canonical(b)
	return errA == nil && errB == nil && a == b
}

// isLeaseOf knows a lease by any of its addresses, the external one included.
func (r *run) isLeaseOf(a *provision.Allocation, address string) bool {
	if a.Kind != provision.LeaseKind || a.Address == "" {
		return false
	}
	known := append(ipam.Range(r.detail(a).Range).Addresses(a.Address), a.Address, a.External)
	return slices.ContainsFunc(known, func(other string) bool { return sameAddress(other, address) })
}

func (r *run) leaseOf(network, address string) *provision.Allocation {
	for _, a := range r.record.Allocations {
		if a.Network == network && r.isLeaseOf(a, address) {
			return a
		}
	}
	return nil
}

// takeAddress leases the named address, or any free one.
func (r *run) takeAddress(ctx context.Context, network inventory.Object, named string) (*provision.Allocation, error) {
	pools, err := r.pools(ctx, network)
	if err != nil {
		return nil, err
	}
	taken, err := r.usedElsewhere(ctx, r.oneID(network))
	if err != nil {
		return nil, err
	}
	for _, a := range r.allocations(func(a *provision.Allocation) bool { return a.Kind == provision.LeaseKind && a.Network == network.Name }) {
		for _, address := range ipam.Range(r.detail(a).Range).Addresses(a.Address) {
			taken[address] = true
		}
	}
	used := func(address string) bool { return taken[address] }
	for _, p := range pools {
		address, ok := ipam.FirstFree(p.ar, used)
		if named != "" {
			address = p.find(named)
			if ok = address != ""; slices.ContainsFunc(p.ar.Addresses(address), used) {
				return nil, diag.Errorf("%s is in use", named).Fix("name another address, or none for any free one")
			}
		}
		if ok {
			return r.takeFrom(ctx, network, p, address, named != "", used)
		}
	}
	switch {
	case named != "":
		return nil, diag.Errorf("%q is in no range of network %s", named, network.Name).Fix("`oneform provision show %d --json` has the ranges", r.id)
	case isElastic(network):
		return nil, diag.Errorf("network %s has no free address", network.Name).Fix("add one with `oneform provision add-ip %d`", r.id)
	}
	return nil, diag.Errorf("network %s has no free address", network.Name).Fix("release one, or give the network a larger `ar`")
}

// takeFrom leases a free address of a pool. Unless it was named, a script may choose another.
func (r *run) takeFrom(ctx context.Context, network inventory.Object, p pool, address string, named bool, used func(string) bool) (*provision.Allocation, error) {
	lease := &provision.Allocation{Kind: provision.LeaseKind, Network: network.Name, Address: address}
	detail := provision.AllocationDetail{Range: p.ar, NetworkID: r.oneID(network)}
	scripted := p.registered != nil && detail.NetworkID == nil
	if p.registered != nil {
		if lease.Parent = p.registered.Token; p.registered.IsPublic() {
			lease.External = p.registered.External
		}
	}
	if scripted && !named {
		lease.Address = ""
	}
	if err := r.intend(ctx, lease, detail); err != nil {
		return nil, err
	}
	if detail.NetworkID != nil {
		return lease, r.holdAddress(ctx, lease)
	}
	if !scripted {
		return lease, nil
	}
	scripts, _, err := r.scripts(ctx)
	if err != nil {
		return nil, err
	}
	if named {
		err := scripts.Allocate(ctx, lease.Token, p.ar, address)
		if _, refused := errors.AsType[script.ExitError](err); refused {
			// The address may be someone else's, and must not be freed.
			r.strike(lease)
		}
		return lease, err
	}
	address, err = scripts.Get(ctx, lease.Token, p.ar, used)
	if address == "" || r.leaseOf(network.Name, address) != nil {
		r.strike(lease)
	}
	lease.Address = address
	if err != nil {
		return nil, err
	}
	return lease, r.checkpoint(ctx)
}

func (r *run) holdAddress(ctx context.Context, lease *provision.Allocation) error {
	client, err := r.oneClient(&r.subject)
	if err == nil {
		err = client.Hold(context.WithoutCancel(ctx), *r.detail(lease).NetworkID, lease.Address)
	}
	if errors.Is(err, opennebula.ErrInUse) {
		r.strike(lease)
	}
	return err
}

func (r *run) freeAddress(ctx context.Context, lease *provision.Allocation) error {
	detail := r.detail(lease)
	switch {
	case lease.Address == "":
		return nil
	case detail.NetworkID != nil:
		client, err := r.oneClient(&r.subject)
		if err != nil {
			return err
		}
		return client.Release(ctx, *detail.NetworkID, lease.Address)
	case lease.Parent == "":
		return nil
	}
	scripts, _, err := r.scripts(ctx)
	if err != nil {
		return err
	}
	return scripts.Free(ctx, newToken(), detail.Range, lease.Address)
}
