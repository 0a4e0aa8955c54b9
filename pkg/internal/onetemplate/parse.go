// Package onetemplate reads and writes OpenNebula's template syntax:
//
//	NAME = "a value"   # a comment
//	AR = [ TYPE = IP4, IP = "10.0.0.1" ]
package onetemplate

import (
	"fmt"
	"strings"
)

// MaxSize is the longest text that Parse reads, in bytes.
const MaxSize = 1 << 20

const (
	blanks = " \t\r"
	// cdataEnd is refused by OpenNebula, which keeps every value in a CDATA section.
	cdataEnd = "]]>"
	// bareEnds are the characters that a value without quotes cannot hold.
	bareEnds = blanks + "\n=#,[]"
)

// Attribute is a name with one value, or with a vector of named values.
type Attribute struct {
	Name  string
	Value string
	// Vector is nil for a single value.
	Vector map[string]string
}

// Template is attributes in order. A name may repeat.
type Template []Attribute

// Vector returns the first vector with that upper-case name.
func (t Template) Vector(name string) (map[string]string, bool) {
	for _, attribute := range t {
		if attribute.Name == name && attribute.Vector != nil {
			return attribute.Vector, true
		}
	}
	return nil, false
}

// Parse reads text as OpenNebula does: names become upper case, the first of
// two equal names in a vector wins, and \" is the only escape. It also accepts
// CRLF and a comma before a closing bracket.
//
// With an error, which names the line and quotes nothing, it returns what came
// before the fault, the start of an unfinished vector included.
func Parse(text string) (Template, error) {
	if len(text) > MaxSize {
		return nil, fmt.Errorf("the text is longer than %d MiB", MaxSize>>20)
	}
	p := parser{text: text, rest: text}
	var template Template
	for p.skipSpace(); p.rest != ""; p.skipSpace() {
		attribute, err := p.attribute()
		if err == nil || len(attribute.Vector) > 0 {
			template = append(template, attribute)
		}
		if err != nil {
			return template, err
		}
	}
	return template, nil
}

type parser struct{ text, rest string }

func (p *parser) attribute() (attribute Attribute, err error) {
	if attribute.Name, err = p.name(); err != nil {
		return attribute, err
	}
	switch {
	case p.rest == "" || p.take("\n"):
	case p.take("["):
		attribute.Vector = map[string]string{}
		err = p.vector(attribute.Vector)
	default:
		attribute.Value, err = p.value()
	}
	return attribute, err
}

func (p *parser) vector(into map[string]string) error {
	for p.skipSpace(); !p.take("]"); p.skipSpace() {
		name, err := p.name()
		if err != nil {
			return err
		}
		value, err := p.value()
		if err != nil {
			return err
		}
		if _, repeated := into[name]; !repeated {
			into[name] = value
		}
		if p.skipSpace(); !p.take(",") && !strings.HasPrefix(p.rest, "]") {
			return p.fault("expected a comma or ] after a value")
		}
	}
	return nil
}

// name reads up to the first character of the value.
func (p *parser) name() (string, error) {
	after := strings.TrimLeftFunc(p.rest, inName)
	name := p.rest[:len(p.rest)-len(after)]
	if name == "" {
		return "", p.fault("expected a name of letters, digits and _")
	}
	if p.rest = strings.TrimLeft(after, blanks); !p.take("=") {
		return "", p.fault("expected = after a name")
	}
	p.rest = strings.TrimLeft(p.rest, blanks)
	return strings.ToUpper(name), nil
}

// value reads the longer of a quoted and a bare value, as OpenNebula's lexer does.
func (p *parser) value() (string, error) {
	bare := strings.IndexAny(p.rest, bareEnds)
	if bare < 0 {
		bare = len(p.rest)
	}
	if bare == 0 {
		return "", p.fault(`expected a value; an empty one is written ""`)
	}
	length, value := bare, p.rest[:bare]
	if quoted := quotedLength(p.rest); quoted >= bare {
		length, value = quoted, p.rest[1:quoted-1]
	} else if quoted == 0 && p.rest[0] == '"' {
		return "", p.fault("a quote is never closed")
	}
	if strings.Contains(value, cdataEnd) || strings.ContainsRune(value, 0) {
		return "", p.fault("a value cannot hold " + cdataEnd + " or a NUL")
	}
	p.rest = p.rest[length:]
	return strings.ReplaceAll(value, `\"`, `"`), nil
}

// quotedLength is the length of the quoted value that starts text, or 0. It ends
// at the first quote with no backslash before it, or else at the last quote.
func quotedLength(text string) (length int) {
	if text[0] != '"' {
		return 0
	}
	for i := 1; i < len(text); i++ {
		if text[i] == '"' {
			if length = i + 1; text[i-1] != '\\' {
				break
			}
		}
	}
	return length
}

func (p *parser) skipSpace() {
	for {
		if p.rest = strings.TrimLeft(p.rest, blanks+"\n"); !p.take("#") {
			return
		}
		_, p.rest, _ = strings.Cut(p.rest, "\n")
	}
}

func (p *parser) take(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

func (p *parser) fault(summary string) error {
	read := p.text[:len(p.text)-len(p.rest)]
	if p.rest == "" {
		read, summary = strings.TrimRight(read, blanks+"\n"), summary+", but the text ends"
	}
	return fmt.Errorf("line %d: %s", 1+strings.Count(read, "\n"), summary)
}

func inName(r rune) bool {
	return r == '_' || '0' <= r && r <= '9' || 'A' <= r && r <= 'Z' || 'a' <= r && r <= 'z'
}
