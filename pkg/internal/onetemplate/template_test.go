package onetemplate_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/internal/onetemplate"
)

type vector = map[string]string

func TestParse(t *testing.T) {
	for text, want := range map[string]onetemplate.Template{
		"":                           nil,
		" # nothing":                 nil,
		"a=1 b = two # c = 3\nd =\n": {{Name: "A", Value: "1"}, {Name: "B", Value: "two"}, {Name: "D"}},
		"A = \"x # [y],\n=z\"":       {{Name: "A", Value: "x # [y],\n=z"}},
		`A = "say \"hi\" \n \\" ok"`: {{Name: "A", Value: `say "hi" \n \" ok`}},
		`A = "C:\"`:                  {{Name: "A", Value: `C:\`}},
		`A = "x"y`:                   {{Name: "A", Value: `"x"y`}},
		"A = [] A = [b=1,B=2]":       {{Name: "A", Vector: vector{}}, {Name: "A", Vector: vector{"B": "1"}}},
		"\t AR=[\r\n ip = 10.0.0.1 , # first\r\n  Note=\"\",\r\n ]\r\n": {{Name: "AR", Vector: vector{"IP": "10.0.0.1", "NOTE": ""}}},
	} {
		got, err := onetemplate.Parse(text)
		assert.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
}

func TestParseNamesTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"hello world":              "line 1: expected =",
		"A = 1\n{}":                "line 2: expected a name",
		"A = [\n B = 1\n C = 2 ]":  "line 3: expected a comma",
		"A = [ B = , C = 1 ]":      "line 1: expected a value",
		"A = [ B = [ C = 1 ] ]":    "line 1: expected a value",
		"A = [ B = 1,\n":           "line 1: expected a name of letters, digits and _, but the text ends",
		"\nA = \"open":             "line 2: a quote is never closed",
		`A = "]]>"`:                "line 1: a value cannot hold ]]>",
		strings.Repeat(" ", 1<<21): "longer than 1 MiB",
	} {
		_, err := onetemplate.Parse(text)
		assert.ErrorContains(t, err, want)
	}
}

func TestParseKeepsWhatCameBeforeAFault(t *testing.T) {
	got, err := onetemplate.Parse(`AR = [ ID = "a-1", IP = "10.0`)
	require.Error(t, err)
	ar, _ := got.Vector("AR")
	assert.Equal(t, vector{"ID": "a-1"}, ar)
}

func TestFormatRefusesWhatTheSyntaxCannotHold(t *testing.T) {
	_, err := onetemplate.Format(onetemplate.Template{
		{Name: "A B"}, {Name: "C", Value: `secret \`}, {Name: "D", Vector: vector{"e": "]]>", "E": ""}},
	})
	require.Error(t, err)
	assert.Len(t, strings.Split(err.Error(), "\n"), 4)
	assert.NotContains(t, err.Error(), "secret")
}

// Any text is refused or read, and what was read survives being written.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"a=1\nb=\n", `AR = [ IP = "1.2.3.4", x=y, ] # c`, `A="\"" B="\"`, "A=[", `A="x"y`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		read, _ := onetemplate.Parse(text)
		written, err := onetemplate.Format(read)
		if err != nil {
			require.Contains(t, text, `\`)
			return
		}
		again, err := onetemplate.Parse(written)
		require.NoError(t, err)
		require.Equal(t, read, again)
	})
}

// No value can end its quotes and add an attribute.
func FuzzFormat(f *testing.F) {
	for _, seed := range []string{"", `" ] X = [ Y = "`, "two\r\nlines # é", `a\"b`, `dir\`, `\\"`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		template := onetemplate.Template{{Name: "A", Value: value}, {Name: "B", Vector: vector{"C": value, "D": value}}}
		written, err := onetemplate.Format(template)
		if err != nil {
			require.True(t, strings.HasSuffix(value, `\`) || strings.Contains(value, "]]>") || strings.Contains(value, "\x00"))
			return
		}
		read, err := onetemplate.Parse(written)
		require.NoError(t, err)
		require.Equal(t, template, read)
	})
}
