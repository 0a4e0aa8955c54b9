package jinja

import (
	"math/big"
	"slices"
)

func (s *state) defineCollectionMethods() {
	s.defineDictMethods()
	method := func(names, params string, f func(l *list, p []Value) Value) {
		s.define(s.methods, names, params, func(v Value, p []Value) Value {
			l, _ := v.(*list)
			return f(l, p)
		})
	}
	change := func(name, params string, f func(items, p []Value) []Value) {
		method("list."+name, params, func(l *list, p []Value) Value {
			if l.items = f(l.items, p); len(l.items) > maxItems {
				s.roomFor(len(l.items))
			}
			return nil
		})
	}
	index := func(items []Value, v Value) int {
		s.spend(len(items) / 16)
		i := slices.IndexFunc(items, func(item Value) bool { return s.equal(item, v) })
		if i < 0 {
			s.fail("the value is not in the list")
		}
		return i
	}
	change("append", "object", func(items, p []Value) []Value { return append(items, p[0]) })
	change("extend", "iterable", func(items, p []Value) []Value { return append(items, s.items(p[0])...) })
	change("clear", "", func(_, _ []Value) []Value { return nil })
	change("insert", "index object", func(items, p []Value) []Value {
		s.spend(len(items) / 16)
		return slices.Insert(items, s.bound(s.bigInt(p[0]), len(items), 0, 0), p[1])
	})
	change("remove", "value", func(items, p []Value) []Value {
		i := index(items, p[0])
		return slices.Delete(items, i, i+1)
	})
	change("reverse", "", func(items, _ []Value) []Value {
		s.spend(len(items) / 16)
		slices.Reverse(items)
		return items
	})
	s.methods["list.sort"] = func(v Value, a arguments) Value {
		if len(a.values) > 0 {
			s.fail("sort takes only the keyword argument reverse")
		}
		l, _ := v.(*list)
		s.sorted(l.items, func(v Value) Value { return v }, flag(s.bind("sort", "reverse?", a)[0]))
		return nil
	}
	method("list.copy", "", func(l *list, _ []Value) Value { return List(s.items(l)) })
	method("list.pop", "index?", func(l *list, p []Value) Value {
		at := s.bigInt(or(p[0], Int(-1)))
		v, ok := s.ownItem(l, at)
		if !ok {
			s.fail("the index is out of range")
		}
		i := s.bound(at, len(l.items), 0, 0)
		s.spend((len(l.items) - i) / 16)
		l.items = slices.Delete(l.items, i, i+1)
		return v
	})
	method("list.index tuple.index", "value start? stop?", func(l *list, p []Value) Value {
		n := len(l.items)
		from := s.bound(p[1], n, 0, 0)
		return Int(from + index(l.items[from:max(from, s.bound(p[2], n, 0, n))], p[0]))
	})
	method("list.count tuple.count", "value", func(l *list, p []Value) Value {
		return Int(len(slices.DeleteFunc(s.items(l), func(v Value) bool { return !s.equal(v, p[0]) })))
	})
}

func (s *state) pairs(d *Dict) []Value {
	s.roomFor(len(d.keys))
	pairs := make([]Value, len(d.keys))
	for i, key := range d.keys {
		pairs[i] = tuple(key, d.values[i])
	}
	return pairs
}

// current brings the view of a dict up to date, and returns any v.
func (s *state) current(v Value) Value {
	if l, ok := v.(*list); ok && l.isView() && l.version != l.of.version {
		switch l.version = l.of.version; l.kind {
		case "dict_keys":
			l.items = s.items(l.of)
		case "dict_values":
			l.items = s.items(List(l.of.values))
		default:
			l.items = s.pairs(l.of)
		}
	}
	return v
}

// update is dict.update, and returns d.
func (s *state) update(d *Dict, a arguments) *Dict {
	if len(a.values) > 1 {
		s.fail("a dict is made from at most one positional argument")
	}
	for _, source := range a.values {
		if other, ok := s.defined(source).(*Dict); ok {
			source = List(s.pairs(other))
		}
		for _, item := range s.items(source) {
			pair := s.items(item)
			if len(pair) != 2 {
				s.fail("a dict is made from pairs")
			}
			s.store(d, pair[0], pair[1])
		}
	}
	for i, name := range a.names {
		s.store(d, name, a.named[i])
	}
	return d
}

