package lifecycle

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/ipam"
	"github.com/oneform-go/oneform/pkg/internal/provision"
	"github.com/oneform-go/oneform/pkg/inventory"
)

const tokenAttribute = "ONEFORM_TOKEN"

// publicInput returns the input that counts the public addresses, under either
// of its names, and its value. The name is empty when the driver has none.
func (s *subject) publicInput() (string, int) {
	for _, name := range []string{"oneform_public_ips", "instance_public_ips"} {
		if count, ok := number(s.inputs.values[name]); ok {
			return name, count
		}
	}
	return "", 0
}

func (r *run) publicRanges() []*provision.Allocation {
	return r.allocations(func(a *provision.Allocation) bool { return a.IsPublic() && a.Status == provision.Active })
}

func isElastic(network inventory.Object) bool {
	var template struct {
		Driver string `json:"vn_mad"`
	}
	_ = json.Unmarshal(network.Template, &template)
	return template.Driver == "elastic"
}

// publicNetwork returns the network that public addresses go on, if the driver can have any.
func (r *run) publicNetwork(networks []inventory.Object) (inventory.Object, error) {
	found := slices.DeleteFunc(slices.Clone(networks), func(network inventory.Object) bool { return !isElastic(network) })
	if len(found) != 1 {
		return inventory.Object{}, diag.Errorf("public addresses need exactly one network whose vn_mad is elastic, and deployment %s has %d", r.spec.Deployment, len(found)).
			Fix("declare one under all.vars.vn, or ask for no public addresses")
	}
	return found[0], r.checkScripts()
}

func (r *run) checkScripts() error {
	if !ipam.Has(r.driver.FS()) {
		return diag.Errorf("the driver has no ipam/ scripts to register a range with").Fix("add the five scripts, or ask for no public addresses and no IPAM_MAD")
	}
	if r.record.OpenNebula != nil {
		return nil // OpenNebula runs them, on its own machine.
	}
	return ipam.Scripts{Dir: r.dir.Driver}.Check()
}

// checkRanges refuses, before an apply, the ranges that could not be registered after it.
func (r *run) checkRanges(networks []inventory.Object) error {
	for _, network := range networks {
		ranges, err := declaredRanges(network)
		if err == nil && r.record.OpenNebula == nil && slices.ContainsFunc(ranges, ipam.Range.Scripted) {
			err = r.checkScripts()
		}
		if err != nil {
			return err
		}
	}
	name, wanted := r.publicInput()
	switch have := len(r.publicRanges()); {
	case name != "" && wanted < have:
		return diag.Errorf("%s is %d, and the provision has %d public addresses", name, wanted, have).
			Fix("remove addresses by name with `oneform provision del-ip %d --ids`", r.id)
	case wanted > have:
		_, err := r.publicNetwork(networks)
		return err
	}
	return nil
}

func declaredRanges(network inventory.Object) ([]ipam.Range, error) {
	ranges, err := ipam.RangesOf(network.Template)
	faults := diag.From(err)
	for i := range faults {
		faults[i].Summary = "network " + network.Name + ": " + faults[i].Summary
	}
	return ranges, faults.Err()
}

// declaration identifies one of a template's ranges for as long as it is unchanged.
func declaration(network string, ranges []ipam.Range, i int) string {
	twins := len(slices.DeleteFunc(slices.Clone(ranges[:i]), func(ar ipam.Range) bool { return !maps.Equal(ar, ranges[i]) }))
	encoded, _ := json.Marshal([]any{network, ranges[i], twins})
	return fmt.Sprintf("%.8x", sha256.Sum256(encoded))
}

