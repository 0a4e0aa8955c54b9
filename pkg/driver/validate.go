package driver

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"gopkg.in/yaml.v3"

	"github.com/oneform-go/oneform/pkg/diag"
)

// Validate returns every fault of the driver in dir that can be found without
// running a tool. It checks all that can be read, even if loading would fail.
func Validate(dir string) diag.List {
	where, faults := locate(dir)
	if faults != nil {
		return faults
	}
	d, faults := read(filepath.Base(where), os.DirFS(where), true)
	if d.files != nil {
		faults = slices.Concat(faults, d.module.missing,
			d.checkConf(faults), d.checkInputs(faults), d.checkOutput(), d.checkScripts(),
			d.checkTemplates(faults), d.checkAnsible())
	}
	return d.files.present(faults, dir)
}

// inputsKnown is false when a declaration may have been lost to an error that
// loading reported. A name that seems undeclared is then only its echo.
func (d *Driver) inputsKnown(p Deployment, loading diag.List) bool {
	return d.module.parsed && d.files.isFile("terraform/variables.tf") && d.files.isFile("terraform/provider.tf") && p.header != nil &&
		(!loading.HasErrors() || !slices.ContainsFunc(d.module.variables, func(name string) bool { return !d.Declares(name) }) &&
			len(items(field(p.header, "user_inputs"))) == len(p.UserInputs) && !misshapen(field(p.header, "user_inputs")))
}

func misshapen(list *yaml.Node) bool { return !isNull(list) && list.Kind != yaml.SequenceNode }

func (d *Driver) checkConf(loading diag.List) (faults diag.List) {
	root := d.conf.root
	if root == nil {
		return nil
	}
	faults = slices.Concat(
		checkKeys(confFile, root, []string{"name", "description", "version", "fireedge", "ansible"}),
		checkKeys(confFile, field(root, "ansible"), []string{"incremental"}),
		checkKeys(confFile, field(root, "fireedge"), []string{"logo", "color", "operations", "layout"}))
	if isNull(field(root, "name")) {
		faults = append(faults, diag.Warningf("the driver has no name, so its directory's is shown").At(confFile, root.Line).Fix("add a line such as `name: My cloud`"))
	}
	modes := map[string][]string{"add-host": {"amount", "ips"}, "del-host": {"ids"}, "add-ip": {"amount"}, "del-ip": {"ids"}}
	for operation, mode := range pairs(field(field(root, "fireedge"), "operations")) {
		if allowed, known := modes[operation.Value]; known && !slices.Contains(allowed, mode.Value) {
			faults = append(faults, diag.Warningf("the operation %s cannot work by %q", operation.Value, mode.Value).
				At(confFile, mode.Line).Fix("use %s", strings.Join(allowed, " or ")))
		}
	}
	var declared []string
	for _, p := range d.deployments {
		if !d.inputsKnown(p, loading) {
			return faults
		}
		for _, in := range d.Schema(p.template()) {
			declared = append(declared, in.Name)
		}
	}
	for _, section := range pairs(field(field(root, "fireedge"), "layout")) {
		for _, name := range items(section) {
			if len(d.deployments) > 0 && !slices.Contains(declared, name.Value) {
				faults = append(faults, diag.Warningf("the layout names %q, which is not an input", name.Value).
					At(confFile, name.Line).Fix("%s", suggest(name.Value, declared, "declare the input, or remove this line")))
			}
		}
	}
	return faults
}

// checkKeys warns of likely misspellings only: unknown keys are allowed.
func checkKeys(file string, mapping *yaml.Node, known []string) (faults diag.List) {
	for key := range pairs(mapping) {
		if meant := nearest(key.Value, known); meant != "" && field(mapping, meant) == nil {
			faults = append(faults, diag.Warningf("the key %q has no effect", key.Value).At(file, key.Line).Fix("did you mean %q?", meant))
		}
	}
	return faults
}

// nearest is the known name that name most likely misspells, or "".
func nearest(name string, known []string) (best string) {
	limit := min(2, len(name)/3) + 1
	for _, candidate := range known {
		if max(len(name)-len(candidate), len(candidate)-len(name)) >= limit {
			continue
		}
		distance := levenshtein.Distance(strings.ToLower(name), strings.ToLower(candidate), nil)
		// Two letters in each other's place are one slip, not two.
		if distance == 2 && slices.Equal(slices.Sorted(slices.Values([]byte(name))), slices.Sorted(slices.Values([]byte(candidate)))) {
			distance = 1
		}
		if distance < limit {
			best, limit = candidate, distance
		}
	}
	return best
}

