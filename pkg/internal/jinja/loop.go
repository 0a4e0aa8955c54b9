package jinja

// loop is the variable of that name. It reads ahead only when it is asked to,
// since the condition of a loop may depend on what its body does.
type loop struct {
	fetch        func() (Value, bool)
	seen         []Value
	index, depth int
	changed      Value
	recurse      func(Value) Value
}

// has reports whether there is an item i.
func (l *loop) has(i int) bool {
	for len(l.seen) <= i {
		v, ok := l.fetch()
		if !ok {
			return false
		}
		l.seen = append(l.seen, v)
	}
	return true
}

func (l *loop) length() int {
	l.has(maxSteps)
	return len(l.seen)
}

func (s *state) forLoop(n *node, outer *scope, source Value, depth int) {
	// A list is read in place, so that the body sees what it appends.
	live, ok := source.(*list)
	if !ok {
		live = &list{items: s.items(source)}
	}
	next, size, watched := 0, len(live.items), live.of
	if d, ok := source.(*Dict); ok {
		watched = d
	}
	l := &loop{depth: depth, fetch: func() (Value, bool) {
		for next < len(live.items) {
			s.spend(2)
			v, sc := live.items[next], outer.child()
			if next++; n.c == nil {
				return v, true
			}
			if s.assign(n.a, v, sc); truth(s.eval(n.c, sc)) {
				return v, true
			}
		}
		return nil, false
	}}
	if n.flag {
		l.recurse = func(v Value) Value { return s.capture(func() { s.forLoop(n, outer, v, depth+1) }) }
	}
	for ; l.has(l.index); l.index++ {
		sc := outer.child()
		s.at = n
		s.assign(n.a, l.seen[l.index], sc)
		if n.flag || n.uses["loop"] {
			sc.set("loop", l)
		}
		s.execute(n.body, sc)
		if watched != nil && len(watched.keys) != size {
			s.fail("the dict changed size during the loop")
		}
	}
	if len(l.seen) == 0 {
		s.execute(n.alt, outer.child())
	}
}

func (s *state) loopAttribute(l *loop, name string) (Value, bool) {
	switch name {
	case "index":
		return Int(l.index + 1), true
	case "index0":
		return Int(l.index), true
	case "revindex":
		return Int(l.length() - l.index), true
	case "revindex0":
		return Int(l.length() - l.index - 1), true
	case "length":
		return Int(l.length()), true
	case "first":
		return l.index == 0, true
	case "last":
		return !l.has(l.index + 1), true
	case "depth":
		return Int(l.depth + 1), true
	case "depth0":
		return Int(l.depth), true
	case "previtem":
		if l.index > 0 {
			return l.seen[l.index-1], true
		}
	case "nextitem":
		if l.has(l.index + 1) {
			return l.seen[l.index+1], true
		}
	case "cycle":
		return &function{func(a arguments) Value {
			if len(a.values) == 0 {
				s.fail("loop.cycle needs values")
			}
			return a.values[l.index%len(a.values)]
		}}, true
	case "changed":
		return &function{func(a arguments) Value {
			before := l.changed
			l.changed = tuple(a.values...)
			return !s.equal(before, l.changed)
		}}, true
	}
	return nil, false
}
