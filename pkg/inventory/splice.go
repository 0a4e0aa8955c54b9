package inventory

import (
	"regexp"
	"strings"
	"sync"

	"github.com/oneform-go/oneform/pkg/internal/jinja"
)

var rawTag = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\{%[-+]?\s*(end)?raw\s*[-+]?%}`) })

// splicer follows the author's text as Ansible's Jinja2 will, to know how a
// variable can be read at each place where a user's text stood.
type splicer struct {
	out []byte
	// closer ends the open tag, and is empty outside tags.
	closer string
	raw    bool
	braces int
	// quote ends the open string, which starts in out at start.
	quote   byte
	start   int
	escaped bool
	// joined says that the open string has become a concatenation.
	joined bool
}

// splice returns t as a template for Ansible in which each user's text is read
// from the variable that hoist names. No byte of that text is in the result.
// It reports false if such text stands where Jinja2 expects code.
func splice(t jinja.Text, hoist func(string) string) (string, bool) {
	s := &splicer{}
	for part, mark := range t.Parts {
		if mark&jinja.User == 0 {
			s.author(part)
			continue
		}
		switch {
		case s.quote != 0 && !s.escaped:
			if plain, ok := jinja.Unescape(part); ok && mark&jinja.Escaped != 0 {
				part = plain
			}
			if !s.joined {
				s.out, s.joined = append(s.out[:s.start], "("+string(s.out[s.start:])...), true
			}
			s.out = append(s.out, string(s.quote)+" ~ "+hoist(part)+" ~ "+string(s.quote)...)
		case s.closer == "#}":
		case s.closer != "":
			return "", false
		default:
			if n := len(s.out) - 1; n >= 0 && s.out[n] == '{' { // It would join the braces that follow.
				s.out, part = s.out[:n], "{"+part
			}
			read := "{{ " + hoist(part) + " }}"
			if s.raw {
				read = "{% endraw %}" + read + "{% raw %}"
			}
			s.out = append(s.out, read...)
		}
	}
	return string(s.out), !s.joined
}

func (s *splicer) author(text string) {
	for text != "" {
		n, c := 1, text[0]
		switch {
		case s.escaped:
			s.escaped = false
		case s.quote != 0:
			if s.escaped = c == '\\'; c == s.quote {
				if s.joined {
					s.out, c = append(s.out, c), ')'
				}
				s.quote, s.joined = 0, false
			}
		case s.closer == "":
			n = s.outside(text)
		case s.braces == 0 && strings.HasPrefix(text, s.closer):
			n, s.closer = 2, ""
		case s.closer == "#}":
		case c == '"' || c == '\'':
			s.quote, s.start = c, len(s.out)
		case c == '{':
			s.braces++
		case c == '}' && s.braces > 0:
			s.braces--
		}
		s.out, text = append(append(s.out, c), text[1:n]...), text[n:]
	}
}

// outside reads the start of text outside any tag, and returns how much.
func (s *splicer) outside(text string) int {
	if text[0] != '{' || len(text) < 2 {
		return 1
	}
	if m := rawTag().FindStringSubmatch(text); m != nil {
		s.raw = m[1] == ""
		return len(m[0])
	}
	if i := strings.IndexByte("{%#", text[1]); i >= 0 && !s.raw {
		s.closer = "}%#"[i:i+1] + "}"
		return 2
	}
	return 1
}
