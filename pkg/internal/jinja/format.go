package jinja

import (
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"
)

// spec is a format specification of either of Python's two kinds.
type spec struct {
	fill, group      string
	align, sign      byte
	alternate        bool
	width, precision int
	verb             byte
}

// cursor reads a specification.
type cursor struct {
	text string
	at   int
}

// take consumes the next byte if it is in set, and otherwise returns 0.
func (c *cursor) take(set string) byte {
	if c.at < len(c.text) && strings.IndexByte(set, c.text[c.at]) >= 0 {
		c.at++
		return c.text[c.at-1]
	}
	return 0
}

func (c *cursor) number() (n int) {
	for d := c.take("0123456789"); d != 0; d = c.take("0123456789") {
		n = min(n*10+int(d-'0'), maxText+1)
	}
	return n
}

// percent is Python's format % args.
func (s *state) percent(format Text, args Value) Text {
	values := []Value{args}
	if typeName(args) == "tuple" {
		values = s.items(args)
	}
	next := func() (v Value) {
		if len(values) == 0 {
			s.fail("the format has too few arguments")
		}
		v, values = values[0], values[1:]
		return v
	}
	var b Builder
	for c := (&cursor{text: format.S}); c.at < len(c.text); {
		start := c.at
		if c.take("%") == 0 {
			before, _, _ := strings.Cut(c.text[start:], "%")
			c.at += len(before)
			s.add(&b, format.Slice(start, c.at))
			continue
		}
		if c.take("%") != 0 {
			s.add(&b, format.Slice(start, start+1))
			continue
		}
		if c.take("(") != 0 {
			name, _, _ := strings.Cut(c.text[c.at:], ")")
			v, ok := s.dict(args).get("s" + name)
			if c.at += len(name); !ok || c.take(")") == 0 {
				s.fail("the format names a key that the dict lacks")
			}
			values = []Value{v}
		}
		f := s.percentSpec(c, next)
		s.add(&b, s.percentValue(f, next()).with(format.markAt(start)&(User|Secret)))
	}
	if len(values) > 0 && !oneOf(typeName(args), "dict", "list", "range", "undefined") {
		s.fail("the format has too many arguments")
	}
	return b.Text()
}

func (s *state) percentSpec(c *cursor, next func() Value) spec {
	f, flags := spec{fill: " ", align: '>', precision: -1}, c.at
	for more := true; more; {
		more = c.take("-+ #0") != 0
	}
	given := c.text[flags:c.at]
	number := func() int {
		if c.take("*") != 0 {
			return s.integer(next())
		}
		return c.number()
	}
	if f.width = number(); c.take(".") != 0 {
		f.precision = max(0, number())
	}
	c.take("hlL")
	if f.verb = c.take("srcdiuxXoeEfFgG"); f.verb == 0 {
		s.unsupported("this conversion in a %% format")
	}
	f.alternate = strings.Contains(given, "#")
	if strings.Contains(given, "+") {
		f.sign = '+'
	} else if strings.Contains(given, " ") {
		f.sign = ' '
	}
	if strings.Contains(given, "-") || f.width < 0 {
		f.align, f.width = '<', max(f.width, -f.width)
	} else if strings.Contains(given, "0") && !strings.ContainsRune("src", rune(f.verb)) {
		f.align, f.fill = '=', "0"
	}
	return f
}

func (s *state) percentValue(f spec, v Value) Text {
	switch f.verb {
	case 's':
		return s.formatText(f, s.str(v))
	case 'r':
		return s.formatText(f, s.repr(v))
	case 'c':
		if f.precision = -1; typeName(v) == "str" && s.length(v) == 1 {
			return s.formatText(f, s.text(v))
		}
	case 'd', 'i', 'u':
		if f.verb = 'd'; is[float64](v) {
			v = mark(s.truncate(s.float(v)), marks(v))
		}
	}
	return s.formatNumber(f, v)
}

