package jinja

import (
	"slices"
	"strings"
)

type scope struct {
	parent *scope
	vars   map[string]Value
	page   *page
	// detached says that this is the top of a template or a block, from where
	// the unassigned names of outer scopes hide nothing.
	detached bool
}

// page is one template being rendered together with those that it extends.
type page struct {
	top *scope
	// blocks lists the definitions of each block, the most derived first.
	blocks map[string][]*node
	parent *template
}

func (sc *scope) child() *scope { return &scope{parent: sc, page: sc.page} }

func (sc *scope) set(name string, v Value) {
	if sc.vars == nil {
		sc.vars = map[string]Value{}
	}
	sc.vars[name] = v
}

func (sc *scope) lookup(name string) Value {
	for detached := false; sc != nil; sc = sc.parent {
		v, ok := sc.vars[name]
		if ok && !is[unassigned](v) {
			return v
		} else if ok && !detached {
			break
		}
		detached = detached || sc.detached
	}
	return undefined{`"` + name + `" is undefined`}
}

func (s *state) run(t *template, top *scope) {
	p := &page{top: top, blocks: map[string][]*node{}}
	top.page, top.detached = p, true
	self := &object{"template", map[string]Value{}}
	top.set("self", self)
	for depth := s.depth; ; s.enter() {
		s.spend(len(t.blocks))
		for name, block := range t.blocks {
			p.blocks[name] = append(p.blocks[name], block)
			self.attrs[name] = s.blockFunction(name, 0, top)
		}
		s.execute(t.body, top)
		if t, p.parent = p.parent, nil; t == nil {
			s.depth = depth
			return
		}
	}
}

func (s *state) block(name string, level int, outer *scope) {
	definitions, sc := outer.page.blocks[name], outer.child()
	sc.detached = true
	if level+1 < len(definitions) {
		sc.set("super", s.blockFunction(name, level+1, outer))
	} else if truth(definitions[level].value) && level == 0 {
		s.fail("the required block %q is not defined", name)
	}
	s.execute(definitions[level].body, sc)
}

func (s *state) blockFunction(name string, level int, sc *scope) Value {
	return &function{func(a arguments) Value {
		s.bind(name, "", a)
		return s.capture(func() { s.block(name, level, sc) })
	}}
}

func (s *state) capture(work func()) Text {
	outer, b := s.out, &Builder{}
	s.out = b
	work()
	s.out = outer
	return b.Text()
}

func (s *state) write(n *node, t Text) {
	if s.out == s.root && (t.S != "" || t.Spans != nil) {
		s.spend(1)
		s.origins = append(s.origins, origin{s.out.Len(), n, n.kind == "data"})
	}
	s.add(s.out, t)
}

func (s *state) execute(body []*node, sc *scope) {
	s.enter()
	for _, n := range body {
		s.at = n
		s.spend(1)
		s.statement(n, sc)
	}
	s.leave()
}

func (s *state) statement(n *node, sc *scope) {
	// After extends, only the parent prints.
	silent := sc.page.parent != nil && s.out == s.root
	switch n.kind {
	case "declare":
		s.spend(len(n.args))
		for _, name := range n.args {
			if _, ok := sc.vars[name.name]; !ok {
				sc.set(name.name, unassigned{})
			}
		}
	case "data":
		if !silent {
			s.write(n, Text{S: n.name})
		}
	case "print":
		if !silent {
			s.write(n, s.str(s.eval(n.a, sc)))
		}
	case "if":
		for _, branch := range n.args {
			if truth(s.eval(branch.a, sc)) {
				s.execute(branch.body, sc)
				return
			}
		}
		s.execute(n.alt, sc)
	case "for":
		s.forLoop(n, sc, s.eval(n.b, sc), 0)
	case "set":
		if n.b != nil {
			s.assign(n.a, s.eval(n.b, sc), sc)
		} else {
			s.assign(n.a, s.filtered(n, sc), sc)
		}
	case "filter block":
		s.write(n, s.text(s.filtered(n, sc)))
	case "with":
		inner := sc.child()
		for i := 0; i < len(n.args); i += 2 {
			s.assign(n.args[i], s.eval(n.args[i+1], sc), inner)
		}
		s.execute(n.body, inner)
	case "macro":
		sc.set(n.name, s.macro(n, sc))
	case "call":
		callee, a := s.eval(n.a.a, sc), s.arguments(n.a.args, sc)
		a.names, a.named = append(a.names, plain("caller")), append(a.named, s.macro(n, sc))
		s.write(n, s.text(s.call(callee, a)))
	case "block":
		if !n.flag {
			sc = sc.page.top
		}
		if !silent {
			s.block(n.name, 0, sc)
		}
	case "extends":
		if sc.page.parent != nil || sc != sc.page.top {
			s.fail("extends may be used once, outside loops, blocks and macros")
		}
		sc.page.parent = s.mustLoad(s.eval(n.a, sc))
	case "include":
		s.include(n, sc)
	case "import":
		sc.set(n.name, s.module(n, sc))
	case "from":
		module := s.module(n, sc)
		for _, item := range n.args {
			sc.set(item.a.name, s.attribute(module, plain(item.name)))
		}
	}
}

