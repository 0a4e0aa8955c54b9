package jinja

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// stringOf converts v to a string, and leaves a string as it is.
func (s *state) stringOf(v Value) Value { return like(v, s.str(v)) }

func (s *state) defineTextFilters() {
	filter := func(names, params string, f func(v Value, p []Value) Value) { s.define(s.filters, names, params, f) }
	for _, name := range []string{"upper", "lower", "capitalize"} {
		s.filters[name] = func(v Value, a arguments) Value { return s.methods["str."+name](s.stringOf(v), a) }
	}
	for _, name := range []string{"pprint", "random", "striptags", "urlize", "wordwrap", "xmlattr"} {
		s.filters[name] = func(Value, arguments) Value { return s.unsupported("the filter %s", name) }
	}
	filter("string", "", func(v Value, _ []Value) Value { return s.stringOf(v) })
	filter("safe", "", func(v Value, _ []Value) Value { return markup{s.str(v)} })
	filter("escape e", "", func(v Value, _ []Value) Value { return s.escape(v) })
	filter("forceescape", "", func(v Value, _ []Value) Value { return s.escape(s.str(v)) })
	filter("trim", "chars?", func(v Value, p []Value) Value { return like(v, s.strip(s.str(v), p[0], true, true)) })
	filter("indent", "width? first? blank?", s.indent)
	filter("truncate", "length? killwords? end? leeway?", s.truncateText)
	filter("urlencode", "", s.urlencode)
	filter("center", "width?", func(v Value, p []Value) Value {
		return like(v, s.center(s.str(v), Text{S: " "}, s.integer(or(p[0], Int(80)))))
	})
	filter("title", "", func(v Value, _ []Value) Value {
		return s.recase(s.str(v), func(before, _ rune) byte {
			return pick(before < 0 || isSpace(before) || strings.ContainsRune("-({[<", before), 'u', 'l')
		})
	})
	filter("wordcount", "", func(v Value, _ []Value) Value {
		return mark(Int(len(strings.FieldsFunc(s.str(v).S, func(r rune) bool { return !isWord(r) }))), marks(v))
	})
	filter("replace", "old new count?", func(v Value, p []Value) Value {
		count := -1
		if !unset(p[2]) {
			count = s.integer(p[2])
		}
		return s.replace(s.str(v), s.str(p[0]).S, s.str(p[1]), count)
	})
	filter("default d", "default_value? boolean?", func(v Value, p []Value) Value {
		if is[undefined](v) || flag(p[1]) && !truth(v) {
			return or(p[0], plain(""))
		}
		return v
	})
	filter("attr", "name", func(v Value, p []Value) Value {
		if found, ok := s.ownAttribute(s.defined(v), p[0]); ok {
			return found
		}
		return missing(v, p[0])
	})
	filter("tojson", "indent?", func(v Value, p []Value) Value {
		var b Builder
		if unset(p[0]) {
			s.writeJSON(&b, v, "", "")
			return markup{literal(b.Text())}
		}
		indent := s.indentation(p[0])
		if strings.Trim(indent.S, " \t") != "" {
			s.unsupported("indenting JSON with anything but spaces and tabs")
		}
		s.writeJSON(&b, v, "\n", indent.S)
		return markup{literal(b.Text())}
	})
	s.filters["format"] = func(v Value, a arguments) Value {
		switch {
		case len(a.names) == 0:
			return s.binary("%", s.stringOf(v), tuple(a.values...))
		case len(a.values) > 0:
			s.fail("format takes positional or keyword arguments, not both")
		}
		return s.binary("%", s.stringOf(v), s.update(&Dict{}, a))
	}
}

func (s *state) indentation(width Value) Text {
	if t, ok := asText(width); ok {
		return t
	}
	return s.text(s.repeat(plain(" "), max(0, s.integer(width))))
}

func (s *state) indent(v Value, p []Value) Value {
	t, indent := s.text(v), s.indentation(or(p[0], Int(4)))
	var b Builder
	if flag(p[1]) {
		s.add(&b, indent)
	}
	var lastBreak Mark
	s.lines(t.S+"\n", func(start, end, _ int) {
		if start > 0 {
			b.Add("\n", lastBreak)
			switch {
			case start == end && !flag(p[2]):
			case lastBreak != 0 && strings.Trim(indent.S, " ") == "":
				s.add(&b, indent.with(lastBreak|Indent))
			default:
				s.add(&b, indent.with(lastBreak))
			}
		}
		s.add(&b, t.Slice(start, end))
		lastBreak = t.markAt(end)
	})
	return like(v, b.Text())
}

func (s *state) truncateText(v Value, p []Value) Value {
	length, end, leeway := s.integer(or(p[0], Int(255))), or(p[2], plain("...")), 5
	if !unset(p[3]) {
		leeway = s.integer(p[3])
	}
	if length < s.length(end) || leeway < 0 {
		s.fail("truncate needs a length that holds its end, and a leeway of 0 or more")
	}
	if s.length(v) <= length+leeway {
		return v
	}
	kept := s.slice(v, nil, Int(length-s.length(end)), nil)
	if !flag(p[1]) {
		kept = s.items(s.split(kept, plain(" "), 1, true))[0]
	}
	return s.binary("+", kept, end)
}

func (s *state) urlencode(v Value, _ []Value) Value {
	quote := func(v Value, query bool) Value {
		return s.mapped(s.str(v), 0, func(r rune) string {
			if r < utf8.RuneSelf && (isWord(r) || strings.ContainsRune(".-~", r)) || r == '/' && !query {
				return ""
			} else if r == ' ' && query {
				return "+"
			}
			return "%" + strings.ReplaceAll(fmt.Sprintf("% X", string(r)), " ", "%")
		})
	}
	if d, ok := v.(*Dict); ok {
		v = List(s.pairs(d))
	}
	if !is[*list](v) && !is[*iterator](v) {
		return quote(v, false)
	}
	items := s.items(v)
	for i, item := range items {
		pair := s.items(item)
		if len(pair) != 2 {
			s.fail("urlencode takes a string, a dict or pairs")
		}
		items[i] = s.join([]Value{quote(pair[0], true), quote(pair[1], true)}, Text{S: "="})
	}
	return s.join(items, Text{S: "&"})
}
