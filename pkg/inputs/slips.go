package inputs

import (
	"bytes"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

const plainCharacters = "use plain spaces and straight double quotes"

// oddCharacter names what a word processor or a web page left at the start of
// text, in place of a quote or a space.
func oddCharacter(text []byte) string {
	switch c, _ := utf8.DecodeRune(text); c {
	case '\'':
		return "a single quote"
	case '“', '”', '‘', '’', '„':
		return "a curly quote"
	case '\u00a0', '\u202f':
		return "a non-breaking space"
	case '\u200b', '\ufeff':
		return "an invisible zero-width character"
	}
	return ""
}

// hclSlip names the cause of a syntax error where HCL's own words would not.
// The summary is empty for any other error.
func hclSlip(data []byte, problem *hcl.Diagnostic) (summary, remedy string) {
	if problem.Subject == nil {
		return "", ""
	}
	rest := data[min(problem.Subject.Start.Byte, len(data)):]
	if odd := oddCharacter(rest); odd != "" {
		return "there is " + odd, plainCharacters
	}
	line, _, _ := bytes.Cut(rest, []byte("\n"))
	if marker, ok := bytes.CutPrefix(line, []byte("<")); ok {
		if name := bytes.TrimRight(marker, " \t"); len(name) < len(marker) && hclsyntax.ValidIdentifier(string(bytes.TrimLeft(name, "<-"))) {
			return "there are trailing spaces after a heredoc's opening marker", "end the line right after the marker"
		}
	}
	return "", ""
}
