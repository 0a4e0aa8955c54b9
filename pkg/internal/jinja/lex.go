package jinja

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/oneform-go/oneform/pkg/diag"
)

type tokenKind uint8

const (
	tokenEOF tokenKind = iota
	tokenData
	tokenPrint
	tokenBlock
	tokenEnd
	tokenName
	tokenString
	tokenInt
	tokenFloat
	tokenOperator
)

type token struct {
	kind tokenKind
	text string
	line int
}

type patterns struct{ raw, endRaw, float, integer *regexp.Regexp }

var syntax = sync.OnceValue(func() patterns {
	const digits = `(?:\d+_)*\d+`
	return patterns{
		raw:     regexp.MustCompile(`^\s*raw\s*(?:-%}\s*|%})`),
		endRaw:  regexp.MustCompile(`\{%([-+]?)\s*endraw\s*(?:\+%}|-%}\s*|%})`),
		float:   regexp.MustCompile(`(?i)^` + digits + `(?:(?:\.` + digits + `)?e[-+]?` + digits + `|\.` + digits + `)`),
		integer: regexp.MustCompile(`(?i)^(?:0b(?:_?[01])+|0o(?:_?[0-7])+|0x(?:_?[\da-f])+|[1-9](?:_?\d)*|0(?:_?0)*)`),
	}
})

type lexer struct {
	file, rest string
	line       int
	tokens     []token
	// comment is the first comment.
	comment *token
}

// isSpace is Python's idea of white space.
func isSpace(r rune) bool { return unicode.IsSpace(r) || r >= 0x1c && r <= 0x1f }

func syntaxError(file string, line int, format string, args ...any) diag.Diagnostic {
	return diag.Errorf(format, args...).At(file, line).Fix("correct the Jinja2 syntax here")
}

func (l *lexer) skip(n int) {
	l.line += strings.Count(l.rest[:n], "\n")
	l.rest = l.rest[n:]
}

func (l *lexer) skipSpace() { l.skip(len(l.rest) - len(strings.TrimLeftFunc(l.rest, isSpace))) }

func (l *lexer) emit(kind tokenKind, n int) {
	l.tokens = append(l.tokens, token{kind, l.rest[:n], l.line})
	l.skip(n)
}

func (l *lexer) data(n int, trim bool) {
	text := l.rest[:n]
	if trim {
		text = strings.TrimRightFunc(text, isSpace)
	}
	if text != "" {
		l.tokens = append(l.tokens, token{tokenData, text, l.line})
	}
	l.skip(n)
}

// step reads text and then one tag. It returns false at the end.
func (l *lexer) step() bool {
	at := 0
	for at+1 < len(l.rest) && (l.rest[at] != '{' || !strings.ContainsRune("{%#", rune(l.rest[at+1]))) {
		at++
	}
	if at+1 >= len(l.rest) {
		l.data(len(l.rest), false)
		l.emit(tokenEOF, 0)
		return false
	}
	kind, trim := l.rest[at+1], strings.HasPrefix(l.rest[at+2:], "-")
	l.data(at, trim)
	l.skip(2)
	if trim || strings.HasPrefix(l.rest, "+") {
		l.skip(1)
	}
	switch kind {
	case '#':
		text, _, closed := strings.Cut(l.rest, "#}")
		if !closed {
			panic(syntaxError(l.file, l.line, "the comment is not closed with #}"))
		}
		if l.comment == nil {
			l.comment = &token{text: text, line: l.line}
			if strings.HasSuffix(text, "-") || strings.HasSuffix(text, "+") {
				l.comment.text = text[:len(text)-1]
			}
		}
		l.skip(len(text) + 2)
		if strings.HasSuffix(text, "-") {
			l.skipSpace()
		}
	case '{':
		l.emit(tokenPrint, 0)
		l.tag("}}")
	default:
		if start := syntax().raw.FindString(l.rest); start != "" {
			l.skip(len(start))
			end := syntax().endRaw.FindStringSubmatchIndex(l.rest)
			if end == nil {
				panic(syntaxError(l.file, l.line, "raw has no endraw"))
			}
			l.data(end[0], l.rest[end[2]:end[3]] == "-")
			l.skip(end[1] - end[0])
			break
		}
		l.emit(tokenBlock, 0)
		l.tag("%}")
	}
	return true
}

