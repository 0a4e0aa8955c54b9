package driver

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/inputs"
	"github.com/oneform-go/oneform/pkg/inventory"
)

// Deployment is one way to configure the hosts: a template that has a header.
type Deployment struct {
	// Name is the title for people.
	Name string `json:"name"`
	// Description may hold HTML, which nothing has made safe.
	Description string `json:"description,omitempty"`
	// Inventory identifies the deployment: its file's name without .j2.
	Inventory string `json:"inventory"`
	// OnedeployTags are the Ansible tags to run, joined by commas.
	// It is "" when the header leaves them to the settings.
	OnedeployTags string          `json:"onedeploy_tags,omitempty"`
	Fireedge      json.RawMessage `json:"fireedge,omitempty"`
	// UserInputs are those of the header alone.
	UserInputs   inputs.Schema `json:"user_inputs"`
	TemplatePath string        `json:"template_path"`

	// header is nil if it could not be read.
	header *yaml.Node
	// isDefault is the header's `default`.
	isDefault bool
}

func (p Deployment) template() string { return p.Inventory + ".j2" }
func (p Deployment) file() string     { return path.Join(templatesDir, p.template()) }

// Deployment finds a deployment by its file's name, with or without .j2, or by
// its title. The name "" picks the only one, or the one marked `default: true`. The error lists the choices.
func (d *Driver) Deployment(name string) (Deployment, error) {
	var choices []string
	var found, titled []Deployment
	for _, p := range d.deployments {
		choices = append(choices, p.Inventory)
		if name == "" || name == p.Inventory || name == p.template() {
			found = append(found, p)
		} else if name == p.Name {
			titled = append(titled, p)
		}
	}
	if len(found) == 0 {
		found = titled
	}
	if defaults := slices.DeleteFunc(slices.Clone(found), func(p Deployment) bool { return !p.isDefault }); name == "" && len(defaults) == 1 {
		found = defaults
	}
	if len(found) == 1 {
		return d.published(found[0]), nil
	}
	fault := diag.Errorf("driver %s has no deployment %q", d.name, name)
	if len(found) > 1 {
		fault = diag.Errorf("driver %s has %d deployments, and none was chosen", d.name, len(choices))
	}
	return Deployment{}, fault.Fix("choose one with --deployment: %s", strings.Join(choices, ", "))
}

// published returns a copy of p for a caller to keep.
func (d *Driver) published(p Deployment) Deployment {
	p.UserInputs = append(inputs.Schema{}, p.UserInputs...)
	p.TemplatePath = filepath.Join(d.path, filepath.FromSlash(p.file()))
	return p
}

func (s snapshot) templates() fs.FS {
	templates, _ := fs.Sub(s.fs(), templatesDir) // Fails only for an invalid path.
	return templates
}

// inTemplates names the files of faults from the top of the driver.
func inTemplates(faults diag.List) diag.List {
	for i, fault := range faults {
		if fault.File != "" {
			faults[i].File = path.Join(templatesDir, fault.File)
		}
	}
	return faults
}

func readDeployments(files snapshot) (deployments []Deployment, faults diag.List) {
	where := templatesDir
	for _, file := range files.in(templatesDir) {
		if path.Ext(file) != ".j2" {
			continue
		}
		where = file
		text, first, unread := inventory.Header(files.templates(), path.Base(file))
		faults = append(faults, inTemplates(unread)...)
		if !isHeader(text) {
			faults = append(faults, lateHeader(files, file, text)...)
			continue
		}
		p, inHeader := readHeader(file, first, text)
		deployments, faults = append(deployments, p), append(faults, inHeader...)
	}
	if len(deployments) == 0 && !faults.HasErrors() {
		fault := diag.Errorf("the driver has no deployment: no %s/*.j2 file has a header", templatesDir).
			Fix("start a template with a comment such as {# name: My cluster #}").At(where, 0)
		if files.isFile(where) {
			fault.Line = 1
		}
		faults = append(faults, fault)
	}
	return deployments, faults
}

