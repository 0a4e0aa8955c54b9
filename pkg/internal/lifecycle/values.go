package lifecycle

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/inputs"
	"github.com/oneform-go/oneform/pkg/internal/provision"
	"github.com/oneform-go/oneform/pkg/internal/secret"
)

// The inputs that OneForm reserves.
const (
	hostCount = "oneform_hosts"
	hostList  = "oneform_onprem_hosts"
	tagsInput = "oneform_tags"
)

const redactedJSON = `"` + secret.Mark + `"`

// Given is what a request says of the inputs. oneform.Inputs documents it.
type Given struct {
	Values     []inputs.Value
	References map[string]provision.Reference
}

func (g Given) names() []string {
	names := slices.Sorted(maps.Keys(g.References))
	for _, value := range g.Values {
		names = append(names, value.Name)
	}
	return names
}

// resolved is a full set of values, with every reference fetched.
type resolved struct {
	// schema has the inputs that are references marked as sensitive.
	schema     inputs.Schema
	values     inputs.Values
	references map[string]provision.Reference
	given      map[string]bool
}

// resolve checks a request on top of what is stored, and reports every fault at once.
func resolve(ctx context.Context, schema inputs.Schema, request Given, stored ...provision.Inputs) (resolved, error) {
	v := resolved{references: map[string]provision.Reference{}, given: map[string]bool{}}
	var list []inputs.Value
	for _, in := range stored {
		for _, input := range schema {
			if reference, ok := in.References[input.Name]; ok {
				v.references[input.Name] = reference
			} else if slices.Contains(in.Given, input.Name) {
				list, v.given[input.Name] = append(list, inputs.JSON(input.Name, in.Values[input.Name])), true
			}
		}
	}
	var faults diag.List
	for _, value := range request.Values {
		_, isReference := v.references[value.Name]
		if !isMark(value) {
			delete(v.references, value.Name)
			list, v.given[value.Name] = append(list, value), true
		} else if !isReference && !v.given[value.Name] {
			faults = append(faults, diag.Errorf("%s is %s, which keeps a stored value, and none is stored", value.Name, secret.Mark).Fix("give its real value"))
		}
	}
	for name, reference := range request.References {
		v.references[name] = anchored(reference)
	}
	v.schema = hiding(schema, v.references)
	fetched, fetchFaults := fetch(ctx, v.references)
	values, valueFaults := v.schema.Resolve(append(list, fetched...))
	v.values = values
	return v, slices.Concat(faults, fetchFaults, valueFaults).Err()
}

// reload gives stored values back for a run. They were checked when they were
// given, so only references can be refused now; a teardown never fails on a rule.
func reload(ctx context.Context, schema inputs.Schema, stored ...provision.Inputs) (resolved, error) {
	v := resolved{values: inputs.Values{}, references: map[string]provision.Reference{}}
	for _, in := range stored {
		for _, input := range schema {
			if reference, ok := in.References[input.Name]; ok {
				v.references[input.Name] = reference
			} else if value, ok := in.Values[input.Name]; ok {
				v.values[input.Name] = value
			}
		}
	}
	v.schema = hiding(schema, v.references)
	if len(v.references) == 0 {
		return v, nil
	}
	fetched, faults := fetch(ctx, v.references)
	if faults.HasErrors() {
		return v, faults
	}
	values, faults := only(v.schema, func(input inputs.Input) bool { return v.isReference(input.Name) }).Resolve(fetched)
	maps.Copy(v.values, values)
	return v, faults.Err()
}

func isMark(value inputs.Value) bool {
	values, _ := inputs.Schema{{Name: value.Name, Type: "string", Mandatory: true}}.Resolve([]inputs.Value{value})
	return string(values[value.Name]) == redactedJSON
}

func only(schema inputs.Schema, keep func(inputs.Input) bool) inputs.Schema {
	return slices.DeleteFunc(append(inputs.Schema{}, schema...), func(input inputs.Input) bool { return !keep(input) })
}

func ofProvision(input inputs.Input) bool  { return !input.Connection }
func ofConnection(input inputs.Input) bool { return input.Connection }

// hiding marks as sensitive what must be treated so, whatever the driver says.
func hiding(schema inputs.Schema, references map[string]provision.Reference) inputs.Schema {
	schema = slices.Clone(schema)
	for i, input := range schema {
		_, isReference := references[input.Name]
		schema[i].Sensitive = input.Sensitive || input.Ephemeral || isReference
	}
	return schema
}

