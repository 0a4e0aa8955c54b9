package inputs

import (
	"strconv"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/oneform-go/oneform/pkg/diag"
)

// The limits, which docs/inputs.md states.
const (
	maxBytes = 4 << 20 // of a file or a value, also once its aliases are expanded
	maxItems = 200_000 // of a file or a value, at all depths together
	maxDepth = 64
	// Terraform's numbers keep about 150 digits, so these come through exactly.
	maxDigits   = 128
	maxExponent = 400
	// HCL's parser and evaluator recurse once for each operator in a chain.
	maxOperators = 20_000
	// HCL copies a string once for each of its lines, $ signs and % signs.
	maxCopied = 1 << 30
	// cty hashes a number by ten digits, and compares all items of one hash.
	maxAlike = 100
	// Finding one type for the items of list(any) takes quadratic time.
	maxUnified = 1_000
	// Past this many faults in one value or file, the rest tell nothing new.
	maxFaults = 20

	evaluationTime = 5 * time.Second
	regexTime      = time.Second
)

const numberLimits = "a number has at most 128 digits and an exponent between -400 and 400"

func tooLarge(what string) diag.Diagnostic {
	return diag.Errorf("%s is larger than the limit of %d MiB", what, maxBytes>>20).Fix("pass the path of large data, not the data")
}

func tooDeep(line int) diag.Diagnostic {
	return diag.Errorf("the nesting is deeper than the limit of %d levels", maxDepth).At("", line).Fix("flatten the value")
}

// splitDecimal takes apart a decimal number such as -1.5e3.
func splitDecimal(text string) (digits int, exponent string, ok bool) {
	mantissa := trimSign(text)
	if i := strings.IndexAny(mantissa, "eE"); i >= 0 {
		mantissa, exponent = mantissa[:i], trimSign(mantissa[i+1:])
		if !allDigits(exponent) {
			return 0, "", false
		}
	}
	mantissa = strings.Replace(mantissa, ".", "", 1)
	return len(mantissa), exponent, allDigits(mantissa)
}

func trimSign(text string) string {
	if text != "" && (text[0] == '-' || text[0] == '+') {
		return text[1:]
	}
	return text
}

func allDigits(text string) bool {
	return text != "" && strings.Trim(text, "0123456789") == ""
}

func isDecimal(text string) bool {
	_, _, ok := splitDecimal(text)
	return ok
}

// pastNumberLimits reports whether text is a number too costly to print or too
// long to keep exact. Zeros that only place the point count as an exponent, so
// that a number within the limits is still within them once written in full.
func pastNumberLimits(text string) bool {
	digits, exponent, ok := splitDecimal(text)
	if !ok {
		return false
	}
	if digits > maxDigits+maxExponent {
		return true
	}
	mantissa, power := trimSign(text), 0
	if exponent != "" {
		i := strings.IndexAny(mantissa, "eE")
		n, err := strconv.ParseInt(mantissa[i+1:], 10, 16)
		if err != nil {
			return true
		}
		mantissa, power = mantissa[:i], int(n)
	}
	whole, fraction, _ := strings.Cut(mantissa, ".")
	significant := strings.TrimLeft(whole+fraction, "0")
	if significant == "" {
		return false
	}
	power += len(significant) - len(fraction) - 1
	return len(strings.TrimRight(significant, "0")) > maxDigits || power > maxExponent || power < -maxExponent
}

// parseNumber reads a decimal number that is within the limits.
func parseNumber(text string) (cty.Value, bool) {
	if !isDecimal(text) || pastNumberLimits(text) {
		return cty.NilVal, false
	}
	v, err := cty.ParseNumberVal(text)
	return v, err == nil
}

// crowded reports whether making a set of values would take quadratic time.
func crowded(values []cty.Value) bool {
	if len(values) <= maxAlike {
		return false
	}
	seen, alike := map[string]bool{}, map[int]int{}
	for _, v := range values {
		if text := string(encode(v, nil)); !seen[text] {
			seen[text] = true
			hash := v.Hash()
			if alike[hash]++; alike[hash] > maxAlike {
				return true
			}
		}
	}
	return false
}
