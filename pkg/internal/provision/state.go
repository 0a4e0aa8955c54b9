// Package provision holds what is recorded of providers and provisions, and the
// rules for how a provision's state may change. It does no I/O.
//
// The JSON of these types is stored, so a field may be added but never renamed
// or given another meaning.
package provision

import (
	"fmt"
	"slices"
	"strings"
)

// State is one of OneForm's provision states, or WaitingApproval.
type State string

// The states. Each working state also has a failure state: see Failed.
const (
	Pending           State = "PENDING"
	Init              State = "INIT"
	Planning          State = "PLANNING"
	WaitingApproval   State = "WAITING_APPROVAL"
	Applying          State = "APPLYING"
	Scaling           State = "SCALING"
	ConfiguringOne    State = "CONFIGURING_ONE"
	Configuring       State = "CONFIGURING_PROVISION"
	Running           State = "RUNNING"
	DeprovisioningOne State = "DEPROVISIONING_ONE"
	Deprovisioning    State = "DEPROVISIONING"
	Done              State = "DONE"
)

const failureSuffix = "_FAILURE"

// Failed returns the failure state of a working state.
func Failed(s State) State {
	if s == Pending {
		s = Init
	}
	return s + failureSuffix
}

// IsFailure reports whether s is a failure state.
func IsFailure(s State) bool { return strings.HasSuffix(string(s), failureSuffix) }

// IsWorking reports whether only a live run should be in s.
func IsWorking(s State) bool {
	return !IsFailure(s) && s != WaitingApproval && s != Running && s != Done
}

// successors is the transition table, apart from failures.
func successors(s State) []State {
	switch s {
	case Pending:
		return []State{Init}
	case Init:
		return []State{Planning}
	case Planning:
		return []State{WaitingApproval, Applying, Scaling, DeprovisioningOne}
	case WaitingApproval:
		return []State{Init, Applying, Scaling, DeprovisioningOne}
	case Applying, Scaling:
		return []State{ConfiguringOne}
	case ConfiguringOne:
		return []State{Configuring, Running}
	case Configuring:
		return []State{Running}
	case Running:
		return []State{Init, Configuring, DeprovisioningOne}
	case DeprovisioningOne:
		return []State{Deprovisioning}
	case Deprovisioning:
		return []State{Done}
	case Done:
		return nil
	}
	return []State{Init, ConfiguringOne, Configuring, DeprovisioningOne}
}

// CheckTransition returns an error unless a provision may go from one state to the other.
func CheckTransition(from, to State) error {
	if from == to || IsWorking(from) && to == Failed(from) || slices.Contains(successors(from), to) {
		return nil
	}
	return fmt.Errorf("a provision cannot go from %s to %s", from, to)
}
