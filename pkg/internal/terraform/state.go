package terraform

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/oneform-go/oneform/pkg/internal/secret"
)

// State is a parsed state, in the format that both tools have written since
// Terraform 0.12. The zero value is no state at all.
type State struct {
	// Data is the state as the tool wrote it.
	Data    []byte
	Serial  int64
	Lineage string

	outputs map[string]output
	// instances holds the attributes of each managed resource instance, by address.
	instances map[string]json.RawMessage
	remote    []string
}

type output struct {
	Value     json.RawMessage `json:"value"`
	Sensitive bool            `json:"sensitive"`
}

type resourceHead struct {
	Module string `json:"module"`
	Mode   string `json:"mode"`
	Type   string `json:"type"`
	Name   string `json:"name"`
}

func (r resourceHead) address() string {
	address := r.Type + "." + r.Name
	if r.Mode == "data" {
		address = "data." + address
	}
	if r.Module != "" {
		address = r.Module + "." + address
	}
	return address
}

// ParseState reads a state. Empty data is the zero State.
func ParseState(data []byte) (State, error) {
	if len(data) == 0 {
		return State{}, nil
	}
	var raw struct {
		Version   int               `json:"version"`
		Serial    int64             `json:"serial"`
		Lineage   string            `json:"lineage"`
		Outputs   map[string]output `json:"outputs"`
		Resources *[]struct {
			resourceHead
			Instances []struct {
				Key        any             `json:"index_key"`
				Deposed    string          `json:"deposed"`
				Attributes json.RawMessage `json:"attributes"`
			} `json:"instances"`
		} `json:"resources"`
	}
	if err := json.Unmarshal(data, &raw); err != nil {
		return State{}, errors.New("the Terraform state is damaged: it is not whole JSON")
	}
	if raw.Version != 4 || raw.Lineage == "" || raw.Resources == nil {
		return State{}, errors.New("the Terraform state is not in format 4, with a lineage and resources")
	}
	state := State{Data: data, Serial: raw.Serial, Lineage: raw.Lineage, outputs: raw.Outputs, instances: map[string]json.RawMessage{}}
	accountless := []string{"terraform", "null", "random", "local", "tls", "time", "archive"}
	for _, resource := range *raw.Resources {
		for _, instance := range resource.Instances {
			address := resource.address() + formatKey(instance.Key)
			if resource.Mode == "managed" && (instance.Deposed == "" || state.instances[address] == nil) {
				state.instances[address] = instance.Attributes
				if provider, _, _ := strings.Cut(resource.Type, "_"); !slices.Contains(accountless, provider) {
					state.remote = append(state.remote, address)
				}
			}
		}
	}
	return state, nil
}

// Addresses returns those of the managed resource instances, sorted.
func (s State) Addresses() []string { return slices.Sorted(maps.Keys(s.instances)) }

// Resources counts the managed resource instances.
func (s State) Resources() int { return len(s.instances) }

// Remote returns the addresses of the resources that live in some account, not in the state or on this machine.
func (s State) Remote() []string { return s.remote }

// Missing returns those of the addresses that the state does not have.
func (s State) Missing(addresses []string) []string {
	return slices.DeleteFunc(slices.Clone(addresses), func(address string) bool {
		_, ok := s.instances[address]
		return ok
	})
}

// Untracks returns the addresses of the resources of s that other has nowhere.
func (s State) Untracks(other State) []string {
	known := map[string]bool{}
	for address := range other.instances {
		known[other.identity(address)] = true
	}
	return slices.DeleteFunc(s.Addresses(), func(address string) bool { return known[s.identity(address)] })
}

// identity tells resources apart wherever they stand, by their id if they have one.
func (s State) identity(address string) string {
	if id := s.id(address); id != "" {
		return id
	}
	return address
}

func (s State) id(address string) string {
	var attributes struct {
		ID json.RawMessage `json:"id"`
	}
	_ = json.Unmarshal(s.instances[address], &attributes)
	return strings.Join(secret.Leaves(attributes.ID), "/")
}

// Layout is equal for two states that have the same objects at the same addresses.
func (s State) Layout() string {
	digest := sha256.New()
	for _, address := range s.Addresses() {
		var attributes any
		_ = decode(s.instances[address], &attributes)
		_ = json.NewEncoder(digest).Encode([]any{address, attributes})
	}
	return fmt.Sprintf("%x", digest.Sum(nil))
}

// Outputs returns the root module's outputs, sensitive ones included.
func (s State) Outputs() map[string]json.RawMessage {
	values := make(map[string]json.RawMessage, len(s.outputs))
	for name, out := range s.outputs {
		values[name] = out.Value
	}
	return values
}

// Secrets returns the texts in sensitive outputs, apart from the hosts' ids and addresses.
func (s State) Secrets() []string {
	public := map[string]bool{}
	hosts, _ := s.Hosts()
	for _, host := range hosts {
		public[host.ID], public[host.Address] = true, true
	}
	var texts []string
	for _, out := range s.outputs {
		if out.Sensitive {
			texts = append(texts, secret.Leaves(out.Value)...)
		}
	}
	// Ports, counts and user names stand beside the secrets of a sensitive output,
	// and Terraform does not say which are which. Short texts are taken for those.
	return slices.DeleteFunc(texts, func(text string) bool { return public[text] || len(text) < 8 })
}

// WithSerial returns the same state under another serial.
func (s State) WithSerial(serial int64) (State, error) {
	return s.edit(serial, func(map[string]json.RawMessage) error { return nil })
}

// edit changes the state's top-level fields, and keeps those that we do not know.
func (s State) edit(serial int64, change func(fields map[string]json.RawMessage) error) (State, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(s.Data, &fields); err != nil {
		return State{}, fmt.Errorf("edit the state: %w", err)
	}
	fields["serial"] = fmt.Append(nil, serial)
	if err := change(fields); err != nil {
		return State{}, fmt.Errorf("edit the state: %w", err)
	}
	data, err := json.Marshal(fields)
	if err != nil {
		return State{}, fmt.Errorf("edit the state: %w", err)
	}
	return ParseState(data)
}