func (s *state) formatText(f spec, t Text) Text {
	if f.precision >= 0 {
		t = s.text(s.slice(t, nil, Int(f.precision), nil))
	}
	gap := max(0, f.width-utf8.RuneCountInString(t.S))
	left := map[byte]int{'>': gap, '^': gap / 2}[f.align]
	return s.pad(t, Text{S: f.fill}, left, gap-left)
}

// pad counts padding as part of a text that is all marked.
func (s *state) pad(t, fill Text, left, right int) Text {
	if len(t.Spans) == 1 && t.Spans[0].End-t.Spans[0].Start == len(t.S) {
		fill = fill.with(t.Mark() & (User | Secret))
	}
	return s.join([]Value{s.repeat(fill, left), t, s.repeat(fill, right)}, Text{})
}

func (s *state) formatNumber(f spec, v Value) Text {
	s.room(f.width + max(0, f.precision))
	var prefix, digits string
	var negative bool
	every := 3
	switch f.verb {
	case 'c':
		r := s.integer(v)
		if !utf8.ValidRune(rune(r)) {
			s.fail("the number is not a character")
		}
		// A user may have chosen the number, and with it the character.
		return s.formatText(f, Marked(string(rune(r)), User|marks(v)))
	case 'd', 'b', 'o', 'x', 'X':
		n := s.bigInt(v)
		s.spend(n.BitLen() / 16)
		digits = new(big.Int).Abs(n).Text(map[byte]int{'d': 10, 'b': 2, 'o': 8, 'x': 16, 'X': 16}[f.verb])
		digits, negative = strings.Repeat("0", max(0, f.precision-len(digits)))+digits, n.Sign() < 0
		if f.verb != 'd' {
			if every = 4; f.alternate {
				prefix = "0" + string(f.verb)
			}
		}
	default:
		x := s.float(v)
		digits, negative = s.floatDigits(f, math.Abs(x)), math.Signbit(x) && !math.IsNaN(x)
	}
	if negative {
		prefix = "-" + prefix
	} else if f.sign == '+' || f.sign == ' ' {
		prefix = string(f.sign) + prefix
	}
	if f.group != "" {
		if f.align == '=' && f.fill == "0" || len(digits) > maxDigits {
			s.unsupported("zero padding or a huge precision together with a thousands separator")
		}
		end := len(digits)
		if every == 3 {
			end -= len(strings.TrimLeft(digits, "0123456789"))
		}
		for i := end - every; i > 0; i -= every {
			digits = digits[:i] + f.group + digits[i:]
		}
	}
	if f.verb >= 'A' && f.verb <= 'Z' {
		digits = strings.ToUpper(digits)
	}
	if f.align == '=' {
		prefix += strings.Repeat(f.fill, max(0, f.width-len(prefix)-len(digits)))
	}
	f.precision = -1
	return s.formatText(f, Marked(prefix+digits, marks(v)))
}

func (s *state) floatDigits(f spec, x float64) string {
	verb, precision, suffix := f.verb|0x20, f.precision, ""
	if f.verb == '%' {
		verb, x, suffix = 'f', x*100, "%"
	}
	if f.alternate {
		s.unsupported("the # flag on a float")
	}
	if math.IsInf(x, 0) || math.IsNaN(x) || f.verb == 0 && precision < 0 {
		return FormatFloat(x) + suffix
	}
	if precision < 0 {
		precision = 6
	}
	if verb == 'e' || verb == 'f' {
		return strconv.FormatFloat(x, verb, precision, 64) + suffix
	}
	precision = max(precision, 1)
	mantissa, power, _ := strings.Cut(strconv.FormatFloat(x, 'e', precision-1, 64), "e")
	exponent, _ := strconv.Atoi(power)
	if suffix = "e" + power; exponent >= -4 && exponent < precision && (f.verb != 0 || exponent < precision-1) {
		mantissa, suffix = strconv.FormatFloat(x, 'f', precision-1-exponent, 64), ""
	}
	if strings.Contains(mantissa, ".") {
		mantissa = strings.TrimSuffix(strings.TrimRight(mantissa, "0"), ".")
	}
	if f.verb == 0 && suffix == "" && !strings.Contains(mantissa, ".") {
		suffix = ".0"
	}
	return mantissa + suffix
}
