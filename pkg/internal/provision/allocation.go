package provision

import "encoding/json"

// AllocationKind says what an allocation holds.
type AllocationKind string

// The kinds of allocation. An assignment rests on a lease, and a lease may rest on a range.
const (
	RangeKind      AllocationKind = "range"
	LeaseKind      AllocationKind = "lease"
	AssignmentKind AllocationKind = "assignment"
)

// AllocationStatus says whether an allocation is meant to exist.
type AllocationStatus string

// The statuses. Whatever is not Active is to be undone.
const (
	// Tentative is recorded before the script runs, and lasts until the whole command has succeeded.
	Tentative AllocationStatus = "pending"
	Active    AllocationStatus = "active"
	Releasing AllocationStatus = "releasing"
)

// Allocation is something held outside Terraform that must be given back. A
// record lists them oldest first, and they are undone newest first.
type Allocation struct {
	Kind   AllocationKind   `json:"kind"`
	Status AllocationStatus `json:"status"`
	// Token is random. It names the allocation here and to the driver's scripts.
	Token string `json:"token"`
	// Parent is the token of what this rests on.
	Parent string `json:"parent,omitempty"`
	// Network is the name that the template gives it.
	Network string `json:"network"`
	// Address is empty until it is known.
	Address  string `json:"address,omitempty"`
	External string `json:"external,omitempty"`
	// RangeID is a public range's ar_id.
	RangeID int `json:"range_id,omitempty"`
	// Declared identifies the template's own range that a range stands for. A public range has none.
	Declared string `json:"declared,omitempty"`
	// InstanceID is an assignment's host.
	InstanceID string `json:"instance_id,omitempty"`
	// Error says why the last attempt to undo it failed.
	Error string `json:"error,omitempty"`
}

// AllocationDetail is the encrypted part of an allocation: all that undoing it
// needs, even when its host or network has gone.
type AllocationDetail struct {
	Range map[string]string `json:"range,omitempty"`
	// NetworkID is the network's id in OpenNebula, which then runs the IPAM scripts.
	NetworkID *int            `json:"network_id,omitempty"`
	Host      json.RawMessage `json:"host,omitempty"`
	HostID    int             `json:"host_id,omitempty"`
}

// IsPublic reports whether the allocation is a public address.
func (a *Allocation) IsPublic() bool { return a.Kind == RangeKind && a.Declared == "" }

// OpenNebula is the daemon that holds a provision's objects. A provision stays
// with the one that it was created with, or with none.
type OpenNebula struct {
	Endpoint string `json:"endpoint"`
	// Token marks the provision's objects there.
	Token   string `json:"token"`
	Version string `json:"version"`
}
