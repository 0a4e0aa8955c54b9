package opennebula

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/oneform-go/oneform/pkg/diag"
)

// converter turns one object's template into attributes, and collects what
// OpenNebula could not hold. Its messages quote keys, never values.
type converter struct {
	subject string
	faults  *diag.List
}

func (c converter) fail(key, problem, remedy string) {
	*c.faults = append(*c.faults, diag.Errorf("%s: %q %s", c.subject, key, problem).Fix("%s", remedy))
}

// attributes converts a JSON object. A list repeats its key, null is left
// out, and so are the name and id, which are not the template's to set.
func (c converter) attributes(template json.RawMessage) []node {
	var object map[string]any
	decoder := json.NewDecoder(bytes.NewReader(template))
	decoder.UseNumber()
	if len(template) > 0 && decoder.Decode(&object) != nil {
		c.fail("template", "is not a mapping", "write it as attribute: value")
	}
	var attributes []node
	for _, key := range slices.Sorted(maps.Keys(object)) {
		name := c.key(key)
		if name == markKey || name == pendingKey {
			c.fail(key, "is reserved for oneform's mark", "use tags instead")
		}
		if name == "NAME" || name == "ID" {
			continue
		}
		items, ok := object[key].([]any)
		if !ok {
			items = []any{object[key]}
		}
		for _, item := range items {
			if fields, ok := item.(map[string]any); ok {
				if values := c.fields(key+".", fields); len(values) > 0 {
					attributes = append(attributes, vector(name, values))
				}
			} else if item != nil {
				attributes = append(attributes, single(name, c.scalar(key, item)))
			}
		}
	}
	return attributes
}

func (c converter) fields(prefix string, fields map[string]any) map[string]string {
	values := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		name := c.key(key)
		if _, twice := values[name]; twice {
			c.fail(prefix+key, "is given twice", "OpenNebula ignores the case of keys; keep one")
		}
		if fields[key] != nil {
			values[name] = c.scalar(prefix+key, fields[key])
		}
	}
	return values
}

func (c converter) key(key string) string {
	name := attributeName(key)
	if name != strings.ToUpper(key) {
		c.fail(key, "cannot name an OpenNebula attribute", "use letters, digits and _, and no digit first")
	}
	return name
}

func (c converter) scalar(key string, value any) string {
	switch value := value.(type) {
	case string:
		return c.text(key, value)
	case json.Number:
		return value.String()
	case bool:
		// YAML reads a bare yes as true, and OpenNebula takes only YES for true.
		if value {
			return "YES"
		}
		return "NO"
	}
	c.fail(key, "is nested too deeply for OpenNebula", "give text, a number or a boolean")
	return ""
}

// text returns a value as the daemon will keep it: trimmed, with \n line ends.
func (c converter) text(key, value string) string {
	if !sendable(value) {
		c.fail(key, "holds a character that OpenNebula cannot store", "remove control characters, and those past U+FFFD such as emoji")
	}
	// The daemon stores values in CDATA sections and does not escape their end,
	// so it would read what follows as attributes.
	if strings.Contains(value, "]]>") {
		c.fail(key, `holds "]]>", which OpenNebula cannot store`, "remove it")
	}
	return strings.Trim(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(value), " \t\n")
}

// attributeName returns the nearest name that both XML and OpenNebula's
// template syntax accept.
func attributeName(key string) string {
	name := strings.Map(func(r rune) rune {
		if (r >= 'A' && r <= 'Z') || (r >= '0' && r <= '9') {
			return r
		}
		return '_'
	}, strings.ToUpper(key))
	if name == "" || name[0] <= '9' {
		return "_" + name
	}
	return name
}

// take splits off the attributes with a given name.
func take(attributes []node, name string) (taken, rest []node) {
	for _, a := range attributes {
		if a.name() == name {
			taken = append(taken, a)
		} else {
			rest = append(rest, a)
		}
	}
	return taken, rest
}
