package jinja

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// fields hands out the arguments of str.format.
type fields struct {
	arguments
	next     int
	numbered bool
}

// braces is Python's str.format.
func (s *state) braces(format Text, args *fields) Text {
	s.enter()
	defer s.leave()
	var b Builder
	for at := 0; at < len(format.S); {
		rest := format.S[at:]
		n := strings.IndexAny(rest, "{}")
		if n < 0 {
			n = len(rest)
		}
		if n > 0 {
			s.add(&b, format.Slice(at, at+n))
			at += n
			continue
		}
		if len(rest) > 1 && rest[1] == rest[0] {
			s.add(&b, format.Slice(at, at+1))
			at += 2
			continue
		}
		for open := 0; n == 0 || open > 0; n++ {
			if n == len(rest) || rest[0] == '}' {
				s.fail("the format has an unmatched brace")
			}
			open += strings.Count(rest[n:n+1], "{") - strings.Count(rest[n:n+1], "}")
		}
		s.add(&b, s.field(format.Slice(at+1, at+n-1), args).with(format.markAt(at)&(User|Secret)))
		at += n
	}
	return b.Text()
}

func (s *state) field(field Text, args *fields) Text {
	head, _, _ := strings.Cut(field.S, ":")
	name, conversion, converted := strings.Cut(head, "!")
	v := s.fieldValue(name, args)
	switch {
	case conversion == "s":
		v = s.str(v)
	case conversion == "r":
		v = s.repr(v)
	case converted:
		s.unsupported("this conversion in a format")
	}
	options := s.braces(field.Slice(min(len(head)+1, len(field.S)), len(field.S)), args)
	if options.S == "" {
		return s.str(v)
	}
	f, text := s.braceSpec(options.S, isNumber(v)), Text{}
	switch _, whole := asInt(v); {
	case !isNumber(v):
		if f.verb != 0 && f.verb != 's' || f.sign != 0 || f.alternate || f.group != "" || f.align == '=' {
			s.fail("the format does not apply to a value of type %s", typeName(v))
		}
		text = s.formatText(f, s.text(v))
	case f.verb == 's', whole && f.precision >= 0 && strings.IndexByte("\x00bcdoxX", f.verb) >= 0,
		f.group == "," && strings.IndexByte("boxX", f.verb) >= 0, f.verb == 'c' && (f.sign != 0 || f.alternate || f.group != ""):
		s.fail("the format does not apply to a value of type %s", typeName(v))
	default:
		if whole && f.verb == 0 {
			f.verb = 'd'
		}
		text = s.formatNumber(f, v)
	}
	return text.with(options.Mark() & (User | Secret))
}

func (s *state) fieldValue(name string, args *fields) Value {
	name, path, _ := strings.Cut(name, "[")
	index, err := strconv.Atoi(name)
	if name == "" {
		index, err = args.next, nil
		args.next++
	} else if err == nil {
		args.numbered = true
	}
	var v Value
	found := err == nil && index >= 0 && index < len(args.values) && (!args.numbered || args.next == 0)
	if found {
		v = args.values[index]
	}
	s.spend(len(args.names))
	for i, key := range args.names {
		if err != nil && s.text(key).S == name {
			v, found = args.named[i], true
		}
	}
	for part := range strings.SplitSeq(strings.TrimSuffix(path, "]"), "][") {
		if n, err := strconv.Atoi(part); found && err == nil && n >= 0 {
			v, found = s.ownItem(v, Int(n))
		} else if found && path != "" {
			v, found = s.ownItem(v, plain(part))
		}
	}
	if !found {
		s.fail("a field of the format has no argument, or reads an attribute, which is not supported")
	}
	return v
}

func (s *state) braceSpec(text string, number bool) spec {
	f, c := spec{precision: -1}, &cursor{text: text}
	_, c.at = utf8.DecodeRuneInString(text)
	if f.align = c.take("<>^="); f.align != 0 {
		f.fill = text[:c.at-1]
	} else {
		c.at = 0
		f.align = c.take("<>^=")
	}
	f.sign, f.alternate = c.take("+- "), c.take("#") != 0
	if f.fill == "" {
		if f.fill = " "; c.take("0") != 0 {
			if f.fill = "0"; f.align == 0 && number {
				f.align = '='
			}
		}
	}
	if f.align == 0 && number {
		f.align = '>'
	}
	f.width = c.number()
	if group := c.take(",_"); group != 0 {
		f.group = string(group)
	}
	if c.take(".") != 0 {
		start := c.at
		if f.precision = c.number(); c.at == start {
			s.fail("the format lacks its precision")
		}
	}
	if f.verb = c.take("sbcdoxXeEfFgG%"); c.at < len(text) {
		s.unsupported("this format specification")
	}
	return f
}
