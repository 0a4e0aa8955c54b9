// Package yaml11 reads and writes YAML 1.1 as PyYAML, and so Ansible, does.
// The syntax is left to yaml.v3; types, merges and limits are decided here.
package yaml11

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/oneform-go/oneform/pkg/diag"
)

// The limits, which count each use of an alias in full.
const (
	maxNodes = 2_000_000
	maxBytes = 64 << 20
	maxDepth = 100
)

// Kind tells the three shapes of a Node apart.
type Kind uint8

// The kinds.
const (
	Scalar Kind = iota
	Sequence
	Mapping
)

// Node is a value. Aliases share nodes, so a node is never changed once read.
type Node struct {
	Kind Kind
	// Value is nil, a bool, *big.Int, float64, string or Timestamp.
	Value any
	// Tag is empty, or one of Ansible's: !unsafe or !vault.
	Tag string
	// Items are those of a sequence, or the values that go with Keys.
	Keys, Items []*Node
	Line        int
	// Note is what Reader.Expand attached to a scalar.
	Note any

	// The totals below this node, and the levels.
	nodes, bytes, height int
}

// Get returns the value of a key, or nil. n may be nil or of any kind.
func (n *Node) Get(key string) *Node {
	if n != nil {
		for i, k := range n.Keys {
			if k.Value == key {
				return n.Items[i]
			}
		}
	}
	return nil
}

// IsNull reports whether n is absent or null.
func (n *Node) IsNull() bool { return n == nil || n.Kind == Scalar && n.Value == nil }

// Style is how a scalar was written.
type Style uint8

// The styles. A plain scalar with a tag is Tagged.
const (
	Plain Style = iota
	Tagged
	SingleQuoted
	DoubleQuoted
	Block
)

// Expansion replaces a scalar, by Node if that is set and otherwise by Text.
type Expansion struct {
	Node *Node
	Text string
	// Verbatim keeps Text a string, whatever it looks like.
	Verbatim bool
	Note     any
}

// Reader reads one document.
type Reader struct {
	// Expand, if set, sees each scalar before its type is decided.
	Expand func(text string, style Style, line int) Expansion
	// Line, if not 0, is the line of every node and diagnostic.
	Line int

	anchors map[*yaml.Node]*Node
	faults  diag.List
	spent   int
	stopped bool
}

// Read returns the one document in text that is not empty; that is a null node
// if there is none. Diagnostics have no file, and never quote a value.
func (r Reader) Read(text string) (*Node, diag.List) {
	document, fault := parse(text)
	if fault != nil {
		return nil, diag.List{fault.At("", r.line(fault.Line))}
	}
	r.anchors = map[*yaml.Node]*Node{}
	n := r.node(document, 0)
	if r.faults.HasErrors() {
		return nil, r.faults
	}
	return n, r.faults
}

func (r *Reader) line(own int) int {
	if r.Line != 0 {
		return r.Line
	}
	return own
}

func (r *Reader) fail(at *yaml.Node, remedy, format string, args ...any) *Node {
	if !r.stopped {
		r.faults = append(r.faults, diag.Errorf(format, args...).At("", r.line(at.Line)).Fix("%s", remedy))
	}
	return &Node{}
}

func (r *Reader) tooLarge(at *yaml.Node) *Node {
	n := r.fail(at, "use fewer aliases or less nesting", "with its aliases written out, the YAML has more than %d values, %d MiB or %d levels", maxNodes, maxBytes>>20, maxDepth)
	r.stopped = true
	return n
}

func (r *Reader) node(y *yaml.Node, depth int) *Node {
	if r.stopped || depth > maxDepth {
		return r.tooLarge(y)
	}
	if y.Kind == yaml.AliasNode {
		if n := r.anchors[y.Alias]; n != nil {
			return n
		}
		return r.fail(y, "move the alias out of its anchor", "the alias refers to a value that contains it")
	}
	tag := ""
	if y.Style&yaml.TaggedStyle != 0 {
		tag = y.Tag
	}
	n := &Node{Line: r.line(y.Line)}
	switch {
	case y.Kind == yaml.ScalarNode:
		n = r.scalar(y, tag)
	case y.Kind == yaml.SequenceNode && (tag == "" || tag == "!!seq"):
		n.Kind = Sequence
		for _, item := range y.Content {
			n.Items = append(n.Items, r.node(item, depth+1))
		}
	case y.Kind == yaml.MappingNode && (tag == "" || tag == "!!map"):
		n.Kind = Mapping
		r.mapping(n, y, depth)
	default:
		return r.fail(y, "remove the tag", "the tag %s is not supported on a list or a mapping", tag)
	}
	if y.Kind != yaml.ScalarNode {
		for _, child := range slices.Concat(n.Keys, n.Items) {
			n.nodes, n.bytes, n.height = n.nodes+child.nodes+1, n.bytes+child.bytes, max(n.height, child.height+1)
		}
	}
	if n.nodes > maxNodes || n.bytes > maxBytes || n.height > maxDepth {
		return r.tooLarge(y)
	}
	if y.Anchor != "" {
		r.anchors[y] = n
	}
	return n
}

