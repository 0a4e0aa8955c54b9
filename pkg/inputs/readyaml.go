package inputs

import (
	"bytes"
	"errors"
	"io"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/oneform-go/oneform/pkg/diag"
)

// readYAML reads the one document of data that is not empty.
func readYAML(data []byte) (*node, diag.List) {
	found := &node{}
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return found, nil
		} else if err != nil {
			return nil, diag.List{explainYAML(data, err)}
		}
		var r yamlReader
		n := r.value(&document, 0)
		switch {
		case len(r.faults) > 0:
			return nil, r.faults
		case n.kind == nullKind:
		case found.kind != nullKind:
			return nil, diag.List{diag.Errorf("a second YAML document starts here").At("", document.Line).Fix("remove the --- line, or give two files")}
		default:
			found = n
		}
	}
}

func explainYAML(data []byte, err error) diag.Diagnostic {
	message, line := strings.TrimPrefix(err.Error(), "yaml: "), 0
	if rest, ok := strings.CutPrefix(message, "line "); ok {
		var number string
		number, message, _ = strings.Cut(rest, ": ")
		line, _ = strconv.Atoi(number)
	}
	if strings.Contains(message, "anchor") {
		// The library quotes the name, which may be a password that starts with *.
		if _, name, ok := strings.Cut(message, "'"); ok {
			name, _, _ = strings.Cut(name, "'")
			before, _, _ := bytes.Cut(data, []byte("*"+name))
			line = 1 + bytes.Count(before, []byte("\n"))
		}
		return diag.Errorf("the YAML is not valid: an alias names no anchor").At("", line).Fix("put quotes around text that starts with *")
	}
	if strings.Contains(message, "max depth") {
		return tooDeep(line)
	}
	number := 0
	for text := range bytes.Lines(data) {
		// The library's line may be the one before the fault.
		switch number++; {
		case number < line || number > line+1:
		case bytes.HasPrefix(bytes.TrimLeft(text, " "), []byte("\t")):
			return diag.Errorf("the YAML is indented with a tab").At("", number).Fix("indent with spaces")
		case bytes.ContainsRune(text, '\u00a0'):
			return nonBreakingSpace(number)
		}
	}
	return diag.Errorf("the YAML is not valid: %s", message).At("", max(line, 1)).Fix("check the indentation, and put quotes around text with punctuation")
}

func nonBreakingSpace(line int) diag.Diagnostic {
	return diag.Errorf("the YAML is not valid: there is a non-breaking space").At("", line).Fix("use plain spaces")
}

type yamlReader struct {
	builder
	// offset is added to the library's line numbers.
	offset int
}

func (r *yamlReader) value(y *yaml.Node, depth int) *node {
	n := &node{line: y.Line + r.offset}
	if !r.admit(depth, len(y.Value), n.line) {
		return n
	}
	if y.Style&yaml.TaggedStyle != 0 && !knownTag(y.Tag) {
		r.fail(diag.Errorf("the value has a YAML tag that is not supported").At("", n.line).Fix("put quotes around text that starts with !, and decrypt an encrypted value first"))
		return n
	}
	switch y.Kind {
	case yaml.DocumentNode:
		if len(y.Content) > 0 {
			return r.value(y.Content[0], depth)
		}
	case yaml.AliasNode:
		return r.value(y.Alias, depth)
	case yaml.SequenceNode:
		n.kind = listKind
		for _, item := range y.Content {
			n.items = append(n.items, r.value(item, depth+1))
		}
	case yaml.MappingNode:
		r.mapping(n, y, depth)
	case yaml.ScalarNode:
		r.scalar(n, y)
	}
	return n
}

func knownTag(tag string) bool {
	switch tag {
	case "!!str", "!!int", "!!float", "!!bool", "!!null", "!!seq", "!!map", "!!timestamp":
		return true
	}
	return false
}

func (r *yamlReader) scalar(n *node, y *yaml.Node) {
	switch tag := y.ShortTag(); {
	case tag == "!!null" && y.Anchor != "" && y.Value == "":
		r.fail(diag.Errorf("the value is only a YAML anchor").At("", n.line).Fix("put quotes around text that starts with &"))
	case tag == "!!null":
	case tag == "!!str" && y.Style != 0:
		n.kind, n.text = stringKind, y.Value
	default:
		n.kind, n.text = plainKind, y.Value
	}
}

func (r *yamlReader) mapping(n *node, y *yaml.Node, depth int) {
	n.kind = mapKind
	seen := map[string]int{}
	var merged []*node
	for i := 0; i+1 < len(y.Content) && !r.stopped; i += 2 {
		key, line := y.Content[i], y.Content[i].Line+r.offset
		if key.Kind == yaml.AliasNode {
			key = key.Alias
		}
		switch item := r.value(y.Content[i+1], depth+1); {
		case key.Kind != yaml.ScalarNode:
			r.fail(diag.Errorf("a key is not text").At("", line).Fix("put quotes around text that starts with { or ["))
		case key.Style == 0 && strings.HasPrefix(key.Value, "\u00a0"):
			// It looks like indentation, and YAML reads it as part of the key.
			r.fail(nonBreakingSpace(line))
		case key.ShortTag() != "!!merge":
			r.put(n, seen, key.Value, line, depth, item)
		case item.kind == listKind:
			merged = append(merged, item.items...)
		default:
			merged = append(merged, item)
		}
	}
	for _, source := range merged {
		if source.kind != mapKind {
			r.fail(diag.Errorf("<< merges something that is not a map").At("", n.line).Fix("give it the alias of a map"))
		}
		for i, key := range source.keys {
			if _, ok := seen[key]; !ok {
				r.put(n, seen, key, source.items[i].line, depth, source.items[i])
			}
		}
	}
}
