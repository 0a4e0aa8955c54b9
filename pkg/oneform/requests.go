package oneform

import (
	"context"
	"time"

	"github.com/oneform-go/oneform/pkg/inputs"
)

// Inputs are the values that a request gives. A name in References wins over the
// same name in Values. The value "__redacted__" keeps what is stored.
type Inputs struct {
	// Values are read in order, and a later one wins.
	Values []inputs.Value
	// References read this machine's environment and files and run its commands,
	// so they must come from the local operator, never from a remote caller.
	References map[string]Reference
}

// Run says how an operation is watched and approved. The zero value applies the
// plan without asking.
type Run struct {
	// Events gets each event in order, one call at a time.
	Events func(Event)
	// Confirm sees the plan before anything is changed, and may decline it.
	Confirm func(context.Context, Plan) (bool, error)
	// Hold saves the plan and stops in WAITING_APPROVAL, for Approve.
	Hold bool
	// AllowReplace lets the plan destroy or replace hosts that were not named.
	AllowReplace bool
	// Force deletes the VMs and images that keep OpenNebula objects from being
	// removed, and removes a leased public address. It also stops tracking what
	// cannot be reached: an address that cannot be given back, the objects of an
	// OpenNebula that does not answer a teardown, and resources that seem to have
	// vanished after the connection values changed.
	Force bool
	// SkipConfigure leaves Ansible out, and connects to no host.
	SkipConfigure bool
}

// CreateRequest describes a new provision.
type CreateRequest struct {
	// Driver is a driver's name, or a path if it has a slash.
	Driver string
	// Deployment may be empty when the driver has one.
	Deployment string
	// Provider is a stored provider's number or name. When it is empty, Inputs
	// holds the connection values too, and a provider is stored for them.
	Provider string
	// Name defaults to the driver's name and the provision's number.
	Name        string
	Description string
	Inputs      Inputs
	// TTL is how long until Reap may tear the provision down; 0 is never.
	TTL time.Duration
	// Protect refuses any teardown.
	Protect bool
}

// Edit changes what a provision is called and how long it lives. Nil keeps a value.
type Edit struct {
	Name        *string
	Description *string
	// TTL counts from now; 0 is never.
	TTL     *time.Duration
	Protect *bool
}

// AddHostsRequest has an Amount for a driver with oneform_hosts, or Addresses for
// one with oneform_onprem_hosts.
type AddHostsRequest struct {
	Amount    int
	Addresses []string
}

// RemoveHostsRequest has the IDs of hosts, or an Amount of the newest ones.
type RemoveHostsRequest struct {
	Amount int
	IDs    []int
}

// ConfigureRequest says which hosts the playbook runs on again.
type ConfigureRequest struct {
	// Limit is an Ansible host pattern; empty means all.
	Limit string
	// ForgetHostKeys drops the pinned SSH keys, so the ones seen next are trusted.
	ForgetHostKeys bool
}

// ProviderRequest describes a new provider, or changes to one, where empty
// fields keep their values.
type ProviderRequest struct {
	// Driver is a driver's name, or a path if it has a slash. An update has none.
	Driver      string
	Name        string
	Description string
	Inputs      Inputs
}

// ShowOptions say how much a provision or a provider shows.
type ShowOptions struct {
	// Sensitive shows secrets instead of "__redacted__". A reference shows as itself.
	Sensitive bool
}

// ListOptions choose provisions.
type ListOptions struct {
	// All includes those that are DONE.
	All bool
}

// LogOptions choose events.
type LogOptions struct {
	// After is the Seq of the last event that the caller has.
	After int
	// Follow goes on for as long as someone works on the provision.
	Follow bool
}

// DeleteOptions say what Delete may do.
type DeleteOptions struct {
	// Force forgets a provision whose resources still exist, after saving its state.
	Force bool
	// StateFile is where that state goes, in the clear. It must not exist yet. The
	// default is a new file in the current directory.
	StateFile string
}
