package lifecycle

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/ipam"
	"github.com/oneform-go/oneform/pkg/internal/opennebula"
	"github.com/oneform-go/oneform/pkg/internal/provision"
	"github.com/oneform-go/oneform/pkg/inventory"
)

// pool is a range that addresses can be leased from.
type pool struct {
	ar ipam.Range
	// registered is the range's entry in the ledger, if it has one.
	registered *provision.Allocation
}

// pickNetwork finds the network by name or id, or else the only one that fits the request.
func (r *run) pickNetwork(ctx context.Context, networks []inventory.Object, request LeaseRequest) (inventory.Object, error) {
	var names []string
	var fitting []inventory.Object
	for _, network := range networks {
		names = append(names, network.Name)
		fits := len(networks) == 1
		switch {
		case request.Network != "":
			fits = request.Network == network.Name || request.Network == network.Name+Suffix(r.id) || network.ID != nil && request.Network == strconv.Itoa(*network.ID)
		case request.Host != "":
			fits = fits || isElastic(network)
		default:
			pools, err := r.pools(ctx, network)
			if err != nil {
				return network, err
			}
			fits = fits || slices.ContainsFunc(pools, func(p pool) bool { return request.Address == "" || p.find(request.Address) != "" })
		}
		if fits {
			fitting = append(fitting, network)
		}
	}
	switch {
	case len(fitting) == 1:
		return fitting[0], nil
	case len(networks) == 0:
		return inventory.Object{}, diag.Errorf("provision %d has no networks", r.id).Fix("declare one in the template, under all.vars.vn")
	case request.Network != "":
		return inventory.Object{}, diag.Errorf("provision %d has no network %q", r.id, request.Network).Fix("choose one of %s", strings.Join(names, ", "))
	}
	return inventory.Object{}, diag.Errorf("%d networks fit this request", len(fitting)).Fix("name one with --network: %s", strings.Join(names, ", "))
}

// Suffix ends the name of a provision's cluster, and in OpenNebula those of its networks and datastores.
func Suffix(id int) string { return " (provision_" + strconv.Itoa(id) + ")" }

// pools returns a network's ranges: OpenNebula's, or else the template's and the registered ones.
func (r *run) pools(ctx context.Context, network inventory.Object) ([]pool, error) {
	registered := r.allocations(func(a *provision.Allocation) bool {
		return a.Kind == provision.RangeKind && a.Network == network.Name && a.Status == provision.Active
	})
	var pools []pool
	if id := r.oneID(network); id != nil {
		ranges, err := r.oneRanges(ctx, *id)
		for _, ar := range ranges {
			p := pool{ar: ar.Attributes}
			if at := slices.IndexFunc(registered, func(a *provision.Allocation) bool { return a.Token == ar.Attributes[tokenAttribute] }); at >= 0 {
				p.registered = registered[at]
			}
			pools = append(pools, p)
		}
		return pools, err
	}
	ranges, err := declaredRanges(network)
	for _, ar := range slices.DeleteFunc(ranges, ipam.Range.Scripted) {
		pools = append(pools, pool{ar: ar})
	}
	for _, a := range registered {
		pools = append(pools, pool{ar: r.detail(a).Range, registered: a})
	}
	return pools, err
}

// find returns the address that a lease on the given one is recorded under, or "".
func (p pool) find(address string) string {
	if p.registered != nil && p.registered.IsPublic() && sameAddress(address, p.registered.External) {
		return p.registered.Address
	}
	if addresses := p.ar.Addresses(address); len(addresses) > 0 {
		return addresses[0]
	}
	return ""
}

func (r *run) oneRanges(ctx context.Context, network int) ([]opennebula.Range, error) {
	client, err := r.oneClient(&r.subject)
	if err != nil {
		return nil, err
	}
	return client.Ranges(ctx, network)
}

// usedElsewhere returns the addresses that OpenNebula has leased or held on a network, which may be nil.
func (r *run) usedElsewhere(ctx context.Context, network *int) (map[string]bool, error) {
	used := map[string]bool{}
	if network == nil {
		return used, nil
	}
	ranges, err := r.oneRanges(ctx, *network)
	for _, ar := range ranges {
		for _, address := range ar.Used {
			canonical, _ := ipam.Canonical(address)
			used[canonical] = true
		}
	}
	return used, err
}
