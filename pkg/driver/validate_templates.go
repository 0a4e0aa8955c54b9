package driver

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/inputs"
	"github.com/oneform-go/oneform/pkg/internal/jinja"
	"github.com/oneform-go/oneform/pkg/inventory"
)

func (d *Driver) checkTemplates(loading diag.List) (faults diag.List) {
	for _, p := range d.deployments {
		faults = append(faults, checkKeys(p.file(), p.header, headerKeys())...)
		reads, unread := inventory.Reads(d.files.templates(), p.template())
		if unread.HasErrors() {
			faults = append(faults, inTemplates(unread)...)
		}
		known := d.inputsKnown(p, loading)
		for _, read := range reads {
			if known || !d.readsUndeclared(p, read) {
				faults = append(faults, d.checkRead(p, read)...)
			}
		}
		// A render that lacks a value which should be there proves nothing.
		lacking := !known && slices.ContainsFunc(reads, func(r inventory.Read) bool { return d.readsUndeclared(p, r) })
		if !lacking && !unread.HasErrors() {
			failed := d.checkRender(p, reads)
			faults = append(faults, d.checkVariables(p, failed)...)
		}
	}
	return faults
}

// split returns the variable that a read starts from, and the key that it takes.
func split(read inventory.Read) (variable, key string) {
	variable, key, _ = strings.Cut(read.Path, ".")
	key, _, _ = strings.Cut(key, ".")
	return variable, key
}

func (d *Driver) readsUndeclared(p Deployment, read inventory.Read) bool {
	variable, key := split(read)
	_, declared := d.Schema(p.template()).Lookup(key)
	return variable == "user_inputs" && key != "" && !declared
}

func (d *Driver) checkRead(p Deployment, read inventory.Read) diag.List {
	variable, key := split(read)
	if read.Guarded || key == "" || slices.Contains([]string{"get", "items", "keys", "values", "copy"}, key) {
		return nil
	}
	schema := d.Schema(p.template())
	fields := []string{"version", "frontend_ip", "nodes", "hosts", "network_ids", "system_ds_id", "image_ds_id"}
	var fault diag.Diagnostic
	switch in, declared := schema.Lookup(key); {
	case variable == "one" && !slices.Contains(fields, key):
		fault = diag.Errorf("the template reads one.%s, which does not exist", key).
			Fix("%s", suggest(key, fields, "use one of "+strings.Join(fields, ", ")))
	case variable != "user_inputs":
		return nil
	case !declared:
		var names []string
		for _, known := range only(schema, isUserInput) {
			names = append(names, known.Name)
		}
		fault = diag.Errorf("the template reads the input %q, which deployment %s does not declare", key, p.Inventory).
			Fix("%s", suggest(key, names, "declare it in the header or in variables.tf, or add `| default(…)`"))
	case in.Connection:
		fault = diag.Errorf("the template reads %q, a connection input, and templates do not see those", key).
			Fix("move the variable from provider.tf to variables.tf")
	default:
		return nil
	}
	return diag.List{fault.At(path.Join(templatesDir, read.File), read.Line)}
}

// checkVariables adds to a render's faults the variables that nothing defines,
// which print nothing. Most are misspelt or meant for Ansible. A line that
// failed gets no warning besides, only the remedy if the variable is the cause.
func (d *Driver) checkVariables(p Deployment, failed diag.List) diag.List {
	faults := slices.Clone(failed)
	var body map[string]any
	_ = json.Unmarshal(d.offline(p, nil, nil).Body, &body) // It is our own JSON.
	known := append(slices.Sorted(maps.Keys(body)), "user_inputs", "one")
	for _, read := range jinja.Unbound(d.files.templates(), p.template(), known...) {
		file := path.Join(templatesDir, read.File)
		remedy := suggest(read.Path, known, "if it is Ansible's, put the expression between {% raw %} and {% endraw %}")
		if _, declared := d.Schema(p.template()).Lookup(read.Path); declared {
			remedy = "write user_inputs." + read.Path
		}
		if i := slices.IndexFunc(failed, func(f diag.Diagnostic) bool { return f.File == file && f.Line == read.Line }); i >= 0 {
			if strings.HasPrefix(failed[i].Summary, `"`+read.Path+`"`) {
				faults[i].Remedy = remedy
			}
			continue
		}
		faults = append(faults, diag.Warningf("the template reads %q, which is not defined and prints nothing", read.Path).
			Fix("%s", remedy).At(file, read.Line))
	}
	return faults
}

// checkRender reports a template that does not render. A failure on a line
// that depends on something we had to make up may be ours, so it is a warning.
func (d *Driver) checkRender(p Deployment, reads []inventory.Read) diag.List {
	_, faults := d.rehearse(p)
	for i, fault := range faults {
		if fault.File == "" {
			faults[i] = fault.At(p.file(), 1)
			continue
		}
		switch key := d.madeUpAt(p, reads, fault.File, fault.Line); key {
		case "":
		case hostsRead:
			faults[i].Severity = diag.Warning
			faults[i].Summary = "with made-up host attributes: " + fault.Summary
			faults[i].Remedy = "check that provisioned_hosts has what this line reads, or add `| default(…)`"
		default:
			faults[i].Severity = diag.Warning
			faults[i].Summary = "with a made-up value for " + key + ": " + fault.Summary
			faults[i].Remedy = "try a real value with `oneform driver render --var " + key + "=…`, or give the input a default"
		}
	}
	return faults
}

const hostsRead = "one.hosts"

// madeUpAt returns the made-up input on which a line of a template depends, or
// hostsRead for a host's attribute, or "". It follows names through set, for
// and with by their spelling alone, which is enough to choose a severity.
func (d *Driver) madeUpAt(p Deployment, reads []inventory.Read, file string, line int) string {
	shape, schema := d.hostShape(), d.Schema(p.template())
	byLine, byName := map[int]string{}, map[string]string{}
	for _, read := range reads {
		if read.Path == hostsRead {
			for name := range shape.attributes {
				byName[name] = hostsRead
			}
		}
		if path.Join(templatesDir, read.File) != file {
			continue
		}
		if variable, key := split(read); variable == "user_inputs" && isMadeUp(schema, key) {
			byLine[read.Line] = key
		} else if read.Path == hostsRead && !shape.complete {
			byLine[read.Line] = hostsRead
		}
	}
	word := regexp.MustCompile(`\w+`)
	binding := regexp.MustCompile(`\{%[-+]?\s*(?:set|for|with)\s([\w\s,.()]+?)(?:=|\sin\s)`)
	source, _ := d.files.text(file) // A file that cannot be read has no lines.
	number := 0
	for text := range strings.Lines(string(source)) {
		number++
		origin := byLine[number]
		for _, name := range word.FindAllString(text, -1) {
			origin = cmp.Or(origin, byName[name])
		}
		if number == line {
			return origin
		}
		for _, match := range binding.FindAllStringSubmatch(text, -1) {
			for _, name := range word.FindAllString(match[1], -1) {
				byName[name] = origin
			}
		}
	}
	return ""
}

func isMadeUp(schema inputs.Schema, name string) bool {
	in, declared := schema.Lookup(name)
	return declared && lacksValue(in)
}