// anchored makes a reference mean the same from any directory.
func anchored(reference provision.Reference) provision.Reference {
	if path, err := filepath.Abs(reference.FromFile); err == nil && reference.FromFile != "" {
		reference.FromFile = path
	}
	if command := slices.Clone(reference.FromCommand); len(command) > 0 && strings.Contains(command[0], "/") {
		if path, err := filepath.Abs(command[0]); err == nil {
			command[0], reference.FromCommand = path, command
		}
	}
	return reference
}

func fetch(ctx context.Context, references map[string]provision.Reference) ([]inputs.Value, diag.List) {
	var values []inputs.Value
	var faults diag.List
	for _, name := range slices.Sorted(maps.Keys(references)) {
		var text string
		var err error
		switch r := references[name]; {
		case r.FromEnv != "" && r.FromFile == "" && len(r.FromCommand) == 0:
			text, err = secret.FromEnv(r.FromEnv)
		case r.FromEnv == "" && r.FromFile != "" && len(r.FromCommand) == 0:
			text, err = secret.FromFile(r.FromFile)
		case r.FromEnv == "" && r.FromFile == "" && len(r.FromCommand) > 0:
			text, err = secret.FromCommand(ctx, r.FromCommand)
		default:
			err = errors.New("it must have exactly one of from_env, from_file and from_command")
		}
		if err != nil {
			faults = append(faults, diag.Errorf("the reference for %s cannot be resolved: %v", name, err).
				Fix("a reference is read at every run: make it readable, or give %s another value", name))
			continue
		}
		values = append(values, inputs.Text(name, text))
	}
	return values, faults
}

func (v resolved) isReference(name string) bool {
	_, ok := v.references[name]
	return ok
}

// stored returns what is kept of the chosen inputs: never a fetched value. A
// connection keeps its defaults too, so that a new driver cannot move it to another region.
func (v resolved) stored(keep func(inputs.Input) bool) *provision.Inputs {
	in := &provision.Inputs{Values: inputs.Values{}, References: map[string]provision.Reference{}}
	for _, input := range only(v.schema, keep) {
		if v.isReference(input.Name) {
			in.References[input.Name] = v.references[input.Name]
			continue
		}
		in.Values[input.Name] = v.values[input.Name]
		if v.given[input.Name] || input.Connection {
			in.Given = append(in.Given, input.Name)
		}
	}
	return in
}

func (v resolved) chosen(keep func(inputs.Input) bool) inputs.Values {
	values := inputs.Values{}
	for _, input := range only(v.schema, keep) {
		if value, ok := v.values[input.Name]; ok {
			values[input.Name] = value
		}
	}
	return values
}

// shown returns the chosen values as anyone may see them.
func (v resolved) shown(keep func(inputs.Input) bool) inputs.Values {
	values := inputs.Values{}
	for _, input := range only(v.schema, keep) {
		if values[input.Name] = v.values[input.Name]; input.Sensitive {
			values[input.Name] = json.RawMessage(redactedJSON)
		}
	}
	return values
}

func (v resolved) secrets() []string {
	var texts []string
	for _, input := range v.schema {
		if input.Sensitive {
			texts = append(texts, secret.Leaves(v.values[input.Name])...)
		}
	}
	return texts
}

// volatile reports whether an input is expected to differ from run to run, as a short-lived token does.
func (v resolved) volatile(input inputs.Input) bool {
	return len(v.references[input.Name].FromCommand) > 0 || input.Ephemeral && v.isReference(input.Name)
}

// digest identifies the chosen values, a volatile one by its reference.
func (v resolved) digest(keep func(inputs.Input) bool) string {
	hash := sha256.New()
	for _, input := range only(v.schema, keep) {
		var value any = v.values[input.Name]
		if v.volatile(input) {
			value = v.references[input.Name]
		}
		_ = json.NewEncoder(hash).Encode([]any{input.Name, value})
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// inputChanges lists what an uncommitted operation changes, with secrets redacted.
func inputChanges(record *provision.Record) []provision.InputChange {
	spec, proposed := record.Intended()
	current := record.Private.Inputs
	names := slices.Concat(slices.Collect(maps.Keys(spec.Shown)), slices.Collect(maps.Keys(record.Spec.Shown)))
	slices.Sort(names)
	var changes []provision.InputChange
	for _, name := range slices.Compact(names) {
		before, _ := json.Marshal([]any{current.Values[name], current.References[name]})
		after, _ := json.Marshal([]any{proposed.Values[name], proposed.References[name]})
		if !bytes.Equal(before, after) {
			changes = append(changes, provision.InputChange{Name: name, Old: record.Spec.Shown[name], New: spec.Shown[name]})
		}
	}
	return changes
}
