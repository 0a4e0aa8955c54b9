package inputs

import (
	"math/big"
	"slices"
	"strings"

	"github.com/oneform-go/oneform/pkg/diag"
)

type kind int

const (
	nullKind kind = iota
	boolKind
	numberKind
	stringKind
	// plainKind is an unquoted YAML scalar, whose meaning waits for a type.
	plainKind
	listKind
	mapKind
)

// node is a value as it was written, in any syntax, before it has a type.
type node struct {
	kind  kind
	text  string   // of a scalar
	items []*node  // of a list or a map
	keys  []string // of a map, one for each item
	line  int      // for an item of a map, the line of its key
}

func (n *node) isScalar() bool {
	return n.kind != nullKind && n.kind != listKind && n.kind != mapKind
}

// get returns a map's item, or nil when it is absent or null.
func (n *node) get(key string) *node {
	if i := slices.Index(n.keys, key); i >= 0 && n.items[i].kind != nullKind {
		return n.items[i]
	}
	return nil
}

// settled gives a plain scalar the meaning that it has with no type to go by.
// Words that only YAML 1.1 reads as booleans, and digits after a zero, stay text.
func (n *node) settled() *node {
	if n.kind != plainKind {
		return n
	}
	if lower := strings.ToLower(n.text); lower == "true" || lower == "false" {
		return &node{kind: boolKind, text: lower, line: n.line}
	}
	if isDecimal(n.text) && !looksOctal(n.text) {
		return &node{kind: numberKind, text: n.text, line: n.line}
	}
	return &node{kind: stringKind, text: n.text, line: n.line}
}

// looksOctal reports whether YAML 1.1 and YAML 1.2 disagree on a number.
func looksOctal(text string) bool {
	text = strings.ReplaceAll(trimSign(text), "_", "")
	return len(text) > 1 && text[0] == '0' && allDigits(text)
}

// yamlDecimal rewrites YAML's other integers (0x1f, 0o17, 1_000) in decimal.
func yamlDecimal(text string) string {
	if len(text) <= maxDigits && !isDecimal(text) {
		if n, ok := new(big.Int).SetString(text, 0); ok {
			return n.String()
		}
	}
	return text
}

func yamlBool(text string) (value, ok bool) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, true
	case "false", "no", "off":
		return false, true
	}
	return false, false
}

// builder holds what the readers of all syntaxes share: limits and faults.
// Readers do not know what is sensitive, so their faults never quote a value.
type builder struct {
	items, bytes int
	stopped      bool
	faults       diag.List
}

func (b *builder) fail(d diag.Diagnostic) {
	if !b.stopped && !slices.Contains(b.faults, d) {
		b.faults = append(b.faults, d)
		b.stopped = len(b.faults) >= maxFaults
	}
}

func (b *builder) stop(d diag.Diagnostic) {
	b.fail(d)
	b.stopped = true
}

// admit counts one more item, and reports whether reading may go on.
func (b *builder) admit(depth, size, line int) bool {
	b.items++
	b.bytes += size
	switch {
	case depth > maxDepth:
		b.stop(tooDeep(line))
	case b.items > maxItems:
		b.stop(diag.Errorf("there are more items than the limit of %d", maxItems).At("", line).Fix("pass the path of large data, not the data"))
	case b.bytes > maxBytes:
		b.stop(tooLarge("with its aliases expanded, the text").At("", line))
	}
	return !b.stopped
}

// put adds an item to a map. seen holds the line of each key so far.
func (b *builder) put(m *node, seen map[string]int, key string, line, depth int, item *node) {
	if first, ok := seen[key]; ok {
		// A key below the top may be part of a sensitive value.
		what := "a key"
		if depth == 0 {
			what = quote(key)
		}
		b.fail(diag.Errorf("%s is given twice: this duplicate repeats line %d", what, first).At("", line).Fix("keep one of the two"))
		return
	}
	seen[key] = line
	b.bytes += len(key)
	item.line = line
	m.keys, m.items = append(m.keys, key), append(m.items, item)
}

// topDepth is the depth at which to start reading a single value, as opposed to
// a file of them: its keys are not input names.
const topDepth = 1

func inFile(file string, faults diag.List) diag.List {
	for i := range faults {
		faults[i].File = file
	}
	return faults
}
