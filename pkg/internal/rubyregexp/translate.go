package rubyregexp

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

const (
	maxPattern = 64 << 10
	maxNesting = 200
)

// translator is a recursive descent over Ruby's syntax. Its output spells out
// every anchor and class, so that no option of the engine changes a meaning.
type translator struct {
	rest  string
	depth int
	err   error
}

// options are Ruby's m and x. The engine itself handles i.
type options struct{ dotAll, extended bool }

func translate(pattern string) (string, error) {
	if len(pattern) > maxPattern {
		return "", fmt.Errorf("it is longer than the limit of %d KiB", maxPattern>>10)
	}
	t := translator{rest: pattern}
	out := t.sequence(options{})
	if t.rest != "" {
		t.fail(errors.New("a ) closes no group"))
	}
	return out, t.err
}

// fail keeps the first error and ends the input.
func (t *translator) fail(err error) {
	if t.err == nil {
		t.err = err
	}
	t.rest = ""
}

func (t *translator) eat(prefix string) bool {
	var ok bool
	t.rest, ok = strings.CutPrefix(t.rest, prefix)
	return ok
}

func (t *translator) next() rune {
	c, size := utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	return c
}

// span takes up to most leading characters that are in set.
func (t *translator) span(set string, most int) string {
	n := 0
	for n < most && n < len(t.rest) && strings.IndexByte(set, t.rest[n]) >= 0 {
		n++
	}
	taken := t.rest[:n]
	t.rest = t.rest[n:]
	return taken
}

func (t *translator) until(end string) string {
	text, rest, ok := strings.Cut(t.rest, end)
	if t.rest = rest; !ok {
		t.fail(errors.New("a " + end + " is missing"))
	}
	return text
}

func (t *translator) enter() {
	if t.depth++; t.depth > maxNesting {
		t.fail(fmt.Errorf("it nests deeper than the limit of %d", maxNesting))
	}
}

// skip passes over comments, and spaces in extended mode.
func (t *translator) skip(o options) {
	for {
		switch {
		case t.eat("(?#"):
			t.until(")")
		case o.extended && t.eat("#"):
			_, t.rest, _ = strings.Cut(t.rest, "\n")
		case o.extended && t.span(" \t\r\n\f", 1) != "":
		default:
			return
		}
	}
}

// sequence translates up to the ) that ends the group, and leaves that.
func (t *translator) sequence(o options) string {
	var out strings.Builder
	for t.skip(o); t.rest != "" && t.rest[0] != ')'; t.skip(o) {
		if t.eat("|") {
			out.WriteByte('|')
			continue
		}
		if t.quantifier() != "" {
			t.fail(errors.New("a repetition has nothing to repeat"))
		}
		out.WriteString(t.repeated(t.atom(o), o))
	}
	return out.String()
}

func (t *translator) repeated(atom string, o options) string {
	defer func(depth int) { t.depth = depth }(t.depth)
	for {
		t.skip(o)
		q := t.quantifier()
		if q == "" {
			return atom
		}
		t.enter()
		atom = "(?:" + atom + ")" + q
		// In Ruby a{2}? is optional, not lazy, and a{1,2}+ is repeated again.
		switch interval := q[0] == '{'; {
		case (!interval || strings.Contains(q, ",")) && t.eat("?"):
			atom += "?"
		case !interval && t.eat("+"):
			atom = "(?>" + atom + ")"
		}
	}
}

func (t *translator) quantifier() string {
	if q := t.span("*+?", 1); q != "" {
		return q
	}
	const digits = "0123456789"
	start := t.rest
	if t.eat("{") {
		low, comma, high := t.span(digits, 9), t.span(",", 1), t.span(digits, 9)
		if low+high != "" && t.eat("}") {
			if low == "" {
				low = "0"
			}
			return "{" + low + comma + high + "}"
		}
	}
	t.rest = start
	return ""
}

func (t *translator) atom(o options) string {
	switch c := t.next(); c {
	case '(':
		return t.group(o)
	case '[':
		return t.class()
	case '\\':
		return t.escape()
	case '^':
		return `(?:\A|(?<=\n)(?!\z))`
	case '$':
		return `(?=\n|\z)`
	case '.':
		if o.dotAll {
			return anything
		}
		return `[^\n]`
	default:
		return literal(c)
	}
}

func (t *translator) group(o options) string {
	t.enter()
	defer func() { t.depth-- }()
	open := "("
	switch {
	case !t.eat("?"):
	case t.eat("<="):
		open = "(?<="
	case t.eat("<!"):
		open = "(?<!"
	case t.eat("<"):
		open = "(?<" + t.until(">") + ">"
	case t.eat("'"):
		open = "(?<" + t.until("'") + ">"
	case t.eat("~"):
		t.fail(unsupported("the absence operator (?~"))
	case t.eat("("):
		t.fail(unsupported("a conditional group"))
	default:
		if kind := t.span(":=!>", 1); kind != "" {
			open = "(?" + kind
			break
		}
		if open = t.flags(&o); t.eat(")") {
			// The options hold to the end of the enclosing group, across |.
			return open + t.sequence(o) + ")"
		} else if !t.eat(":") {
			t.fail(errors.New("a group has an unknown option"))
		}
	}
	body := t.sequence(o)
	if !t.eat(")") {
		t.fail(errors.New("a ) is missing"))
	}
	return open + body + ")"
}

// flags reads the imx-imx of a group, and returns the engine's opening for it.
func (t *translator) flags(o *options) string {
	open, on := "(?:", true
	for _, flag := range t.span("imxadu-", maxPattern) {
		switch flag {
		case '-':
			on = false
		case 'm':
			o.dotAll = on
		case 'x':
			o.extended = on
		case 'i':
			if open = "(?i:"; !on {
				open = "(?-i:"
			}
		default:
			t.fail(unsupported("the option (?" + string(flag) + ")"))
		}
	}
	return open
}

// escape translates what follows a backslash outside a class.
func (t *translator) escape() string {
	if anchor := t.span("AzZbBG", 1); anchor != "" {
		return `\` + anchor
	}
	if number := t.span("123456789", 1); number != "" {
		return `(?:\` + number + t.span("0123456789", 2) + ")"
	}
	switch {
	case t.eat("k<"):
		return `\k<` + t.until(">") + ">"
	case t.eat("k'"):
		return `\k<` + t.until("'") + ">"
	case t.eat("K"):
		// It moves the start of the match, which a search does not report.
		return "(?:)"
	case t.eat("R"):
		return `(?>\r\n|[\n-\r\u0085\u2028\u2029])`
	case t.eat("g<"), t.eat("g'"):
		t.fail(unsupported(`a subexpression call \g`))
	case t.eat("X"):
		t.fail(unsupported(`\X`))
	}
	if set, ok := t.namedSet(); ok {
		return set
	}
	return literal(t.character())
}