func suggest(name string, known []string, otherwise string) string {
	if meant := nearest(name, known); meant != "" {
		return `did you mean "` + meant + `"? If not, ` + otherwise
	}
	return otherwise
}

func (d *Driver) checkInputs(loading diag.List) (faults diag.List) {
	if len(d.deployments) == 0 {
		return d.variables.Check()
	}
	for _, p := range d.deployments {
		schema := slices.Concat(d.variables, p.UserInputs)
		if !d.inputsKnown(p, loading) {
			for i, in := range schema {
				if in.Match == nil || in.Match.GroupedBy == "" {
					continue
				}
				if _, found := schema.Lookup(in.Match.GroupedBy); !found {
					schema[i].Match = nil
				}
			}
		}
		faults = append(faults, schema.Check()...)
	}
	return faults
}

func (d *Driver) checkOutput() diag.List {
	const name, file = "provisioned_hosts", "terraform/outputs.tf"
	const shape = "a list with one object for each host, each with instance_id and instance_ip"
	var last *hcl.Block
	missing := diag.Errorf("the root module has no output %q", name).At(file, 1).Fix("add it: %s", shape)
	for _, output := range d.module.outputs {
		switch {
		case output.Labels[0] == name && last != nil:
			return nil // An override file decides, and Terraform alone knows how.
		case output.Labels[0] == name:
			last = output
		case nearest(output.Labels[0], []string{name}) != "":
			missing = missing.At(output.DefRange.Filename, output.DefRange.Start.Line).Fix("rename the output %q", output.Labels[0])
		}
	}
	if last == nil {
		if !d.module.parsed || !d.files.isFile(file) {
			return nil
		}
		return diag.List{missing}
	}
	value := attribute(last.Body, "value")
	if value == nil {
		return diag.List{diag.Errorf("the output %q has no value", name).At(last.DefRange.Filename, last.DefRange.Start.Line).Fix("make it %s", shape)}
	}
	var entries []hclsyntax.Expression
	switch expr := value.Expr.(type) {
	case *hclsyntax.ForExpr:
		entries = []hclsyntax.Expression{expr.ValExpr}
	case *hclsyntax.TupleConsExpr:
		entries = expr.Exprs
	}
	var faults diag.List
	for _, entry := range entries {
		if lacks := missingHostKeys(entry); len(lacks) > 0 {
			faults = append(faults, diag.Errorf("a host in %s has no %s", name, strings.Join(lacks, " and no ")).
				At(entry.Range().Filename, entry.Range().Start.Line).Fix("make the output %s", shape))
		}
	}
	return faults
}

// missingHostKeys judges only an object whose keys are all written out.
func missingHostKeys(entry hclsyntax.Expression) []string {
	object, ok := entry.(*hclsyntax.ObjectConsExpr)
	if !ok {
		return nil
	}
	lacks := []string{"instance_id", "instance_ip"}
	for _, item := range object.Items {
		key, problems := item.KeyExpr.Value(nil)
		if problems.HasErrors() || key.Type() != cty.String || !key.IsKnown() || key.IsNull() {
			return nil
		}
		lacks = slices.DeleteFunc(lacks, func(name string) bool { return name == key.AsString() })
	}
	return lacks
}

// checkScripts covers the files that are sure to be run by their own path.
// Any other script may be uploaded, or handed to an interpreter.
func (d *Driver) checkScripts() (faults diag.List) {
	scripts := append(ipamScripts(), "elastic/assign", "elastic/unassign")
	for _, name := range d.files.in("hooks") {
		if strings.HasPrefix(string(d.files[name].Data), "#!") {
			scripts = append(scripts, name)
		}
	}
	command := regexp.MustCompile(`(?m)^\s*(?:command\s*=|program\s*=\s*\[)\s*"(\$\{path\.module\}|\$\{path\.root\}|\.)/([\w./-]+)[ "]`)
	for _, dir := range d.module.dirs {
		for _, name := range d.files.in(dir) {
			// These settings change how a command is found or started.
			if !isTerraform(name) || mentions(d.files[name].Data, "interpreter", "working_dir") {
				continue
			}
			for _, call := range command.FindAllStringSubmatch(string(d.files[name].Data), -1) {
				from := terraformDir
				if call[1] == "${path.module}" {
					from = dir
				}
				scripts = append(scripts, path.Join(from, call[2]))
			}
		}
	}
	for _, name := range scripts {
		if d.files.isFile(name) && d.files[name].Mode != scriptMode {
			faults = append(faults, diag.Errorf("the script %s is not executable: it has no run bit", name).At(name, 1).Fix("run `chmod +x %s` in the driver's directory", name))
		}
	}
	return faults
}
