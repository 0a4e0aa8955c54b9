package oneform

import (
	"encoding/json"

	"github.com/oneform-go/oneform/pkg/internal/lifecycle"
	"github.com/oneform-go/oneform/pkg/internal/provision"
	"github.com/oneform-go/oneform/pkg/internal/store"
)

type (
	// State is a provision's state by its OneForm name, such as RUNNING or
	// APPLYING_FAILURE, or WAITING_APPROVAL.
	State = provision.State
	// Event is one thing that happened in a run: Time, Kind (stage, resource,
	// host, task, message or checkpoint), Level, Stage and a Message for people,
	// with Resource, Host, Task and Status where they apply. It holds no secret.
	Event = provision.Event
	// Plan says what a saved Terraform plan will do, in its Changes.
	Plan = provision.Plan
	// Change is the Action on the resource at Address.
	Change = provision.Change
	// Move gives a surviving resource another index in the state.
	Move = provision.Move
	// InputChange is an input's Old and New value.
	InputChange = provision.InputChange
	// FileChange is one difference between two drivers.
	FileChange = provision.FileChange
	// Failure is the Stage that failed and its Diagnostics.
	Failure = provision.Failure
	// Entry is one line of a provision's history.
	Entry = provision.Entry
	// Reference stands for a secret that is fetched at each run: one of FromEnv,
	// FromFile and FromCommand.
	Reference = provision.Reference
	// StateVersion describes one stored Terraform state.
	StateVersion = provision.StateVersion
)

// The states in which a provision rests, apart from failures.
const (
	Running         = provision.Running
	WaitingApproval = provision.WaitingApproval
	Done            = provision.Done
)

var (
	// ErrDeclined is returned when Run.Confirm says no. Nothing was changed.
	ErrDeclined = lifecycle.ErrDeclined
	// ErrNotFound is returned for an unknown provision or provider.
	ErrNotFound = store.ErrNotFound
)

// Provision is OneForm's provision body, with its id and where it stands.
type Provision struct {
	ID               int                        `json:"id"`
	Name             string                     `json:"name"`
	Description      string                     `json:"description"`
	Driver           string                     `json:"driver"`
	DriverVersion    string                     `json:"driver_version"`
	DriverDigest     string                     `json:"driver_digest"`
	DeploymentFile   string                     `json:"deployment_file"`
	OnedeployTags    string                     `json:"onedeploy_tags"`
	Fireedge         json.RawMessage            `json:"fireedge"`
	UserInputs       json.RawMessage            `json:"user_inputs"`
	UserInputsValues map[string]json.RawMessage `json:"user_inputs_values"`
	ProviderID       int                        `json:"provider_id"`
	State            State                      `json:"state"`
	Tags             map[string]string          `json:"tags"`
	OneObjects       Objects                    `json:"one_objects"`
	RegistrationTime int64                      `json:"registration_time"`
	Historic         []Entry                    `json:"historic"`

	// DriverSource is the name or the absolute path where an upgrade looks.
	DriverSource string `json:"driver_source"`
	// Tool is tofu or terraform.
	Tool string `json:"tool"`
	// Since is when State was entered, in Unix seconds.
	Since int64 `json:"since"`
	// ExpiresAt is when Reap may tear the provision down, in Unix seconds; 0 is never.
	ExpiresAt int64 `json:"expires_at,omitempty"`
	Protected bool  `json:"protected"`
	// Configured says that the playbook has run to its end on every host.
	Configured bool `json:"configured"`
	// Resources counts what the Terraform state tracks.
	Resources int `json:"resources"`
	// Operation is the unfinished one, such as add-host.
	Operation string `json:"operation,omitempty"`
	// Interrupted says that the last run was cancelled or killed.
	Interrupted bool `json:"interrupted"`
	// Holder names who is working on the provision now.
	Holder  string   `json:"holder,omitempty"`
	Failure *Failure `json:"failure,omitempty"`
	// Plan is the one that waits for approval.
	Plan *Plan `json:"plan,omitempty"`
	// Pending changes were left out of the last scaling.
	Pending []Change `json:"pending,omitempty"`
	// InDoubt names resources that may exist untracked, after a power cut.
	InDoubt   []string   `json:"in_doubt,omitempty"`
	PublicIPs []PublicIP `json:"public_ips"`
	Leases    []Lease    `json:"leases"`
	// OpenNebula is the endpoint of the daemon that holds OneObjects, if one does.
	OpenNebula string `json:"opennebula,omitempty"`
	// Next is the command that moves the provision on, when it waits for one.
	Next string `json:"next,omitempty"`
}

// Objects is a provision's one_objects.
type Objects struct {
	Cluster    Cluster  `json:"cluster"`
	Hosts      []Host   `json:"hosts"`
	Networks   []Object `json:"networks"`
	Datastores []Object `json:"datastores"`
}

// Cluster is empty until the provision's objects are registered.
type Cluster struct {
	ID   *int   `json:"id,omitempty"`
	Name string `json:"name,omitempty"`
}

// Host is one provisioned machine.
type Host struct {
	ID int `json:"id"`
	// Name is the instance_ip.
	Name string `json:"name"`
	// ResourceID is the instance_id.
	ResourceID string `json:"resource_id"`
	// Index counts the provision's hosts from 0 as they join, and never shifts.
	Index int `json:"index"`
}

// Object is a network or a datastore.
type Object struct {
	ID       *int            `json:"id"`
	Name     string          `json:"name"`
	Template json.RawMessage `json:"template"`
}

// Provider is OneForm's provider body, with its id.
type Provider struct {
	ID          int    `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description"`
	Version     string `json:"version"`
	Driver      string `json:"driver"`
	// CloudProvider is Driver under the name that OneForm's guide gives it.
	CloudProvider    string                     `json:"cloud_provider"`
	Fireedge         json.RawMessage            `json:"fireedge"`
	Connection       map[string]json.RawMessage `json:"connection"`
	UserInputs       json.RawMessage            `json:"user_inputs"`
	ProvisionIDs     []int                      `json:"provision_ids"`
	RegistrationTime int64                      `json:"registration_time"`
}
