package rubyregexp

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

const anything = `[\s\S]`

func literal(c rune) string {
	if c > unicode.MaxASCII || unicode.IsLetter(c) {
		return string(c)
	}
	return fmt.Sprintf(`\x%02x`, c)
}

func negate(set string) string {
	return "(?:(?!" + set + ")" + anything + ")"
}

// class translates what follows a [ into an expression for one character.
// Ruby's classes nest and intersect, which the engine does with lookahead.
func (t *translator) class() string {
	t.enter()
	defer func() { t.depth-- }()
	negated := t.eat("^")
	set := t.union(true)
	for t.eat("&&") {
		set = "(?:(?=" + set + ")" + t.union(false) + ")"
	}
	if !t.eat("]") {
		t.fail(errors.New("a ] is missing"))
	}
	if negated {
		return negate(set)
	}
	return set
}

// union reads a class up to && or ]. A ] that comes first is a member.
func (t *translator) union(first bool) string {
	var sets []string
	var members strings.Builder
	for ; t.rest != "" && (first || t.rest[0] != ']') && !strings.HasPrefix(t.rest, "&&"); first = false {
		low, set := t.member()
		if set != "" {
			sets = append(sets, set)
			continue
		}
		members.WriteString(literal(low))
		if strings.HasPrefix(t.rest, "-]") || strings.HasPrefix(t.rest, "-&&") || !t.eat("-") {
			continue
		}
		high, set := t.member()
		if set != "" || high < low {
			t.fail(errors.New("a class has an invalid range"))
		}
		members.WriteString("-" + literal(high))
	}
	if members.Len() > 0 {
		sets = append(sets, "["+members.String()+"]")
	}
	switch len(sets) {
	case 0:
		return "(?!)"
	case 1:
		return sets[0]
	}
	// Atomic, since sets that overlap would make backtracking exponential.
	return "(?>" + strings.Join(sets, "|") + ")"
}

// member reads one character or one set inside a class.
func (t *translator) member() (c rune, set string) {
	if rest, ok := strings.CutPrefix(t.rest, "[:"); ok {
		name, after, closed := strings.Cut(rest, ":]")
		name, negated := strings.CutPrefix(name, "^")
		if set := posix(name); closed && set != "" {
			if t.rest = after; negated {
				set = negate(set)
			}
			return 0, set
		}
	}
	switch {
	case t.eat("["):
		return 0, t.class()
	case !t.eat(`\`):
		return t.next(), ""
	case t.eat("b"):
		return '\b', ""
	}
	if set, ok := t.namedSet(); ok {
		return 0, set
	}
	return t.character(), ""
}

// namedSet reads the d of \d, or a \p{…}. In Ruby the short sets are ASCII.
func (t *translator) namedSet() (string, bool) {
	var set string
	letter := t.span("dDwWsShH", 1)
	negated := letter != strings.ToLower(letter)
	switch strings.ToLower(letter) {
	case "d":
		set = "[0-9]"
	case "w":
		set = "[0-9A-Za-z_]"
	case "s":
		set = `[\t-\r ]`
	case "h":
		set = posix("xdigit")
	default:
		if negated = t.eat("P{"); !negated && !t.eat("p{") {
			return "", false
		}
		negated = negated != t.eat("^")
		set = t.property(t.until("}"))
	}
	if negated {
		set = negate(set)
	}
	return set, true
}

func (t *translator) property(name string) string {
	if strings.EqualFold(name, "punct") {
		return `\p{P}`
	}
	if set := posix(strings.ToLower(name)); set != "" {
		return set
	}
	for _, tables := range []map[string]*unicode.RangeTable{unicode.Categories, unicode.Scripts} {
		for known := range tables {
			if strings.EqualFold(known, name) {
				return `\p{` + known + "}"
			}
		}
	}
	t.fail(unsupported(`the property \p{` + name + "}"))
	return anything
}

// posix is the set of [:name:], which in Ruby covers all of Unicode.
func posix(name string) string {
	const alpha = `\p{L}\p{Nl}\p{Other_Alphabetic}`
	switch name {
	case "alpha":
		return "[" + alpha + "]"
	case "alnum":
		return "[" + alpha + `\p{Nd}]`
	case "word":
		return "[" + alpha + `\p{M}\p{Nd}\p{Pc}]`
	case "digit":
		return `\p{Nd}`
	case "xdigit":
		return "[0-9A-Fa-f]"
	case "upper":
		return `[\p{Lu}\p{Other_Uppercase}]`
	case "lower":
		return `[\p{Ll}\p{Other_Lowercase}]`
	case "space":
		return `\p{White_Space}`
	case "blank":
		return `[\t\p{Zs}]`
	case "cntrl":
		return `\p{Cc}`
	case "punct":
		return "[\\p{P}$+<=>^`|~]"
	case "graph":
		return `[^\p{White_Space}\p{Cc}]`
	case "print":
		return `[^\p{Cc}]`
	case "ascii":
		return `[\x00-\x7f]`
	}
	return ""
}

// character reads an escaped character, after its backslash.
func (t *translator) character() rune {
	const hex = "0123456789abcdefABCDEF"
	if t.rest == "" {
		t.fail(errors.New("it ends in a backslash"))
	}
	if digits := t.span("01234567", 3); digits != "" {
		return t.code(digits, 8)
	}
	switch c := t.next(); c {
	case 'x':
		return t.code(t.span(hex, 2), 16)
	case 'u':
		if !t.eat("{") {
			return t.code(t.span(hex, 4), 16)
		}
		digits := strings.TrimSpace(t.until("}"))
		if strings.Contains(digits, " ") {
			t.fail(unsupported(`several characters in one \u{}`))
		}
		return t.code(digits, 16)
	case 'c', 'C', 'M':
		t.fail(unsupported("a control or meta escape"))
		return c
	default:
		if i := strings.IndexRune("tnvfrae", c); i >= 0 {
			return rune("\t\n\v\f\r\a\x1b"[i])
		}
		return c
	}
}

func (t *translator) code(digits string, base int) rune {
	code, err := strconv.ParseInt(digits, base, 32)
	if err != nil || code < 0 || code > unicode.MaxRune {
		t.fail(errors.New("an escape has an invalid character code"))
	}
	return rune(code)
}
