package yaml11

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Timestamp is a date or a time, in the form of Python's isoformat.
type Timestamp string

// maxDigits is Python's limit on the length of an integer.
const maxDigits = 4300

type patterns struct{ integer, float, timestamp *regexp.Regexp }

// The forms are those of yaml.org/type, as PyYAML narrows them.
var forms = sync.OnceValue(func() patterns {
	const run, base60, exponent = `[0-9_]*`, `(:[0-5]?[0-9])+`, `([eE][-+][0-9]+)?`
	return patterns{
		integer: regexp.MustCompile(`^[-+]?(0b[01_]+|0x[0-9a-fA-F_]+|0[0-7_]*|[1-9]` + run + `(` + base60 + `)?)$`),
		float: regexp.MustCompile(`^(([-+]?[0-9]` + run + `\.|\.[0-9])` + run + exponent + `|[-+]?[0-9]` + run + base60 + `\.` + run +
			`|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$`),
		timestamp: regexp.MustCompile(`^(\d{4})-(\d\d?)-(\d\d?)(?:(?:[Tt]|[ \t]+)(\d\d?):(\d\d):(\d\d)(?:\.(\d*))?(?:[ \t]*(Z|[-+])(?:(\d\d?)(?::(\d\d))?)?)?)?$`),
	}
})

// resolve gives a plain scalar its type. It reports false where PyYAML fails.
func resolve(text string) (any, bool) {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return nil, true
	case "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON":
		return true, true
	case "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF":
		return false, true
	case "=", "<<":
		return nil, false
	}
	switch {
	case !strings.ContainsAny(text[:1], "+-.0123456789") || strings.Count(text, ".") > 1:
	case forms().integer.MatchString(text):
		return construct("!!int", text)
	case forms().float.MatchString(text):
		return construct("!!float", text)
	default:
		m := forms().timestamp.FindStringSubmatch(text)
		if m != nil && (m[4] != "" || len(text) == len(time.DateOnly)) && (m[8] == "" || m[8] == "Z") == (m[9] == "") {
			return timestamp(m)
		}
	}
	return text, true
}

func construct(tag, text string) (any, bool) {
	switch tag {
	case "!!null":
		return nil, true
	case "!!bool":
		v, _ := resolve(strings.ToLower(text))
		_, ok := v.(bool)
		return v, ok
	case "!!timestamp":
		return timestamp(forms().timestamp.FindStringSubmatch(text))
	}
	text, negative := strings.CutPrefix(strings.ReplaceAll(text, "_", ""), "-")
	text = strings.TrimPrefix(text, "+")
	if len(text) > maxDigits {
		return nil, false
	}
	if tag == "!!float" {
		return float(text, negative)
	}
	total := new(big.Int)
	for part := range strings.SplitSeq(text, ":") {
		base := 0
		if part != text {
			base = 10
		}
		n, ok := new(big.Int).SetString(part, base)
		if !ok {
			return nil, false
		}
		total.Add(total.Mul(total, big.NewInt(60)), n)
	}
	if negative {
		total.Neg(total)
	}
	return total, true
}

func float(text string, negative bool) (any, bool) {
	if lower := strings.ToLower(text); lower == ".inf" || lower == ".nan" {
		text = text[1:]
	}
	parts, total := strings.Split(text, ":"), 0.0
	for i := range parts {
		f, err := strconv.ParseFloat(parts[len(parts)-1-i], 64)
		if err != nil && !errors.Is(err, strconv.ErrRange) {
			return nil, false
		}
		total += float64(f * math.Pow(60, float64(i)))
	}
	if negative {
		total = -total
	}
	return total, true
}

func timestamp(m []string) (any, bool) {
	if m == nil {
		return nil, false
	}
	n := func(i int) int {
		v, _ := strconv.Atoi(m[i]) // An absent part is 0.
		return v
	}
	text, layout := fmt.Sprintf("%04d-%02d-%02d", n(1), n(2), n(3)), time.DateOnly
	if m[4] != "" {
		text, layout = text+fmt.Sprintf("T%02d:%02d:%02d", n(4), n(5), n(6)), layout+"T15:04:05"
	}
	_, err := time.Parse(layout, text)
	if micro := (m[7] + "000000")[:6]; micro != "000000" {
		text += "." + micro
	}
	offset := n(9)*60 + n(10)
	if m[8] == "-" && offset > 0 {
		text += fmt.Sprintf("-%02d:%02d", offset/60, offset%60)
	} else if m[8] != "" {
		text += fmt.Sprintf("+%02d:%02d", offset/60, offset%60)
	}
	return Timestamp(text), err == nil && n(1) > 0 && offset < 24*60
}
