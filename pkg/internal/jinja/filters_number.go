package jinja

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode"
)

func (s *state) defineNumberFilters() {
	filter := func(name, params string, f func(v Value, p []Value) Value) {
		s.define(s.filters, name, params, func(v Value, p []Value) Value { return mark(f(s.defined(v), p), marks(v)&Secret) })
	}
	filter("abs", "", func(v Value, _ []Value) Value {
		if n, ok := asInt(v); ok {
			return new(big.Int).Abs(n)
		}
		return math.Abs(s.float(v))
	})
	filter("float", "default?", func(v Value, p []Value) Value {
		if f, ok := s.toFloat(v); ok {
			return f
		}
		return or(p[0], 0.0)
	})
	filter("int", "default? base?", func(v Value, p []Value) Value {
		if n, ok := asInt(v); ok {
			return n
		}
		if typeName(v) == "str" {
			if n, ok := s.parseInt(s.numeral(v), s.integer(or(p[1], Int(10)))); ok {
				return n
			}
		}
		if f, ok := s.toFloat(v); ok && !math.IsNaN(f) && (!math.IsInf(f, 0) || is[float64](v)) {
			return s.truncate(f)
		}
		return or(p[0], Int(0))
	})
	filter("round", "precision? method?", func(v Value, p []Value) Value {
		precision, method := or(p[0], Int(0)), s.text(or(p[1], plain("common"))).S
		if method == "common" {
			return s.round(v, s.integer(precision))
		} else if !oneOf(method, "ceil", "floor") {
			s.fail("the method of round is common, ceil or floor")
		}
		scale := s.binary("**", Int(10), precision)
		scaled := s.binary("*", s.number(v), scale)
		if f, ok := bare(scaled).(float64); ok && method == "ceil" {
			scaled = s.truncate(math.Ceil(f))
		} else if ok {
			scaled = s.truncate(math.Floor(f))
		}
		return s.binary("/", scaled, scale)
	})
	filter("filesizeformat", "binary?", func(v Value, p []Value) Value {
		size, ok := s.toFloat(v)
		base, prefixes, unit := 1000.0, "kMGTPEZY", "B"
		if flag(p[0]) {
			base, prefixes, unit = 1024, "KMGTPEZY", "iB"
		}
		switch {
		case !ok:
			s.wrongType("a number", v)
		case s.finite(size) == 1:
			return plain("1 Byte")
		case size < base:
			return plain(s.truncate(size).String() + " Bytes")
		}
		i, limit := 0, base*base
		for ; i < len(prefixes)-1 && size >= limit; i++ {
			limit *= base
		}
		return plain(fmt.Sprintf("%.1f %c%s", base*size/limit, prefixes[i], unit))
	})
}

// numeral returns the text of a number, trimmed and in lower case.
func (s *state) numeral(v Value) string {
	text := strings.ToLower(strings.TrimFunc(s.text(v).S, isSpace))
	if strings.ContainsFunc(text, func(r rune) bool { return r > '9' && unicode.IsDigit(r) }) {
		s.unsupported("converting digits other than 0 to 9")
	}
	return text
}

// withoutSeparators removes underscores that stand between two digits.
func withoutSeparators(text, digits string) (string, bool) {
	for i := range len(text) {
		if text[i] == '_' && (i == 0 || i == len(text)-1 || strings.Trim(text[i-1:i]+text[i+1:i+2], digits) != "") {
			return "", false
		}
	}
	return strings.ReplaceAll(text, "_", ""), true
}

func (s *state) toFloat(v Value) (float64, bool) {
	if isNumber(v) {
		return s.float(v), true
	} else if typeName(v) != "str" {
		return 0, false
	}
	text, ok := withoutSeparators(s.numeral(v), "0123456789")
	if oneOf(text, "+nan", "-nan") {
		return math.NaN(), true
	}
	f, err := strconv.ParseFloat(text, 64)
	return f, ok && !strings.Contains(text, "x") && (err == nil || errors.Is(err, strconv.ErrRange))
}

func (s *state) parseInt(text string, base int) (*big.Int, bool) {
	sign := text[:min(1, len(text)-len(strings.TrimLeft(text, "+-")))]
	text = text[len(sign):]
	if own := map[string]int{"0b": 2, "0o": 8, "0x": 16}[text[:min(2, len(text))]]; own != 0 && (base == 0 || base == own) {
		base, text = own, strings.TrimPrefix(text[2:], "_")
	} else if base == 0 && !strings.HasPrefix(text, "0") {
		base = 10
	}
	text, ok := withoutSeparators(text, "0123456789abcdefghijklmnopqrstuvwxyz")
	if !ok || base < 2 || base > 36 || strings.ContainsAny(text, "+-") {
		return nil, false
	}
	if len(text) > maxDigits {
		s.bits(maxBits + 1)
	}
	return new(big.Int).SetString(sign+text, base)
}
