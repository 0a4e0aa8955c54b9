package jinja

import (
	"sort"
	"strings"
)

// Mark says where a piece of text came from.
type Mark uint8

const (
	// User is text that the template's author did not write.
	User Mark = 1 << iota
	// Secret is text or a number computed from a sensitive value.
	Secret
	// Literal is the printed form (tojson, or a printed list or dict) of data
	// that holds marked text.
	Literal
	// Escaped is marked text inside a string of a Literal; see Unescape.
	Escaped
	// Indent is space that the indent filter put after a marked line break.
	Indent
	// Quoting is an escape, such as \n or a doubled apostrophe, that the author
	// put into marked text with replace, for the quotes around it to read.
	Quoting
)

// Span marks the bytes from Start to End. An empty span is an empty value.
type Span struct {
	Start, End int
	Mark       Mark
}

// Text is a string and its marked parts, which are in order and disjoint.
type Text struct {
	S     string
	Spans []Span
}

// Marked returns s with one mark on all of it.
func Marked(s string, m Mark) Text {
	if m == 0 {
		return Text{S: s}
	}
	return Text{s, []Span{{0, len(s), m}}}
}

// Mark returns all the marks in t.
func (t Text) Mark() (m Mark) {
	for _, s := range t.Spans {
		m |= s.Mark
	}
	return m
}

// Slice returns the bytes from a to b with their marks.
func (t Text) Slice(a, b int) Text {
	out := Text{S: t.S[a:b]}
	first := sort.Search(len(t.Spans), func(i int) bool { return t.Spans[i].End >= a })
	for _, s := range t.Spans[first:] {
		if s.Start > b {
			break
		}
		from, to := max(s.Start, a), min(s.End, b)
		if from < to || s.Start == s.End || a == b {
			out.Spans = append(out.Spans, Span{from - a, to - a, s.Mark})
		}
	}
	return out
}

// Parts yields the marked and unmarked pieces of t in order.
func (t Text) Parts(yield func(string, Mark) bool) {
	at := 0
	for _, s := range t.Spans {
		if s.Start > at && !yield(t.S[at:s.Start], 0) || !yield(t.S[s.Start:s.End], s.Mark) {
			return
		}
		at = s.End
	}
	if at < len(t.S) {
		yield(t.S[at:], 0)
	}
}

// markAt returns the mark of the byte at i.
func (t Text) markAt(i int) Mark {
	n := sort.Search(len(t.Spans), func(n int) bool { return t.Spans[n].End > i })
	if n < len(t.Spans) && t.Spans[n].Start <= i {
		return t.Spans[n].Mark
	}
	return 0
}

// with returns t with m added to every byte.
func (t Text) with(m Mark) Text {
	if m == 0 {
		return t
	}
	if t.S == "" {
		return Marked("", m|t.Mark())
	}
	var b Builder
	for s, own := range t.Parts {
		b.Add(s, own|m)
	}
	return b.Text()
}

// Builder joins texts and keeps their marks.
type Builder struct {
	s     strings.Builder
	spans []Span
}

// Add appends s with the mark m.
func (b *Builder) Add(s string, m Mark) {
	at := b.s.Len()
	b.s.WriteString(s)
	switch n := len(b.spans) - 1; {
	case m == 0:
	case n >= 0 && b.spans[n].End == at && b.spans[n].Mark == m:
		b.spans[n].End = b.s.Len()
	default:
		b.spans = append(b.spans, Span{at, b.s.Len(), m})
	}
}

// Append appends t.
func (b *Builder) Append(t Text) {
	for s, m := range t.Parts {
		b.Add(s, m)
	}
}

// Len returns the number of bytes so far.
func (b *Builder) Len() int { return b.s.Len() }

// Text returns the result. The builder must not be written to afterwards.
func (b *Builder) Text() Text { return Text{b.s.String(), b.spans} }
