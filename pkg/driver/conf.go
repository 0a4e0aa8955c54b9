package driver

import (
	"encoding/json"

	"gopkg.in/yaml.v3"

	"github.com/oneform-go/oneform/pkg/diag"
)

// conf is what driver.conf says.
type conf struct {
	name, description, version string
	fireedge                   json.RawMessage
	incremental                bool
	root                       *yaml.Node
}

func readConf(files snapshot) (conf, diag.List) {
	if !files.isFile(confFile) {
		return conf{}, nil
	}
	text, faults := files.text(confFile)
	if faults.HasErrors() {
		return conf{}, faults
	}
	doc := &document{file: confFile, first: 1}
	root := doc.parse(text)
	if doc.faults.HasErrors() {
		return conf{}, doc.faults
	}
	if root == nil || root.Kind != yaml.MappingNode {
		doc.add(diag.Errorf("driver.conf must be a YAML map").Fix("write lines such as `name: My cloud` and `version: 1.0.0`"), 1)
		return conf{}, doc.faults
	}
	c := conf{
		name:        doc.text(root, "name"),
		description: doc.text(root, "description"),
		version:     doc.text(root, "version"),
		fireedge:    doc.fireedge(root),
		root:        root,
	}
	ansible := doc.mapping(root, "ansible")
	if node := field(ansible, "incremental"); !isNull(node) {
		var ok bool
		if c.incremental, ok = truth(node.Value); !ok {
			doc.add(diag.Errorf("ansible.incremental must be true or false").Fix("write `incremental: true`, or remove the line"), node.Line)
		}
	}
	return c, doc.faults
}

// fireedge returns the console's settings as JSON, or nil if there are none.
func (doc *document) fireedge(parent *yaml.Node) json.RawMessage {
	settings := doc.mapping(parent, "fireedge")
	if settings == nil {
		return nil
	}
	// Colours such as 112233 and 12e345 look like numbers.
	if color := field(settings, "color"); !isNull(color) {
		color.Tag = "!!str"
	}
	return appendJSON(nil, settings)
}
