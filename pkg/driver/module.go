package driver

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"

	"github.com/oneform-go/oneform/pkg/diag"
)

// module is what we need of Terraform's root module besides its inputs.
// Only ownsState is complete unless the module was read thoroughly.
type module struct {
	ownsState bool
	// parsed is false if a file of the root module has a syntax error.
	parsed    bool
	variables []string
	outputs   []*hcl.Block
	// dirs are the root module and the local modules that it reaches.
	dirs []string
	// missing does not stop loading, since Terraform's init refuses the same.
	missing diag.List
}

// readModule reads the root module and follows its calls of local modules.
// Syntax errors in the root's .tf files are left to the reader of the inputs.
func readModule(files snapshot, thorough bool) (m module, faults diag.List) {
	wanted := &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
		{Type: "terraform"},
		{Type: "module", LabelNames: []string{"name"}},
		{Type: "variable", LabelNames: []string{"name"}},
		{Type: "output", LabelNames: []string{"name"}},
	}}
	m = module{parsed: true, dirs: []string{terraformDir}}
	for i := 0; i < len(m.dirs); i++ { //nolint:intrange // The list grows as calls are followed.
		root := i == 0
		for _, name := range files.in(m.dirs[i]) {
			if !isTerraform(name) || !thorough && !mentions(files[name].Data, "module", "backend", "cloud", "encryption") {
				continue
			}
			body, unread := parseTerraform(files, name)
			if !root || path.Ext(strings.TrimSuffix(name, ".json")) == ".tofu" {
				faults = append(faults, unread...)
			}
			if body == nil {
				m.parsed = m.parsed && !root
				continue
			}
			content, _, _ := body.PartialContent(wanted)
			for _, block := range content.Blocks {
				switch {
				case block.Type == "module":
					faults = append(faults, m.follow(files, m.dirs[i], block)...)
				case !root:
				case block.Type == "terraform":
					m.ownsState = m.ownsState || placesState(block.Body)
				case block.Type == "variable":
					m.variables = append(m.variables, block.Labels[0])
				default:
					m.outputs = append(m.outputs, block)
				}
			}
		}
	}
	return m, faults
}

func mentions(data []byte, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(data, []byte(word)) })
}

func placesState(settings hcl.Body) bool {
	content, _, _ := settings.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
		{Type: "backend", LabelNames: []string{"type"}}, {Type: "cloud"}, {Type: "encryption"},
	}})
	return len(content.Blocks) > 0
}

func attribute(body hcl.Body, name string) *hcl.Attribute {
	content, _, _ := body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: name}}})
	return content.Attributes[name]
}

// follow adds the module that call names, if it is local.
func (m *module) follow(files snapshot, from string, call *hcl.Block) diag.List {
	attr := attribute(call.Body, "source")
	if attr == nil {
		return nil
	}
	value, problems := attr.Expr.Value(nil)
	if problems.HasErrors() || value.Type() != cty.String || value.IsNull() || !value.IsKnown() {
		return nil
	}
	source := value.AsString()
	slashed := strings.ReplaceAll(source, `\`, "/")
	dir := path.Join(from, slashed)
	file, line := attr.Range.Filename, attr.Range.Start.Line
	switch {
	case !path.IsAbs(slashed) && !strings.HasPrefix(slashed, "./") && !strings.HasPrefix(slashed, "../"):
	case path.IsAbs(slashed) || dir == ".." || strings.HasPrefix(dir, "../"):
		return diag.List{diag.Errorf("module %q has its source %q outside the driver, and a provision runs from a copy of the driver alone", call.Labels[0], source).
			Fix("move the module into the driver, or put a symbolic link to it there").At(file, line)}
	case !files.hasDir(dir):
		m.missing = append(m.missing, diag.Errorf("module %q has its source in %s, which does not exist", call.Labels[0], dir).
			Fix("correct the path; it starts from the directory of this file").At(file, line))
	case !slices.Contains(m.dirs, dir):
		m.dirs = append(m.dirs, dir)
	}
	return nil
}

// parseTerraform returns a nil body on errors.
func parseTerraform(files snapshot, name string) (hcl.Body, diag.List) {
	text, faults := files.text(name)
	if faults.HasErrors() {
		return nil, faults
	}
	if tooDeep(name, text) {
		return nil, diag.List{diag.Errorf("the file is malformed, or its expressions are nested too deeply").At(name, 0).Fix("check its brackets, and split long expressions")}
	}
	var file *hcl.File
	var problems hcl.Diagnostics
	if path.Ext(name) == ".json" {
		file, problems = hcljson.Parse(text, name)
	} else {
		file, problems = hclsyntax.ParseConfig(text, name, hcl.InitialPos)
	}
	// Errors after the first are mostly its echoes.
	for _, problem := range problems {
		if problem.Severity == hcl.DiagError {
			fault := diag.Errorf("%s", asClause(problem.Summary)).Fix("%s", asClause(problem.Detail)).At(name, 0)
			if problem.Subject != nil {
				fault.Line = problem.Subject.Start.Line
			}
			return nil, diag.List{fault}
		}
	}
	return file.Body, nil
}

// asClause words one of HCL's sentences like our own messages.
func asClause(sentence string) string {
	sentence = cmp.Or(strings.TrimSuffix(sentence, "."), "correct the syntax")
	return strings.ToLower(sentence[:1]) + sentence[1:]
}

// tooDeep guards HCL's parsers, which recurse without a limit. A small file
// cannot exhaust the stack, so it is spared the extra pass.
func tooDeep(name string, text []byte) bool {
	const small, maxNesting, maxOperators = 8 << 10, 500, 50_000
	if len(text) <= small {
		return false
	}
	if path.Ext(name) == ".json" {
		return bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > maxNesting && !json.Valid(text)
	}
	tokens, _ := hclsyntax.LexConfig(text, name, hcl.InitialPos)
	depth, operators := 0, 0
	for _, token := range tokens {
		switch token.Type {
		case hclsyntax.TokenOBrace, hclsyntax.TokenOBrack, hclsyntax.TokenOParen, hclsyntax.TokenTemplateInterp:
			depth++
		case hclsyntax.TokenTemplateControl:
			depth++
			operators++
		case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen, hclsyntax.TokenTemplateSeqEnd:
			depth = max(depth-1, 0)
		case hclsyntax.TokenBang, hclsyntax.TokenMinus, hclsyntax.TokenQuestion, hclsyntax.TokenStar:
			operators++
		default:
		}
		if depth > maxNesting || operators > maxOperators {
			return true
		}
	}
	return false
}
