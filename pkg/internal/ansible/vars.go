package ansible

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// encodeVars writes vars as YAML in which Ansible evaluates nothing.
func encodeVars(vars map[string]any) ([]byte, error) {
	if len(vars) == 0 {
		return []byte("{}\n"), nil
	}
	raw, err := json.Marshal(vars)
	if err != nil {
		return nil, fmt.Errorf("encode the extra variables: %w", err)
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	var plain any
	if err := decoder.Decode(&plain); err != nil {
		return nil, fmt.Errorf("encode the extra variables: %w", err)
	}
	// The marker keeps Ansible from trying the text as JSON.
	return append(appendValue([]byte("---\n"), plain), '\n'), nil
}

func appendValue(out []byte, value any) []byte {
	switch v := value.(type) {
	case map[string]any:
		out = append(out, '{')
		for _, key := range slices.Sorted(maps.Keys(v)) {
			// Only an explicit key may be longer than 1024 characters.
			out = append(appendValue(append(out, "? "...), key), " : "...)
			out = append(appendValue(out, v[key]), ", "...)
		}
		return append(out, '}')
	case []any:
		out = append(out, '[')
		for _, item := range v {
			out = append(appendValue(out, item), ", "...)
		}
		return append(out, ']')
	case string:
		if !mayBeRetyped(v) {
			out = append(out, "!unsafe "...)
		}
		return strconv.AppendQuoteToASCII(out, v)
	case json.Number:
		if strings.ContainsAny(string(v), ".eE") {
			out = append(out, "!!float "...) // YAML 1.1 reads 1e3 as text.
		}
		return append(out, v...)
	case bool:
		return strconv.AppendBool(out, v)
	default:
		return append(out, "null"...)
	}
}

// mayBeRetyped reports whether text could be a number, date, boolean or null in
// YAML 1.1. From 2.19 on, Ansible drops the quotes of a scalar tagged !unsafe
// and would read it so. Such text has no brace, and so nothing to evaluate.
func mayBeRetyped(text string) bool {
	if strings.Contains(text, "{") {
		return false
	}
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "", "yes", "no", "true", "false", "on", "off", "null":
		return true
	}
	return unicode.IsDigit(rune(text[0])) || strings.ContainsAny(text[:1], "+-.~<=!&*")
}

// encodeLimit returns the file for --limit, one pattern a line, or nil for no limit.
func encodeLimit(limit string, only []string) []byte {
	patterns := splitPattern(limit)
	if len(only) > 0 {
		quoted := make([]string, len(only))
		for i, name := range only {
			quoted[i] = regexp.QuoteMeta(name)
		}
		patterns = append(patterns, "&~^(?:"+strings.Join(quoted, "|")+")$")
	}
	if len(patterns) == 0 {
		return nil
	}
	return []byte(strings.Join(patterns, "\n"))
}

// splitPattern splits as Ansible does on its command line but not in a file: at
// commas, or failing that at the colons outside brackets, unless it is an IPv6 address.
func splitPattern(pattern string) []string {
	parts := strings.Split(pattern, ",")
	if len(parts) == 1 && !strings.Contains(pattern, "::") && strings.Count(pattern, ":") != 7 {
		parts = regexp.MustCompile(`(?:[^\s:\[\]]|\[[^\]]*\])+`).FindAllString(pattern, -1)
	}
	for i, part := range parts {
		parts[i] = strings.TrimSpace(part)
	}
	return slices.DeleteFunc(parts, func(part string) bool { return part == "" })
}
