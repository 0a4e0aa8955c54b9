package jinja

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

func isASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf })
}

func isUpper(r rune) bool { return unicode.In(r, unicode.Upper, unicode.Other_Uppercase) }
func isLower(r rune) bool { return unicode.In(r, unicode.Lower, unicode.Other_Lowercase) }
func isCased(r rune) bool { return isUpper(r) || isLower(r) || unicode.IsTitle(r) }

// caseOf maps r to upper ('u'), lower ('l'), title ('t') or folded ('f') case.
func caseOf(r rune, to byte) string {
	switch {
	case r < utf8.RuneSelf && (to == 'u' || to == 't'):
		return string(unicode.ToUpper(r))
	case r < utf8.RuneSelf:
		return string(unicode.ToLower(r))
	case to == 'u':
		return cases.Upper(language.Und).String(string(r))
	case to == 't':
		return cases.Title(language.Und).String(string(r))
	case to == 'f':
		return cases.Fold().String(string(r))
	}
	return cases.Lower(language.Und).String(string(r))
}

// recase maps each character to the case that choose picks for it, given the
// one before it, which is -1 at the start.
func (s *state) recase(t Text, choose func(before, r rune) byte) Text {
	before, at := rune(-1), 0
	return s.mapped(t, 0, func(r rune) string {
		if r >= utf8.RuneSelf {
			s.spend(8)
		}
		at = min(at+utf8.RuneLen(r), len(t.S))
		to := choose(before, r)
		after, _ := utf8.DecodeRuneInString(t.S[at:])
		final := r == 'Σ' && to == 'l' && isCased(before) && !isCased(after)
		if before = r; final {
			return "ς"
		}
		return caseOf(r, to)
	})
}

func pick(condition bool, yes, no byte) byte {
	if condition {
		return yes
	}
	return no
}

func (s *state) lower(t Text) Text { return s.recase(t, func(_, _ rune) byte { return 'l' }) }

func (s *state) strip(t Text, chars Value, left, right bool) Text {
	cut := isSpace
	if !unset(chars) {
		set := s.text(chars).S
		s.spend(len(set) * len(t.S) / 256)
		cut = func(r rune) bool { return strings.ContainsRune(set, r) }
	}
	from, to := 0, len(t.S)
	if right {
		to = len(strings.TrimRightFunc(t.S, cut))
	}
	if left {
		from = to - len(strings.TrimLeftFunc(t.S[:to], cut))
	}
	return t.Slice(from, to)
}

// replace marks each replacement like the text that it replaces, so that a
// user cannot choose where the author's punctuation goes.
func (s *state) replace(t Text, old string, with Text, count int) Text {
	var b Builder
	at := 0
	escapes := with.Mark() == 0 && (strings.Contains(with.S, `\`) || strings.Contains(with.S, "''"))
	for from := 0; count != 0 && from <= len(t.S); count-- {
		i := strings.Index(t.S[from:], old)
		if i < 0 {
			break
		}
		i += from
		s.add(&b, t.Slice(at, i))
		at = i + len(old)
		mark := t.Slice(i, at).Mark()
		if mark != 0 && escapes {
			mark |= Quoting
		}
		s.add(&b, with.with(mark))
		if from = at; old == "" {
			_, size := utf8.DecodeRuneInString(t.S[at:])
			from += max(size, 1)
		}
	}
	s.add(&b, t.Slice(at, len(t.S)))
	return b.Text()
}

func (s *state) split(v, separator Value, limit int, fromRight bool) Value {
	t := s.text(v)
	var parts []Value
	sep := ""
	if !unset(separator) {
		if sep = s.text(separator).S; sep == "" {
			s.fail("the separator is empty")
		}
	}
	for from, to := 0, len(t.S); ; limit-- {
		s.spend(4)
		var at int
		size := len(sep)
		switch {
		case sep == "" && fromRight:
			to = from + len(strings.TrimRightFunc(t.S[from:to], isSpace))
			at = strings.LastIndexFunc(t.S[from:to], isSpace)
		case sep == "":
			from = to - len(strings.TrimLeftFunc(t.S[from:to], isSpace))
			at = strings.IndexFunc(t.S[from:to], isSpace)
		case fromRight:
			at = strings.LastIndex(t.S[from:to], sep)
		default:
			at = strings.Index(t.S[from:to], sep)
		}
		if at < 0 || limit == 0 {
			if sep != "" || from < to {
				parts = append(parts, like(v, t.Slice(from, to)))
			}
			break
		}
		if at += from; sep == "" {
			_, size = utf8.DecodeRuneInString(t.S[at:])
		}
		if fromRight {
			parts, to = append(parts, like(v, t.Slice(at+size, to))), at
		} else {
			parts, from = append(parts, like(v, t.Slice(from, at))), at+size
		}
	}
	if fromRight {
		slices.Reverse(parts)
	}
	return List(parts)
}

// lines calls each with the start and end of a line, and the end of its break.
func (s *state) lines(text string, each func(start, end, next int)) {
	for start := 0; start < len(text); {
		s.spend(4)
		end, next := len(text), len(text)
		if i := strings.IndexAny(text[start:], "\n\r\v\f\x1c\x1d\x1e\u0085\u2028\u2029"); i >= 0 {
			end = start + i
			_, size := utf8.DecodeRuneInString(text[end:])
			if next = end + size; strings.HasPrefix(text[end:], "\r\n") {
				next++
			}
		}
		each(start, end, next)
		start = next
	}
}

func (s *state) center(t, fill Text, width int) Text {
	gap := max(0, width-utf8.RuneCountInString(t.S))
	left := gap/2 + gap&width&1
	return s.pad(t, fill, left, gap-left)
}

// window returns t[start:end] and the number of characters before it. It
// reports false when start is past end.
func (s *state) window(t Text, start, end Value) (string, int, bool) {
	s.spend(len(t.S) / 4)
	runes := []rune(t.S)
	from, to := s.bound(start, len(runes), 0, 0), s.bound(end, len(runes), 0, len(runes))
	if from > to || !unset(start) && s.integer(start) > len(runes) {
		return "", 0, false
	}
	return string(runes[from:to]), from, true
}
