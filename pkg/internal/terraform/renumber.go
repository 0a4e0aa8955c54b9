package terraform

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/oneform-go/oneform/pkg/internal/provision"
)

// Renumbering returns the moves after which a lower count removes exactly the
// named hosts, with every resource that shares their index.
//
// Lowering a count drops the last indices, whoever is in them. probe is the plan
// for the lower count with nothing moved, and so shows which families of
// resources follow the hosts and which keys they drop. The named hosts trade
// places with the survivors in those keys. That is a permutation: the state
// tracks every object before and after, and Terraform itself does the destroying.
//
// With keepOrder the survivors shift down in order, as the entries of a list do.
// There are no moves when the named hosts go anyway, or when no move would help.
func (s State) Renumbering(probe *Plan, machines Machines, named []string, keepOrder bool) []provision.Move {
	dropped, kept := s.dropped(probe), probe.keptKeys()
	named = slices.Sorted(slices.Values(named))
	var lead string
	leaving := map[string]bool{}
	follows := func(family string) bool { return dropped[family] != nil && maps.Equal(kept[family], kept[lead]) }
	for _, address := range s.Addresses() {
		if _, found := slices.BinarySearch(named, machines[address].ID); !found {
			continue
		}
		for _, at := range slots(address) {
			if lead == "" && dropped[at.family] != nil {
				lead = at.family
			}
			if follows(at.family) {
				leaving[at.key] = true
			}
		}
	}
	if len(leaving) == 0 || len(leaving) != len(dropped[lead]) {
		return nil
	}
	permutation := permute(sortedKeys(kept[lead]), sortedKeys(dropped[lead]), leaving, keepOrder)
	var moves []provision.Move
	for _, family := range slices.Sorted(maps.Keys(dropped)) {
		if follows(family) {
			for _, from := range slices.SortedFunc(maps.Keys(permutation), compareKeys) {
				moves = append(moves, provision.Move{From: family + from, To: family + permutation[from]})
			}
		}
	}
	return moves
}

// permute maps keys to keys so that those leaving end in the dropped ones.
func permute(kept, dropped []string, leaving map[string]bool, keepOrder bool) map[string]string {
	stays := func(key string) bool { return !leaving[key] }
	leaves := func(key string) bool { return leaving[key] }
	freed, stranded := slices.DeleteFunc(slices.Clone(kept), stays), slices.DeleteFunc(slices.Clone(dropped), leaves)
	permutation := map[string]string{}
	if len(freed) == 0 || len(freed) != len(stranded) {
		return permutation
	}
	from, to := slices.Concat(freed, stranded), slices.Concat(stranded, freed)
	if keepOrder {
		to = slices.Concat(kept, dropped)
		from = slices.Concat(slices.DeleteFunc(slices.Clone(to), leaves), slices.DeleteFunc(slices.Clone(to), stays))
	}
	for i := range from {
		if from[i] != to[i] {
			permutation[from[i]] = to[i]
		}
	}
	return permutation
}

func sortedKeys(keys map[string]bool) []string {
	return slices.SortedFunc(maps.Keys(keys), compareKeys)
}

func (p *Plan) keptKeys() map[string]map[string]bool {
	return keysByFamily(slices.Collect(maps.Keys(p.kept)))
}

// dropped returns, by family, the keys that the state has and the plan does not keep.
func (s State) dropped(p *Plan) map[string]map[string]bool {
	kept, dropped := p.keptKeys(), map[string]map[string]bool{}
	for address := range s.instances {
		for _, at := range slots(address) {
			if !kept[at.family][at.key] {
				addKey(dropped, at)
				break
			}
		}
	}
	return dropped
}

// Collateral describes what else of the survivors' a plan would destroy after
// moves: a moved resource that depends on its index, and the tail of a family
// that shrinks with the hosts but not key for key, such as two disks a host.
// probe and full are the plans of everything before and after the moves.
func (s State) Collateral(moves []provision.Move, probe, full, plan *Plan) []string {
	if len(moves) == 0 {
		return nil
	}
	movedSlots, movedFamilies := map[string]bool{}, map[string]bool{}
	for _, move := range moves {
		at := slots(move.To)
		movedSlots[move.To], movedFamilies[at[len(at)-1].family] = true, true
	}
	before, after, kept := s.dropped(probe), s.dropped(full), full.keptKeys()
	var found []string
	for _, c := range plan.changes {
		for _, at := range slots(c.Address) {
			if c.Action == actionReplace && movedSlots[at.String()] {
				found = append(found, c.describe())
				break
			}
			if c.Action == actionDelete && !movedFamilies[at.family] && len(kept[at.family]) > 0 &&
				after[at.family][at.key] && maps.Equal(before[at.family], after[at.family]) {
				found = append(found, c.describe()+", and it may belong to a host that stays")
				break
			}
		}
	}
	return found
}

// Inverse returns the moves that undo moves.
func Inverse(moves []provision.Move) []provision.Move {
	inverse := make([]provision.Move, len(moves))
	for i, move := range moves {
		inverse[i] = provision.Move{From: move.To, To: move.From}
	}
	return inverse
}

// mover returns the function that gives an address its place after moves.
func mover(moves []provision.Move) func(address string) string {
	to := make(map[string]string, len(moves))
	for _, move := range moves {
		to[move.From] = move.To
	}
	return func(address string) string {
		for _, at := range slots(address) {
			if target, ok := to[at.String()]; ok {
				return target + address[len(at.String()):]
			}
		}
		return address
	}
}

// Moved returns the machines at their addresses after moves.
func (m Machines) Moved(moves []provision.Move) Machines {
	move, moved := mover(moves), make(Machines, len(m))
	for address, host := range m {
		moved[move(address)] = host
	}
	return moved
}

// Renumber returns the next state, with all the moves made at once. `terraform
// state mv` could only make them one by one, through states that nobody planned.
func (s State) Renumber(moves []provision.Move) (State, error) {
	move := mover(moves)
	return s.edit(s.Serial+1, func(fields map[string]json.RawMessage) error {
		var resources []map[string]any
		if err := decode(fields["resources"], &resources); err != nil {
			return err
		}
		for _, resource := range resources {
			head := resourceHead{scalar(resource["module"]), scalar(resource["mode"]), scalar(resource["type"]), scalar(resource["name"])}
			if module := move(head.Module); module != head.Module {
				resource["module"] = module
				continue
			}
			instances, _ := resource["instances"].([]any)
			for _, item := range instances {
				instance, _ := item.(map[string]any)
				address := head.address() + formatKey(instance["index_key"])
				if target := move(address); target != address {
					key, err := parseKey(target[len(head.address()):])
					if err != nil {
						return err
					}
					instance["index_key"] = key
				}
			}
		}
		var err error
		fields["resources"], err = json.Marshal(resources)
		return err
	})
}
