// Package inputs reads the inputs that a driver declares and checks the values
// that a user gives for them.
//
// A [Schema] comes from a Terraform root module ([FromTerraform]) or from a
// template's header ([FromHeader]); schemas are joined by appending them.
// [Schema.Resolve] turns what a user gave into typed [Values]. Nothing here
// changes a Schema or a Value, so both are safe for concurrent use.
package inputs

import (
	"encoding/json"
	"slices"
)

// Input is one declared input. Its JSON is OneForm's. An Input decoded from
// that JSON resolves values too, but without Terraform's validation blocks and
// nullable argument, which the JSON does not hold.
type Input struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Type is the type constraint on one line, such as map(string).
	Type string `json:"type"`
	// Default is nil when there is none. A default of null is "null".
	Default json.RawMessage `json:"default,omitempty"`
	// Mandatory reports that there is no default.
	Mandatory bool `json:"mandatory"`
	// Sensitive keeps the value out of every diagnostic.
	Sensitive bool   `json:"sensitive"`
	Match     *Match `json:"match,omitempty"`
	// Ephemeral reports that Terraform leaves the value out of a saved plan,
	// and so needs it again to apply. It too is kept out of diagnostics.
	Ephemeral bool `json:"-"`
	// Connection reports that provider.tf declares the input.
	Connection bool `json:"-"`
	// File and Line are the place of the declaration.
	File string `json:"-"`
	Line int    `json:"-"`

	notNull bool
	// untyped is set when no type was written. Terraform reads text for such a
	// variable as a string, and for type = any as an expression.
	untyped     bool
	validations []validation
	locals      locals
}

// Match is one of OneForm's validators.
type Match struct {
	// Type is list, map, number or string.
	Type string `json:"type"`
	// GroupedBy names the input whose value picks a list from a map validator.
	GroupedBy string `json:"grouped_by,omitempty"`
	// Values is, by Type: the allowed values; a list of them for each value of
	// GroupedBy; an object with min, max or both; an object with regex.
	Values json.RawMessage `json:"values"`

	file string
	line int
}

// Schema is a list of inputs in the order of declaration.
type Schema []Input

// Values holds converted values by input name. Numbers are exact.
type Values map[string]json.RawMessage

// Lookup returns the first input with the given name.
func (s Schema) Lookup(name string) (Input, bool) {
	i := slices.IndexFunc(s, func(in Input) bool { return in.Name == name })
	if i < 0 {
		return Input{}, false
	}
	return s[i], true
}

func (s Schema) names() []string {
	names := make([]string, len(s))
	for i, in := range s {
		names[i] = in.Name
	}
	return names
}

// secrets is the set of names whose values no diagnostic may show.
func (s Schema) secrets() map[string]bool {
	secret := map[string]bool{}
	for _, in := range s {
		if in.Sensitive || in.Ephemeral {
			secret[in.Name] = true
		}
	}
	return secret
}

func (in Input) defaultsToNull() bool {
	return string(in.Default) == "null"
}
