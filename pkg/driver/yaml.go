package driver

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"

	"github.com/oneform-go/oneform/pkg/diag"
)

// The limits of a YAML document once its aliases are expanded.
const (
	maxNodes     = 200_000
	maxYAMLDepth = 100
)

// document reads the YAML that starts at line first of file.
type document struct {
	file   string
	first  int
	faults diag.List
	nodes  int
	bytes  int
}

// parse returns the one document in text that has content, without aliases,
// merge keys or repeated keys, and with lines that count from the top of the
// file. It is nil if there is none, or after an error.
func (doc *document) parse(text []byte) *yaml.Node {
	var root *yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var next yaml.Node
		err := decoder.Decode(&next)
		switch {
		case errors.Is(err, io.EOF):
			if root = doc.expand(root, 0); doc.faults.HasErrors() {
				return nil
			}
			return root
		case err != nil:
			doc.syntaxError(text, err)
			return nil
		case len(next.Content) == 0 || isNull(next.Content[0]):
		case root != nil:
			doc.add(diag.Errorf("a second YAML document starts here").Fix("remove the --- line before it"), next.Content[0].Line+doc.first-1)
			return nil
		default:
			root = next.Content[0]
		}
	}
}

func (doc *document) add(fault diag.Diagnostic, line int) {
	doc.faults = append(doc.faults, fault.At(doc.file, line))
}

func (doc *document) syntaxError(text []byte, err error) {
	line, problem := 1, strings.TrimPrefix(err.Error(), "yaml: ")
	if parts := regexp.MustCompile(`^line (\d+): (.*)`).FindStringSubmatch(problem); parts != nil {
		line, _ = strconv.Atoi(parts[1])
		problem = parts[2]
	}
	// The parser often names a line beside the one at fault, and for a control
	// character it names none.
	lines := strings.Split(strings.TrimRight(string(text), "\n"), "\n")
	first, last := max(line-1, 1), min(line+2, len(lines))
	if strings.Contains(problem, "control characters") {
		last = len(lines)
	}
	for n := first; n <= last; n++ {
		if fault, found := hiddenCause(lines[n-1]); found {
			doc.add(fault, n+doc.first-1)
			return
		}
	}
	doc.add(diag.Errorf("invalid YAML: %s", problem).
		Fix("check the indentation here and just below, and quote text that holds `: ` or starts with a symbol"), min(line, len(lines))+doc.first-1)
}

const noBreakSpace = "\u00a0"

// hiddenCause finds what an editor or a web page left in a line, and a reader
// would not think of.
func hiddenCause(line string) (fault diag.Diagnostic, found bool) {
	line = strings.TrimLeft(line, " ")
	switch {
	case strings.HasPrefix(line, "\t"):
		return diag.Errorf("this line is indented with a tab, which YAML does not allow").Fix("indent with spaces"), true
	case strings.HasPrefix(line, noBreakSpace), strings.HasPrefix(line, "-"+noBreakSpace), strings.Contains(line, ":"+noBreakSpace):
		return diag.Errorf("this line has a no-break space, which YAML does not take for a space").Fix("type its spaces again"), true
	case strings.HasPrefix(line, "```"):
		return diag.Errorf("this line is a Markdown code fence").Fix("remove it"), true
	case strings.ContainsFunc(line, func(r rune) bool { return unicode.IsControl(r) && r != '\t' }):
		return diag.Errorf("this line has a control character, such as a terminal's colour code").Fix("remove it"), true
	}
	return fault, false
}

func (doc *document) expand(node *yaml.Node, depth int) *yaml.Node {
	if node == nil {
		return nil
	}
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	expanded := *node
	expanded.Line += doc.first - 1
	expanded.Content = nil
	if doc.nodes > maxNodes {
		return &expanded
	}
	doc.nodes++
	if doc.bytes += len(node.Value); doc.nodes > maxNodes || doc.bytes > 2*maxSource || depth > maxYAMLDepth {
		doc.nodes = maxNodes + 1
		doc.add(diag.Errorf("with its aliases expanded, the YAML is past %d values, %d MiB or %d levels", maxNodes, 2*maxSource>>20, maxYAMLDepth).
			Fix("use fewer aliases, and none inside its own anchor"), expanded.Line)
		return &expanded
	}
	for _, child := range node.Content {
		expanded.Content = append(expanded.Content, doc.expand(child, depth+1))
	}
	if expanded.Kind == yaml.MappingNode {
		expanded.Content = doc.merge(&expanded)
	}
	return &expanded
}

// merge returns a mapping's pairs with << applied and the last of equal keys kept.
func (doc *document) merge(mapping *yaml.Node) []*yaml.Node {
	var content, merged []*yaml.Node
	index := map[string]int{}
	for key, value := range pairs(mapping) {
		switch i, repeated := index[key.Value]; {
		case key.Style == 0 && strings.HasPrefix(key.Value, noBreakSpace):
			// It parses, but as another key at another depth.
			fault, _ := hiddenCause(key.Value)
			doc.add(fault, key.Line)
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.Tag == "!!merge":
			merged = append(merged, value)
		case repeated && key.Kind == yaml.ScalarNode:
			doc.add(diag.Warningf("the key %q is repeated, and only this last one counts", key.Value).Fix("remove or rename one of them"), key.Line)
			content[i], content[i+1] = key, value
		default:
			index[key.Value] = len(content)
			content = append(content, key, value)
		}
	}
	for _, source := range merged {
		for key, value := range pairs(source) {
			if _, present := index[key.Value]; !present {
				index[key.Value] = len(content)
				content = append(content, key, value)
			}
		}
	}
	return content
}

// text returns a scalar as it is written, so that 1.10 stays 1.10.
func (doc *document) text(mapping *yaml.Node, key string) string {
	node := field(mapping, key)
	switch {
	case isNull(node):
		return ""
	case node.Kind != yaml.ScalarNode:
		doc.add(diag.Errorf("%s must be text, not a list or a map", key).Fix("put the value in quotes"), node.Line)
		return ""
	}
	return node.Value
}

// mapping returns the map under key, or nil if there is none.
func (doc *document) mapping(parent *yaml.Node, key string) *yaml.Node {
	node := field(parent, key)
	switch {
	case isNull(node):
		return nil
	case node.Kind != yaml.MappingNode:
		doc.add(diag.Errorf("%s must be a map", key).Fix("write indented `key: value` lines under `%s:`", key), node.Line)
		return nil
	}
	return node
}
