package driver

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/inputs"
)

// Load takes a snapshot of the driver at the root of fsys. The driver is nil
// if there are errors. Where fsys keeps no modes, as with embedded files,
// a file that starts with #! gets the run bit.
func Load(name string, fsys fs.FS) (*Driver, diag.List) {
	d, faults := read(name, fsys, false)
	faults = d.files.present(faults, "")
	if faults.HasErrors() {
		return nil, faults
	}
	return d, faults
}

// LoadDir loads the driver in dir, following symbolic links. The driver is
// named after the directory, and diagnostics name files by way of dir.
func LoadDir(dir string) (*Driver, diag.List) {
	path, faults := locate(dir)
	if faults != nil {
		return nil, faults
	}
	d, faults := read(filepath.Base(path), os.DirFS(path), false)
	d.path = path
	faults = d.files.present(faults, dir)
	if faults.HasErrors() {
		return nil, faults
	}
	return d, faults
}

// locate returns dir as an absolute path. It refuses a directory that holds no
// part of a driver, so that a mistyped path is not read to the limits.
func locate(dir string) (string, diag.List) {
	const remedy = "give the directory that holds driver.conf, or start one with `oneform driver init NAME`"
	refuse := func(format string, args ...any) (string, diag.List) {
		return "", diag.List{diag.Errorf(format, args...).At(dir, 0).Fix(remedy)}
	}
	path, err := filepath.Abs(dir)
	if err != nil {
		return refuse("cannot find the directory: %v", err)
	}
	entries, err := os.ReadDir(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return refuse("there is no such directory")
	case err != nil:
		return refuse("cannot read the directory: %v", cause(err))
	}
	if !slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
		return e.Name() == confFile || e.Name() == terraformDir || e.Name() == ansibleDir
	}) {
		return refuse("this is not a driver: it has no driver.conf, terraform/ or ansible/")
	}
	return path, nil
}

// read returns as much of the driver as could be understood, even on errors.
// Unless thorough, it parses only the Terraform files that loading needs.
func read(name string, fsys fs.FS, thorough bool) (*Driver, diag.List) {
	files, faults := take(fsys)
	d := &Driver{name: name, files: files}
	if !validName(name) {
		faults = append(faults, diag.Errorf("%q cannot be the name of a driver", name).Fix("use the plain name of a directory"))
	}
	if files == nil {
		return d, faults
	}
	faults = append(faults, files.checkLayout()...)
	faults = append(faults, d.readVariables()...)
	return d, append(faults, d.readDeclarations(thorough)...)
}

func validName(name string) bool {
	return fs.ValidPath(name) && name != "." && !strings.ContainsAny(name, "/\x00")
}

func (d *Driver) readVariables() (faults diag.List) {
	if d.files.hasDir(terraformDir) {
		d.variables, faults = inputs.FromTerraform(d.FS(), terraformDir)
	}
	return faults
}

func (d *Driver) readDeclarations(thorough bool) diag.List {
	var inConf, inModule, inHeaders diag.List
	d.conf, inConf = readConf(d.files)
	d.module, inModule = readModule(d.files, thorough)
	d.deployments, inHeaders = readDeployments(d.files)
	return slices.Concat(inConf, inModule, inHeaders)
}

func ipamScripts() []string {
	return []string{
		"ipam/allocate_address", "ipam/free_address", "ipam/get_address",
		"ipam/register_address_range", "ipam/unregister_address_range",
	}
}

// checkLayout names each required file that is missing.
func (s snapshot) checkLayout() (faults diag.List) {
	require := func(name, remedy string) {
		if s.isFile(name) {
			return
		}
		for _, other := range s.names() {
			if strings.EqualFold(strings.Replace(other, ".yml", ".yaml", 1), name) || other == name+".txt" {
				remedy = "rename " + other + " to " + name
			}
		}
		faults = append(faults, diag.Errorf("the required file %s is missing", name).At(name, 0).Fix("%s", remedy))
	}
	require(confFile, "create it with the driver's name, description and version")
	require("terraform/main.tf", "create it with the resources to provision")
	require("terraform/variables.tf", "create it with the inputs of a provision; it may be empty")
	require("terraform/outputs.tf", "create it with the output provisioned_hosts")
	require("terraform/provider.tf", "create it with the provider and its variables; `terraform {}` is enough")
	require("ansible/ansible.cfg", "create it; the line `[defaults]` is enough")
	require("ansible/inventory.yaml", "create it with the line `plugin: opennebula_form`")
	require(playbookFile, "create it with the plays that configure the hosts")
	if s.hasDir("ipam") {
		for _, script := range ipamScripts() {
			require(script, "ipam/ needs all five scripts: add this one, or remove the directory")
		}
	}
	return faults
}

// present readies diagnostics for people: each once, in the order of the
// files, with its excerpt, and with its file named by way of dir.
func (s snapshot) present(faults diag.List, dir string) diag.List {
	slices.SortStableFunc(faults, func(a, b diag.Diagnostic) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	var shown diag.List
	seen := map[diag.Diagnostic]bool{}
	sources := map[string]*source{}
	for _, fault := range faults {
		key := diag.Diagnostic{File: fault.File, Line: fault.Line, Summary: fault.Summary}
		if seen[key] {
			continue
		}
		seen[key] = true
		if fault.Line > 0 && s.isFile(fault.File) {
			if sources[fault.File] == nil {
				sources[fault.File] = newSource(s[fault.File].Data)
			}
			fault.Excerpt = sources[fault.File].excerpt(fault.Line)
		}
		if dir != "" {
			fault.File = filepath.Join(dir, filepath.FromSlash(fault.File))
		}
		shown = append(shown, fault)
	}
	return shown
}

// cause drops the operation and path of a file error, which the diagnostic gives.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
