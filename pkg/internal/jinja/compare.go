package jinja

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
)

// hash returns the same text for values that are the same key of a dict.
func (s *state) hash(v Value) (string, bool) {
	if n, ok := asInt(v); ok {
		s.spend(n.BitLen() / 64)
		return "i" + n.Text(16), true
	}
	switch t := bare(v).(type) {
	case Text, markup:
		return "s" + s.text(v).S, true
	case nil, undefined:
		return "n" + typeName(v), true
	case float64:
		if t == math.Trunc(t) && !math.IsInf(t, 0) {
			return s.hash(s.truncate(t))
		}
		return "f" + FormatFloat(t), true
	case *list:
		if !oneOf(typeName(t), "tuple", "range") {
			return "", false
		}
		s.enter()
		defer s.leave()
		var b strings.Builder
		for _, item := range t.items {
			h, ok := s.hash(item)
			if !ok {
				return "", false
			}
			s.room(len(h))
			fmt.Fprintf(&b, "%d:%s", len(h), h)
		}
		return typeName(t) + b.String(), true
	case *Dict:
		return "", false
	}
	return fmt.Sprintf("p%p", v), true
}

func (s *state) key(v Value) string {
	h, ok := s.hash(v)
	if !ok {
		s.fail("a value of type %s cannot be a key", typeName(v))
	}
	return h
}

func (s *state) store(d *Dict, key, v Value) {
	s.spend(4)
	d.put(s.key(key), key, v)
}

// orderNumbers compares exactly. It reports false when either is NaN.
func orderNumbers(a, b Value) (int, bool) {
	x, xInt := asInt(a)
	y, yInt := asInt(b)
	if xInt && yInt {
		return x.Cmp(y), true
	}
	var exact [2]big.Float
	for i, v := range []Value{a, b} {
		if n, ok := asInt(v); ok {
			exact[i].SetInt(n)
		} else if f, _ := bare(v).(float64); math.IsNaN(f) {
			return 0, false
		} else {
			exact[i].SetFloat64(f)
		}
	}
	return exact[0].Cmp(&exact[1]), true
}

func (s *state) equal(a, b Value) bool {
	s.enter()
	defer s.leave()
	if isNumber(a) && isNumber(b) {
		order, ok := orderNumbers(a, b)
		return ok && order == 0
	}
	if typeName(a) != typeName(b) {
		return false
	}
	switch x := a.(type) {
	case Text, markup:
		return s.text(a).S == s.text(b).S
	case undefined:
		return true
	case *list:
		y, _ := b.(*list)
		if x.isView() {
			return x == y || x.kind != "dict_values" && len(x.items) == len(y.items) &&
				!slices.ContainsFunc(x.items, func(v Value) bool { return !s.contains(y, v) })
		}
		return slices.EqualFunc(x.items, y.items, s.equal)
	case *Dict:
		y := s.dict(b)
		for i, key := range x.keys {
			if v, ok := y.get(s.key(key)); !ok || !s.equal(x.values[i], v) {
				return false
			}
		}
		return len(x.keys) == len(y.keys)
	}
	return a == b
}

// order reports false when a and b are unordered numbers.
func (s *state) order(a, b Value) (int, bool) {
	s.enter()
	defer s.leave()
	if isNumber(s.defined(a)) && isNumber(s.defined(b)) {
		return orderNumbers(a, b)
	}
	if kind := typeName(a); kind != typeName(s.defined(b)) || !oneOf(kind, "str", "list", "tuple") {
		s.fail("values of type %s and %s cannot be ordered", kind, typeName(b))
	}
	x, ok := a.(*list)
	if !ok {
		return strings.Compare(s.text(a).S, s.text(b).S), true
	}
	y, _ := b.(*list)
	for i := range min(len(x.items), len(y.items)) {
		if !s.equal(x.items[i], y.items[i]) {
			return s.order(x.items[i], y.items[i])
		}
	}
	return cmp.Compare(len(x.items), len(y.items)), true
}

func (s *state) compare(op string, a, b Value) bool {
	switch op {
	case "==", "!=":
		return s.equal(a, b) == (op == "==")
	case "in", "not in":
		return s.contains(b, a) == (op == "in")
	}
	order, ok := s.order(a, b)
	return ok && (order < 0 && op[0] == '<' || order > 0 && op[0] == '>' || order == 0 && len(op) == 2)
}

func (s *state) contains(container, v Value) bool {
	same := func(item Value) bool { return s.equal(item, v) }
	switch t := container.(type) {
	case Text, markup:
		return strings.Contains(s.text(t).S, s.text(v).S)
	case *Dict:
		_, ok := t.get(s.key(v))
		return ok
	case *list:
		return slices.ContainsFunc(t.items, same)
	case *iterator:
		if i := slices.IndexFunc(t.items, same); i >= 0 {
			t.items = t.items[i+1:]
			return true
		}
	}
	return slices.ContainsFunc(s.items(container), same)
}

// sorted sorts items in place, stably, by key.
func (s *state) sorted(items []Value, key func(Value) Value, reverse bool) []Value {
	pairs := make([][2]Value, len(items))
	for i, item := range items {
		pairs[i] = [2]Value{key(item), item}
	}
	slices.SortStableFunc(pairs, func(a, b [2]Value) int {
		if reverse {
			a, b = b, a
		}
		order, _ := s.order(a[0], b[0])
		return order
	})
	for i, pair := range pairs {
		items[i] = pair[1]
	}
	return items
}
