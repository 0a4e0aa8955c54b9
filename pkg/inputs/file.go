package inputs

import (
	"bytes"
	"path"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/textfile"
)

// ParseFile reads a file of values, in their order. The extension of name picks
// JSON, YAML or HCL (.tfvars); with any other name, such as "-" for standard
// input, the text does. OneForm's user_inputs_values and connection_values are
// unwrapped. Values may come with warnings, which the caller must show.
func ParseFile(name string, data []byte) ([]Value, diag.List) {
	if name == "-" {
		name = "standard input"
	}
	if len(data) > maxBytes {
		return nil, diag.List{tooLarge("the file").At(name, 0)}
	}
	data, faults := textfile.Decode(name, data)
	if faults != nil {
		return nil, faults
	}
	root, faults := readFile(name, data)
	switch {
	case faults != nil:
		return nil, inFile(name, faults)
	case root.kind == nullKind:
		return nil, diag.List{diag.Warningf("the file holds no values").At(name, 0).Fix("check that it is the right file")}
	case root.kind != mapKind:
		return nil, diag.List{diag.Errorf("the file does not map input names to values").At(name, root.line).
			Fix(`write name: value in YAML, name = "value" in .tfvars or {"name": "value"} in JSON`)}
	}
	root, faults = unwrap(root)
	if faults = inFile(name, faults); faults.HasErrors() {
		return nil, faults
	}
	values := make([]Value, len(root.keys))
	for i, key := range root.keys {
		values[i] = Value{Name: key, tree: root.items[i], file: name}
	}
	return values, faults
}

func readFile(name string, data []byte) (*node, diag.List) {
	start := skipComments(data)
	if len(start) == 0 {
		return &node{}, nil
	}
	if bytes.HasPrefix(start, []byte("```")) {
		return nil, diag.List{diag.Errorf("the file starts with a Markdown code fence").At("", 1).Fix("remove the ``` lines")}
	}
	switch strings.ToLower(path.Ext(name)) {
	case ".json":
		return readJSON(data, 0)
	case ".yaml", ".yml":
		return readYAML(data)
	case ".tfvars", ".hcl":
		return readTFVars(data)
	}
	if rest, ok := bytes.CutPrefix(start, []byte("{")); ok && bytes.HasPrefix(skipComments(rest), []byte(`"`)) {
		return readJSON(data, 0)
	}
	if key, _, ok := bytes.Cut(start, []byte("=")); ok && len(key) < 256 && hclsyntax.ValidIdentifier(string(bytes.TrimSpace(key))) {
		return readTFVars(data)
	}
	return readYAML(data)
}

func skipComments(data []byte) []byte {
	for {
		data = bytes.TrimLeft(data, " \t\r\n")
		size := commentSize(data)
		if size <= 0 {
			return data
		}
		data = data[size:]
	}
}

func isWrapper(key string) bool {
	return key == "user_inputs_values" || key == "connection_values"
}

// unwrap lifts the values out of OneForm's request body. The body's other
// fields are not inputs, even where an input has the same name.
func unwrap(root *node) (*node, diag.List) {
	wrapper := ""
	for _, key := range root.keys {
		if isWrapper(key) {
			wrapper = key
		}
	}
	if wrapper == "" {
		return root, nil
	}
	var b builder
	flat, seen := &node{kind: mapKind}, map[string]int{}
	for i, key := range root.keys {
		switch item := root.items[i]; {
		case isWrapper(key):
			if item.kind != mapKind && item.kind != nullKind {
				b.fail(diag.Errorf("%s does not map input names to values", key).At("", item.line).Fix("make it an object"))
			}
			for j, name := range item.keys {
				b.put(flat, seen, name, item.items[j].line, 0, item.items[j])
			}
		case key == "name", key == "description":
			b.fail(diag.Warningf("%q beside %s is not an input, and is not used", key, wrapper).At("", item.line).
				Fix("give it on the command line, or move it into %s if it is an input", wrapper))
		case key == "driver", key == "deployment_type", key == "provider_id":
			// To go on would create something other than what the file describes.
			b.fail(diag.Errorf("%q beside %s is not an input", key, wrapper).At("", item.line).
				Fix("remove it, and name the driver, --deployment and --provider on the command line"))
		default:
			b.put(flat, seen, key, item.line, 0, item)
		}
	}
	return flat, b.faults
}