func (r *Reader) scalar(y *yaml.Node, tag string) *Node {
	style := Plain
	switch {
	case y.Style&yaml.SingleQuotedStyle != 0:
		style = SingleQuoted
	case y.Style&yaml.DoubleQuotedStyle != 0:
		style = DoubleQuoted
	case y.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		style = Block
	case tag != "":
		style = Tagged
	}
	e := Expansion{Text: y.Value}
	if r.Expand != nil {
		e = r.Expand(y.Value, style, r.line(y.Line))
	}
	if e.Node != nil {
		return e.Node
	}
	n := &Node{Value: e.Text, Line: r.line(y.Line), Note: e.Note, bytes: len(e.Text)}
	ok := true
	switch tag {
	case "":
		if style == Plain && !e.Verbatim {
			n.Value, ok = resolve(e.Text)
		}
	case "!!str":
	case "!unsafe", "!vault":
		n.Tag = tag
	case "!!null", "!!bool", "!!int", "!!float", "!!timestamp":
		n.Value, ok = construct(tag, e.Text)
	default:
		return r.fail(y, "remove the tag, or quote the value", "the tag %s is not supported", tag)
	}
	if !ok {
		return r.fail(y, "quote it if it is text", "YAML 1.1 takes the value for a number, a date or a special key, and it is not a valid one")
	}
	return n
}

// identity is the same for keys that Python holds equal.
func identity(v any) any {
	type number string
	switch t := v.(type) {
	case bool:
		if t {
			return number("1")
		}
		return number("0")
	case *big.Int:
		return number(t.String())
	case float64:
		if t == math.Trunc(t) {
			return number(fmt.Sprintf("%.0f", t+0))
		}
	}
	return v
}

func (r *Reader) mapping(n *Node, y *yaml.Node, depth int) {
	var merged []*Node
	own := &Node{}
	for pair := range slices.Chunk(y.Content, 2) {
		if pair[0].Kind == yaml.ScalarNode && pair[0].Tag == "!!merge" {
			merged = append(merged, r.merged(pair[1], depth)...)
			continue
		}
		key := r.node(pair[0], depth+1)
		if key.Kind != Scalar {
			r.fail(pair[0], "quote a value that starts with { or [, such as an expression for Ansible", "a list or a mapping cannot be a key")
			continue
		}
		own.Keys, own.Items = append(own.Keys, key), append(own.Items, r.node(pair[1], depth+1))
	}
	index, written := make(map[any]int, len(own.Keys)), map[int]bool{}
	for _, source := range append(merged, own) {
		if r.spent += len(source.Keys); r.spent > maxNodes || r.stopped {
			r.tooLarge(y)
			return
		}
		for i, key := range source.Keys {
			id := identity(key.Value)
			at, known := index[id]
			if !known {
				at, index[id] = len(n.Keys), len(n.Keys)
				n.Keys, n.Items = append(n.Keys, key), append(n.Items, nil)
			}
			if n.Items[at] = source.Items[i]; source != own {
				continue
			}
			if known && (merged == nil || written[at]) {
				r.faults = append(r.faults, diag.Warningf("the key repeats an earlier one, and replaces its value").At("", key.Line).Fix("remove or rename one of them"))
			}
			if merged != nil {
				written[at] = true
			}
		}
	}
}

// merged returns the mappings that a << key names, the weakest first.
func (r *Reader) merged(y *yaml.Node, depth int) []*Node {
	sources := []*Node{r.node(y, depth+1)}
	if sources[0].Kind == Sequence {
		sources = slices.Clone(sources[0].Items)
		slices.Reverse(sources)
	}
	if r.spent += len(sources); r.spent > maxNodes {
		r.tooLarge(y)
		return nil
	}
	if slices.ContainsFunc(sources, func(n *Node) bool { return n.Kind != Mapping }) {
		r.fail(y, "give << a mapping or a list of mappings", "only mappings can be merged")
	}
	return sources
}

// crowded reports, without parsing, that text has too many values.
func crowded(text string) bool {
	n := 0
	for _, sign := range []string{",", ": ", ":\n", "- ", "-\n", "? ", "?\n", "[", "{", "---"} {
		n += strings.Count(text, sign)
	}
	return n > maxNodes
}