func (l *lexer) tag(end string) {
	start, open, afterDot := l.line, 0, false
	for {
		l.skipSpace()
		r, size := utf8.DecodeRuneInString(l.rest)
		switch {
		case l.rest == "":
			panic(syntaxError(l.file, start, "the tag is not closed with %s", end))
		case open == 0 && strings.HasPrefix(l.rest, end):
			l.emit(tokenEnd, 2)
			return
		case open == 0 && (r == '-' || r == '+' && end == "%}") && strings.HasPrefix(l.rest[1:], end):
			l.emit(tokenEnd, 3)
			if r == '-' {
				l.skipSpace()
			}
			return
		case r >= '0' && r <= '9':
			if f := syntax().float.FindString(l.rest); f != "" && !afterDot {
				l.emit(tokenFloat, len(f))
			} else {
				l.emit(tokenInt, len(syntax().integer.FindString(l.rest)))
			}
		case r == '_' || unicode.IsLetter(r):
			l.emit(tokenName, len(l.rest)-len(strings.TrimLeftFunc(l.rest, isWord)))
		case r == '"' || r == '\'':
			n := 1
			for ; n < len(l.rest) && l.rest[n] != byte(r); n++ {
				if l.rest[n] == '\\' {
					n++
				}
			}
			if n >= len(l.rest) {
				panic(syntaxError(l.file, l.line, "the string is not closed"))
			}
			l.emit(tokenString, n+1)
		case strings.ContainsRune("+-/*%~[](){}=!<>.:|,;", r):
			if two := l.rest[:min(2, len(l.rest))]; oneOf(two, "//", "**", "==", "!=", "<=", ">=") {
				size = 2
			} else if strings.ContainsRune("([{", r) {
				open++
			} else if strings.ContainsRune(")]}", r) {
				if open--; open < 0 {
					panic(syntaxError(l.file, l.line, "unexpected %q", r))
				}
			}
			l.emit(tokenOperator, size)
		default:
			panic(syntaxError(l.file, l.line, "unexpected character %q", r))
		}
		afterDot = r == '.'
	}
}

func isWord(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsNumber(r) }

// FirstComment returns the first {# #} comment of source and the line on which
// it starts, which is 0 when there is none.
func FirstComment(file, source string) (text string, line int, faults diag.List) {
	l := &lexer{file: file, rest: source, line: 1}
	faults = (&state{at: &node{file: file}}).guard(func() {
		for more := true; more && l.comment == nil; {
			more = l.step()
		}
	})
	if l.comment == nil {
		return "", 0, faults
	}
	return l.comment.text, l.comment.line, nil
}

// Unescape reads the backslash escapes of Python and JSON strings. It reports
// false for a malformed or unsupported one.
func Unescape(s string) (string, bool) {
	var b strings.Builder
	for {
		before, after, found := strings.Cut(s, `\`)
		b.WriteString(before)
		if !found || after == "" {
			return b.String(), !found
		}
		c, size := after[0], 1
		switch i := strings.IndexByte(`abfnrtv\'"`, c); {
		case i >= 0:
			b.WriteByte("\a\b\f\n\r\t\v\\'\""[i])
		case c == '\n':
		case c == 'N':
			return "", false
		case c >= '0' && c <= '7':
			r := rune(c - '0')
			for ; size < min(3, len(after)) && after[size] >= '0' && after[size] <= '7'; size++ {
				r = r*8 + rune(after[size]-'0')
			}
			b.WriteRune(r)
		case c == 'x' || c == 'u' || c == 'U':
			size += 2 << strings.IndexByte("xuU", c)
			r := hexRune(after, 1, size)
			if utf16.IsSurrogate(r) && strings.HasPrefix(after[size:], `\u`) {
				r = utf16.DecodeRune(r, hexRune(after, size+2, size+6))
				size = min(size+6, len(after))
			}
			if !utf8.ValidRune(r) {
				return "", false
			}
			b.WriteRune(r)
		case c >= utf8.RuneSelf: // Jinja2 spells the character out before it reads escapes.
			var r rune
			r, size = utf8.DecodeRuneInString(after)
			b.WriteString(pythonEscape(r))
		default:
			b.WriteString(`\` + after[:1])
		}
		s = after[size:]
	}
}

func hexRune(s string, from, to int) rune {
	if to <= len(s) {
		if n, err := strconv.ParseUint(s[from:to], 16, 31); err == nil {
			return rune(n)
		}
	}
	return -1
}

func pythonEscape(r rune) string {
	switch {
	case r < 0x100:
		return fmt.Sprintf(`\x%02x`, r)
	case r < 0x10000:
		return fmt.Sprintf(`\u%04x`, r)
	}
	return fmt.Sprintf(`\U%08x`, r)
}
