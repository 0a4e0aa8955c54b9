package inventory

import (
	"encoding/json"

	"github.com/oneform-go/oneform/pkg/inputs"
)

// Host is one entry of Terraform's provisioned_hosts output.
type Host struct {
	ID      string
	Address string
	// Index stays with a host for as long as the host exists.
	Index int
	// Attributes is the whole entry, a JSON object. It may be empty.
	Attributes json.RawMessage
}

// Object is a network or a datastore. ID is nil until it is registered.
type Object struct {
	ID       *int            `json:"id"`
	Name     string          `json:"name"`
	Template json.RawMessage `json:"template"`
}

// Objects is the part of one_objects that a template declares.
type Objects struct {
	Networks     []Object        `json:"networks"`
	Datastores   []Object        `json:"datastores"`
	HostTemplate json.RawMessage `json:"host_template,omitempty"`
}

// Context is what a template can read. All its text counts as users' text.
type Context struct {
	// Body is the provision body with its id. Its one_objects is dropped, and
	// its user_inputs is replaced by Values.
	Body json.RawMessage
	// Schema gives the order of Values and says which are sensitive.
	Schema inputs.Schema
	Values inputs.Values
	// Version and FrontendIP are undefined in the template when empty.
	Version    string
	FrontendIP string
	// Hosts are in the order in which they joined.
	Hosts []Host
	// Objects are as registered, with ids; zero before that. An object whose
	// name ends in " (provision_<id>)" is renamed so in the inventory.
	Objects Objects
}
