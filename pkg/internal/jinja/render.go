// Package jinja renders templates as Jinja2 3.1 does with default settings, and
// tracks which parts of the result are users' text. Whatever it does not
// support is an error with a line, and no template can run or grow unbounded.
package jinja

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"sort"
	"strings"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/textfile"
)

// The limits. docs/templates.md states them.
const (
	maxFile    = 1 << 20
	maxText    = 16 << 20
	maxItems   = 1_000_000
	maxSteps   = 10_000_000
	maxDigits  = 4300
	maxBits    = 14285 // Of a number with maxDigits digits.
	maxNesting = 100
	maxDepth   = 1000
)

// Output is a rendered template.
type Output struct {
	Text
	origins []origin
}

// origin says that the output from offset on came from a place. Verbatim text
// moves on through the template's lines; a printed value does not.
type origin struct {
	offset   int
	at       *node
	verbatim bool
}

// Source returns the template and line that produced the byte at offset.
func (o Output) Source(offset int) (file string, line int) {
	i := sort.Search(len(o.origins), func(i int) bool { return o.origins[i].offset > offset }) - 1
	if i < 0 {
		return "", 0
	}
	from := o.origins[i]
	line = from.at.line
	if from.verbatim {
		line += strings.Count(o.S[from.offset:min(offset, len(o.S))], "\n")
	}
	return from.at.file, line
}

// state is one rendering. Its methods report faults by panicking with a
// diag.Diagnostic, which guard turns into a result.
type state struct {
	fsys      fs.FS
	templates map[string]*template
	modules   map[*template]*object
	globals   *scope
	filters   map[string]builtin
	tests     map[string]builtin
	methods   map[string]builtin

	out, root    *Builder
	origins      []origin
	at           *node
	steps, depth int
}

func newState(fsys fs.FS, name string) *state {
	s := &state{fsys: fsys, templates: map[string]*template{}, modules: map[*template]*object{}, root: &Builder{}, at: &node{file: name}}
	s.out = s.root
	s.filters, s.tests, s.methods = map[string]builtin{}, map[string]builtin{}, map[string]builtin{}
	s.defineTextFilters()
	s.defineListFilters()
	s.defineNumberFilters()
	s.defineTests()
	s.defineTextMethods()
	s.defineCollectionMethods()
	s.globals = &scope{vars: s.functions()}
	return s
}

// Render renders the template called name. The template may change vars.
func Render(fsys fs.FS, name string, vars *Dict) (Output, diag.List) {
	s := newState(fsys, name)
	faults := s.guard(func() {
		context := s.globals.child()
		for i, key := range vars.keys {
			context.set(s.str(key).S, vars.values[i])
		}
		s.run(s.mustLoad(plain(name)), context.child())
	})
	if faults != nil {
		return Output{}, faults
	}
	return Output{s.root.Text(), s.origins}, nil
}

func (s *state) guard(work func()) (faults diag.List) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case diag.Diagnostic:
			faults = diag.List{r}
		case runtime.Error:
			faults = diag.List{diag.Errorf("internal error in the template engine").At(s.at.file, s.at.line).Fix("report it, with this line of the template")}
		default:
			panic(r)
		}
	}()
	work()
	return nil
}

// fail stops the rendering. Values go into the message only through shown.
func (s *state) fail(format string, args ...any) Value {
	return s.refuse("correct the expression on this line", format, args...)
}

func (s *state) refuse(remedy, format string, args ...any) Value {
	panic(diag.Errorf(format, args...).At(s.at.file, s.at.line).Fix("%s", remedy))
}

func (s *state) unsupported(format string, args ...any) Value {
	return s.refuse("write it another way; docs/templates.md lists what is supported", "%s is not supported", fmt.Sprintf(format, args...))
}

// spend accounts for n steps of work, before the work is done.
func (s *state) spend(n int) {
	if s.steps += n; s.steps > maxSteps {
		s.refuse("look for a loop that runs too long", "the template takes more than %d steps", maxSteps)
	}
}

// room accounts for a string of n bytes, before it is made.
func (s *state) room(n int) {
	if n > maxText {
		s.refuse("make the text shorter", "a text is larger than %d MiB", maxText>>20)
	}
	s.spend(n / 16)
}

// roomFor accounts for a list of n items, before it is made.
func (s *state) roomFor(n int) {
	if n > maxItems {
		s.refuse("make the list shorter", "a list has more than %d items", maxItems)
	}
	s.spend(n)
}

// add appends to b within the limits.
func (s *state) add(b *Builder, t Text) {
	if b.Len()+len(t.S) > maxText {
		s.room(maxText + 1)
	}
	s.spend(1 + len(t.S)/16 + len(t.Spans))
	b.Append(t)
}

func (s *state) enter() {
	s.spend(1)
	if s.depth++; s.depth > maxDepth {
		s.refuse("look for a macro, an include or a value that contains itself", "the template nests more than %d levels deep", maxDepth)
	}
}

func (s *state) leave() { s.depth-- }

// load returns nil when there is no such template.
func (s *state) load(name Value) *template {
	given := s.text(s.defined(name)).S
	if slices.Contains(strings.Split(given, "/"), "..") {
		s.refuse("keep included files inside templates/", "the template %s is outside templates/", shown(name))
	}
	if marks(name)&Secret != 0 { // Diagnostics name files.
		s.fail("the name of a template comes from a sensitive input")
	}
	file := strings.TrimPrefix(path.Clean("/"+given), "/")
	t, ok := s.templates[file]
	if !ok {
		s.spend(200)
		source, err := read(s.fsys, file)
		if l, bad := errors.AsType[diag.List](err); bad {
			panic(l[0])
		}
		if err == nil {
			s.spend(len(source) / 2)
			t = s.parse(file, source)
		}
		s.templates[file] = t
	}
	return t
}

func (s *state) mustLoad(name Value) *template {
	t := s.load(name)
	if t == nil {
		s.refuse("name a file inside templates/", "there is no template %s", shown(name))
	}
	return t
}

// read returns a diag.List, or fs.ErrNotExist.
func read(fsys fs.FS, name string) (string, error) {
	info, err := fs.Stat(fsys, name)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrInvalid) || err == nil && !info.Mode().IsRegular() {
		return "", fs.ErrNotExist
	}
	var data []byte
	f, err := fsys.Open(name)
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(f, maxFile+1))
		err = errors.Join(err, f.Close())
	}
	if err != nil {
		return "", diag.List{diag.Errorf("cannot read the template: %v", err).At(name, 0).Fix("check the file and its permissions")}
	}
	if len(data) > maxFile {
		return "", diag.List{diag.Errorf("the template is larger than %d MiB", maxFile>>20).At(name, 0).Fix("split it with {%% include %%}")}
	}
	data, faults := textfile.Decode(name, data)
	return strings.ReplaceAll(string(data), "\r", "\n"), faults.Err()
}

// Source returns the text of a template as the renderer reads it.
func Source(fsys fs.FS, name string) (string, diag.List) {
	source, err := read(fsys, name)
	if errors.Is(err, fs.ErrNotExist) {
		return "", diag.List{diag.Errorf("there is no template %q", name).At(name, 0).Fix("name a file inside templates/")}
	}
	return source, diag.From(err)
}
