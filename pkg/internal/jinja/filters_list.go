package jinja

import (
	"slices"
	"strconv"
	"strings"
)

// getter returns what reads a dotted attribute from an item. With fold, it
// puts strings in lower case.
func (s *state) getter(attribute, fallback Value, fold bool) func(Value) Value {
	var path []Value
	if typeName(attribute) == "str" {
		path = s.items(s.split(attribute, plain("."), -1, false))
		for i, part := range path {
			if n, err := strconv.ParseUint(s.text(part).S, 10, 31); err == nil {
				path[i] = mark(Int(int(n)), marks(part))
			}
		}
	} else if !unset(attribute) {
		path = []Value{attribute}
	}
	return func(v Value) Value {
		s.spend(1 + len(path))
		for _, part := range path {
			if v = s.item(v, part); is[undefined](v) && !unset(fallback) {
				v = fallback
			}
		}
		if t, ok := asText(v); ok && fold {
			return s.lower(t)
		}
		return v
	}
}

func each(items []Value, f func(Value) Value) []Value {
	for i, item := range items {
		items[i] = f(item)
	}
	return items
}

func (s *state) defineListFilters() {
	s.defineOrderFilters()
	filter := func(names, params string, f func(v Value, p []Value) Value) { s.define(s.filters, names, params, f) }
	filter("length count", "", func(v Value, _ []Value) Value { return mark(Int(s.length(v)), marks(v)) })
	filter("list", "", func(v Value, _ []Value) Value { return List(s.items(v)) })
	filter("join", "d? attribute?", func(v Value, p []Value) Value {
		return s.join(each(s.items(v), s.getter(p[1], nil, false)), s.str(or(p[0], plain(""))))
	})
	filter("items", "", func(v Value, _ []Value) Value {
		if is[undefined](v) {
			return &iterator{}
		}
		return &iterator{s.pairs(s.dict(v))}
	})
	filter("first", "", func(v Value, _ []Value) Value {
		items := s.peek(v)
		if len(items) == 0 {
			return undefined{"the sequence is empty"}
		} else if it, ok := v.(*iterator); ok {
			it.items = items[1:]
		}
		return items[0]
	})
	filter("last", "", func(v Value, _ []Value) Value {
		if s.length(v) == 0 {
			return undefined{"the sequence is empty"}
		}
		if is[markup](v) {
			return s.item(v, Int(-1))
		}
		items := s.peek(v)
		return items[len(items)-1]
	})
	filter("reverse", "", func(v Value, _ []Value) Value {
		if typeName(v) == "str" {
			return s.slice(v, nil, nil, Int(-1))
		}
		items := s.items(v)
		if slices.Reverse(items); is[*iterator](v) {
			return List(items)
		}
		return &iterator{items}
	})
	filter("sum", "attribute? start?", s.sum)
	filter("batch", "linecount fill_with?", s.batch)
	filter("slice", "slices fill_with?", s.columns)
	s.filters["map"] = s.mapFilter
	for _, name := range []string{"select", "reject", "selectattr", "rejectattr"} {
		s.filters[name] = func(v Value, a arguments) Value { return s.selectFilter(name, v, a) }
	}
}

// peek is items without the copy, for callers that change nothing.
func (s *state) peek(v Value) []Value {
	if l, ok := v.(*list); ok {
		return l.items
	}
	return s.items(v)
}

// sum adds floats with compensation, as Python does since 3.12.
func (s *state) sum(v Value, p []Value) Value {
	total, lost := or(p[1], Int(0)), 0.0
	if typeName(total) == "str" {
		s.refuse("use | join", "strings cannot be summed")
	}
	for _, item := range each(s.items(v), s.getter(p[0], nil, false)) {
		next := s.binary("+", total, item)
		if is[float64](total) && isNumber(item) {
			large, small := s.float(total), s.float(item)
			if max(large, -large) < max(small, -small) {
				large, small = small, large
			}
			lost += large - s.float(next) + small
		}
		total = next
	}
	if lost != 0 && lost*0 == 0 {
		return s.binary("+", total, lost)
	}
	return total
}

func (s *state) batch(v Value, p []Value) Value {
	size, rows := s.integer(p[0]), []Value{}
	if size < 1 {
		s.fail("a batch has at least one item")
	}
	for row := range slices.Chunk(s.items(v), size) {
		if !unset(p[1]) {
			s.roomFor(size)
			row = append(row, slices.Repeat(p[1:], size-len(row))...)
		}
		rows = append(rows, List(row))
	}
	return &iterator{rows}
}

