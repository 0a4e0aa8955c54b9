package inputs

import (
	"bytes"
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"

	"github.com/oneform-go/oneform/pkg/diag"
)

// Value is one value as the user gave it. It has no type until a Schema
// resolves it.
type Value struct {
	Name string

	// At most one of tree and faults is set; with neither, the value is text.
	text   string
	tree   *node
	faults diag.List
	file   string
}

// Text returns a value from a command line, the environment or a form. For a
// string it is taken exactly. A list or a map is JSON or HCL, and a list of
// scalars may also be a,b.
func Text(name, text string) Value {
	return Value{Name: name, text: text}
}

// JSON returns a value given as JSON. Resolve reports one that is malformed.
func JSON(name string, raw json.RawMessage) Value {
	tree, faults := readJSON(raw, topDepth)
	return Value{Name: name, tree: tree, faults: faults}
}

// Object returns the value as JSON if it is an object or its text spells one.
func (v Value) Object() (json.RawMessage, bool) {
	tree := v.tree
	if text := strings.TrimSpace(v.text); strings.HasPrefix(text, "{") && len(text) <= maxBytes {
		tree, _ = readStructure(text)
	}
	if tree == nil || tree.kind != mapKind {
		return nil, false
	}
	raw, _, faults := constraint{ty: cty.DynamicPseudoType}.convert(tree, subject{})
	return raw, len(faults) == 0
}

// read returns the value's tree. Text is read by the type that it is for.
func (v Value) read(in Input, c constraint) (*node, diag.List) {
	switch {
	case v.tree != nil || v.faults != nil:
		return v.tree, v.faults
	case len(v.text) > maxBytes:
		return nil, diag.List{tooLarge("the text")}
	case !utf8.ValidString(v.text):
		return nil, diag.List{notUTF8()}
	}
	exact, text := &node{kind: stringKind, text: v.text}, strings.TrimSpace(v.text)
	bracketed := strings.HasPrefix(text, "[") || strings.HasPrefix(text, "{")
	switch {
	case c.ty == cty.String, in.untyped && !isCollectionJSON(in.Default):
		return exact, nil
	case c.ty.IsPrimitiveType():
		return &node{kind: stringKind, text: text}, nil
	case bracketed, text == "null":
		return readStructure(text)
	case c.takesCommas() || in.untyped && bytes.HasPrefix(in.Default, []byte("[")):
		return readCommas(text)
	case c.isAny() && isDecimal(text):
		return &node{kind: numberKind, text: text}, nil
	case c.isAny() && json.Valid([]byte(text)):
		return readJSON([]byte(text), topDepth)
	}
	return exact, nil
}

func isCollectionJSON(raw json.RawMessage) bool {
	return len(raw) > 0 && (raw[0] == '[' || raw[0] == '{')
}

// readStructure tries JSON first, because the two disagree on $${ and on \/.
func readStructure(text string) (*node, diag.List) {
	if data := []byte(text); json.Valid(data) {
		return readJSON(data, topDepth)
	}
	return readHCL(text)
}

func readCommas(text string) (*node, diag.List) {
	list := &node{kind: listKind}
	if text == "" {
		return list, nil
	}
	var b builder
	for item := range strings.SplitSeq(strings.TrimSuffix(text, ","), ",") {
		item = strings.TrimSpace(item)
		switch {
		case item == "":
			b.stop(diag.Errorf("the list has an empty item").Fix(`remove the extra comma, or write the list as ["a", ""]`))
		case item[0] == '"':
			b.stop(diag.Errorf("the list has quotes but no brackets").Fix(`write it as a,b or as ["a", "b"]`))
		}
		if !b.admit(topDepth, 0, 0) {
			return nil, b.faults
		}
		list.items = append(list.items, &node{kind: stringKind, text: item})
	}
	return list, nil
}
