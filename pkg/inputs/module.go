package inputs

import (
	"cmp"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/textfile"
)

// moduleFile is a file of a root module.
type moduleFile struct {
	path string
	// stem is the name without its extension.
	stem       string
	json, tofu bool
	blocks     hcl.Blocks
}

func (f moduleFile) isOverride() bool {
	return f.stem == "override" || strings.HasSuffix(f.stem, "_override")
}

func (f moduleFile) declaresVariables() bool {
	return slices.ContainsFunc(f.blocks, func(b *hcl.Block) bool { return b.Type == "variable" })
}

// rank orders the files: the connection, the main inputs, the rest, overrides.
func (f moduleFile) rank() int {
	switch {
	case f.stem == "provider":
		return 0
	case f.stem == "variables":
		return 1
	case f.isOverride():
		return 3
	}
	return 2
}

// readModule parses the files that OpenTofu reads: those that Terraform reads,
// with x.tofu in place of x.tf.
func readModule(fsys fs.FS, dir string) ([]moduleFile, diag.List) {
	entries, err := fs.ReadDir(fsys, dir)
	if err != nil {
		return nil, diag.List{diag.Errorf("the Terraform module cannot be read: %s", err).At(dir, 0).Fix("check that the directory exists")}
	}
	var files []moduleFile
	var faults diag.List
	for _, entry := range entries {
		f := moduleFile{path: path.Join(dir, entry.Name())}
		name, isJSON := strings.CutSuffix(entry.Name(), ".json")
		extension := path.Ext(name)
		f.stem, f.json, f.tofu = strings.TrimSuffix(name, extension), isJSON, extension == ".tofu"
		switch {
		case entry.IsDir(), strings.HasPrefix(name, "."):
		case extension == ".tf", extension == ".tofu":
			var problems diag.List
			f.blocks, problems = parseModuleFile(fsys, f)
			files, faults = append(files, f), append(faults, problems...)
		case name == "terraform.tfvars", strings.HasSuffix(name, ".auto.tfvars"):
			faults = append(faults, diag.Warningf("the values in this file are not used, because every input is passed to Terraform").At(f.path, 0).
				Fix("make them the variables' defaults, or give the file with --var-file"))
		}
	}
	for _, f := range slices.Clone(files) {
		if !f.tofu {
			continue
		}
		differs := f.declaresVariables()
		if i := slices.IndexFunc(files, func(g moduleFile) bool { return !g.tofu && g.stem == f.stem && g.json == f.json }); i >= 0 {
			differs = differs || files[i].declaresVariables()
			files = slices.Delete(files, i, i+1)
		}
		if differs {
			faults = append(faults, diag.Warningf("only OpenTofu reads this file, so Terraform may see other variables").At(f.path, 0).
				Fix("declare variables in .tf files that have no .tofu twin, or run the driver with OpenTofu"))
		}
	}
	slices.SortStableFunc(files, func(a, b moduleFile) int { return cmp.Compare(a.rank(), b.rank()) })
	return files, faults
}

func parseModuleFile(fsys fs.FS, f moduleFile) (hcl.Blocks, diag.List) {
	data, err := readAtMost(fsys, f.path, maxBytes+1)
	if err != nil {
		return nil, diag.List{diag.Errorf("the file cannot be read: %s", err).At(f.path, 0).Fix("check its permissions, and its target if it is a link")}
	}
	if len(data) > maxBytes {
		return nil, diag.List{tooLarge("the file").At(f.path, 0).Fix("split it")}
	}
	data, faults := textfile.Decode(f.path, data)
	if faults != nil {
		return nil, faults
	}
	var file *hcl.File
	var problems hcl.Diagnostics
	if f.json {
		if faults := screenJSON(data); faults != nil {
			return nil, inFile(f.path, faults)
		}
		file, problems = hcljson.Parse(data, f.path)
	} else {
		if faults := screenHCL(data); faults != nil {
			return nil, inFile(f.path, faults)
		}
		file, problems = hclsyntax.ParseConfig(data, f.path, hcl.InitialPos)
	}
	if problems.HasErrors() {
		return nil, syntaxFaults(data, problems)
	}
	content, _, problems := file.Body.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
		{Type: "variable", LabelNames: []string{"name"}}, {Type: "locals"},
	}})
	return content.Blocks, fromHCL(problems)
}

// syntaxFaults keeps one error a line, and names a character that is hard to see.
func syntaxFaults(data []byte, problems hcl.Diagnostics) diag.List {
	for i, p := range problems {
		if slip, remedy := hclSlip(data, p); slip != "" {
			// The errors after it are its echoes.
			p.Summary, p.Detail, problems = slip, remedy, problems[:i+1]
			break
		}
	}
	return slices.CompactFunc(fromHCL(problems), func(a, b diag.Diagnostic) bool { return a.Line == b.Line })
}

func readAtMost(fsys fs.FS, name string, size int64) ([]byte, error) {
	file, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, size))
}