func (s *state) columns(v Value, p []Value) Value {
	items, count, columns := s.items(v), s.integer(p[0]), []Value{}
	if count < 1 {
		s.fail("there must be at least one slice")
	}
	s.roomFor(count)
	size, longer := len(items)/count, len(items)%count
	for i := range count {
		column := slices.Clone(items[i*size+min(i, longer) : (i+1)*size+min(i+1, longer)])
		if !unset(p[1]) && i >= longer {
			column = append(column, p[1])
		}
		columns = append(columns, List(column))
	}
	return &iterator{columns}
}

func (s *state) mapFilter(v Value, a arguments) Value {
	if !truth(v) {
		return &iterator{}
	}
	if len(a.values) == 0 {
		p := s.bind("map", "attribute default?", a)
		return &iterator{each(s.items(v), s.getter(p[0], p[1], false))}
	}
	name := a.values[0]
	a.values = a.values[1:]
	return &iterator{each(s.items(v), func(item Value) Value {
		s.enter()
		defer s.leave()
		return s.find(s.filters, "filter", name)(item, a)
	})}
}

func (s *state) selectFilter(name string, v Value, a arguments) Value {
	if !truth(v) {
		return &iterator{}
	}
	var attribute Value
	if strings.HasSuffix(name, "attr") {
		if len(a.values) == 0 {
			s.fail("%s needs an attribute", name)
		}
		attribute, a.values = a.values[0], a.values[1:]
	}
	get := s.getter(attribute, nil, false)
	return &iterator{slices.DeleteFunc(s.items(v), func(item Value) bool {
		verdict := get(item)
		if len(a.values) > 0 {
			verdict = s.find(s.tests, "test", a.values[0])(verdict, arguments{a.values[1:], a.names, a.named})
		}
		return truth(verdict) == strings.HasPrefix(name, "reject")
	})}
}

func (s *state) defineOrderFilters() {
	s.define(s.filters, "sort", "reverse? case_sensitive? attribute?", func(v Value, p []Value) Value {
		attributes := p[2:]
		if typeName(p[2]) == "str" {
			attributes = s.items(s.split(p[2], plain(","), -1, false))
		}
		var getters []func(Value) Value
		for _, attribute := range attributes {
			getters = append(getters, s.getter(attribute, nil, !flag(p[1])))
		}
		return List(s.sorted(s.items(v), func(item Value) Value {
			key := make([]Value, len(getters))
			for i, get := range getters {
				key[i] = get(item)
			}
			return List(key)
		}, flag(p[0])))
	})
	s.define(s.filters, "dictsort", "case_sensitive? by? reverse?", func(v Value, p []Value) Value {
		by := slices.Index([]string{"key", "value"}, s.text(or(p[1], plain("key"))).S)
		if by < 0 {
			s.fail("dictsort sorts by key or value")
		}
		return List(s.sorted(s.pairs(s.dict(v)), s.getter(Int(by), nil, !flag(p[0])), flag(p[2])))
	})
	s.define(s.filters, "unique", "case_sensitive? attribute?", func(v Value, p []Value) Value {
		get, seen := s.getter(p[1], nil, !flag(p[0])), map[string]bool{}
		return &iterator{slices.DeleteFunc(s.items(v), func(item Value) (again bool) {
			key := s.key(get(item))
			again, seen[key] = seen[key], true
			return again
		})}
	})
	for name, op := range map[string]string{"min": "<", "max": ">"} {
		s.define(s.filters, name, "case_sensitive? attribute?", func(v Value, p []Value) Value {
			get := s.getter(p[1], nil, !flag(p[0]))
			var best, bestKey Value = undefined{"the sequence is empty"}, nil
			for i, item := range s.items(v) {
				if key := get(item); i == 0 || s.compare(op, key, bestKey) {
					best, bestKey = item, key
				}
			}
			return best
		})
	}
	s.define(s.filters, "groupby", "attribute default? case_sensitive?", func(v Value, p []Value) Value {
		get, label := s.getter(p[0], p[1], !flag(p[2])), s.getter(p[0], p[1], false)
		var groups []Value
		var members *list
		for _, item := range s.sorted(s.items(v), get, false) {
			if members == nil || !s.equal(get(members.items[0]), get(item)) {
				members = &list{kind: "list"}
				groups = append(groups, &list{kind: "group", items: []Value{label(item), members}})
			}
			members.items = append(members.items, item)
		}
		return List(groups)
	})
}