// filtered renders the body of n and applies its filters.
func (s *state) filtered(n *node, sc *scope) Value {
	inner := sc.child()
	text := s.capture(func() { s.execute(n.body, inner) })
	if n.c == nil {
		return text
	}
	inner.set("", text)
	return s.eval(n.c, inner)
}

func (s *state) assign(target *node, v Value, sc *scope) {
	switch target.kind {
	case "name":
		sc.set(target.name, v)
	case "attr":
		o, ok := s.eval(target.a, sc).(*object)
		if !ok || o.kind != "namespace" {
			s.fail("only the attributes of a namespace() can be set")
		}
		o.attrs[target.name] = v
	default:
		items := s.items(v)
		if len(items) != len(target.args) {
			s.fail("cannot unpack %d values into %d names", len(items), len(target.args))
		}
		for i, item := range items {
			s.assign(target.args[i], item, sc)
		}
	}
}

func (s *state) include(n *node, sc *scope) {
	name := s.eval(n.a, sc)
	names := []Value{name}
	if l, ok := name.(*list); ok {
		names = slices.DeleteFunc(s.items(l), is[undefined])
	}
	if !n.flag {
		sc = s.globals
	}
	for _, candidate := range names {
		if t := s.load(candidate); t != nil {
			s.run(t, sc.child())
			return
		}
	}
	if !truth(n.value) {
		s.refuse("name a file inside templates/", "there is no template %s", shown(name))
	}
}

func (s *state) module(n *node, sc *scope) *object {
	t := s.mustLoad(s.eval(n.a, sc))
	if !n.flag {
		if m := s.modules[t]; m != nil {
			return m
		}
		sc = s.globals
	}
	top, m := sc.child(), &object{"module", map[string]Value{}}
	s.capture(func() { s.run(t, top) })
	for name, v := range top.vars {
		if !strings.HasPrefix(name, "_") && name != "self" && !is[unassigned](v) {
			m.attrs[name] = v
		}
	}
	if !n.flag {
		s.modules[t] = m
	}
	return m
}

func (s *state) macro(n *node, outer *scope) Value {
	return &function{func(a arguments) Value {
		sc, extra, at := outer.child(), &Dict{}, s.at
		s.spend(4 + len(n.args))
		for i, name := range a.names {
			s.store(extra, name, a.named[i])
		}
		var missing []*node
		for i, param := range n.args {
			if i < len(a.values) {
				sc.set(param.name, a.values[i])
			} else if v, ok := extra.get("s" + param.name); ok {
				sc.set(param.name, v)
				extra.Delete(param.name)
			} else {
				sc.set(param.name, undefined{`the parameter "` + param.name + `" was not given`})
				missing = append(missing, param)
			}
		}
		if caller, ok := extra.get("scaller"); ok && n.uses["caller"] {
			sc.set("caller", caller)
			extra.Delete("caller")
		}
		if n.uses["kwargs"] {
			sc.set("kwargs", extra)
		} else if len(extra.keys) > 0 {
			s.fail("the macro %q takes no keyword argument %s", n.name, shown(extra.keys[0]))
		}
		if n.uses["varargs"] {
			sc.set("varargs", tuple(a.values[min(len(n.args), len(a.values)):]...))
		} else if len(a.values) > len(n.args) {
			s.fail("the macro %q takes at most %d arguments", n.name, len(n.args))
		}
		for _, param := range missing {
			if param.a != nil {
				sc.set(param.name, s.eval(param.a, sc))
			}
		}
		text := s.capture(func() { s.execute(n.body, sc) })
		s.at = at
		return text
	}}
}
