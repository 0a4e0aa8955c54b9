package jinja

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRefusals(t *testing.T) {
	const shared = "{% set n = namespace(l=[1]) %}{% for i in range(60) %}{% set n.l = [n.l, n.l] %}{% endfor %}"
	for _, c := range [][2]string{
		{"{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}", "steps"},
		{shared + "{{ n.l == n.l[::-1] }}", "steps"},
		{"{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}", "levels deep"},
		{"{% include 'main' %}", "levels deep"},
		{"{% extends 'main' %}", "levels deep"},
		{"{% import 'main' as m %}", "levels deep"},
		{"{% set l = [] %}{{ l.append(l) }}{{ l }}", "levels deep"},
		{"{{ " + strings.Repeat("(", 500) + strings.Repeat(")", 500) + " }}", "levels deep"},
		{"{{ 1" + strings.Repeat("+1", 5000) + " }}", "levels deep"},
		{"{{ range(10 ** 30) }}", "items"},
		{"{{ [1] * 10 ** 9 }}", "items"},
		{"{{ 'a' * 10 ** 12 }}", "MiB"},
		{"{{ '%999999999999d' % 1 }}", "MiB"},
		{"{{ 'a' | center(10 ** 10) }}", "MiB"},
		{"{% set n = namespace(s='a') %}{% for i in range(99) %}{% set n.s = n.s ~ n.s %}{% endfor %}", "MiB"},
		{"{{ 9 ** (9 ** 9) }}", "digits"},
		{"{% include '../secret' %}", "outside templates/"},
		{"{% include '/etc/passwd' %}", "there is no template"},
		{"{{ ''.__class__ }}", "not supported"},
		{"{{ [1] | random }}", "not supported"},
		{"{{ [1] | select }}", "generator"},
		{"{{ {}.items }}", "method"},
		{"{% do 1 %}", "unknown"},
	} {
		_, faults := sample{Template: "\n\n" + c[0], Context: json.RawMessage("{}")}.render(t, 0)
		require.Len(t, faults, 1, c[0])
		assert.Contains(t, faults[0].Summary, c[1], c[0])
		assert.Equal(t, 3, faults[0].Line, c[0])
	}
	_, faults := sample{Template: strings.Repeat(" ", maxFile+1), Context: json.RawMessage("{}")}.render(t, 0)
	assert.ErrorContains(t, faults, "larger than 1 MiB")
}

// TestUsersTextKeepsItsMark gives each operation a text with a character that
// no operation makes, and looks for that character outside the marks.
func TestUsersTextKeepsItsMark(t *testing.T) {
	context := json.RawMessage(`{"text": "§a §-§", "odd": " §\n§,§ ", "empty": "", "words": ["§", "a§"], "ints": [1], "big": 1,
		"map": {"§": "§", "a": 1}, "people": [{"§": ["§"]}]}`)
	seen := 0
	for _, c := range expressionSamples(2000) {
		c.Context = context
		out, faults := c.render(t, User|Secret)
		assert.NotContains(t, faults.Error(), "§")
		for part, m := range out.Parts {
			if strings.Contains(part, "§") {
				seen++
				assert.Equal(t, User|Secret, m&(User|Secret), c.Template)
			}
		}
	}
	assert.Greater(t, seen, 200)
}

func FuzzRender(f *testing.F) {
	for _, c := range append(statementSamples(f)[:25], expressionSamples(10)...) {
		f.Add(c.Template)
	}
	f.Fuzz(func(t *testing.T, template string) {
		out, faults := sample{Template: template, Context: json.RawMessage(variables)}.render(t, User)
		require.NotContains(t, faults.Error(), "internal error in")
		var joined strings.Builder
		for part := range out.Parts {
			joined.WriteString(part)
		}
		require.Equal(t, out.S, joined.String())
	})
}
