package driver

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/oneform-go/oneform/pkg/inputs"
	"github.com/oneform-go/oneform/pkg/inventory"
)

// Body is a driver as OneForm's API shows it.
type Body struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Driver is the identifier, by which commands and other bodies name the driver.
	Driver string `json:"driver"`
	// State is ENABLED, DISABLED, or ERROR with ErrorMsg.
	State    string `json:"state"`
	ErrorMsg string `json:"error_msg,omitempty"`
	// Registry is "default" unless whoever found the driver sets another.
	Registry        string           `json:"registry"`
	Version         string           `json:"version"`
	Digest          string           `json:"digest,omitempty"`
	SystemPath      string           `json:"system_path"`
	Fireedge        json.RawMessage  `json:"fireedge,omitempty"`
	Connection      inputs.Schema    `json:"connection"`
	UserInputs      inputs.Schema    `json:"user_inputs"`
	DeploymentConfs []DeploymentBody `json:"deployment_confs"`
	// Extra holds the other keys of driver.conf. In JSON they follow the rest.
	Extra map[string]json.RawMessage `json:"-"`
}

// DeploymentBody is a deployment inside a Body.
type DeploymentBody struct {
	Deployment
	// OneObjects are the objects that the template declares with its default inputs.
	OneObjects json.RawMessage `json:"one_objects"`
}

// ProviderBody is a provider as OneForm's API shows it, before it is stored.
type ProviderBody struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Version     string `json:"version"`
	Driver      string `json:"driver"`
	// CloudProvider is an older name for Driver.
	CloudProvider string          `json:"cloud_provider"`
	Fireedge      json.RawMessage `json:"fireedge,omitempty"`
	// Connection maps the name of each connection input to "$name".
	Connection inputs.Values `json:"connection"`
	UserInputs inputs.Schema `json:"user_inputs"`
}

// MarshalJSON adds Extra to the fields. A struct that embeds a Body inherits
// this method, and so loses its own fields.
func (b Body) MarshalJSON() ([]byte, error) {
	type fields Body
	b.Connection = append(inputs.Schema{}, b.Connection...)
	b.UserInputs = append(inputs.Schema{}, b.UserInputs...)
	b.DeploymentConfs = append([]DeploymentBody{}, b.DeploymentConfs...)
	out, err := json.Marshal(fields(b))
	if err != nil {
		return nil, err
	}
	out = out[:len(out)-1]
	for _, key := range slices.Sorted(maps.Keys(b.Extra)) {
		out = slices.Concat(out, []byte(","), toJSON(key), []byte(":"), b.Extra[key])
	}
	return append(out, '}'), nil
}

// Body describes the driver, without the defaults of sensitive inputs.
// It renders every deployment, so it costs more than loading does.
func (d *Driver) Body() Body {
	body := Body{
		Name:        cmp.Or(d.conf.name, d.name),
		Description: d.conf.description,
		Driver:      d.name,
		State:       "ENABLED",
		Registry:    "default",
		Version:     d.conf.version,
		Digest:      d.Digest(),
		SystemPath:  d.path,
		Fireedge:    d.conf.fireedge,
		Connection:  withoutSecrets(d.Connection()),
		UserInputs:  withoutSecrets(only(d.variables, isUserInput)),
		Extra:       map[string]json.RawMessage{},
	}
	for key, value := range pairs(d.conf.root) {
		switch key.Value {
		case "name", "description", "driver", "state", "error_msg", "registry", "version", "digest",
			"system_path", "fireedge", "connection", "user_inputs", "deployment_confs":
		default:
			body.Extra[key.Value] = appendJSON(nil, value)
		}
	}
	for _, p := range d.deployments {
		p = d.published(p)
		p.UserInputs = withoutSecrets(p.UserInputs)
		body.DeploymentConfs = append(body.DeploymentConfs, DeploymentBody{Deployment: p, OneObjects: d.declaredObjects(p)})
	}
	return body
}

// ProviderBody is the body from which a provider for this driver is made.
func (d *Driver) ProviderBody() ProviderBody {
	body := ProviderBody{
		Name:          cmp.Or(d.conf.name, d.name),
		Description:   d.conf.description,
		Version:       d.conf.version,
		Driver:        d.name,
		CloudProvider: d.name,
		Fireedge:      d.conf.fireedge,
		Connection:    inputs.Values{},
		UserInputs:    withoutSecrets(d.Connection()),
	}
	for _, in := range body.UserInputs {
		body.Connection[in.Name] = toJSON("$" + in.Name)
	}
	return body
}

// withoutSecrets changes schema in place, and returns it.
func withoutSecrets(schema inputs.Schema) inputs.Schema {
	for i, in := range schema {
		if hasSecretDefault(in) {
			schema[i].Default = nil
		}
	}
	return schema
}

func hasSecretDefault(in inputs.Input) bool {
	return in.Sensitive && in.Default != nil && string(in.Default) != "null" && string(in.Default) != `""`
}

// declaredObjects has no networks or datastores if the template does not render.
func (d *Driver) declaredObjects(p Deployment) json.RawMessage {
	var objects inventory.Objects
	if rendered, _ := d.rehearse(p); rendered != nil {
		objects = rendered.Redacted().Objects()
	}
	unregistered := func(kind []inventory.Object) []inventory.Object {
		kind = append([]inventory.Object{}, kind...)
		for i := range kind {
			kind[i].ID = nil
		}
		return kind
	}
	return toJSON(struct {
		Cluster    struct{}           `json:"cluster"`
		Hosts      [0]struct{}        `json:"hosts"`
		Networks   []inventory.Object `json:"networks"`
		Datastores []inventory.Object `json:"datastores"`
	}{
		Networks:   unregistered(objects.Networks),
		Datastores: unregistered(objects.Datastores),
	})
}
