package jinja

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/oneform-go/oneform/pkg/diag"
)

// Read is a place where a template names a field of a variable.
type Read struct {
	// Path is "variable.field".
	Path string
	File string
	Line int
	// Guarded says that the template allows for the field being undefined.
	Guarded bool
}

// reader walks templates without running them.
type reader struct {
	s       *state
	roots   []string
	reads   []Read
	walking map[*template]bool
	// bound holds the names that are set anywhere. When it is not nil, the
	// reader lists variables in place of fields.
	bound map[string]bool
}

// Reads lists the fields of the variables in roots that a template names, also
// in templates that it loads by a constant name.
func Reads(fsys fs.FS, name string, roots ...string) ([]Read, diag.List) {
	r := &reader{s: newState(fsys, name), roots: roots, walking: map[*template]bool{}}
	return r.list(name)
}

// Unbound lists the unguarded reads of variables that are not in known, and
// that neither Jinja2 nor any statement of the template defines. Their Path is
// the variable. A template that cannot be parsed has none.
func Unbound(fsys fs.FS, name string, known ...string) []Read {
	r := &reader{s: newState(fsys, name), walking: map[*template]bool{}, bound: map[string]bool{}}
	reads, faults := r.list(name)
	return slices.DeleteFunc(reads, func(read Read) bool {
		_, builtin := r.s.globals.vars[read.Path]
		return faults != nil || read.Guarded || builtin || r.bound[read.Path] || slices.Contains(known, read.Path) ||
			oneOf(read.Path, "loop", "caller", "varargs", "kwargs", "self", "super")
	})
}

// bind notes the names that the statement n sets.
func (r *reader) bind(n *node) {
	switch n.kind {
	case "name", "macro", "import", "parameter", "alias":
		r.bound[n.name] = true
	case "for", "set":
		r.bind(n.a)
	case "tuple":
		for _, item := range n.args {
			r.bind(item)
		}
	case "with":
		for i := 0; i < len(n.args); i += 2 {
			r.bind(n.args[i])
		}
	}
}

func (r *reader) list(name string) ([]Read, diag.List) {
	faults := r.s.guard(func() { r.template(r.s.mustLoad(plain(name)), nil) })
	seen := map[Read]bool{}
	return slices.DeleteFunc(r.reads, func(read Read) (again bool) {
		again, seen[read] = seen[read], true
		return again
	}), faults
}

func (r *reader) template(t *template, guarded []string) {
	if t != nil && !r.walking[t] {
		r.walking[t] = true
		r.walk(guarded, t.body...)
		r.walking[t] = false
	}
}

// path returns the field that n reads, or "".
func (r *reader) path(n *node) string {
	if r.bound != nil && n != nil && n.kind == "name" {
		return n.name
	}
	if n == nil || n.a == nil || n.a.kind != "name" || !slices.Contains(r.roots, n.a.name) {
		return ""
	}
	if n.kind == "attr" && r.s.methods["dict."+n.name] == nil {
		return n.a.name + "." + n.name
	} else if n.kind == "item" {
		return r.field(n.a, n.b)
	}
	return ""
}

func (r *reader) field(root, key *node) string {
	if name, ok := key.value.(Text); ok && root.kind == "name" && slices.Contains(r.roots, root.name) {
		return root.name + "." + name.S
	}
	return ""
}

// proves returns the fields that are defined when n has the given outcome.
func (r *reader) proves(n *node, outcome bool) []string {
	r.s.enter()
	defer r.s.leave()
	switch {
	case n.kind == "not":
		return r.proves(n.a, !outcome)
	case n.kind == "logic" && outcome == (n.name == "and"):
		return append(r.proves(n.a, outcome), r.proves(n.b, outcome)...)
	case n.kind == "test" && oneOf(n.name, "defined", "undefined") && outcome == (n.name == "defined"):
		return []string{r.path(n.a)}
	case n.kind == "compare" && strings.HasSuffix(n.args[0].name, "in") && outcome == (n.args[0].name == "in"):
		return []string{r.field(n.args[0].a, n.a)}
	case outcome && n.kind == "invoke" && n.a.kind == "attr" && n.a.name == "get" && len(n.args) == 1:
		return []string{r.field(n.a.a, n.args[0])}
	case outcome:
		return []string{r.path(n)}
	}
	return nil
}

func (r *reader) walk(guarded []string, nodes ...*node) {
	r.s.enter()
	defer r.s.leave()
	for _, n := range nodes {
		if n != nil {
			r.s.spend(1 + len(guarded))
			r.node(n, guarded)
		}
	}
}

func (r *reader) node(n *node, guarded []string) {
	if n.line > 0 {
		r.s.at = n
	}
	also := func(paths ...string) []string { return slices.Concat(guarded, paths) }
	if path := r.path(n); path != "" {
		r.reads = append(r.reads, Read{path, n.file, n.line, slices.Contains(guarded, path)})
		return
	}
	if r.bound != nil && n.kind != "tuple" {
		r.bind(n)
	}
	switch {
	case n.kind == "if":
		for _, branch := range n.args {
			r.walk(also(r.proves(branch.a, true)...), branch.a)
			r.walk(also(r.proves(branch.a, true)...), branch.body...)
			guarded = also(r.proves(branch.a, false)...)
		}
		r.walk(guarded, n.alt...)
		return
	case n.kind == "choice":
		r.walk(also(r.proves(n.b, true)...), n.a, n.b)
		r.walk(also(r.proves(n.b, false)...), n.c)
		return
	case n.kind == "logic":
		r.walk(also(r.path(n.a)), n.a)
		r.walk(also(r.proves(n.a, n.name == "and")...), n.b)
		return
	case n.kind == "not", n.kind == "filter" && oneOf(n.name, "default", "d"), n.kind == "test" && oneOf(n.name, "defined", "undefined"):
		r.walk(also(r.path(n.a)), n.a)
		r.walk(guarded, n.args...)
		return
	case n.kind == "invoke" && n.a.kind == "attr" && n.a.name == "get" && len(n.args) > 0:
		if path := r.field(n.a.a, n.args[0]); path != "" {
			r.reads = append(r.reads, Read{path, n.file, n.line, true})
		}
	case oneOf(n.kind, "include", "import", "from", "extends"):
		for _, name := range append([]*node{n.a}, n.a.args...) {
			if name != nil && is[Text](name.value) && (name == n.a || n.a.kind == "list") {
				r.template(r.s.load(name.value), guarded)
			}
		}
	}
	r.walk(guarded, slices.Concat([]*node{n.a, n.b, n.c}, n.args, n.body, n.alt)...)
}
