package jinja

import (
	"math/big"
	"slices"
	"strings"
)

// arguments are those of one call. names and named go in pairs.
type arguments struct{ values, names, named []Value }

// builtin is a filter, a test or a method.
type builtin func(subject Value, a arguments) Value

// absent stands for an optional argument that was not given.
type absent struct{}

func or(v, fallback Value) Value {
	if is[absent](v) {
		return fallback
	}
	return v
}

// unset reports whether an optional argument is missing or None.
func unset(v Value) bool { return v == nil || is[absent](v) }

func flag(v Value) bool { return truth(or(v, false)) }

// define adds a builtin under each of names. In params, an optional parameter
// ends in "?". The function gets one value for each parameter.
func (s *state) define(table map[string]builtin, names, params string, f func(v Value, p []Value) Value) {
	for name := range strings.FieldsSeq(names) {
		table[name] = func(v Value, a arguments) Value { return f(v, s.bind(name, params, a)) }
	}
}

func (s *state) bind(name, params string, a arguments) []Value {
	names := strings.Fields(params)
	if len(a.values) > len(names) {
		s.fail("%s takes at most %d arguments", name, len(names))
	}
	p := slices.Clone(a.values)
	for len(p) < len(names) {
		p = append(p, absent{})
	}
	for i, key := range a.names {
		at := slices.IndexFunc(names, func(n string) bool { return strings.TrimSuffix(n, "?") == s.text(key).S })
		if at < 0 || !is[absent](p[at]) {
			s.fail("%s got an unexpected argument %s", name, shown(key))
		}
		p[at] = a.named[i]
	}
	for i, n := range names {
		if is[absent](p[i]) && !strings.HasSuffix(n, "?") {
			s.fail("%s needs the argument %q", name, n)
		}
	}
	return p
}

func (s *state) find(table map[string]builtin, kind string, name Value) builtin {
	f, ok := table[s.text(name).S]
	if !ok {
		s.refuse("use one of Jinja2's own; to leave an expression to Ansible, put it in {% raw %}", "there is no %s %s", kind, shown(name))
	}
	return f
}

func (s *state) arguments(nodes []*node, sc *scope) (a arguments) {
	for _, n := range nodes {
		switch n.kind {
		case "keyword":
			a.names, a.named = append(a.names, plain(n.name)), append(a.named, s.eval(n.a, sc))
		case "*":
			a.values = append(a.values, s.items(s.eval(n.a, sc))...)
		case "**":
			d := s.dict(s.eval(n.a, sc))
			s.roomFor(len(d.keys))
			a.names, a.named = append(a.names, d.keys...), append(a.named, d.values...)
		default:
			a.values = append(a.values, s.eval(n, sc))
		}
	}
	return a
}

func (s *state) call(callee Value, a arguments) Value {
	if f, ok := s.defined(callee).(*function); ok {
		return f.call(a)
	}
	if l, ok := callee.(*loop); ok && l.recurse != nil {
		return l.recurse(s.bind("loop", "iterable", a)[0])
	}
	return s.fail("a value of type %s cannot be called", typeName(callee))
}

func (s *state) eval(n *node, sc *scope) Value {
	if n == nil {
		return nil
	}
	outer := s.at
	s.at = n
	s.enter()
	v := s.current(s.evaluate(n, sc))
	s.leave()
	s.at = outer
	return v
}

func (s *state) evaluate(n *node, sc *scope) Value {
	switch n.kind {
	case "constant":
		return n.value
	case "name":
		return sc.lookup(n.name)
	case "list", "tuple":
		return &list{kind: n.kind, items: s.arguments(n.args, sc).values}
	case "dict":
		d := &Dict{}
		for pair := range slices.Chunk(s.arguments(n.args, sc).values, 2) {
			s.store(d, pair[0], pair[1])
		}
		return d
	case "choice":
		if truth(s.eval(n.b, sc)) {
			return s.eval(n.a, sc)
		} else if n.c == nil {
			return undefined{"the condition is false and has no else"}
		}
		return s.eval(n.c, sc)
	}
	v := s.eval(n.a, sc)
	switch n.kind {
	case "attr":
		return s.attribute(v, plain(n.name))
	case "item":
		return s.item(v, s.eval(n.b, sc))
	case "slice":
		return s.slice(v, s.eval(n.args[0], sc), s.eval(n.args[1], sc), s.eval(n.args[2], sc))
	case "invoke":
		return s.call(v, s.arguments(n.args, sc))
	case "filter":
		if n.a == nil {
			v = sc.lookup("")
		}
		return s.find(s.filters, n.kind, plain(n.name))(v, s.arguments(n.args, sc))
	case "test":
		return s.find(s.tests, n.kind, plain(n.name))(v, s.arguments(n.args, sc))
	case "not":
		return mark(!truth(v), marks(v))
	case "logic":
		if truth(v) == (n.name == "or") {
			return v
		}
		return s.eval(n.b, sc)
	case "binary":
		return s.binary(n.name, v, s.eval(n.b, sc))
	case "sign":
		return s.binary("*", s.number(v), Int(map[string]int{"-": -1, "+": 1}[n.name]))
	}
	var m Mark
	for _, operand := range n.args {
		right := s.eval(operand.a, sc)
		if m |= marks(v, right); !s.compare(operand.name, v, right) {
			return mark(false, m)
		}
		v = right
	}
	return mark(true, m)
}

func (s *state) defined(v Value) Value {
	if u, ok := v.(undefined); ok {
		s.refuse("check the spelling, or guard it with | default(…) or `is defined`", "%s", u.why)
	}
	return v
}

func (s *state) wrongType(want string, v Value) {
	s.fail("expected %s, found a value of type %s", want, typeName(s.defined(v)))
}

func (s *state) text(v Value) Text {
	t, ok := asText(v)
	if !ok {
		s.wrongType("a string", v)
	}
	s.spend(len(t.S)/16 + len(t.Spans))
	return t
}

func (s *state) dict(v Value) *Dict {
	d, ok := v.(*Dict)
	if !ok {
		s.wrongType("a dict", v)
	}
	return d
}

func (s *state) number(v Value) Value {
	if !isNumber(v) {
		s.wrongType("a number", v)
	}
	return v
}

// integer clamps v to a size that is past every limit and cannot overflow.
func (s *state) integer(v Value) int {
	n := s.bigInt(v)
	if n.BitLen() > 30 {
		return n.Sign() << 30
	}
	return int(n.Int64())
}

func (s *state) bigInt(v Value) *big.Int {
	n, ok := asInt(v)
	if !ok {
		s.wrongType("an integer", v)
	}
	return n
}
