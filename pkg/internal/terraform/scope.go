package terraform

import (
	"maps"
	"reflect"
	"slices"

	"github.com/oneform-go/oneform/pkg/internal/provision"
)

// OnlyScales reports whether a plan does nothing but create, or nothing but
// delete, and found no drift.
func (p *Plan) OnlyScales() bool {
	for _, c := range p.changes {
		if c.Action != p.changes[0].Action || c.Action != actionCreate && c.Action != actionDelete {
			return false
		}
	}
	return len(p.drift) == 0
}

// Scope returns the addresses that a scaling concerns: those that plan changes
// otherwise than baseline does, which is the plan without the scaling. plan was
// made after the moves; baseline was made before them, and may be nil.
func Scope(plan, baseline *Plan, moves []provision.Move) []string {
	unrelated := map[string]change{}
	if baseline != nil {
		move := mover(moves)
		for _, c := range baseline.changes {
			unrelated[move(c.Address)] = c
		}
	}
	scope := map[string]bool{}
	for _, c := range plan.changes {
		if other, ok := unrelated[c.Address]; !ok || !c.sameAs(other) {
			scope[c.Address] = true
		}
	}
	// A leaving host that has vanished has no change, yet must leave the state.
	for _, address := range plan.Vanished() {
		if !plan.kept[address] {
			scope[address] = true
		}
	}
	return slices.Sorted(maps.Keys(scope))
}

func (c change) sameAs(other change) bool {
	switch {
	case c.Action != other.Action:
		return false
	case c.Action == actionUpdate:
		return reflect.DeepEqual(c.after, other.after)
	}
	return !slices.ContainsFunc(c.Attributes, func(name string) bool { return !slices.Contains(other.Attributes, name) })
}

// Outside returns the changes whose addresses are not among those given.
func Outside(changes []provision.Change, addresses []string) []provision.Change {
	inside := make(map[string]bool, len(addresses))
	for _, address := range addresses {
		inside[address] = true
	}
	return slices.DeleteFunc(slices.Clone(changes), func(c provision.Change) bool { return inside[c.Address] })
}
