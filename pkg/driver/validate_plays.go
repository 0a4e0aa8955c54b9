package driver

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/oneform-go/oneform/pkg/diag"
)

// DefaultTags are the Ansible tags that run when neither the deployment nor
// the settings name any.
const DefaultTags = "stage2,stage3,network"

// playbook follows site.yaml through the files that the driver holds. What it
// cannot see, such as a collection's role or a computed tag, is taken to run.
type playbook struct {
	files snapshot
	// selections holds the tags of each deployment.
	selections [][]string
	parsed     map[string]*yaml.Node
	// steps bounds the walk, since files may import each other.
	steps  int
	faults diag.List
}

const maxSteps = 100_000

// checkAnsible reports YAML that Ansible cannot read, and plays that no deployment runs.
func (d *Driver) checkAnsible() diag.List {
	b := &playbook{files: d.files, parsed: map[string]*yaml.Node{}}
	for _, p := range d.deployments {
		b.selections = append(b.selections, strings.Split(cmp.Or(p.OnedeployTags, DefaultTags), ","))
		if p.header == nil {
			b.selections = append(b.selections, []string{"all"})
		}
	}
	if b.selections == nil {
		b.selections = [][]string{strings.Split(DefaultTags, ",")}
	}
	for _, name := range d.files.names() {
		if d.files.isFile(name) && isYAML(name) && (strings.HasPrefix(name, "ansible/group_vars/") || strings.HasPrefix(name, "ansible/host_vars/")) {
			b.parse(name)
		}
	}
	if d.files.isFile(playbookFile) {
		b.plays(playbookFile, nil, []string{playbookFile})
	}
	return append(b.faults, d.files.checkAnsibleConfig()...)
}

// checkAnsibleConfig finds the two mistakes that stop Ansible from starting:
// an encoding that is not UTF-8, and a setting before the first section.
func (s snapshot) checkAnsibleConfig() diag.List {
	const name = "ansible/ansible.cfg"
	if !s.isFile(name) {
		return nil
	}
	text, faults := s.text(name)
	for i, line := range strings.Split(string(text), "\n") {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "[") {
			break
		}
		if line != "" && line[0] != '#' && line[0] != ';' {
			return diag.List{diag.Errorf("this setting is in no section").At(name, i+1).Fix("put the line `[defaults]` above it")}
		}
	}
	return faults
}

// parse is nil for a file that is missing, empty, encrypted or faulty.
func (b *playbook) parse(name string) *yaml.Node {
	if root, done := b.parsed[name]; done || !b.files.isFile(name) {
		return root
	}
	doc := &document{file: name, first: 1}
	var text []byte
	text, doc.faults = b.files.text(name)
	b.parsed[name] = nil
	if doc.faults == nil && !bytes.HasPrefix(text, []byte("$ANSIBLE_VAULT")) {
		b.parsed[name] = doc.parse(text)
	}
	b.faults = append(b.faults, doc.faults...)
	return b.parsed[name]
}

func (b *playbook) plays(file string, inherited, importers []string) {
	before := len(b.faults)
	root := b.parse(file)
	switch {
	case b.faults[before:].HasErrors():
		return
	case file == playbookFile && (root == nil || root.Kind == yaml.SequenceNode && len(root.Content) == 0):
		if !bytes.HasPrefix(b.files[file].Data, []byte("$ANSIBLE_VAULT")) {
			b.faults = append(b.faults, diag.Errorf("the playbook has no play").At(file, 1).Fix("add a play with `hosts:`, `tags: always` and `tasks:`"))
		}
	case root != nil && root.Kind != yaml.SequenceNode:
		b.faults = append(b.faults, diag.Errorf("a playbook must be a list of plays").At(file, root.Line).Fix("start each play with a dash, as in `- hosts: all`"))
	}
	for _, play := range items(root) {
		if b.steps++; b.steps > maxSteps {
			return
		}
		tags := slices.Concat(inherited, tagList(field(play, "tags")))
		target := action(play, "import_playbook")
		if target == nil {
			b.play(file, play, tags)
			continue
		}
		switch imported := path.Join(path.Dir(file), target.Value); {
		case slices.Contains(importers, imported):
			b.faults = append(b.faults, diag.Errorf("%s imports itself", imported).At(file, target.Line).Fix("remove this import"))
		case b.files.isFile(imported):
			b.plays(imported, tags, append(importers, imported))
		case isYAML(imported) && !path.IsAbs(target.Value) && !strings.Contains(target.Value, "{{"):
			b.faults = append(b.faults, diag.Errorf("the imported playbook %s is not in the driver", target.Value).At(file, target.Line).Fix("correct the path; it starts from the directory of this file"))
		}
	}
}

