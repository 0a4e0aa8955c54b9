package ansible

import (
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/oneform-go/oneform/pkg/diag"
)

// driverPrefix turns a path in the job's Dir into one in the driver.
const driverPrefix = "ansible/"

// transcript makes events and diagnostics of what Ansible itself prints.
// A notice starts with a label, and may go on for several lines.
type transcript struct {
	*workspace
	open             *notice
	errors, warnings []*notice
	// loose is the end of what stderr held outside any notice.
	loose []string
}

type notice struct {
	warning bool
	lines   []string
	// said is how many lines have been emitted.
	said int
}

// exit is how a start of Ansible ended.
type exit struct {
	*transcript
	code int
}

func (t *transcript) stdout(line string) {
	if strings.TrimSpace(line) != "" {
		t.job.emit(Event{Kind: KindOutput, Message: line})
	}
}

func (t *transcript) stderr(line string) {
	for _, label := range []string{"[WARNING]:", "[DEPRECATION WARNING]:", "[ERROR]:", "ERROR!", "ERROR:"} {
		if rest, ok := strings.CutPrefix(strings.TrimSpace(line), label); ok {
			t.flush()
			t.open = &notice{warning: strings.Contains(label, "WARNING"), lines: []string{rest}}
			if t.open.warning {
				t.warnings = append(t.warnings, t.open)
			} else {
				t.errors = append(t.errors, t.open)
			}
			return
		}
	}
	switch {
	case t.open != nil:
		t.open.lines = append(t.open.lines, line)
	case strings.TrimSpace(line) != "":
		t.loose = append(t.loose[max(0, len(t.loose)-2):], line)
		t.stdout(line)
	}
}

// flush emits what is new of the open warning. Errors wait for diagnostics.
func (t *transcript) flush() {
	n := t.open
	if n == nil || !n.warning || n.said == len(n.lines) {
		return
	}
	if d := t.read(n.lines[n.said:]); d.Summary != "" {
		t.job.emit(Event{Kind: KindOutput, Status: StatusWarning, Message: d.Error()})
	}
	n.said = len(n.lines)
}

// read finds the text and the place in a notice, in the formats before and after
// ansible-core 2.19. It drops the quoted source, which may be the inventory's secrets.
func (t *transcript) read(lines []string) diag.Diagnostic {
	text := strings.Join(lines, "\n")
	var d diag.Diagnostic
	place := regexp.MustCompile(`(?m)^Origin: (.*?)(?::(\d+))?(?::\d+)?$|The\s+error\s+appears\s+to\s+be\s+in\s+'((?s:.*?))':\s+line\s+(\d+)`)
	if found := place.FindAllStringSubmatch(text, -1); found != nil {
		m := found[len(found)-1]
		d.File = t.place(strings.ReplaceAll(m[1]+m[3], "\n", ""))
		d.Line, _ = strconv.Atoi(m[2] + m[4])
	}
	var parts []string
	// The first line of a chain of causes repeats them all.
	causes := strings.Split(text, "<<< caused by >>>")
	if last := strings.TrimSpace(causes[len(causes)-1]); strings.Contains(causes[0], strings.Split(last, "\n")[0]) {
		causes = causes[:1]
	}
	for _, part := range causes {
		if at := place.FindStringIndex(part); at != nil {
			part = part[:at[0]]
		}
		part = strings.Join(strings.Fields(part), " ")
		if _, yamlFault, ok := strings.Cut(part, "Syntax Error while loading YAML."); ok {
			part = "YAML parsing failed:" + yamlFault
		}
		parts = append(parts, part)
	}
	d.Severity = diag.Error
	d.Summary = strings.NewReplacer(t.path(inventoryFile), "the rendered inventory", t.job.Dir+"/", driverPrefix).Replace(strings.TrimSpace(strings.Join(parts, " ")))
	return d
}

// place names a file as the driver's author knows it.
func (w *workspace) place(path string) string {
	if filepath.Base(filepath.Dir(path)) == filepath.Base(w.dir) {
		return filepath.Base(path)
	}
	resolved, _ := filepath.EvalSymlinks(w.job.Dir)
	for _, dir := range []string{w.job.Dir, resolved} {
		if rest, ok := strings.CutPrefix(path, dir+"/"); ok && dir != "" {
			return driverPrefix + rest
		}
	}
	return path
}

// diagnostics says why Ansible gave up. It always holds an error.
func (e exit) diagnostics() diag.List {
	var list diag.List
	for _, n := range e.errors {
		list = append(list, e.explain(e.read(n.lines)))
	}
	if len(list) == 0 {
		d := diag.Errorf("%s ended with exit code %d before the playbook was done", program, e.code)
		if len(e.loose) > 0 {
			d.Summary += ": " + strings.Join(e.loose, " ")
		}
		list = append(list, d)
	}
	return list
}

// explain puts the errors that users meet most in their terms.
func (e exit) explain(d diag.Diagnostic) diag.Diagnostic {
	find := func(pattern string) string {
		if m := regexp.MustCompile(pattern).FindStringSubmatch(d.Summary); m != nil {
			return m[1]
		}
		return ""
	}
	const galaxy = "run `ansible-galaxy collection install %s`, or add its directory to ANSIBLE_COLLECTIONS_PATH"
	if name := find(`(?:Could not find or access|File not found:?|No such file or directory:) '(?:[^']*/)?(\w+\.\w+\.[\w.]+)'`); name != "" &&
		!slices.Contains([]string{".yml", ".yaml", ".json"}, filepath.Ext(name)) {
		d.Summary = "the playbook " + name + " was not found: the Ansible collection " + collection(name) + " is missing or lacks it"
		return d.Fix(galaxy, collection(name))
	}
	if name := find(`couldn't resolve module/action '([^']+)'`); name != "" {
		d.Summary = "Ansible does not know the module " + name
		if c := collection(name); c != "" && c != "ansible.builtin" {
			d.Summary += ": the collection " + c + " is missing or lacks it"
			return d.Fix(galaxy, c)
		}
		return d.Fix("check its spelling, or install the collection that has it")
	}
	if name := find(`[Tt]he role '([^']+)' was not found`); name != "" {
		if c := collection(name); c != "" {
			d.Summary = "the role " + name + " was not found: the Ansible collection " + c + " is missing or lacks it"
			return d.Fix(galaxy, c)
		}
		d.Summary = "the role " + name + " was not found"
		return d.Fix("put it in the driver's ansible/roles, or add its directory to ANSIBLE_ROLES_PATH")
	}
	if strings.Contains(d.Summary, "leaves us with no hosts to target") {
		return newTally(e.job).noHost()
	}
	if strings.Contains(d.Summary, "No inventory was parsed") {
		d.Summary = "Ansible cannot read the rendered inventory"
		for _, n := range e.warnings {
			if cause := e.read(n.lines); cause.File == inventoryFile || strings.Contains(cause.Summary, "Failed to parse") {
				// From 2.19 on, the cause stands between two statements of the failure.
				d.Summary += ": " + strings.Trim(regexp.MustCompile(`Failed to parse .*? plugin[:.]`).ReplaceAllString(cause.Summary, ""), "* ")
				break
			}
		}
		return d.Fix("`oneform driver render` shows the inventory; correct the template")
	}
	return d
}

// collection returns the collection of a fully qualified name, or "".
func collection(name string) string {
	if parts := strings.Split(name, "."); len(parts) > 2 {
		return parts[0] + "." + parts[1]
	}
	return ""
}

// lastLines returns the last n lines of text that are not blank, as one line.
func lastLines(text string, n int) string {
	var lines []string
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines[max(0, len(lines)-n):], "; ")
}
