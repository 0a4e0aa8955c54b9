package inventory

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/jinja"
)

// converter turns a Context into the variables of a template.
type converter struct{ faults diag.List }

func variables(c Context) (*jinja.Dict, diag.List) {
	var conv converter
	vars := conv.object("the provision body", c.Body)
	for _, key := range []string{"one_objects", "user_inputs_values", "tfstate"} {
		vars.Delete(key)
	}
	vars.Set("user_inputs", conv.inputs(c))
	vars.Set("one", conv.one(c))
	return vars, conv.faults
}

func (conv *converter) value(what string, raw json.RawMessage, m jinja.Mark) jinja.Value {
	if len(raw) == 0 {
		return nil
	}
	v, err := jinja.FromJSON(raw, m)
	if err != nil {
		conv.faults = append(conv.faults, diag.Errorf("cannot use %s: %v", what, err).Fix("give it as JSON"))
	}
	return v
}

func (conv *converter) object(what string, raw json.RawMessage) *jinja.Dict {
	v := conv.value(what, raw, jinja.User)
	if d, ok := v.(*jinja.Dict); ok {
		return d
	} else if v != nil {
		conv.faults = append(conv.faults, diag.Errorf("cannot use %s: it is not an object", what).Fix("give it as a JSON object"))
	}
	return &jinja.Dict{}
}

// inputs are in the schema's order, and then any others by name.
func (conv *converter) inputs(c Context) *jinja.Dict {
	var names []string
	sensitive := map[string]bool{}
	for _, input := range c.Schema {
		names = append(names, input.Name)
		sensitive[input.Name] = sensitive[input.Name] || input.Sensitive
	}
	d, done := &jinja.Dict{}, map[string]bool{}
	for _, name := range append(names, slices.Sorted(maps.Keys(c.Values))...) {
		raw, ok := c.Values[name]
		if !ok || done[name] {
			continue
		}
		m := jinja.User
		if done[name] = true; sensitive[name] {
			m |= jinja.Secret
		}
		d.Set(name, conv.value("the input "+name, raw, m))
	}
	return d
}

func (conv *converter) address(what, address string) jinja.Value {
	if err := CheckAddress(address); err != nil && len(conv.faults) < maxFaults {
		conv.faults = append(conv.faults, diag.Errorf("%s: %v", what, err).Fix(addressRemedy))
	}
	return jinja.Marked(address, jinja.User)
}

func (conv *converter) one(c Context) *jinja.Dict {
	one := &jinja.Dict{}
	if c.Version != "" {
		one.Set("version", jinja.Marked(c.Version, jinja.User))
	}
	if c.FrontendIP != "" {
		one.Set("frontend_ip", conv.address("the front end", c.FrontendIP))
	}
	var nodes, hosts, networks []jinja.Value
	for _, h := range c.Hosts {
		address, host := conv.address("host "+h.ID, h.Address), conv.object("the attributes of host "+h.ID, h.Attributes)
		host.Set("instance_id", jinja.Marked(h.ID, jinja.User))
		host.Set("instance_ip", address)
		host.Set("index", jinja.Int(h.Index))
		nodes, hosts = append(nodes, address), append(hosts, host)
	}
	for _, network := range c.Objects.Networks {
		networks = append(networks, network.id())
	}
	one.Set("nodes", jinja.List(nodes))
	one.Set("network_ids", jinja.List(networks))
	one.Set("system_ds_id", datastoreID(c.Objects, "SYSTEM_DS"))
	one.Set("image_ds_id", datastoreID(c.Objects, "IMAGE_DS"))
	one.Set("hosts", jinja.List(hosts))
	return one
}

func (o Object) id() jinja.Value {
	if o.ID == nil {
		return nil
	}
	return jinja.Int(*o.ID)
}

func datastoreID(objects Objects, kind string) jinja.Value {
	for _, o := range objects.Datastores {
		if o.kind() == kind {
			return o.id()
		}
	}
	return nil
}
