package onefake

import (
	"encoding/xml"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/oneform-go/oneform/pkg/internal/onetemplate"
)

type element struct {
	XMLName  xml.Name
	Text     string    `xml:",chardata"`
	Inner    string    `xml:",innerxml"`
	Children []element `xml:",any"`
}

type template []onetemplate.Attribute

// parse reads either of the daemon's syntaxes. Like the daemon, it trims values
// and ignores an XML element with nothing in it.
func parse(text string) (template, error) {
	if !strings.HasPrefix(text, "<") {
		t, err := onetemplate.Parse(text)
		if err != nil {
			return nil, fail("Parse error: %v", err)
		}
		return template(t), nil
	}
	var root element
	if xml.Unmarshal([]byte(text), &root) != nil {
		return nil, fail("Parse error: XML Template malformed.")
	}
	var t template
	for _, e := range root.Children {
		a := onetemplate.Attribute{Name: strings.ToUpper(e.XMLName.Local), Value: trim(e.Text)}
		if len(e.Children) > 0 {
			a.Vector = map[string]string{}
		}
		for _, field := range e.Children {
			if field.Inner != "" {
				a.Vector[field.XMLName.Local] = trim(field.Text)
			}
		}
		if e.Inner != "" {
			t = append(t, a)
		}
	}
	return t, nil
}

func trim(text string) string { return strings.Trim(text, " \t\r\n") }

func (t template) get(name string) string {
	for _, a := range t {
		if a.Name == name && a.Vector == nil {
			return a.Value
		}
	}
	return ""
}

func (t template) vectors(name string) []map[string]string {
	var found []map[string]string
	for _, a := range t {
		if a.Name == name && a.Vector != nil {
			found = append(found, maps.Clone(a.Vector))
		}
	}
	return found
}

func (t template) without(names ...string) template {
	return slices.DeleteFunc(slices.Clone(t), func(a onetemplate.Attribute) bool { return slices.Contains(names, a.Name) })
}

func (t template) with(name, value string) template {
	return append(t.without(name), onetemplate.Attribute{Name: name, Value: value})
}

// merged replaces whole attributes. An empty vector only removes.
func (t template) merged(other template) template {
	for _, a := range other {
		t = t.without(a.Name)
	}
	for _, a := range other {
		if a.Vector == nil || len(a.Vector) > 0 {
			t = append(t, a)
		}
	}
	return t
}

func (t template) xml() string {
	var b strings.Builder
	for _, a := range t {
		if a.Vector == nil {
			b.WriteString(field(a.Name, a.Value))
		} else {
			b.WriteString(tag(a.Name, fields(a.Vector)))
		}
	}
	return tag("TEMPLATE", b.String())
}

func tag(name string, content ...string) string {
	return "<" + name + ">" + strings.Join(content, "") + "</" + name + ">"
}

// field, like the daemon, does not escape the end of a CDATA section.
func field(name string, value any) string { return tag(name, "<![CDATA[", fmt.Sprint(value), "]]>") }

func fields(values map[string]string) string {
	var b strings.Builder
	for _, key := range slices.Sorted(maps.Keys(values)) {
		b.WriteString(field(key, values[key]))
	}
	return b.String()
}
