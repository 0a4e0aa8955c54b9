package jinja

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// textMethod defines a method of str. A string result is of the subject's
// kind, and a number or a boolean is as sensitive as the subject.
func (s *state) textMethod(name, params string, f func(t Text, p []Value) Value) {
	s.define(s.methods, "str."+name, params, func(v Value, p []Value) Value {
		result := f(s.text(v), p)
		if t, ok := result.(Text); ok {
			return like(v, t)
		}
		return mark(result, marks(v))
	})
}

func (s *state) defineTextMethods() {
	s.defineCaseMethods()
	s.defineSearchMethods()
	for _, side := range []string{"", "l", "r"} {
		s.textMethod(side+"strip", "chars?", func(t Text, p []Value) Value { return s.strip(t, p[0], side != "r", side != "l") })
	}
	for _, side := range []string{"", "r"} {
		s.define(s.methods, "str."+side+"split", "sep? maxsplit?", func(v Value, p []Value) Value {
			return s.split(v, p[0], s.integer(or(p[1], Int(-1))), side == "r")
		})
		s.define(s.methods, "str."+side+"partition", "sep", func(v Value, p []Value) Value {
			parts, empty := s.items(s.split(v, s.text(p[0]), 1, side == "r")), like(v, Marked("", marks(v)&User))
			if len(parts) == 2 {
				return tuple(parts[0], like(v, s.text(p[0]).with(marks(v)&User)), parts[1])
			} else if side == "r" {
				return tuple(empty, empty, v)
			}
			return tuple(v, empty, empty)
		})
	}
	s.define(s.methods, "str.splitlines", "keepends?", func(v Value, p []Value) Value {
		var parts []Value
		t, keep := s.text(v), flag(p[0])
		s.lines(t.S, func(start, end, next int) {
			if keep {
				end = next
			}
			parts = append(parts, like(v, t.Slice(start, end)))
		})
		return List(parts)
	})
	s.textMethod("replace", "old new count?", func(t Text, p []Value) Value {
		return s.replace(t, s.text(p[0]).S, s.text(p[1]), s.integer(or(p[2], Int(-1))))
	})
	s.textMethod("join", "iterable", func(t Text, p []Value) Value {
		items := s.items(p[0])
		for _, item := range items {
			s.text(item)
		}
		return s.join(items, t)
	})
	s.textMethod("removeprefix", "prefix", func(t Text, p []Value) Value {
		return t.Slice(len(t.S)-len(strings.TrimPrefix(t.S, s.text(p[0]).S)), len(t.S))
	})
	s.textMethod("removesuffix", "suffix", func(t Text, p []Value) Value {
		return t.Slice(0, len(strings.TrimSuffix(t.S, s.text(p[0]).S)))
	})
	for _, name := range []string{"center", "ljust", "rjust"} {
		s.textMethod(name, "width fillchar?", func(t Text, p []Value) Value {
			fill, width := s.text(or(p[1], plain(" "))), s.integer(p[0])
			switch gap := max(0, width-s.length(t)); {
			case s.length(fill) != 1:
				return s.fail("the fill must be one character")
			case name == "ljust":
				return s.pad(t, fill, 0, gap)
			case name == "rjust":
				return s.pad(t, fill, gap, 0)
			}
			return s.center(t, fill, width)
		})
	}
	s.textMethod("zfill", "width", func(t Text, p []Value) Value {
		sign := min(1, len(t.S)-len(strings.TrimLeft(t.S, "+-")))
		zeros := s.repeat(plain("0"), max(0, s.integer(p[0])-s.length(t)))
		return s.join([]Value{t.Slice(0, sign), zeros, t.Slice(sign, len(t.S))}, Text{})
	})
	s.textMethod("expandtabs", "tabsize?", func(t Text, p []Value) Value {
		size, column := s.integer(or(p[0], Int(8))), 0
		if size <= 0 {
			return s.replace(t, "\t", Text{}, -1)
		}
		return s.mapped(t, 0, func(r rune) string {
			if column++; r == '\n' || r == '\r' {
				column = 0
			} else if r == '\t' {
				gap := size - (column-1)%size
				column = 0
				return s.text(s.repeat(plain(" "), gap)).S
			}
			return ""
		})
	})
	s.methods["str.format"] = func(v Value, a arguments) Value { return s.braces(s.text(v), &fields{arguments: a}) }
	s.textMethod("format_map", "mapping", func(t Text, p []Value) Value {
		d := s.dict(p[0])
		return s.braces(t, &fields{arguments: arguments{names: d.keys, named: d.values}})
	})
}

