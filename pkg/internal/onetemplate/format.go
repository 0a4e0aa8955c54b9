package onetemplate

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Format writes t so that Parse and OpenNebula read every value back unchanged.
// The syntax cannot hold every text: a value with ]]> or a NUL, and most that
// end in a backslash, are an error that names the attribute and not the value.
func Format(t Template) (string, error) {
	var text strings.Builder
	var faults []error
	start := func(name string) {
		if name == "" || strings.TrimLeftFunc(name, inName) != "" {
			faults = append(faults, fmt.Errorf("the name %q is not made of letters, digits and _", name))
		}
		text.WriteString(strings.ToUpper(name) + " = ")
	}
	pair := func(name, value string) {
		start(name)
		written, ok := quote(value)
		if !ok {
			faults = append(faults, fmt.Errorf("the value of %s holds %s or a NUL, or ends in a backslash, which OpenNebula's syntax cannot express", name, cdataEnd))
		}
		text.WriteString(written)
	}
	for _, attribute := range t {
		if attribute.Vector == nil {
			pair(attribute.Name, attribute.Value)
			text.WriteString("\n")
			continue
		}
		start(attribute.Name)
		text.WriteString("[")
		seen := map[string]bool{}
		for i, name := range slices.Sorted(maps.Keys(attribute.Vector)) {
			if seen[strings.ToUpper(name)] {
				faults = append(faults, fmt.Errorf("%s has %s twice, in different case", attribute.Name, name))
			}
			seen[strings.ToUpper(name)] = true
			if i > 0 {
				text.WriteString(",")
			}
			text.WriteString("\n  ")
			pair(name, attribute.Vector[name])
		}
		text.WriteString(" ]\n")
	}
	if len(faults) > 0 {
		return "", errors.Join(faults...)
	}
	return text.String(), nil
}

func quote(value string) (string, bool) {
	switch {
	case strings.Contains(value, cdataEnd) || strings.ContainsRune(value, 0):
		return "", false
	case strings.HasSuffix(value, `\`):
		// It would escape the closing quote, so the value has to stand bare.
		return value, !strings.ContainsAny(value, bareEnds+`"`)
	}
	return `"` + strings.ReplaceAll(value, `"`, `\"`) + `"`, true
}
