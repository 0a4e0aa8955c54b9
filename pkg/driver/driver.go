// Package driver loads a OneForm driver directory into an immutable value,
// checks it for its author, and renders its inventories.
package driver

import (
	"io/fs"
	"slices"
	"sync"

	"github.com/oneform-go/oneform/pkg/inputs"
)

const (
	confFile     = "driver.conf"
	terraformDir = "terraform"
	ansibleDir   = "ansible"
	playbookFile = "ansible/site.yaml"
	templatesDir = "ansible/templates"
)

// Driver is a snapshot of a driver's files and what they declare. It never
// changes, whatever happens to the directory, and is safe for concurrent use.
// Callers must not write to the JSON bytes inside the values that it returns.
type Driver struct {
	name        string
	path        string
	files       snapshot
	conf        conf
	variables   inputs.Schema
	module      module
	deployments []Deployment

	digestOnce sync.Once
	digest     string
}

// Name is the driver's identifier: the name of its directory.
func (d *Driver) Name() string { return d.name }

// Version is the version in driver.conf, exactly as it is written there.
func (d *Driver) Version() string { return d.conf.version }

// Path is the absolute directory that LoadDir read, and "" for any other driver.
func (d *Driver) Path() string { return d.path }

// FS returns the files of the snapshot.
func (d *Driver) FS() fs.FS { return d.files.fs() }

// Connection returns the inputs that provider.tf declares.
func (d *Driver) Connection() inputs.Schema {
	return only(d.variables, isConnection)
}

// Schema returns every input of a deployment: the connection's, Terraform's
// and then the header's. If Deployment would refuse the name, no header adds any.
// A name appears twice only if Terraform and the header both give it a validator.
func (d *Driver) Schema(deployment string) inputs.Schema {
	chosen, _ := d.Deployment(deployment)
	schema := slices.Concat(d.Connection(), only(d.variables, isUserInput))
	for _, added := range chosen.UserInputs {
		i := slices.IndexFunc(schema, func(in inputs.Input) bool { return in.Name == added.Name })
		if i < 0 {
			schema = append(schema, added)
			continue
		}
		// As in OneForm, the variable stands and the header fills its gaps.
		variable := &schema[i]
		variable.Sensitive = variable.Sensitive || added.Sensitive
		if variable.Mandatory && added.Default != nil {
			variable.Default, variable.Mandatory = added.Default, false
		}
		if variable.Match == nil {
			variable.Match = added.Match
		} else if added.Match != nil {
			added.Default, added.Mandatory, added.Sensitive = variable.Default, variable.Mandatory, variable.Sensitive
			added.Connection = variable.Connection
			schema = append(schema, added)
		}
	}
	return schema
}

// Declares reports whether Terraform's root module has the variable.
func (d *Driver) Declares(variable string) bool {
	_, ok := d.variables.Lookup(variable)
	return ok
}

// OwnsState reports whether the root module has a backend, cloud or encryption
// block, so that its state is not a plain local file.
func (d *Driver) OwnsState() bool { return d.module.ownsState }

// Incremental reports whether driver.conf allows the playbook to run on some
// of the hosts only.
func (d *Driver) Incremental() bool { return d.conf.incremental }

func isConnection(in inputs.Input) bool { return in.Connection }
func isUserInput(in inputs.Input) bool  { return !in.Connection }

// only returns a new schema, never nil, of the inputs that pass keep.
func only(schema inputs.Schema, keep func(inputs.Input) bool) inputs.Schema {
	kept := inputs.Schema{}
	for _, in := range schema {
		if keep(in) {
			kept = append(kept, in)
		}
	}
	return kept
}