func (s *state) defineCaseMethods() {
	title := func(before, _ rune) byte { return pick(isCased(before), 'l', 't') }
	for name, choose := range map[string]func(before, r rune) byte{
		"upper":      func(_, _ rune) byte { return 'u' },
		"lower":      func(_, _ rune) byte { return 'l' },
		"casefold":   func(_, _ rune) byte { return 'f' },
		"capitalize": func(before, _ rune) byte { return pick(before < 0, 't', 'l') },
		"swapcase":   func(_, r rune) byte { return pick(isUpper(r), 'l', 'u') },
		"title":      title,
	} {
		s.textMethod(name, "", func(t Text, _ []Value) Value { return s.recase(t, choose) })
	}
	for name, test := range map[string]func(rune) bool{
		"isalpha": unicode.IsLetter, "isspace": isSpace, "isdecimal": unicode.IsDigit, "isnumeric": unicode.IsNumber,
		"isalnum": func(r rune) bool { return r != '_' && isWord(r) },
		"isdigit": func(r rune) bool {
			if unicode.Is(unicode.No, r) {
				s.unsupported("isdigit on numerals other than decimal digits")
			}
			return unicode.IsDigit(r)
		},
	} {
		s.textMethod(name, "", func(t Text, _ []Value) Value { return t.S != "" && strings.TrimLeftFunc(t.S, test) == "" })
	}
	for name, test := range map[string]func(rune) bool{"islower": isLower, "isupper": isUpper} {
		s.textMethod(name, "", func(t Text, _ []Value) Value {
			return strings.ContainsFunc(t.S, test) && !strings.ContainsFunc(t.S, func(r rune) bool { return isCased(r) && !test(r) })
		})
	}
	s.textMethod("isascii", "", func(t Text, _ []Value) Value { return isASCII(t.S) })
	s.textMethod("istitle", "", func(t Text, _ []Value) Value {
		return strings.ContainsFunc(t.S, isCased) && s.recase(t, title).S == t.S
	})
}

func (s *state) defineSearchMethods() {
	for name, test := range map[string]func(string, string) bool{"startswith": strings.HasPrefix, "endswith": strings.HasSuffix} {
		s.textMethod(name, "affix start? end?", func(t Text, p []Value) Value {
			options := p[:1]
			if typeName(p[0]) == "tuple" {
				options = s.items(p[0])
			}
			text, _, ok := s.window(t, p[1], p[2])
			return slices.ContainsFunc(options, func(v Value) bool { return test(text, s.text(v).S) && ok })
		})
	}
	for name, find := range map[string]func(string, string) int{
		"find": strings.Index, "index": strings.Index, "rfind": strings.LastIndex, "rindex": strings.LastIndex,
	} {
		s.textMethod(name, "sub start? end?", func(t Text, p []Value) Value {
			text, before, ok := s.window(t, p[1], p[2])
			if i := find(text, s.text(p[0]).S); ok && i >= 0 {
				return Int(before + utf8.RuneCountInString(text[:i]))
			} else if strings.HasSuffix(name, "index") {
				s.fail("the substring was not found")
			}
			return Int(-1)
		})
	}
	s.textMethod("count", "sub start? end?", func(t Text, p []Value) Value {
		sub := s.text(p[0]).S
		if text, _, ok := s.window(t, p[1], p[2]); ok {
			return Int(strings.Count(text, sub))
		}
		return Int(0)
	})
}
