package driver

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/inputs"
	"github.com/oneform-go/oneform/pkg/inventory"
)

// What an offline render says of OpenNebula. The address is reserved for documentation.
const (
	madeUpVersion  = "7.4.0"
	madeUpFrontend = "192.0.2.254"
)

// The inputs that say which hosts there are.
const (
	hostCountInput = "oneform_hosts"
	hostListInput  = "oneform_onprem_hosts"
)

// Render renders a deployment's inventory. As in OneForm, the template does
// not see connection values, even if c has them. If c has no schema, the
// deployment's is used.
func (d *Driver) Render(deployment string, c inventory.Context) (*inventory.Inventory, diag.List) {
	p, err := d.Deployment(deployment)
	if err != nil {
		return nil, diag.From(err)
	}
	rendered, faults := d.render(p, c)
	return rendered, d.presentRender(faults)
}

// Objects returns the networks and datastores that a deployment declares,
// without ids: what is registered before Render is called.
func (d *Driver) Objects(deployment string, c inventory.Context) (inventory.Objects, diag.List) {
	p, err := d.Deployment(deployment)
	if err != nil {
		return inventory.Objects{}, diag.From(err)
	}
	objects, faults := inventory.Declared(d.files.templates(), p.template(), d.visible(p, c))
	return objects, d.presentRender(inTemplates(faults))
}

func (d *Driver) presentRender(faults diag.List) diag.List {
	faults = d.files.present(faults, "")
	for i, fault := range faults {
		if fault.File != "" {
			faults[i].File = filepath.Join(d.path, filepath.FromSlash(fault.File))
		}
	}
	return faults
}

// visible returns the part of c that the template may see.
func (d *Driver) visible(p Deployment, c inventory.Context) inventory.Context {
	if c.Schema == nil {
		c.Schema = d.Schema(p.template())
	}
	c.Values = maps.Clone(c.Values)
	for _, in := range d.Connection() {
		delete(c.Values, in.Name)
	}
	c.Schema = only(c.Schema, isUserInput)
	return c
}

func (d *Driver) render(p Deployment, c inventory.Context) (*inventory.Inventory, diag.List) {
	rendered, faults := inventory.Render(d.files.templates(), p.template(), d.visible(p, c))
	return rendered, inTemplates(faults)
}

// Preview renders a deployment's inventory offline, for hosts at the given
// addresses. It needs no connection values, and makes up the ids and the front
// end. As in a real run, oneform_hosts and oneform_onprem_hosts agree with the
// hosts, unless they are given.
func (d *Driver) Preview(deployment string, given []inputs.Value, addresses []string) (*inventory.Inventory, diag.List) {
	p, err := d.Deployment(deployment)
	if err != nil {
		return nil, diag.From(err)
	}
	isGiven := func(name string) bool {
		return slices.ContainsFunc(given, func(v inputs.Value) bool { return v.Name == name })
	}
	implied := inputs.Values{}
	for name, value := range map[string]any{hostCountInput: len(addresses), hostListInput: addresses} {
		if _, declared := d.Schema(p.template()).Lookup(name); declared && len(addresses) > 0 && !isGiven(name) {
			implied[name] = toJSON(value)
		}
	}
	resolved, faults := only(d.Schema(p.template()), func(in inputs.Input) bool {
		if in.Connection && !isGiven(in.Name) {
			// A default is kept for the validators that are grouped by it, unless it is itself refused.
			_, faults := inputs.Schema{in}.Resolve(nil)
			return !faults.HasErrors()
		}
		return !in.Mandatory || isGiven(in.Name) || implied[in.Name] == nil
	}).Resolve(given)
	values := inputs.Values{}
	maps.Copy(values, resolved)
	maps.Copy(values, implied)
	if len(addresses) == 0 && values[hostListInput] != nil {
		// A value that is not a list of text names no hosts.
		if json.Unmarshal(values[hostListInput], &addresses) != nil {
			addresses = nil
		}
	}
	faults = append(faults, checkAddresses(addresses)...)
	if faults.HasErrors() {
		return nil, faults
	}
	rendered, inTemplate := d.renderRegistered(p, d.offline(p, values, addresses))
	return rendered, append(faults, d.presentRender(inTemplate)...)
}

func checkAddresses(addresses []string) (faults diag.List) {
	seen := make(map[string]bool, len(addresses))
	for _, address := range addresses {
		if err := inventory.CheckAddress(address); err != nil {
			faults = append(faults, diag.Errorf("%v", err).Fix("give each host as an IP address or a host name, without user, port or prefix length"))
		} else if seen[address] {
			faults = append(faults, diag.Errorf("the host %s is given twice", address).Fix("give each address once"))
		}
		seen[address] = true
	}
	return faults
}

// offline is the context of a provision that does not exist.
func (d *Driver) offline(p Deployment, values inputs.Values, addresses []string) inventory.Context {
	c := inventory.Context{Values: values, Version: madeUpVersion, FrontendIP: madeUpFrontend}
	fireedge := d.conf.fireedge
	if fireedge == nil {
		fireedge = json.RawMessage("{}")
	}
	c.Body = toJSON(map[string]any{
		"id": 1, "name": p.Name, "description": p.Description, "driver": d.name,
		"deployment_file": p.Inventory, "onedeploy_tags": p.OnedeployTags, "fireedge": fireedge,
		"provider_id": 1, "state": "CONFIGURING_PROVISION", "tags": struct{}{},
		"registration_time": 0, "historic": []struct{}{},
	})
	c.Hosts = make([]inventory.Host, len(addresses))
	shape := d.hostShape()
	for i, address := range addresses {
		c.Hosts[i] = inventory.Host{ID: fmt.Sprintf("host-%d", i+1), Address: address, Index: i}
		c.Hosts[i].Attributes = toJSON(sampleAttributes(shape.attributes, c.Hosts[i]))
	}
	return c
}

// renderRegistered renders as a run does: once to learn the objects, and again
// with ids for them. A few hosts nearly always declare the same objects as
// many, which saves a large inventory from being rendered twice.
func (d *Driver) renderRegistered(p Deployment, c inventory.Context) (*inventory.Inventory, diag.List) {
	few := d.visible(p, c)
	few.Hosts = c.Hosts[:min(len(c.Hosts), 3)]
	declared, _ := inventory.Declared(d.files.templates(), p.template(), few)
	c.Objects, _ = numbered(declared)
	rendered, faults := d.render(p, c)
	if rendered == nil {
		return nil, faults
	}
	var changed bool
	if c.Objects, changed = numbered(rendered.Objects()); changed {
		return d.render(p, c)
	}
	return rendered, faults
}

// numbered gives ids from 100, where OpenNebula starts those of datastores,
// and reports whether an object had none.
func numbered(objects inventory.Objects) (_ inventory.Objects, changed bool) {
	objects.Networks, objects.Datastores = slices.Clone(objects.Networks), slices.Clone(objects.Datastores)
	for _, kind := range [][]inventory.Object{objects.Networks, objects.Datastores} {
		for i := range kind {
			changed = changed || kind[i].ID == nil
			kind[i].ID = new(100 + i)
		}
	}
	return objects, changed
}

// NeedsFrontend reports whether the deployment's template reads one.frontend_ip
// with no fallback for when there is none.
func (d *Driver) NeedsFrontend(deployment string) bool {
	p, err := d.Deployment(deployment)
	if err != nil {
		return false
	}
	reads, _ := inventory.Reads(d.files.templates(), p.template())
	return slices.ContainsFunc(reads, func(r inventory.Read) bool { return r.Path == "one.frontend_ip" && !r.Guarded })
}
