package yaml11

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/internal/testrig"
)

// describe matches the function of that name in testdata/oracle.py.
func describe(n *Node) string {
	var parts []string
	for i, item := range n.Items {
		if parts = append(parts, describe(item)); n.Kind == Mapping {
			parts[i] = describe(n.Keys[i]) + "=" + parts[i]
		}
	}
	switch v := n.Value.(type) {
	case string:
		return "<" + v + ">"
	case float64:
		return "float " + strings.TrimPrefix(strings.ToLower(fmt.Sprintf("%.17e", v)), "+")
	case Timestamp:
		return "time " + string(v)
	}
	return [...]string{Scalar: n.Text(), Sequence: "[" + strings.Join(parts, ",") + "]", Mapping: "{" + strings.Join(parts, ",") + "}"}[n.Kind]
}

func handWritten() []string {
	return []string{
		"", "[y, n, yes, NO, oN, Off, ~, Null, nULL, '1', 1e3, 1.e+3, 0o7, 08, 010, 0x_f, 1:30, 1:60, 1_0, 1.10, -.5, .5, 1.2.3]",
		"[2001-01-02, 2001-1-2, 2001-1-2 3:04:05, 2001-12-14t21:59:43.10-05:00, 2001-12-14 21:59:43.1234567 Z]", "2001-02-30",
		"a: &a {x: 1, y: 2}\nb: &b {y: 3, z: 4}\nc: {w: 0, <<: [*a, *b], x: 5}\nd: {<<: *a, <<: *b, '<<': 1}",
		"{a: 1, b: 2, a: 3, 1: x, true: y, 1.0: z}", "a: {<<: 1}", "a: <<", "a: =", "a: {{ b }}", "a: *b", "a: b: c", "a:\n\tb: 1",
		"[!!str 1, !!int '1', !!float 1, !!bool 'Yes', !!null '', !!timestamp '2001-01-02']", "!thing a",
		"a: |+\n  b\n\nc: >-\n  d\n  e\n\n   f\ng: \"h\\\n  \\x41\\u00e9\\N\"\ni: 'j''\n\n  k'", "{a: b:c, d: [e, f: g], ? h, i: http://j}",
		"a: 1\n---\nb: 2", "- - a\n  - {}\n- b: []\n  c:\n  - d", "? " + strings.Repeat("k", 2000) + "\n: [1]",
		`["", " ", "a: b", "#", "\0\e\x7f\x85\xa0\u2028\ufeff\U0001F600", "1\n", "<<", "-", "1.2.3", "1..", .inf, -.inf, .nan, 1.0e+30]`,
	}
}

func TestAgreesWithPyYAML(t *testing.T) {
	texts, random := handWritten(), rand.New(rand.NewPCG(1, 2))
	pieces := strings.Split("0,0,1,7,9,12,59,60,_,.,.,:,-,+,e,E+,e-,0x,0b,f,inf,NaN,2001-02-,03,28, 3:04:05,T10:00:00,Z, -5,+05:30", ",")
	for range 4000 {
		text := "k: "
		for range 1 + random.IntN(5) {
			text += pieces[random.IntN(len(pieces))]
		}
		texts = append(texts, text)
	}
	// What we write must mean the same to PyYAML as what we read.
	ours := map[int]*Node{}
	for i, text := range texts {
		if n, _ := (Reader{}).Read(text); n != nil {
			ours[i], ours[len(texts)] = n, n
			texts = append(texts, string(n.YAML()))
			assert.True(t, json.Valid(n.JSON()), text)
		}
	}
	wanted := testrig.Oracle(t, "testdata/oracle.py", texts)
	for i, want := range wanted {
		if assert.Equal(t, want != nil, ours[i] != nil, "whether it reads %q", texts[i]) && want != nil {
			assert.Equal(t, *want, describe(ours[i]), texts[i])
		}
	}
}

func TestFaults(t *testing.T) {
	bomb := "a0: &a0 [1, 1]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for _, c := range []struct {
		text, summary string
		line          int
	}{
		{"a:\n  b: 1\n  c:\n    d: 1\n    e: 1\n   f: 1\ng: 1\n", "not valid", 6},
		{"a: 1\nb: 'c\nd: 1\n", "not valid", 2},
		{"a: 1\nb: *c\nd: 1\n", "unknown anchor", 2},
		{"a:\n  b: 1\n\tc: 1\n", "tab", 3},
		{"a: 1\n---\nb: 1\n", "second YAML document", 3},
		{"a: 1\nb: 1\na: 2\n", "repeats", 3},
		{"a: &a [*a]", "contains it", 1},
		{bomb, "aliases written out", 20},
		{strings.Repeat("[", 200) + strings.Repeat("]", 200), "levels", 1},
		{"[" + strings.Repeat("1,", maxNodes+1) + "]", "values", 0},
	} {
		_, faults := Reader{}.Read(c.text)
		require.Len(t, faults, 1, c.summary)
		assert.Contains(t, faults[0].Summary, c.summary)
		assert.Equal(t, c.line, faults[0].Line, c.summary)
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range handWritten() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		n, faults := Reader{}.Read(text)
		require.Equal(t, faults.HasErrors(), n == nil)
		if n != nil {
			again, faults := Reader{}.Read(string(n.YAML()))
			require.NotNil(t, again, faults)
			require.Equal(t, describe(n), describe(again))
		}
	})
}
