package jinja

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/testrig"
)

type sample struct {
	Name     string            `json:"name"`
	Template string            `json:"template"`
	Context  json.RawMessage   `json:"context"`
	Files    map[string]string `json:"files"`
	Expected string            `json:"expected"`
	Error    bool              `json:"error"`
}

func (c sample) render(t testing.TB, m Mark) (Output, diag.List) {
	t.Helper()
	fsys := fstest.MapFS{"main": {Data: []byte(c.Template)}}
	for name, text := range c.Files {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	vars, err := FromJSON(c.Context, m)
	require.NoError(t, err)
	d, _ := vars.(*Dict)
	return Render(fsys, "main", d)
}

func recorded(t testing.TB) (samples []sample) {
	t.Helper()
	data, err := os.ReadFile("testdata/cases.json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &samples))
	return samples
}

func TestRecordedCases(t *testing.T) {
	samples := recorded(t)
	require.Len(t, samples, 106)
	for _, c := range samples {
		for _, m := range []Mark{0, User | Secret} {
			out, faults := c.render(t, m)
			assert.Equal(t, c.Error, faults.HasErrors(), "%s: %v", c.Name, faults)
			assert.Equal(t, c.Expected, out.S, c.Name)
		}
	}
}

const variables = `{"text": "Hello wORLD-x it's", "odd": " a\tb\n\n\"é\" ß\\ <😀>\u0001 ", "ints": [3, 1, 2, 1], "words": ["b", "A", "a", "Cc"],
	"map": {"b": 1, "a": 2.5, "C": 0}, "big": 123456789012345678901234567890, "empty": "",
	"tree": [{"n": "a", "c": [{"n": "b", "c": []}]}],
	"people": [{"name": "b", "age": 40, "pet": {"kind": "cat"}}, {"name": "A", "age": 30}, {"name": "a", "age": 40}]}`

func statementSamples(t testing.TB) (samples []sample) {
	t.Helper()
	data, err := os.ReadFile("testdata/statements.txt")
	require.NoError(t, err)
	files := map[string]string{
		"show":   "[{{ text }}]",
		"loop":   "[{{ x }}{{ loop is defined }}]",
		"lib":    "{% set value = 1 %}{% set _own = 2 %}{% macro show() %}[{{ text }}{{ value }}]{% endmacro %}body",
		"base":   "<{% block a %}1{% endblock %}|{% block b %}b{% endblock %}>",
		"middle": "{% extends 'base' %}{% block a %}2{{ super() }}{% endblock %}",
	}
	for line := range strings.Lines(string(data)) {
		samples = append(samples, sample{Template: line, Context: json.RawMessage(variables), Files: files})
	}
	return samples
}

// grammar has one rule a line. Each word after "=" is an alternative, in which
// a capital letter after $ stands for a rule and _ for a space.
const grammar = `
S = text odd empty 'a,b,,c' '_a__b_' 'ab\r\ncd\n' '12' '-0x1f' '_1.5e3' 'l' 'É' ','
I = 0 1 2 3 (-1) (-2) 5 10 12
N = $I $I $F $F big (-big) true 255
F = 0.1 2.5 (-7.25) 1e16 1234567.891 0.00001234 3.0 0.0 map.a
L = ints words [] [0.1,0.2,0.3] (1,'a',none) range(4) [[1,2],[0]] odd.split() map.items() map.values()
D = map {} {2:'x',1:[true,none]} people[0]
A = $S $S $N $N $L $L $D none nope
B = true false
O = + - * / // % == != < >= ~ _and_ _or_ _in_ _not_in_
K = abs capitalize count e first float forceescape int last length list lower max min round sort string sum title tojson trim upper urlencode wordcount filesizeformat unique|list reverse|list items|list dictsort select|list
T = defined undefined none boolean true false integer float number string mapping sequence iterable callable odd even lower upper escaped
M = upper lower title capitalize swapcase casefold strip lstrip rstrip split rsplit splitlines expandtabs isalpha isalnum isdigit isdecimal isnumeric isspace islower isupper istitle isascii
Q = split rsplit partition rpartition strip lstrip rstrip find rfind index rindex count startswith endswith removeprefix removesuffix join
P = %s %r %d %5d %-5d| %05d %+d %x %#X %#o %.3d %f %.2f %08.3f %e %.1E %g %.3g %G %5s %.2s
R = {} {!r} {:5} {:<6} {:*^7} {:05} {:+} {:,} {:#x} {:b} {:.2f} {:,.1f} {:e} {:g} {:.3} {:.0%} {:=+8d} {:>8.2s}
E = $N$O$N $A$O$A $N**$I $A|$K $A|$K $S|$K $L|$K $A|$K|$K $A_is_$T $S.$M() $S.$Q($S) $S.$Q($S) '$P'%($A,) '$P'%$N '$R'.format($A) '$R'.format($N) $X $X $X $Y $Y
X = $S[$I:$I] $L[$I] $S[$I] ints[$I:$I:$I] $S[::$I] $S|center($I) $S|indent($I,$B,$B) $S|truncate($I,$B,'.',$I) $S|replace($S,$S,$I) $S|int($I,16) $S|trim($S) $N|round($I) $N|round($I,'ceil') $A|default($A,$B) $A|tojson($I) $N|filesizeformat(true) $L|join($S) $L|batch(3,$A)|list $L|slice(3,$A)|list $L|sort($B,$B) $L|map('string')|list $L|reject('eq',$A)|list $D|dictsort($B,'value',$B)
Y = $S.split($S,$I) $S.rsplit(none,$I) $S.split(none,$I) $S.find($S,$I,$I) $S.count($S,$I) $S.endswith($S,$I,$I) $S.replace($S,$S) $S.center($I,'*') $S.ljust($I) $S.rjust($I) $S.zfill($I) $S.splitlines(true) $L.count($A) $L.index($A) $D.get($S,$A) $D.keys() $D.copy() ints.pop($I) $N_is_divisibleby($I)`

func expressionSamples(count int) (samples []sample) {
	rules := map[byte][]string{}
	for line := range strings.Lines(strings.TrimSpace(grammar)) {
		rules[line[0]] = strings.Fields(line)[2:]
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range count {
		text := "$E"
		for at := 0; at >= 0; at = strings.IndexByte(text, '$') {
			options := rules[text[at+1]]
			text = text[:at] + options[random.IntN(len(options))] + text[at+2:]
		}
		samples = append(samples, sample{Template: "{{ [" + strings.ReplaceAll(text, "_", " ") + "] }}", Context: json.RawMessage(variables)})
	}
	return samples
}

func TestAgreesWithJinja2(t *testing.T) {
	agree(t, append(statementSamples(t), expressionSamples(1500)...))
}

// agree wants the same bytes, or an error where Jinja2 has one. A refusal of an
// unsupported feature is allowed, if it is rare.
func agree(t *testing.T, samples []sample) {
	t.Helper()
	wanted := testrig.Oracle(t, "testdata/oracle.py", samples)

	var wrong []string
	same, refused := 0, 0
	for i, c := range samples {
		out, faults := c.render(t, []Mark{0, User | Secret}[i%2])
		switch want := wanted[i]; {
		case faults != nil && (faults[0].Line == 0 || strings.Contains(faults[0].Summary, "internal")):
			wrong = append(wrong, fmt.Sprintf("%s: %v", c.Template, faults))
		case want == nil && faults == nil:
			wrong = append(wrong, fmt.Sprintf("%s: got %q, want an error", c.Template, out.S))
		case want == nil:
		case faults != nil && strings.Contains(faults[0].Summary, "not supported"):
			refused++
		case faults != nil || out.S != *want:
			wrong = append(wrong, fmt.Sprintf("%s: got %q %v, want %q", c.Template, out.S, faults, *want))
		default:
			same++
		}
	}
	t.Logf("%d cases: %d with the same text, %d refused", len(samples), same, refused)
	assert.Empty(t, strings.Join(wrong, "\n"))
	assert.Greater(t, same, len(samples)*2/3)
	assert.Less(t, refused, len(samples)/200)
}
