package provision

import (
	"encoding/json"
	"time"

	"github.com/oneform-go/oneform/pkg/inputs"
	"github.com/oneform-go/oneform/pkg/inventory"
)

// Record is a provision. Its JSON is stored in the clear, so anything that may
// hold a secret belongs in Private.
type Record struct {
	ID          int    `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description"`
	ProviderID  int    `json:"provider_id"`
	// Tool is tofu or terraform: their states and lock files are not interchangeable.
	Tool      string    `json:"tool"`
	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	Protected bool      `json:"protected,omitempty"`

	Spec Spec `json:"spec"`
	Status

	// Applied is set just before the first apply. Until then nothing can exist.
	Applied bool `json:"applied,omitempty"`
	// InDoubt names resources that an apply which was cut off may have created
	// without recording them.
	InDoubt []string `json:"in_doubt,omitempty"`
	// CutOff is when that apply started. A backend's lock from then is our own.
	CutOff time.Time `json:"cut_off,omitzero"`
	// Renumbered are moves that a driver's own backend may have got for a plan
	// which was never committed.
	Renumbered []Move `json:"renumbered,omitempty"`

	Hosts []Host `json:"hosts"`
	// NextIndex is the Index of the next host to join.
	NextIndex int               `json:"next_index"`
	ClusterID *int              `json:"cluster_id,omitempty"`
	Objects   inventory.Objects `json:"objects"`
	// HostKeys are the pinned SSH keys, by instance id or else by inventory name.
	HostKeys map[string][]string `json:"host_keys,omitempty"`
	// Configured says that the playbook has run to its end on every host.
	Configured bool `json:"configured,omitempty"`
	// Unconfigured names the inventory hosts that the playbook still owes a run.
	Unconfigured []string `json:"unconfigured,omitempty"`
	// Pending changes were left out of the last scaling.
	Pending []Change `json:"pending,omitempty"`

	OpenNebula  *OpenNebula   `json:"opennebula,omitempty"`
	Allocations []*Allocation `json:"allocations,omitempty"`
	// NextRangeID is the ar_id of the next public address, where OpenNebula does not give it.
	NextRangeID int `json:"next_range_id,omitempty"`

	// Private is stored encrypted, and is nil in a listing.
	Private *Private `json:"-"`
}

// Status is where a provision stands.
type Status struct {
	State State     `json:"state"`
	Since time.Time `json:"since"`
	// Operation is the unfinished work, if any.
	Operation *Operation `json:"operation,omitempty"`
	Failure   *Failure   `json:"failure,omitempty"`
}

// Spec is the part of what a provision is made from that anyone may read.
type Spec struct {
	Driver        string `json:"driver"`
	DriverVersion string `json:"driver_version"`
	// DriverDigest names the snapshot that every run uses.
	DriverDigest string `json:"driver_digest"`
	// DriverSource is the name or absolute path where an upgrade looks.
	DriverSource  string          `json:"driver_source"`
	Deployment    string          `json:"deployment"`
	OnedeployTags string          `json:"onedeploy_tags,omitempty"`
	Fireedge      json.RawMessage `json:"fireedge,omitempty"`
	// Schema is the JSON of the provision's inputs.
	Schema json.RawMessage `json:"schema"`
	// Shown is the values, with the sensitive ones redacted.
	Shown inputs.Values `json:"shown"`
}

// Host is one entry of provisioned_hosts that we have registered.
type Host struct {
	ID         int    `json:"id"`
	InstanceID string `json:"instance_id"`
	Address    string `json:"address"`
	// Index counts the provision's hosts from 0 as they join, and never shifts.
	Index int `json:"index"`
}

// Private is the encrypted part of a Record.
type Private struct {
	Inputs Inputs `json:"inputs"`
	// Proposed replaces Inputs when the operation is committed.
	Proposed *Inputs `json:"proposed,omitempty"`
	// Attributes are the provisioned_hosts entries, by instance id.
	Attributes map[string]json.RawMessage `json:"attributes,omitempty"`
	// Allocations are by token.
	Allocations map[string]AllocationDetail `json:"allocations,omitempty"`
	// Differences are those of the upgrade that is planned. They quote the driver's files.
	Differences []FileChange `json:"differences,omitempty"`
	// Binding is a digest of all that the saved plan was made from.
	Binding string `json:"binding,omitempty"`
	// Connection is a digest of the connection values as of the last apply.
	Connection string `json:"connection,omitempty"`
}

// Inputs are a provision's or a provider's values.
type Inputs struct {
	// Values has every input that is not a reference, defaults included.
	Values inputs.Values `json:"values"`
	// Given names the values that the user chose. The others follow the driver's defaults.
	Given      []string             `json:"given,omitempty"`
	References map[string]Reference `json:"references,omitempty"`
	// Shown takes the place of Spec.Shown for a provider, so that no connection value is stored in the clear.
	Shown inputs.Values `json:"shown,omitempty"`
}

// Provider is a driver's connection values under a name.
type Provider struct {
	ID          int       `json:"id"`
	Name        string    `json:"name"`
	Description string    `json:"description"`
	CreatedAt   time.Time `json:"created_at"`
	// Spec describes the connection inputs. It has no deployment and no values.
	Spec Spec `json:"spec"`
	// Implicit marks a provider that was made for a provision, and goes with it.
	Implicit bool `json:"implicit,omitempty"`
	// Revision counts updates, so that two at once cannot lose one.
	Revision int `json:"revision,omitempty"`

	// Inputs is stored encrypted.
	Inputs *Inputs `json:"-"`
}

// Lease is the right to change one provision.
type Lease struct {
	Provision int
	// Owner names the user, the process and the operation, for people.
	Owner string
	// Node identifies the machine and directory whose file locks tell whether the owner lives.
	Node string
	// Generation rises with each holder. A write that names an older one is refused.
	Generation int64
	Acquired   time.Time
	Expires    time.Time
	// CancelledBy is set when someone has asked the holder to stop.
	CancelledBy string
}
