package inputs

import (
	"bytes"
	"encoding/json"
	"math/big"
	"strconv"

	"github.com/zclconf/go-cty/cty"
)

// printable reports whether v is wholly known, with numbers that JSON can hold
// in reasonable space. Only such values may be encoded.
func printable(v cty.Value) bool {
	switch {
	case !v.IsKnown():
		return false
	case v.IsNull():
		return true
	case v.Type() == cty.Number:
		// A decimal digit is less than four bits.
		f := v.AsBigFloat()
		return !f.IsInf() && max(f.MantExp(nil), -f.MantExp(nil)) <= 4*maxExponent
	case v.CanIterateElements():
		for _, item := range v.Elements() {
			if !printable(item) {
				return false
			}
		}
	}
	return true
}

// scalarText is a string, number or bool as Terraform converts it to a string.
func scalarText(v cty.Value) string {
	switch v.Type() {
	case cty.String:
		return v.AsString()
	case cty.Bool:
		return strconv.FormatBool(v.True())
	}
	f := v.AsBigFloat()
	if n, accuracy := f.Int64(); accuracy == big.Exact && n != 0 {
		return strconv.FormatInt(n, 10)
	}
	// Most fractions are short, and big.Float is slow to find that out.
	short, _ := f.Float64()
	text := strconv.FormatFloat(short, 'f', -1, 64)
	if back, err := cty.ParseNumberVal(text); err == nil && back.AsBigFloat().Cmp(f) == 0 {
		return text
	}
	return f.Text('f', -1)
}

// encode returns v as compact JSON. spelling restores the strings that cty
// changed to Unicode's composed form, since a password must keep its bytes.
func encode(v cty.Value, spelling map[string]string) json.RawMessage {
	return marshal(plain(v, spelling))
}

func plain(v cty.Value, spelling map[string]string) any {
	spell := func(s cty.Value) string {
		if original, ok := spelling[s.AsString()]; ok {
			return original
		}
		return s.AsString()
	}
	switch ty := v.Type(); {
	case v.IsNull():
		return nil
	case ty == cty.String:
		return spell(v)
	case ty == cty.Bool:
		return v.True()
	case ty == cty.Number:
		return json.Number(scalarText(v))
	case ty.IsObjectType(), ty.IsMapType():
		object := map[string]any{}
		for key, item := range v.Elements() {
			object[spell(key)] = plain(item, spelling)
		}
		return object
	}
	list := []any{}
	for _, item := range v.Elements() {
		list = append(list, plain(item, spelling))
	}
	return list
}

// marshal is for values made in this package, which always encode.
func marshal(v any) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		panic(err)
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}

// nodeOf is the tree of a printable value.
func nodeOf(v cty.Value) *node {
	switch ty := v.Type(); {
	case v.IsNull():
		return &node{}
	case ty == cty.Bool:
		return &node{kind: boolKind, text: scalarText(v)}
	case ty == cty.Number:
		return &node{kind: numberKind, text: scalarText(v)}
	case ty == cty.String:
		return &node{kind: stringKind, text: v.AsString()}
	}
	n := &node{kind: listKind}
	if v.Type().IsObjectType() || v.Type().IsMapType() {
		n.kind = mapKind
	}
	for key, item := range v.Elements() {
		if n.items = append(n.items, nodeOf(item)); n.kind == mapKind {
			n.keys = append(n.keys, key.AsString())
		}
	}
	return n
}
