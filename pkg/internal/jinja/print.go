package jinja

import (
	"fmt"
	"math/big"
	"strings"
	"unicode"
	"unicode/utf16"
)

// str is Python's str().
func (s *state) str(v Value) Text {
	switch t := v.(type) {
	case Text, markup:
		return s.text(t)
	case undefined:
		return Text{}
	case *list, *Dict:
		return s.repr(v)
	}
	return Marked(s.scalar(v), marks(v))
}

func (s *state) scalar(v Value) string {
	switch t := bare(v).(type) {
	case nil:
		return "None"
	case bool:
		if t {
			return "True"
		}
		return "False"
	case *big.Int:
		s.spend(t.BitLen() / 16)
		return t.String()
	case float64:
		return FormatFloat(t)
	case undefined:
		return "Undefined"
	case *iterator:
		s.refuse("add | list or | join", "a generator cannot be printed")
	case *function:
		s.refuse("call it with (), or read a key of that name with ['…']", "a function or method cannot be printed")
	}
	s.unsupported("printing a %s", typeName(v))
	return ""
}

// literal marks the printed form of data that holds marked text.
func literal(t Text) Text {
	if t.Spans == nil {
		return t
	}
	return t.with(Literal)
}

// mapped replaces the characters of t for which replace returns any text, and
// adds extra to the marks of users' and sensitive text.
func (s *state) mapped(t Text, extra Mark, replace func(rune) string) Text {
	var out Builder
	for part, m := range t.Parts {
		var b strings.Builder
		s.spend(len(part) / 4)
		for _, r := range part {
			if with := replace(r); with != "" {
				b.WriteString(with)
			} else {
				b.WriteRune(r)
			}
		}
		if extra != 0 && m&(User|Secret) != 0 {
			m = m&^(Indent|Quoting) | extra
		}
		s.add(&out, Marked(b.String(), m))
	}
	return out.Text()
}

func (s *state) repr(v Value) Text {
	var b Builder
	s.writeRepr(&b, v)
	return literal(b.Text())
}

func (s *state) writeRepr(b *Builder, v Value) {
	s.enter()
	defer s.leave()
	switch t := v.(type) {
	case markup:
		b.Add("Markup(", 0)
		s.writeRepr(b, t.Text)
		b.Add(")", 0)
	case Text:
		quote := '\''
		if strings.Contains(t.S, "'") && !strings.Contains(t.S, `"`) {
			quote = '"'
		}
		b.Add(string(quote), 0)
		s.add(b, s.mapped(t, Escaped, func(r rune) string {
			if i := strings.IndexRune("\n\r\t", r); i >= 0 {
				return `\` + "nrt"[i:i+1]
			} else if r == quote || r == '\\' {
				return `\` + string(r)
			} else if !unicode.IsPrint(r) {
				return pythonEscape(r)
			}
			return ""
		}))
		b.Add(string(quote), 0)
	case *Dict:
		b.Add("{", 0)
		for i, key := range t.keys {
			if i > 0 {
				b.Add(", ", 0)
			}
			s.writeRepr(b, key)
			b.Add(": ", 0)
			s.writeRepr(b, t.values[i])
		}
		b.Add("}", 0)
	case *list:
		items, open, shut := t.items, "[", "]"
		switch kind := typeName(t); {
		case kind == "range":
			if items, open, shut = t.bounds, "range(", ")"; items == nil {
				s.unsupported("printing a slice of a range")
			}
		case kind == "tuple" && len(items) == 1:
			open, shut = "(", ",)"
		case kind == "tuple":
			open, shut = "(", ")"
		case t.isView():
			open, shut = kind+"([", "])"
		}
		b.Add(open, 0)
		for i, item := range items {
			if i > 0 {
				b.Add(", ", 0)
			}
			s.writeRepr(b, item)
		}
		b.Add(shut, 0)
	default:
		s.add(b, Marked(s.scalar(v), marks(v)))
	}
}

func jsonEscape(r rune) string {
	switch i := strings.IndexRune("\"\\\n\r\t\b\f", r); {
	case i >= 0:
		return `\` + `"\nrtbf`[i:i+1]
	case r > 0xffff:
		high, low := utf16.EncodeRune(r)
		return fmt.Sprintf(`\u%04x\u%04x`, high, low)
	case r < ' ' || r > '~' || strings.ContainsRune("<>&'", r):
		return fmt.Sprintf(`\u%04x`, r)
	}
	return ""
}

// writeJSON is the tojson filter. newline is empty for one line, and otherwise
// a line break with the present indentation.
func (s *state) writeJSON(b *Builder, v Value, newline, indent string) {
	s.enter()
	defer s.leave()
	each := func(brackets string, items []Value, write func(item Value, newline string)) {
		b.Add(brackets[:1], 0)
		inner, separator := newline+indent, ","
		if newline == "" {
			separator = ", "
		}
		for i, item := range items {
			if i > 0 {
				b.Add(separator, 0)
			}
			s.add(b, Text{S: inner})
			write(item, inner)
		}
		if len(items) > 0 {
			s.add(b, Text{S: newline})
		}
		b.Add(brackets[1:], 0)
	}
	switch typeName(v) {
	case "str":
		b.Add(`"`, 0)
		s.add(b, s.mapped(s.text(v), Escaped, jsonEscape))
		b.Add(`"`, 0)
	case "list", "tuple":
		each("[]", s.items(v), func(item Value, inner string) { s.writeJSON(b, item, inner, indent) })
	case "dict":
		each("{}", s.sorted(s.items(v), func(v Value) Value { return v }, false), func(key Value, inner string) {
			name := key
			if typeName(key) != "str" {
				name = s.jsonScalar(key)
			}
			s.writeJSON(b, name, inner, indent)
			b.Add(": ", 0)
			s.writeJSON(b, s.item(v, key), inner, indent)
		})
	default:
		s.add(b, s.jsonScalar(v))
	}
}

func (s *state) jsonScalar(v Value) Text {
	if v != nil && !isNumber(v) {
		s.wrongType("data that JSON can hold", v)
	}
	text := s.scalar(v)
	names := []string{"None", "null", "True", "true", "False", "false", "nan", "NaN", "inf", "Infinity", "-inf", "-Infinity"}
	for i := 0; i < len(names); i += 2 {
		if text == names[i] {
			text = names[i+1]
		}
	}
	return Marked(text, marks(v))
}

// escape is the filter of that name.
func (s *state) escape(v Value) Value {
	if is[markup](v) {
		return v
	}
	return markup{s.mapped(s.str(v), 0, func(r rune) string {
		return [...]string{"", "&amp;", "&lt;", "&gt;", "&#39;", "&#34;"}[1+strings.IndexRune(`&<>'"`, r)]
	})}
}
