package yaml11

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
)

// Text returns a scalar as text, in a form that reads back as the same type.
func (n *Node) Text() string {
	switch v := n.Value.(type) {
	case nil:
		return "null"
	case string:
		return v
	case float64:
		switch text := strconv.FormatFloat(v, 'g', -1, 64); {
		case math.IsInf(v, 0) || math.IsNaN(v):
			return map[string]string{"+Inf": ".inf", "-Inf": "-.inf", "NaN": ".nan"}[text]
		case strings.Contains(text, "."):
			return text
		case strings.Contains(text, "e"):
			return strings.Replace(text, "e", ".0e", 1)
		default:
			return text + ".0"
		}
	}
	return fmt.Sprint(n.Value)
}

// LooksLikeText reports whether s, written without quotes, has no other type.
func LooksLikeText(s string) bool {
	// Python's $ also matches before a final line break.
	v, _ := resolve(strings.TrimSuffix(s, "\n"))
	_, ok := v.(string)
	return ok && s != "!" && s != "&" && s != "*"
}

func scalarYAML(n *Node) string {
	s, ok := n.Value.(string)
	switch {
	case !ok:
		return n.Text()
	case n.Tag != "":
		return n.Tag + " " + strconv.Quote(s)
	case needsQuotes(s):
		return strconv.Quote(s) // Go's escapes are all YAML's too, for valid UTF-8.
	}
	return s
}

// needsQuotes is false only where YAML 1.1 and 1.2 both read the same text.
func needsQuotes(s string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_/"
	if !LooksLikeText(s) || strings.TrimLeft(s, letters+"0123456789.-") != "" || len(s) == 1 {
		return true
	}
	return !strings.Contains(letters, s[:1]) && (s[0] < '0' || strings.Count(s, ".") < 2)
}

// YAML returns n as a document in block style.
func (n *Node) YAML() []byte {
	b := bytes.NewBufferString("---")
	n.writeYAML(b, "\n", false)
	b.WriteByte('\n')
	return b.Bytes()
}

// writeYAML continues a line. newline is a line break and the indentation of
// n's items; with inline, the first item stays on the present line.
func (n *Node) writeYAML(b *bytes.Buffer, newline string, inline bool) {
	if len(n.Items) == 0 {
		b.WriteByte(' ')
		b.WriteString([...]string{Scalar: scalarYAML(n), Sequence: "[]", Mapping: "{}"}[n.Kind])
		return
	}
	inner := newline + "  "
	for i, item := range n.Items {
		if i == 0 && inline {
			b.WriteByte(' ')
		} else {
			b.WriteString(newline)
		}
		if n.Kind == Sequence {
			b.WriteByte('-')
		} else if key := scalarYAML(n.Keys[i]); len(key) < 1000 { // YAML limits implicit keys.
			b.WriteString(key + ":")
		} else {
			b.WriteString("? " + key + newline + ":")
		}
		item.writeYAML(b, inner, n.Kind == Sequence)
	}
}

// JSON returns n with its keys in order. Keys, timestamps and floats that are
// not finite become strings.
func (n *Node) JSON() []byte {
	var b bytes.Buffer
	strs := json.NewEncoder(&b)
	strs.SetEscapeHTML(false)
	quote := func(n *Node) {
		_ = strs.Encode(n.Text()) // A string and a buffer cannot fail.
		b.Truncate(b.Len() - 1)
	}
	var write func(*Node)
	write = func(n *Node) {
		if n.Kind == Scalar {
			if _, text := n.Plain().(string); text {
				quote(n)
			} else {
				b.WriteString(n.Text())
			}
			return
		}
		brackets := [...]string{Sequence: "[]", Mapping: "{}"}[n.Kind]
		b.WriteByte(brackets[0])
		for i, item := range n.Items {
			if i > 0 {
				b.WriteByte(',')
			}
			if n.Kind == Mapping {
				quote(n.Keys[i])
				b.WriteByte(':')
			}
			write(item)
		}
		b.WriteByte(brackets[1])
	}
	write(n)
	return b.Bytes()
}

// Plain returns n as nil, bool, int, float64, string, []any or map[string]any.
// An integer too large for int is a json.Number.
func (n *Node) Plain() any {
	switch n.Kind {
	case Sequence:
		items := make([]any, len(n.Items))
		for i, item := range n.Items {
			items[i] = item.Plain()
		}
		return items
	case Mapping:
		items := make(map[string]any, len(n.Items))
		for i, item := range n.Items {
			items[n.Keys[i].Text()] = item.Plain()
		}
		return items
	}
	switch v := n.Value.(type) {
	case *big.Int:
		if small, err := strconv.Atoi(v.String()); err == nil {
			return small
		}
		return json.Number(v.String())
	case float64:
		if math.IsInf(v, 0) || math.IsNaN(v) {
			return n.Text()
		}
	case Timestamp:
		return string(v)
	}
	return n.Value
}
