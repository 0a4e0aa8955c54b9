package driver

import (
	"bytes"
	"encoding/json"
	"iter"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

// pairs yields the keys and values of a mapping, and nothing for any other node.
func pairs(node *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		if node == nil || node.Kind != yaml.MappingNode {
			return
		}
		for i := 0; i+1 < len(node.Content); i += 2 {
			if !yield(node.Content[i], node.Content[i+1]) {
				return
			}
		}
	}
}

// items returns the members of a sequence, and nothing for any other node.
func items(node *yaml.Node) []*yaml.Node {
	if node == nil || node.Kind != yaml.SequenceNode {
		return nil
	}
	return node.Content
}

func field(mapping *yaml.Node, name string) *yaml.Node {
	for key, value := range pairs(mapping) {
		if key.Value == name {
			return value
		}
	}
	return nil
}

func isNull(node *yaml.Node) bool { return node == nil || node.Tag == "!!null" }

// truth reads the booleans of YAML 1.1, which OneForm and Ansible use.
func truth(text string) (value, ok bool) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, true
	case "false", "no", "off":
		return false, true
	}
	return false, false
}

// appendJSON keeps the order of keys. A number that JSON cannot spell in the
// same way, such as the colour 001122, stays text.
func appendJSON(out []byte, node *yaml.Node) []byte {
	switch node.Kind {
	case yaml.MappingNode:
		out = append(out, '{')
		for key, value := range pairs(node) {
			out = append(append(out, toJSON(key.Value)...), ':')
			out = append(appendJSON(out, value), ',')
		}
		return append(bytes.TrimSuffix(out, []byte(",")), '}')
	case yaml.SequenceNode:
		out = append(out, '[')
		for _, item := range node.Content {
			out = append(appendJSON(out, item), ',')
		}
		return append(bytes.TrimSuffix(out, []byte(",")), ']')
	default:
		if isNull(node) {
			return append(out, "null"...)
		}
		if value, ok := truth(node.Value); ok && node.Style == 0 {
			return strconv.AppendBool(out, value)
		}
		if (node.Tag == "!!int" || node.Tag == "!!float") && json.Valid([]byte(node.Value)) {
			return append(out, node.Value...)
		}
		return append(out, toJSON(node.Value)...)
	}
}

// toJSON is for text, numbers, and lists and maps of them, which always encode.
func toJSON(value any) json.RawMessage {
	encoded, _ := json.Marshal(value)
	return encoded
}
