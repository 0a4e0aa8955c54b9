package inventory

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/jinja"
	"github.com/oneform-go/oneform/pkg/internal/yaml11"
)

// masked is rendered text in which each run of marked text has been replaced
// by a word of letters and digits. The YAML parser sees only the author's text
// and those words, so no value can change what it finds; the runs are put back
// into the scalars afterwards.
type masked struct {
	original jinja.Text
	text     string
	// A word is prefix, an index into runs, and "z". prefix is in no other place.
	prefix string
	runs   []run
	// inner says that the text is itself one printed list, dict or JSON value.
	inner bool
	// starts holds the offset in original of each line of text.
	starts []int
	source func(offset int) (string, int)
	faults diag.List
}

type run struct {
	jinja.Text
	// margin is the indentation of the line on which the run starts.
	margin int
}

func mask(t jinja.Text, inner bool) *masked {
	m := &masked{original: t, inner: inner, starts: []int{0}}
	for m.prefix == "" || strings.Contains(t.S, m.prefix) {
		sum := sha256.Sum256([]byte(m.prefix + t.S))
		m.prefix = fmt.Sprintf("Q%x", sum[:4]) // \Q is no escape, so a backslash before a word is an error.
	}
	spans := t.Spans
	if inner {
		spans = slices.DeleteFunc(slices.Clone(spans), func(s jinja.Span) bool { return s.Mark&(jinja.User|jinja.Secret) == 0 })
	}
	var b strings.Builder
	at := 0
	copyTo := func(end int) {
		for line := range strings.Lines(t.S[at:end]) {
			if at += len(line); strings.HasSuffix(line, "\n") {
				m.starts = append(m.starts, at)
			}
			b.WriteString(line)
		}
	}
	// Equal values share a word, so that an anchor and its alias may hold one.
	type value struct {
		text string
		mark jinja.Mark
	}
	words := map[value]int{}
	for len(spans) > 0 {
		first, count := spans[0], 1
		for count < len(spans) && spans[count].Start == spans[count-1].End {
			count++
		}
		copyTo(first.Start)
		r := run{Text: jinja.Text{S: t.S[first.Start:spans[count-1].End]}}
		for _, s := range spans[:count] {
			r.Spans = append(r.Spans, jinja.Span{Start: s.Start - first.Start, End: s.End - first.Start, Mark: s.Mark})
		}
		if r.Mark()&jinja.Indent != 0 {
			r.margin = margin(t.S[m.starts[len(m.starts)-1]:])
		}
		key := value{r.S, first.Mark}
		index, known := words[key]
		if !known || count > 1 {
			index, m.runs = len(m.runs), append(m.runs, r)
			if count == 1 {
				words[key] = index
			}
		}
		b.WriteString(m.prefix + strconv.Itoa(index) + "z")
		at, spans = at+len(r.S), spans[count:]
	}
	copyTo(len(t.S))
	m.text = b.String()
	return m
}