// lateHeader warns of a header that stands behind another comment, such as a
// licence. first is the file's first comment.
func lateHeader(files snapshot, file string, first []byte) diag.List {
	if first == nil {
		return nil
	}
	source, _ := files.text(file) // Its faults were reported with the first comment.
	leading := regexp.MustCompile(`(?s)\A(\s*)\{#[-+]?(.*?)#}`)
	for at := 0; ; {
		match := leading.FindSubmatchIndex(source[at:])
		if match == nil {
			return nil
		}
		if isHeader(source[at+match[4] : at+match[5]]) {
			return diag.List{diag.Warningf("this comment looks like a header, but only a file's first comment is one").
				Fix("move it to the top of the file").At(file, 1+bytes.Count(source[:at+match[3]], []byte("\n")))}
		}
		at += match[1]
	}
}

func headerKeys() []string {
	return []string{"name", "description", "user_inputs", "onedeploy_tags", "fireedge", "default"}
}

// isHeader tells a header, even one with a mistake in it, from the plain
// comment that an included file may start with.
func isHeader(comment []byte) bool {
	return comment != nil && regexp.MustCompile(`(?m)(^|\A\s*\{(.*,)?)[\s\x{a0}]*["']?(`+strings.Join(headerKeys(), "|")+`)["']?\s*:`).Match(comment)
}

// aligned indents a header's first line, if that shares a line with the {#,
// like the keys below it. OneForm needs those at the margin; people also line
// them up with the first.
func aligned(header []byte) []byte {
	first, rest, _ := bytes.Cut(header, []byte("\n"))
	if len(bytes.TrimSpace(first)) == 0 {
		return header
	}
	var outermost []byte
	margin := len(header)
	for line := range bytes.Lines(rest) {
		text := bytes.TrimLeft(line, " ")
		if indent := len(line) - len(text); indent < margin && len(bytes.TrimSpace(text)) > 0 && text[0] != '#' {
			outermost, margin = text, indent
		}
	}
	if !isHeader(outermost) {
		margin = 0
	}
	return append(bytes.Repeat([]byte(" "), margin), bytes.TrimLeft(header, " \t")...)
}

func readHeader(file string, first int, text []byte) (Deployment, diag.List) {
	p := Deployment{Inventory: strings.TrimSuffix(path.Base(file), ".j2")}
	doc := &document{file: file, first: first}
	// OneForm trims the header, so a block of text at its end has no final newline.
	root := doc.parse(bytes.TrimRight(aligned(text), " \t\n"))
	if doc.faults.HasErrors() {
		return p, doc.faults
	}
	if root == nil || root.Kind != yaml.MappingNode {
		doc.add(diag.Errorf("the header must be a YAML map").Fix("write lines such as `name: My cluster`, with a space after the colon"), first)
		return p, doc.faults
	}
	p.header = root
	p.Name = cmp.Or(doc.text(root, "name"), p.Inventory)
	p.Description = doc.text(root, "description")
	p.Fireedge = doc.fireedge(root)
	if flag := field(root, "default"); !isNull(flag) && flag.Decode(&p.isDefault) != nil {
		doc.add(diag.Errorf("default must be true or false"), flag.Line)
	}

	tags := field(root, "onedeploy_tags")
	p.OnedeployTags = strings.Join(tagList(tags), ",")
	if !isNull(tags) && (tags.Kind == yaml.MappingNode || slices.ContainsFunc(tags.Content, func(n *yaml.Node) bool { return n.Kind != yaml.ScalarNode })) {
		doc.add(diag.Errorf("onedeploy_tags must be text or a list of tags").Fix("write it as `onedeploy_tags: stage2,stage3`"), tags.Line)
	}

	var faults diag.List
	p.UserInputs, faults = inputs.FromHeader(file, 1, field(root, "user_inputs"))
	return p, append(doc.faults, faults...)
}

// tagList reads Ansible's two ways to give tags: a list, or text with commas.
func tagList(node *yaml.Node) (tags []string) {
	if isNull(node) {
		return nil
	}
	for tag := range strings.SplitSeq(node.Value, ",") {
		if tag = strings.TrimSpace(tag); tag != "" {
			tags = append(tags, tag)
		}
	}
	for _, item := range items(node) {
		tags = append(tags, tagList(item)...)
	}
	return tags
}
