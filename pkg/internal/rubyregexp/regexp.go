// Package rubyregexp searches text as Ruby's Regexp does, by translating a
// pattern for a backtracking engine that has .NET's syntax.
package rubyregexp

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/dlclark/regexp2"
	"github.com/dlclark/regexp2/syntax"
)

// Regexp is a compiled pattern, safe for concurrent use.
type Regexp struct {
	source string
	engine *regexp2.Regexp
}

// Compile reads a Ruby pattern. One search may take as long as limit. The error
// for syntax that Ruby has and this package lacks is an errors.ErrUnsupported.
func Compile(pattern string, limit time.Duration) (*Regexp, error) {
	translated, err := translate(pattern)
	if err != nil {
		return nil, err
	}
	engine, err := regexp2.Compile(translated, regexp2.None)
	if parse, ok := errors.AsType[*syntax.Error](err); ok {
		// The engine's own message quotes the translation.
		return nil, fmt.Errorf(parse.Code.String(), parse.Args...)
	} else if err != nil {
		return nil, err
	}
	engine.MatchTimeout = limit
	return &Regexp{source: pattern, engine: engine}, nil
}

// String returns the Ruby pattern.
func (r *Regexp) String() string {
	return r.source
}

// Match reports whether the pattern occurs in text. It fails only by running
// out of time, and the error does not quote the text.
func (r *Regexp) Match(text string) (bool, error) {
	matched, err := r.engine.MatchString(text)
	if err != nil {
		return false, errors.New("the search took too long")
	}
	return matched, nil
}

// Portable returns a pattern that means the same for one line of text in
// ECMAScript and in RE2, if the Ruby pattern is simple enough to have one.
func (r *Regexp) Portable() (string, bool) {
	var out strings.Builder
	inClass := false
	for rest := r.source; rest != ""; {
		token, next := rest[:1], ""
		if len(rest) > 1 {
			next = rest[1:2]
		}
		if token == `\` {
			token += next
		}
		rest = rest[len(token):]
		switch {
		case token == `\A` && !inClass:
			token = "^"
		case token == `\z` && !inClass:
			token = "$"
		case token == `\h` && !inClass:
			token = "[0-9a-fA-F]"
		case token == `\-` && !inClass:
			token = "-"
		case len(token) == 2 && !strings.ContainsAny(next, `dDwWsSnrt^$\.*+?()[]{}|/-`),
			inClass && (token == "[" || token == "&" && next == "&"),
			!inClass && (token == "]" || token == "{" && (next < "0" || next > "9") || token == "}" && next == "?"),
			!inClass && token == "(" && next == "?" && !strings.HasPrefix(rest, "?:"):
			return "", false
		case token == "[", token == "]":
			inClass = token == "["
		}
		out.WriteString(token)
	}
	_, err := regexp.Compile(out.String())
	return out.String(), err == nil
}

type unsupported string

func (u unsupported) Error() string {
	return "the regex uses " + string(u) + ", which is not supported"
}
func (unsupported) Unwrap() error { return errors.ErrUnsupported }
