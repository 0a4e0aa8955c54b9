package lifecycle

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/driver"
	"github.com/oneform-go/oneform/pkg/inputs"
	"github.com/oneform-go/oneform/pkg/internal/provision"
	"github.com/oneform-go/oneform/pkg/internal/secret"
)

// subject is a provision with the driver and the values that a run uses.
type subject struct {
	record   *provision.Record
	spec     provision.Spec
	driver   *driver.Driver
	inputs   resolved
	redactor *secret.Redactor
}

// load fills in s for a spec and its values. It keeps what s has already, so
// that a reference is fetched once in a run.
func (m *Manager) load(ctx context.Context, s *subject, spec provision.Spec, values provision.Inputs) (err error) {
	s.spec = spec
	if s.driver == nil {
		if s.driver, err = m.snapshot(ctx, spec.DriverDigest); err != nil {
			return err
		}
	}
	if s.inputs.values == nil {
		provider, err := m.provider(ctx, s.record)
		if err != nil {
			return err
		}
		if s.inputs, err = reload(ctx, s.driver.Schema(spec.Deployment), *provider.Inputs, values); err != nil {
			return err
		}
	}
	state, err := m.storedState(ctx, s.record.ID)
	s.redactor.Add(slices.Concat(s.inputs.secrets(), state.Secrets())...)
	return err
}

func (m *Manager) provider(ctx context.Context, record *provision.Record) (*provision.Provider, error) {
	provider, err := m.Store.Provider(ctx, record.ProviderID)
	if err != nil {
		return nil, fmt.Errorf("read provider %d: %w", record.ProviderID, err)
	}
	return provider, nil
}

// Source is a driver and the name or absolute path that it was found by.
type Source struct {
	Driver *driver.Driver
	From   string
}

// describe makes the spec of the chosen inputs.
func describe(source Source, v resolved, keep func(inputs.Input) bool) (provision.Spec, error) {
	schema := only(v.schema, keep)
	for i := range schema {
		if schema[i].Sensitive {
			schema[i].Default = nil
		}
	}
	encoded, err := json.Marshal(schema)
	d := source.Driver
	return provision.Spec{
		Driver: d.Name(), DriverVersion: d.Version(), DriverDigest: d.Digest(), DriverSource: source.From,
		Fireedge: d.ProviderBody().Fireedge, Schema: encoded, Shown: v.shown(keep),
	}, err
}

// submission is a checked request for what a provision is made from.
type submission struct {
	spec   provision.Spec
	values *provision.Inputs
	inputs resolved
}

// submit checks a request against a driver. provider is nil when the request has the connection values.
func (m *Manager) submit(ctx context.Context, source Source, deployment string, provider *provision.Provider, stored provision.Inputs, request Given) (submission, error) {
	chosen, err := source.Driver.Deployment(deployment)
	if err != nil {
		return submission{}, err
	}
	var faults diag.List
	connection, own := provision.Inputs{}, ofProvision
	if provider != nil {
		connection = *provider.Inputs
		// A connection input that is newer than the provider stays with the provision.
		own = func(input inputs.Input) bool { return connection.Shown[input.Name] == nil }
		for _, name := range request.names() {
			if connection.Shown[name] != nil {
				faults = append(faults, diag.Errorf("%s is a connection value, and belongs to provider %q", name, provider.Name).
					Fix("change it with `oneform provider update %d`", provider.ID))
			}
		}
	}
	v, err := resolve(ctx, source.Driver.Schema(chosen.Inventory), request, connection, stored)
	if faults = append(faults, diag.From(err)...); faults.HasErrors() {
		return submission{}, faults
	}
	spec, err := describe(source, v, ofProvision)
	spec.Deployment, spec.OnedeployTags = chosen.Inventory, cmp.Or(chosen.OnedeployTags, m.settings.OnedeployTags)
	return submission{spec: spec, values: v.stored(own), inputs: v}, err
}

// Tags returns the user's tags from values, and the three that we set, which win.
func Tags(record *provision.Record, values inputs.Values) map[string]string {
	var given map[string]json.RawMessage
	_ = json.Unmarshal(values[tagsInput], &given)
	tags := map[string]string{}
	for name, value := range given {
		var text string
		if json.Unmarshal(value, &text) != nil {
			text = string(value)
		}
		tags[name] = text
	}
	maps.Copy(tags, ownTags(record))
	return tags
}

func ownTags(record *provision.Record) map[string]string {
	return map[string]string{"provision_id": strconv.Itoa(record.ID), "provider_id": strconv.Itoa(record.ProviderID), "driver": record.Spec.Driver}
}

// values returns the chosen inputs as the tools get them, with our tags among the user's.
func (s *subject) values(keep func(inputs.Input) bool) inputs.Values {
	values := s.inputs.chosen(keep)
	var tags map[string]json.RawMessage
	if json.Unmarshal(values[tagsInput], &tags) == nil {
		merged := map[string]any{}
		for name, value := range tags {
			merged[name] = value
		}
		for name, value := range ownTags(s.record) {
			merged[name] = value
		}
		values[tagsInput], _ = json.Marshal(merged)
	}
	return values
}

// variables are the values that Terraform declares.
func (s *subject) variables() inputs.Values {
	return s.values(func(input inputs.Input) bool { return s.driver.Declares(input.Name) })
}
