package inputs

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agext/levenshtein"
	"github.com/hashicorp/hcl/v2"

	"github.com/oneform-go/oneform/pkg/diag"
)

// subject is the input, or the part of it, that a diagnostic is about.
type subject struct {
	path string
	// secret hides values and the keys of maps.
	secret bool
	// isDefault is set when the user gave no value.
	isDefault bool
	file      string
	line      int
}

func (s subject) errorf(format string, args ...any) diag.Diagnostic {
	prefix := "input "
	if s.isDefault {
		prefix = "the default of input "
	}
	return diag.Errorf("%s%s %s", prefix, s.path, fmt.Sprintf(format, args...)).At(s.file, s.line)
}

func (s subject) index(i int) subject {
	s.path += "[" + strconv.Itoa(i) + "]"
	return s
}

func (s subject) key(key string) subject {
	if s.secret {
		s.path += "[…]"
	} else {
		s.path += "[" + quote(key) + "]"
	}
	return s
}

func (s subject) attribute(name string) subject {
	s.path += "." + name
	return s
}

// show returns text unless the subject is secret.
func (s subject) show(text string) string {
	if s.secret {
		return "a sensitive value"
	}
	return text
}

// quote makes a user's text safe for a terminal, and short.
func quote(text string) string {
	return strconv.Quote(shorten(text))
}

func shorten(text string) string {
	const most = 80
	if utf8.RuneCountInString(text) > most {
		return fmt.Sprintf("%.*s…", most, text)
	}
	return text
}

// enumerate joins names, up to as many as a person would read.
func enumerate(names []string) string {
	const most = 100
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// nearest returns the candidate that name is likely a slip for, or "".
func nearest(name string, candidates []string) string {
	const longest = 200
	if len(name) > longest {
		return ""
	}
	fold := strings.NewReplacer("-", "_", " ", "_")
	name = fold.Replace(strings.ToLower(name))
	best, least, containing := "", max(2, len(name)/3)+1, ""
	for _, candidate := range candidates {
		folded := fold.Replace(strings.ToLower(candidate))
		if distance := levenshtein.Distance(name, folded, nil); distance < least && distance < len(name) {
			best, least = candidate, distance
		}
		if containing == "" && len(name) > 2 && strings.Contains(folded, name) {
			containing = candidate
		}
	}
	if best == "" {
		return containing
	}
	return best
}

// suggest words the remedy for a name that is not among the known ones.
func suggest(name, plural string, known []string) string {
	if near := nearest(name, known); near != "" {
		return fmt.Sprintf("did you mean %q?", near)
	}
	if len(known) == 0 {
		return "remove it: there are no " + plural
	}
	return "the " + plural + " are " + enumerate(known)
}

func lowerFirst(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if second, _ := utf8.DecodeRuneInString(text[size:]); size == 0 || unicode.IsUpper(second) {
		return text
	}
	return string(unicode.ToLower(first)) + text[size:]
}

// fromHCL is for a driver's own files, whose text may be quoted.
func fromHCL(problems hcl.Diagnostics) diag.List {
	var faults diag.List
	for _, p := range problems {
		if p.Severity != hcl.DiagError || len(faults) == maxFaults {
			continue
		}
		d := diag.Errorf("%s", lowerFirst(p.Summary)).Fix("%s", lowerFirst(strings.TrimSuffix(strings.Join(strings.Fields(p.Detail), " "), ".")))
		if p.Subject != nil {
			d = at(d, *p.Subject)
		}
		faults = append(faults, d)
	}
	return faults
}

func at(d diag.Diagnostic, place hcl.Range) diag.Diagnostic {
	return d.At(place.Filename, place.Start.Line)
}