func (b *playbook) play(file string, play *yaml.Node, tags []string) {
	if field(play, "hosts") == nil {
		b.faults = append(b.faults, diag.Errorf("%s has no hosts", titled("play", play)).At(file, play.Line).Fix("add `hosts: all`, or the name of a group"))
		return
	}
	// Each role and task of the play either runs or is among the skipped.
	var skipped diag.List
	count := 0
	judge := func(kind string, node *yaml.Node, runs bool) {
		count++
		if !runs {
			skipped = append(skipped, b.skipped(kind, file, node))
		}
	}
	var untagged diag.List
	for _, section := range []string{"pre_tasks", "roles", "tasks", "post_tasks"} {
		for _, node := range items(field(play, section)) {
			before := len(skipped)
			if section == "roles" {
				name := cmp.Or(field(node, "role"), field(node, "name"), node)
				judge("role", node, b.roleRuns(file, name.Value, "main", slices.Concat(tags, tagList(field(node, "tags"))), 0))
			} else {
				judge("task", node, b.taskRuns(file, node, tags, 0))
			}
			// Tags of its own show that the author meant it for other runs.
			if len(skipped) > before && field(node, "tags") == nil {
				untagged = append(untagged, skipped[before])
			}
		}
	}
	switch {
	case slices.Contains(tags, "never"):
	case count > 0 && len(skipped) == count:
		b.faults = append(b.faults, b.skipped("play", file, play))
	default:
		b.faults = append(b.faults, untagged...)
	}
}

func (b *playbook) skipped(kind, file string, node *yaml.Node) diag.Diagnostic {
	var tags []string
	for _, tag := range slices.Concat(b.selections...) {
		if !slices.Contains(tags, tag) {
			tags = append(tags, tag)
		}
	}
	return diag.Warningf("%s would be skipped: it has none of the tags that run (%s)", titled(kind, node), strings.Join(tags, ", ")).
		At(file, node.Line).Fix("add `tags: always` to the play, or set onedeploy_tags in the template's header")
}

func titled(kind string, node *yaml.Node) string {
	if name := cmp.Or(field(node, "role"), field(node, "name"), node).Value; name != "" {
		return "the " + kind + " " + strconv.Quote(name)
	}
	return "this " + kind
}

// taskRuns reports whether a task, or anything inside it, runs.
func (b *playbook) taskRuns(file string, task *yaml.Node, inherited []string, depth int) bool {
	if b.steps++; b.steps > maxSteps || depth > maxDepth {
		return true
	}
	tags := slices.Concat(inherited, tagList(field(task, "tags")))
	if field(task, "block") != nil {
		return b.anyRuns(file, slices.Concat(items(field(task, "block")), items(field(task, "rescue")), items(field(task, "always"))), tags, depth)
	}
	if target := action(task, "import_tasks"); target != nil {
		return b.fileRuns(path.Join(path.Dir(file), cmp.Or(field(target, "file"), target).Value), tags, depth)
	}
	if role := action(task, "import_role"); role != nil {
		from := cmp.Or(field(role, "tasks_from"), &yaml.Node{Value: "main"})
		return b.roleRuns(file, cmp.Or(field(role, "name"), role).Value, from.Value, tags, depth)
	}
	return slices.ContainsFunc(b.selections, func(selection []string) bool { return selects(selection, tags) })
}

// anyRuns looks at every task, so that each file is parsed.
func (b *playbook) anyRuns(file string, tasks []*yaml.Node, tags []string, depth int) (runs bool) {
	for _, task := range tasks {
		runs = b.taskRuns(file, task, tags, depth+1) || runs
	}
	return runs
}

func (b *playbook) fileRuns(file string, tags []string, depth int) bool {
	tasks := items(b.parse(file))
	return len(tasks) == 0 || b.anyRuns(file, tasks, tags, depth)
}

func (b *playbook) roleRuns(from, role, entry string, tags []string, depth int) bool {
	for _, dir := range []string{path.Join(path.Dir(from), "roles", role), path.Join(ansibleDir, "roles", role)} {
		for _, ext := range []string{".yml", ".yaml", ""} {
			if file := path.Join(dir, "tasks", entry+ext); b.files.isFile(file) {
				meta := cmp.Or(b.parse(dir+"/meta/main.yml"), b.parse(dir+"/meta/main.yaml"))
				return b.fileRuns(file, tags, depth) || len(items(field(meta, "dependencies"))) > 0
			}
		}
	}
	return true
}

// action returns the argument of a built-in action, under any of its names.
func action(task *yaml.Node, name string) *yaml.Node {
	return cmp.Or(field(task, name), field(task, "ansible.builtin."+name), field(task, "ansible.legacy."+name))
}

// selects is Ansible's rule for whether --tags runs a task with these tags.
func selects(selection, tags []string) bool {
	never := slices.Contains(tags, "never")
	return slices.ContainsFunc(tags, func(tag string) bool {
		return tag == "always" || strings.Contains(tag, "{{") || slices.Contains(selection, tag)
	}) ||
		!never && slices.Contains(selection, "all") ||
		!never && len(tags) > 0 && slices.Contains(selection, "tagged") ||
		len(tags) == 0 && slices.Contains(selection, "untagged")
}