func margin(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// read parses the text. A line other than 0 stands for all of its lines.
func (m *masked) read(line int) (*yaml11.Node, diag.List) {
	root, faults := yaml11.Reader{Expand: m.expand, Line: line}.Read(m.text)
	return root, append(faults, m.faults...)
}

// expand puts the runs back into a scalar.
func (m *masked) expand(scalar string, style yaml11.Style, line int) yaml11.Expansion {
	if !strings.Contains(scalar, m.prefix) {
		return yaml11.Expansion{Text: scalar}
	}
	var b jinja.Builder
	kept := 0 // The indentation that YAML left on the present line of the scalar.
	for rest := scalar; rest != ""; {
		before, word, found := strings.Cut(rest, m.prefix)
		if i := strings.LastIndexByte(before, '\n'); i >= 0 || len(rest) == len(scalar) {
			kept = margin(before[i+1:])
		}
		b.Add(before, 0)
		number, after, _ := strings.Cut(word, "z")
		index, err := strconv.Atoi(number)
		if !found || err != nil || index < 0 || index >= len(m.runs) {
			break
		}
		r := m.runs[index]
		if !m.inner && style == yaml11.Plain && before == "" && after == "" && len(rest) == len(scalar) && r.isLiteral() {
			root, faults := mask(r.Text, true).read(line)
			m.faults = append(m.faults, faults...)
			return yaml11.Expansion{Node: root}
		}
		r.restore(&b, style, m.inner, r.margin-kept)
		// A block ends in one line break, which a value such as a PEM key brings itself.
		if style == yaml11.Block && after == "\n" && strings.HasSuffix(r.S, "\n") {
			break
		}
		rest = after
	}
	t := b.Text()
	return yaml11.Expansion{Text: t.S, Verbatim: t.Mark()&jinja.User != 0, Note: t}
}

// isLiteral reports whether the run is all the printed form of some data.
func (r run) isLiteral() bool {
	return !slices.ContainsFunc(r.Spans, func(s jinja.Span) bool { return s.Mark&jinja.Literal == 0 && s.End > s.Start }) &&
		r.Mark()&jinja.Literal != 0
}

// restore appends the run as it reads in a scalar of the given style. A block
// scalar is indented by block spaces.
func (r run) restore(b *jinja.Builder, style yaml11.Style, inner bool, block int) {
	// Escapes are read where the quotes around them are YAML's own.
	quoted := inner && (style == yaml11.SingleQuoted || style == yaml11.DoubleQuoted) ||
		style == yaml11.DoubleQuoted && r.Spans[0].Mark&jinja.Escaped != 0
	for text, mark := range r.Parts {
		switch {
		case mark&jinja.Indent != 0 && style == yaml11.Block:
			text = text[min(len(text), max(0, block)):]
		case mark&jinja.Indent != 0:
			text = ""
		case mark&jinja.Escaped != 0 && quoted:
			if plain, ok := jinja.Unescape(text); ok {
				text, mark = plain, mark&^(jinja.Escaped|jinja.Literal)
			}
		case mark&jinja.Quoting != 0 && style == yaml11.DoubleQuoted:
			if plain, ok := jinja.Unescape(text); ok {
				text = plain
			}
		case mark&jinja.Quoting != 0 && style == yaml11.SingleQuoted:
			text = strings.ReplaceAll(text, "''", "'")
		}
		b.Add(text, mark&^(jinja.Indent|jinja.Quoting))
	}
}

// locate turns lines of the masked text into lines of templates, and drops
// repeats, which a loop makes many of. m is nil if nothing was rendered.
func (m *masked) locate(name string, faults diag.List) (located diag.List) {
	for _, severity := range []diag.Severity{diag.Error, diag.Warning} {
		for _, d := range faults {
			if d.Severity != severity || len(located) == maxFaults {
				continue
			}
			if m != nil && d.Line > 0 {
				start := m.starts[min(d.Line, len(m.starts))-1]
				d.File, d.Line = m.source(start + margin(m.original.S[start:]))
				d.Summary = strings.ReplaceAll(d.Summary, m.prefix, "…")
			}
			if d.File == "" {
				d.File = name
			}
			if !slices.Contains(located, d) {
				located = append(located, d)
			}
		}
	}
	return located
}

// textOf returns a scalar as text, with the marks that it was rendered with.
func textOf(n *yaml11.Node) jinja.Text {
	if t, ok := n.Note.(jinja.Text); ok {
		return t
	}
	return jinja.Text{S: n.Text()}
}

// rewrite returns a copy of n in which f has replaced each scalar.
func rewrite(n *yaml11.Node, f func(scalar *yaml11.Node, key bool) *yaml11.Node) *yaml11.Node {
	if n.Kind == yaml11.Scalar {
		return f(n, false)
	}
	out := &yaml11.Node{Kind: n.Kind, Line: n.Line, Items: make([]*yaml11.Node, len(n.Items))}
	for i, item := range n.Items {
		if n.Kind == yaml11.Mapping {
			out.Keys = append(out.Keys, f(n.Keys[i], true))
		}
		out.Items[i] = rewrite(item, f)
	}
	return out
}

// visit calls f with each scalar below n, keys included.
func visit(n *yaml11.Node, f func(scalar *yaml11.Node)) {
	if n.Kind == yaml11.Scalar {
		f(n)
	}
	for i, item := range n.Items {
		if n.Kind == yaml11.Mapping {
			f(n.Keys[i])
		}
		visit(item, f)
	}
}