func (s *state) defineDictMethods() {
	method := func(name, params string, f func(d *Dict, p []Value) Value) {
		s.define(s.methods, "dict."+name, params, func(v Value, p []Value) Value { return f(s.dict(v), p) })
	}
	for _, name := range []string{"keys", "values", "items"} {
		method(name, "", func(d *Dict, _ []Value) Value { return s.current(&list{kind: "dict_" + name, of: d, version: -1}) })
	}
	method("copy", "", func(d *Dict, _ []Value) Value { return s.update(&Dict{}, arguments{values: []Value{d}}) })
	method("clear", "", func(d *Dict, _ []Value) Value {
		*d = Dict{version: d.version + 1}
		return nil
	})
	method("get", "key default?", func(d *Dict, p []Value) Value {
		if v, ok := d.get(s.key(p[0])); ok {
			return v
		}
		return or(p[1], nil)
	})
	method("setdefault", "key default?", func(d *Dict, p []Value) Value {
		if !s.contains(d, p[0]) {
			s.store(d, p[0], or(p[1], nil))
		}
		return s.item(d, p[0])
	})
	method("pop", "key default?", func(d *Dict, p []Value) Value {
		v, ok := d.get(s.key(p[0]))
		if !ok {
			if v = p[1]; is[absent](v) {
				s.fail("the dict has no key %s", shown(p[0]))
			}
		}
		s.spend(len(d.keys))
		d.remove(s.key(p[0]))
		return v
	})
	method("popitem", "", func(d *Dict, _ []Value) Value {
		pairs := s.pairs(d)
		if len(pairs) == 0 {
			s.fail("the dict is empty")
		}
		d.remove(s.key(d.keys[len(pairs)-1]))
		return pairs[len(pairs)-1]
	})
	s.methods["dict.update"] = func(v Value, a arguments) Value {
		s.update(s.dict(v), a)
		return nil
	}
}

// functions returns Jinja2's global functions.
func (s *state) functions() map[string]Value {
	return map[string]Value{
		"range":  &function{s.rangeOf},
		"cycler": &function{s.cycler},
		"dict":   &function{func(a arguments) Value { return s.update(&Dict{}, a) }},
		"lipsum": &function{func(arguments) Value { return s.unsupported("lipsum") }},
		"namespace": &function{func(a arguments) Value {
			d, o := s.update(&Dict{}, a), &object{"namespace", map[string]Value{}}
			for i, key := range d.keys {
				o.attrs[s.text(key).S] = d.values[i]
			}
			return o
		}},
		"joiner": &function{func(a arguments) Value {
			separator, next := or(s.bind("joiner", "sep?", a)[0], plain(", ")), plain("")
			return &function{func(arguments) (v Value) {
				v, next = next, separator
				return v
			}}
		}},
	}
}

func (s *state) rangeOf(a arguments) Value {
	p := s.bind("range", "start stop? step?", a)
	if is[absent](p[1]) {
		p[0], p[1] = Int(0), p[0]
	}
	m := marks(p...)
	start, stop, step := s.bigInt(p[0]), s.bigInt(p[1]), s.bigInt(or(p[2], Int(1)))
	if step.Sign() == 0 {
		s.fail("the step of a range is zero")
	}
	l := &list{kind: "range", bounds: []Value{mark(start, m), mark(stop, m)}}
	if s.integer(step) != 1 {
		l.bounds = append(l.bounds, mark(step, m))
	}
	count := max(0, -s.integer(s.intOperation("//", new(big.Int).Sub(start, stop), step)))
	s.roomFor(count)
	s.spend(count * (1 + max(start.BitLen(), stop.BitLen())/128))
	for n := start; len(l.items) < count; n = new(big.Int).Add(n, step) {
		l.items = append(l.items, mark(n, m))
	}
	return l
}

func (s *state) cycler(a arguments) Value {
	if len(a.values) == 0 {
		s.fail("cycler needs values")
	}
	o, at := &object{"cycler", map[string]Value{"items": tuple(a.values...)}}, 0
	move := func(to int) (before Value) {
		before, at = a.values[at], to%len(a.values)
		o.attrs["current"], o.attrs["pos"] = a.values[at], Int(at)
		return before
	}
	move(0)
	o.attrs["next"] = &function{func(arguments) Value { return move(at + 1) }}
	o.attrs["reset"] = &function{func(arguments) Value {
		move(0)
		return nil
	}}
	return o
}
