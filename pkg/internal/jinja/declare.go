package jinja

import "slices"

// unassigned hides the context's variable of the same name until a set runs.
type unassigned struct{}

// frame is a body that has variables of its own.
type frame struct {
	parent *frame
	named  map[string]bool
	// declared lists the names that the frame sets before anything names them.
	declared []*node
	inner    []*node
}

// declare applies Jinja2's scoping to body: a name that it sets before reading
// it is undefined from the body's start, also for the loops and macros in it.
// It returns body, led by a statement that says so if there are such names.
func declare(body []*node, parent *frame, params ...*node) []*node {
	f := &frame{parent: parent, named: map[string]bool{}}
	f.load(params...)
	f.statements(body, false)
	for _, n := range f.inner {
		switch n.kind {
		case "block":
			n.body = declare(n.body, nil)
		case "for":
			n.body, n.alt = declare(n.body, f, n.a), declare(n.alt, f)
		default:
			n.body = declare(n.body, f, n.args...)
		}
	}
	if f.declared == nil {
		return body
	}
	return slices.Insert(body, 0, &node{kind: "declare", file: body[0].file, line: body[0].line, args: f.declared})
}

func (f *frame) load(nodes ...*node) {
	for pending := slices.Clone(nodes); len(pending) > 0; {
		n := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; n == nil {
			continue
		}
		if n.kind == "name" || n.kind == "parameter" {
			f.named[n.name] = true
		}
		pending = append(append(pending, n.a, n.b, n.c), n.args...)
	}
}

func (f *frame) store(name string, conditional bool) {
	known := conditional
	for outer := f; outer != nil; outer = outer.parent {
		known = known || outer.named[name]
	}
	if f.named[name] = true; !known {
		f.declared = append(f.declared, &node{kind: "alias", name: name})
	}
}

func (f *frame) assign(target *node, conditional bool) {
	if target.kind == "name" {
		f.store(target.name, conditional)
	}
	f.load(target.a)
	for _, item := range target.args {
		f.assign(item, conditional)
	}
}

func (f *frame) statements(body []*node, conditional bool) {
	for _, n := range body {
		switch n.kind {
		case "if":
			for _, branch := range n.args {
				f.load(branch.a)
				f.statements(branch.body, true)
			}
			f.statements(n.alt, true)
		case "for":
			f.load(n.b)
		case "set":
			f.load(n.b)
			f.assign(n.a, conditional)
		case "with":
			for i := 1; i < len(n.args); i += 2 {
				f.load(n.args[i])
			}
		case "macro", "import":
			f.load(n.a)
			f.store(n.name, conditional)
		case "from":
			f.load(n.a)
			for _, item := range n.args {
				f.store(item.a.name, conditional)
			}
		default:
			f.load(n.a, n.c)
		}
		if n.kind != "if" && (n.body != nil || n.alt != nil) {
			f.inner = append(f.inner, n)
		}
	}
}
