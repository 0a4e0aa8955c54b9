package opennebula

import (
	"encoding/xml"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// node is an XML element: an object, its template or an attribute. Templates
// travel as XML because OpenNebula's own syntax cannot spell every text.
type node struct {
	XMLName  xml.Name
	Text     string `xml:",chardata"`
	Children []node `xml:",any"`
}

func single(name, text string) node { return node{XMLName: xml.Name{Local: name}, Text: text} }

func parent(name string, children ...node) node {
	return node{XMLName: xml.Name{Local: name}, Children: children}
}

func vector(name string, values map[string]string) node {
	n := parent(name)
	for _, key := range slices.Sorted(maps.Keys(values)) {
		n.Children = append(n.Children, single(key, values[key]))
	}
	return n
}

func (n node) name() string { return n.XMLName.Local }

// all returns the elements at a path such as "AR_POOL/AR".
func (n node) all(path string) []node {
	first, rest, deeper := strings.Cut(path, "/")
	var found []node
	for _, child := range n.Children {
		switch {
		case child.name() != first:
		case deeper:
			found = append(found, child.all(rest)...)
		default:
			found = append(found, child)
		}
	}
	return found
}

// child returns the first element at path, or an empty one.
func (n node) child(path string) node {
	if found := n.all(path); len(found) > 0 {
		return found[0]
	}
	return node{}
}

func (n node) text(path string) string { return n.child(path).Text }

// number returns -1, OpenNebula's "none", where path holds no number.
func (n node) number(path string) int {
	if numbers := n.numbers(path); len(numbers) > 0 {
		return numbers[0]
	}
	return -1
}

func (n node) numbers(path string) []int {
	var numbers []int
	for _, child := range n.all(path) {
		if i, err := strconv.Atoi(child.Text); err == nil {
			numbers = append(numbers, i)
		}
	}
	return numbers
}

func (n node) id() int { return n.number("ID") }

// values returns the children that hold text.
func (n node) values() map[string]string {
	values := map[string]string{}
	for _, child := range n.Children {
		if len(child.Children) == 0 {
			values[child.name()] = child.Text
		}
	}
	return values
}

func (n node) equal(other node) bool {
	return n.Text == other.Text && maps.Equal(n.values(), other.values())
}

func (n node) xml() string {
	var content strings.Builder
	for _, child := range n.Children {
		content.WriteString(child.xml())
	}
	switch {
	case len(n.Children) > 0:
	case n.Text == "":
		content.WriteString("<![CDATA[]]>") // The daemon ignores an element with nothing in it.
	default:
		content.WriteString(escape(n.Text))
	}
	return "<" + n.name() + ">" + content.String() + "</" + n.name() + ">"
}

// document returns attributes in the form in which calls take a template.
func document(attributes ...node) string { return parent("TEMPLATE", attributes...).xml() }

func escape(text string) string {
	var b strings.Builder
	_ = xml.EscapeText(&b, []byte(text)) // A Builder never fails.
	return b.String()
}

// sendable reports whether a call can carry text. XML has no control characters,
// and the daemon's XML-RPC library stops at Unicode's Basic Multilingual Plane.
func sendable(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool {
		return (r < ' ' && r != '\t' && r != '\n' && r != '\r') || r > 0xFFFD
	})
}
