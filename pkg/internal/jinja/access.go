package jinja

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// pythonOnly lists the attributes that Python has and this package has not.
// Reading one is an error, where any other unknown attribute is undefined.
func pythonOnly(kind string) string {
	switch kind {
	case "str":
		return " encode maketrans translate isidentifier isprintable striptags unescape "
	case "int", "bool", "float":
		return " as_integer_ratio bit_count bit_length conjugate denominator from_bytes from_number fromhex hex imag is_integer numerator real to_bytes "
	case "dict":
		return " fromkeys "
	case "range":
		return " start stop step count index "
	case "function":
		return " name arguments caller catch_kwargs catch_varargs super "
	case "dict_keys", "dict_items", "dict_values":
		return " isdisjoint mapping "
	}
	return ""
}

// ownAttribute is Python's getattr.
func (s *state) ownAttribute(v, key Value) (Value, bool) {
	name, kind := s.text(key).S, typeName(v)
	if strings.HasPrefix(name, "__") && strings.HasSuffix(name, "__") || strings.Contains(pythonOnly(kind), " "+name+" ") {
		if d, ok := v.(*Dict); !ok || name == "fromkeys" || !s.contains(d, key) {
			s.unsupported("the attribute %s of a %s", shown(key), kind)
		}
	}
	switch t := v.(type) {
	case *loop:
		return s.loopAttribute(t, name)
	case *object:
		found, ok := t.attrs[name]
		return found, ok
	case *list:
		if i := slices.Index([]string{"grouper", "list"}, name); i >= 0 && t.kind == "group" {
			return t.items[i], true
		}
	}
	method, ok := s.methods[kind+"."+name]
	if !ok {
		return nil, false
	}
	if is[markup](v) && oneOf(name, "join", "replace", "format", "format_map", "center", "ljust", "rjust") {
		s.unsupported("%s() on the result of tojson, safe or escape", name)
	}
	return &function{func(a arguments) Value { return method(v, a) }}, true
}

// ownItem is Python's v[key].
func (s *state) ownItem(v, key Value) (Value, bool) {
	if d, ok := v.(*Dict); ok {
		if hash, ok := s.hash(key); ok {
			return d.get(hash)
		}
	}
	if _, ok := asInt(key); !ok {
		return nil, false
	}
	var items []Value
	if l, ok := v.(*list); ok && !l.isView() {
		items = l.items
	} else if _, ok := asText(v); ok {
		items = s.items(v)
	}
	i := s.integer(key)
	if i < 0 {
		i += len(items)
	}
	if i < 0 || i >= len(items) {
		return nil, false
	}
	if is[markup](v) {
		return markup{s.text(items[i])}, true
	}
	return items[i], true
}

func missing(v, key Value) Value {
	return undefined{"the " + typeName(v) + " has no attribute or item " + shown(key)}
}

func (s *state) attribute(v, key Value) Value {
	if found, ok := s.ownAttribute(s.defined(v), key); ok {
		return found
	}
	if found, ok := s.ownItem(v, key); ok {
		return found
	}
	return missing(v, key)
}

func (s *state) item(v, key Value) Value {
	if found, ok := s.ownItem(s.defined(v), key); ok {
		return found
	}
	if _, ok := asText(key); ok {
		return s.attribute(v, key)
	}
	return missing(v, key)
}

// items returns a copy of what a loop over v would see.
func (s *state) items(v Value) []Value {
	var items []Value
	switch t := v.(type) {
	case undefined:
	case *list:
		items = t.items
	case *Dict:
		items = t.keys
	case *iterator:
		items, t.items = t.items, nil
	case Text, markup:
		text := s.text(v)
		s.roomFor(utf8.RuneCountInString(text.S))
		for i, r := range text.S {
			items = append(items, Marked(string(r), text.markAt(i)))
		}
	default:
		s.wrongType("a list, dict or string", v)
	}
	s.roomFor(len(items))
	return slices.Clone(items)
}

func (s *state) length(v Value) int {
	switch t := v.(type) {
	case undefined:
		return 0
	case *list:
		return len(t.items)
	case *Dict:
		return len(t.keys)
	case *loop:
		return t.length()
	case Text, markup:
		return utf8.RuneCountInString(s.text(v).S)
	case *iterator:
		s.refuse("add | list before it", "a generator has no length")
	}
	s.wrongType("a list, dict or string", v)
	return 0
}

// bound resolves one end of a slice of n items, between low and low+n.
func (s *state) bound(v Value, n, low, fallback int) int {
	if unset(v) {
		return fallback
	}
	i := s.integer(v)
	if i < 0 {
		i += n
	}
	return min(max(i, low), low+n)
}

func (s *state) slice(v, start, stop, stride Value) Value {
	l, isList := s.defined(v).(*list)
	text, isText := asText(v)
	var items []Value
	switch {
	case isText:
		items = s.items(v)
	case isList && !l.isView():
		items = l.items
	default:
		s.wrongType("a list or string", v)
	}
	n, step := len(items), 1
	if stride != nil {
		step = s.integer(stride)
	}
	from, to := s.bound(start, n, 0, 0), s.bound(stop, n, 0, n)
	if step < 0 {
		from, to = s.bound(start, n, -1, n-1), s.bound(stop, n, -1, -1)
	} else if step == 0 {
		s.fail("the step of a slice is zero")
	}
	var picked []Value
	for i := from; step > 0 && i < to || step < 0 && i > to; i += step {
		picked = append(picked, items[i])
	}
	s.roomFor(len(picked))
	switch {
	case !isText:
		return &list{kind: typeName(l), items: picked}
	case picked == nil:
		return like(v, Marked("", text.Mark()&(User|Secret)))
	}
	return like(v, s.join(picked, Text{}))
}

func (s *state) join(items []Value, separator Text) Text {
	var b Builder
	for i, item := range items {
		if i > 0 {
			s.add(&b, separator)
		}
		s.add(&b, s.str(item))
	}
	return b.Text()
}
