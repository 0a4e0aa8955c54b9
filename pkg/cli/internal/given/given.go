// Package given collects the input values of one command, from wherever they come.
package given

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/inputs"
	"github.com/oneform-go/oneform/pkg/oneform"
)

// Tags is the input that the engine fills in, so nobody has to give it.
const Tags = "oneform_tags"

// Set holds the last value or reference that was added under each name.
type Set struct {
	values     []inputs.Value
	last       map[string]int // index into values
	references map[string]oneform.Reference
}

// Add replaces whatever the set has under v's name.
func (s *Set) Add(v inputs.Value) error {
	reference, is, err := AsReference(v)
	if err != nil {
		return err
	}
	if s.last == nil {
		s.last, s.references = map[string]int{}, map[string]oneform.Reference{}
	}
	s.last[v.Name] = len(s.values)
	s.values = append(s.values, v)
	delete(s.references, v.Name)
	if is {
		s.references[v.Name] = reference
	}
	return nil
}

// Has reports whether name has a value or a reference.
func (s *Set) Has(name string) bool {
	_, ok := s.last[name]
	return ok
}

// Values returns those that are not references.
func (s *Set) Values() []inputs.Value {
	var values []inputs.Value
	for i, v := range s.values {
		if _, reference := s.references[v.Name]; !reference && s.last[v.Name] == i {
			values = append(values, v)
		}
	}
	return values
}

// Inputs returns the set as the engine takes it.
func (s *Set) Inputs() oneform.Inputs {
	return oneform.Inputs{Values: s.Values(), References: maps.Clone(s.references)}
}

// Check returns the faults that show without resolving a reference.
func (s *Set) Check(schema inputs.Schema) diag.List {
	_, faults := slices.DeleteFunc(slices.Clone(schema), func(in inputs.Input) bool {
		_, reference := s.references[in.Name]
		return reference || in.Name == Tags && !s.Has(Tags)
	}).Resolve(s.Values())
	return faults
}

// AsReference reports whether v is an object of from_env, from_file or
// from_command alone, and if so reads it. An error never shows the value.
func AsReference(v inputs.Value) (reference oneform.Reference, is bool, err error) {
	raw, ok := v.Object()
	var fields map[string]json.RawMessage
	if !ok || json.Unmarshal(raw, &fields) != nil || len(fields) == 0 {
		return reference, false, nil
	}
	for key := range fields {
		if key != "from_env" && key != "from_file" && key != "from_command" {
			return reference, false, nil
		}
	}
	if len(fields) > 1 || json.Unmarshal(raw, &reference) != nil ||
		reference.FromEnv == "" && reference.FromFile == "" && len(reference.FromCommand) == 0 {
		return reference, true, diag.Errorf("input %s is not a valid reference", v.Name).
			Fix(`write one of {"from_env": "NAME"}, {"from_file": "PATH"} and {"from_command": ["PROGRAM", "ARGUMENT"]}`)
	}
	// Later runs start in other directories.
	if reference.FromFile != "" {
		reference.FromFile, err = filepath.Abs(reference.FromFile)
	}
	if command := reference.FromCommand; len(command) > 0 && strings.Contains(command[0], "/") {
		command[0], err = filepath.Abs(command[0])
	}
	return reference, true, err
}
