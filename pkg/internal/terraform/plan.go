package terraform

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/oneform-go/oneform/pkg/internal/provision"
)

// The actions of a change.
const (
	actionCreate   = "create"
	actionUpdate   = "update"
	actionReplace  = "replace"
	actionDelete   = "delete"
	actionForget   = "forget"
	actionChanged  = "changed"
	actionVanished = "vanished"
)

// Plan is what a saved plan will do to managed resources.
type Plan struct {
	// File is the saved plan.
	File string

	changes []change
	drift   []provision.Change
	// kept holds the address of every instance that exists after the plan.
	kept map[string]bool
	// hosts is the planned provisioned_hosts, nil when the plan does not say.
	hosts *tfjson.Change
}

type change struct {
	provision.Change
	// prior is the address in the state, which a moved block makes another than Address.
	prior   string
	deposed bool
	after   any
}

func (c change) removes() bool {
	return c.Action == actionReplace || c.Action == actionDelete || c.Action == actionForget
}

func parsePlan(data []byte) (*Plan, error) {
	// Only these parts are decoded: the whole plan is many times their size.
	var raw struct {
		Format  string                    `json:"format_version"`
		Changes []tfjson.ResourceChange   `json:"resource_changes"`
		Drift   []tfjson.ResourceChange   `json:"resource_drift"`
		Outputs map[string]*tfjson.Change `json:"output_changes"`
	}
	if err := decode(data, &raw); err != nil {
		return nil, fmt.Errorf("read Terraform's plan: %w", err)
	}
	if len(raw.Format) < 2 || raw.Format[:2] != "1." {
		return nil, fmt.Errorf("read Terraform's plan: its format %q is unknown", raw.Format)
	}
	plan := &Plan{kept: map[string]bool{}, hosts: raw.Outputs[hostsOutput]}
	for _, rc := range raw.Changes {
		if rc.Mode != tfjson.ManagedResourceMode || rc.Change == nil {
			continue
		}
		c := change{prior: cmp.Or(rc.PreviousAddress, rc.Address), deposed: rc.DeposedKey != "", after: rc.Change.After}
		c.Address, c.Action = rc.Address, action(rc.Change.Actions)
		switch c.Action {
		case actionUpdate:
			c.Attributes = differing(rc.Change)
		case actionReplace:
			c.Attributes = forcing(rc.Change)
		}
		if c.Action != actionDelete && c.Action != actionForget {
			plan.kept[c.Address] = true
		}
		if c.Action != "" {
			plan.changes = append(plan.changes, c)
		}
	}
	for _, rc := range raw.Drift {
		if rc.Mode != tfjson.ManagedResourceMode || rc.Change == nil {
			continue
		}
		if rc.Change.Actions.Delete() {
			plan.drift = append(plan.drift, provision.Change{Address: rc.Address, Action: actionVanished})
		} else if attributes := differing(rc.Change); len(attributes) > 0 {
			plan.drift = append(plan.drift, provision.Change{Address: rc.Address, Action: actionChanged, Attributes: attributes})
		}
	}
	return plan, nil
}

func decode(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(into)
}

// action is empty for no change. One that we do not know counts as a replacement, the worst case.
func action(actions tfjson.Actions) string {
	switch {
	case actions.NoOp(), actions.Read():
		return ""
	case actions.Create():
		return actionCreate
	case actions.Update():
		return actionUpdate
	case actions.Delete():
		return actionDelete
	case actions.Forget():
		return actionForget
	}
	return actionReplace
}

// differing names the attributes whose values differ.
func differing(c *tfjson.Change) []string {
	before, _ := c.Before.(map[string]any)
	after, _ := c.After.(map[string]any)
	names := map[string]bool{}
	for _, side := range []map[string]any{before, after} {
		for name := range side {
			if !reflect.DeepEqual(withoutEmpties(before[name]), withoutEmpties(after[name])) {
				names[name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// withoutEmpties turns empty collections and strings into null. Providers often
// read an unset attribute back as an empty one, and that is no change.
func withoutEmpties(value any) any {
	switch v := value.(type) {
	case string:
		if v == "" {
			return nil
		}
	case []any:
		if len(v) == 0 {
			return nil
		}
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = withoutEmpties(item)
		}
		return items
	case map[string]any:
		if len(v) == 0 {
			return nil
		}
		fields := make(map[string]any, len(v))
		for name, field := range v {
			fields[name] = withoutEmpties(field)
		}
		return fields
	}
	return value
}

// forcing names the attributes that force a replacement.
func forcing(c *tfjson.Change) []string {
	var names []string
	for _, path := range c.ReplacePaths {
		if steps, ok := path.([]any); ok && len(steps) > 0 {
			names = append(names, fmt.Sprint(steps[0]))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Changes returns the plan's changes, with the hosts that they touch.
func (p *Plan) Changes(machines Machines) []provision.Change {
	changes := make([]provision.Change, len(p.changes))
	for i, c := range p.changes {
		changes[i] = c.Change
		if !c.deposed {
			changes[i].Host = machines[c.prior].Address
		}
	}
	return changes
}

// Drift returns what has changed or vanished outside Terraform.
func (p *Plan) Drift(machines Machines) []provision.Change {
	drift := make([]provision.Change, len(p.drift))
	for i, c := range p.drift {
		c.Host = machines[c.Address].Address
		drift[i] = c
	}
	return drift
}

// Vanished returns the addresses of the resources that the provider no longer finds.
func (p *Plan) Vanished() []string {
	var addresses []string
	for _, c := range p.drift {
		if c.Action == actionVanished {
			addresses = append(addresses, c.Address)
		}
	}
	return addresses
}

// Untouched returns the state's resources that a plan has no change for. A destroy
// plan reports no drift, and this is how it shows what has vanished.
func (s State) Untouched(p *Plan) []string {
	touched := map[string]bool{}
	for _, c := range p.changes {
		touched[c.prior] = true
	}
	return slices.DeleteFunc(s.Addresses(), func(address string) bool { return touched[address] })
}

// Creates returns the addresses of the resources that applying changes would bring into being.
func Creates(changes []provision.Change) []string {
	var addresses []string
	for _, c := range changes {
		if c.Action == actionCreate || c.Action == actionReplace {
			addresses = append(addresses, c.Address)
		}
	}
	return addresses
}