// registerRanges brings the ranges in line with the template and the inputs.
func (r *run) registerRanges(ctx context.Context, networks []inventory.Object) error {
	declared := map[string]bool{}
	err := r.allOrNothing(ctx, func() ([]write, error) {
		for _, network := range networks {
			ranges, err := declaredRanges(network)
			if err != nil {
				return nil, err
			}
			for i, ar := range ranges {
				key := declaration(network.Name, ranges, i)
				declared[key] = true
				known := slices.ContainsFunc(r.record.Allocations, func(a *provision.Allocation) bool { return a.Declared == key })
				if known || !ar.Scripted() || r.record.OpenNebula != nil {
					continue
				}
				if err := r.registerRange(ctx, network, &provision.Allocation{Declared: key}, ar); err != nil {
					return nil, err
				}
			}
		}
		_, wanted := r.publicInput()
		return r.addPublic(ctx, networks, wanted-len(r.publicRanges()))
	})
	if err != nil {
		return err
	}
	return r.giveBack(ctx, func(a *provision.Allocation) bool {
		return a.Declared != "" && !declared[a.Declared] && len(r.restingOn(a)) == 0
	})
}

func (r *run) restingOn(parent *provision.Allocation) []*provision.Allocation {
	return r.allocations(func(a *provision.Allocation) bool { return a.Parent == parent.Token })
}

// addPublic registers public addresses, each a range of size 1, and returns their history entry.
func (r *run) addPublic(ctx context.Context, networks []inventory.Object, amount int) ([]write, error) {
	if amount <= 0 {
		return nil, nil
	}
	network, err := r.publicNetwork(networks)
	if err != nil {
		return nil, err
	}
	var added []string
	for range amount {
		a := &provision.Allocation{RangeID: r.record.NextRangeID}
		r.record.NextRangeID++
		if err := r.registerRange(ctx, network, a, ipam.Range{"IPAM_MAD": r.record.Spec.Driver, "SIZE": "1"}); err != nil {
			return nil, err
		}
		added = append(added, a.External)
	}
	return []write{r.note("add-ip", "registered %s", strings.Join(added, ", "))}, nil
}

func (r *run) registerRange(ctx context.Context, network inventory.Object, a *provision.Allocation, ar ipam.Range) error {
	a.Kind, a.Network, a.Token = provision.RangeKind, network.Name, newToken()
	ar = maps.Clone(ar)
	ar["PROVISION_ID"], ar[tokenAttribute] = strconv.Itoa(r.id), a.Token
	if err := r.intend(ctx, a, provision.AllocationDetail{Range: ar, NetworkID: r.oneID(network)}); err != nil {
		return err
	}
	if r.record.OpenNebula != nil {
		client, err := r.oneClient(&r.subject)
		if err != nil {
			return err
		}
		added, err := client.AddRange(context.WithoutCancel(ctx), *network.ID, ar)
		if err != nil {
			return err
		}
		a.RangeID = added.ID
		r.takeRange(a, added.Attributes)
	} else {
		scripts, _, err := r.scripts(ctx)
		if err != nil {
			return err
		}
		reply, err := scripts.Register(ctx, a.Token, ar)
		if r.takeRange(a, reply); err != nil {
			return err
		}
	}
	for _, other := range r.record.Allocations {
		if other == a || other.Kind != a.Kind || other.Network != a.Network || other.External != a.External && other.Address != a.Address {
			continue
		}
		repeated := a.Address
		if other.External == a.External {
			// Unregistering it would take away the range that was there first.
			r.strike(a)
			repeated = a.External
		}
		return diag.Errorf("ipam/register_address_range gave %s, which the provision has already", repeated).Fix("the script must give a new range each time")
	}
	r.log(provision.LevelInfo, "Registered %s", label(a))
	return r.checkpoint(ctx)
}

// oneID is a network's id in OpenNebula, or nil without OpenNebula.
func (r *run) oneID(network inventory.Object) *int {
	if r.record.OpenNebula == nil {
		return nil
	}
	return network.ID
}

func (r *run) unregisterRange(ctx context.Context, a *provision.Allocation) error {
	detail := r.detail(a)
	if detail.NetworkID == nil {
		scripts, _, err := r.scripts(ctx)
		if err != nil {
			return err
		}
		return scripts.Unregister(ctx, newToken(), detail.Range)
	}
	client, err := r.oneClient(&r.subject)
	if err != nil {
		return err
	}
	ranges, err := client.Ranges(ctx, *detail.NetworkID)
	for _, ar := range ranges {
		if ar.Attributes[tokenAttribute] == a.Token {
			return client.RemoveRange(ctx, *detail.NetworkID, ar.ID, r.opts.Force)
		}
	}
	return err
}
