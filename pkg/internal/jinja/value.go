package jinja

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"
)

// Value is a Python value: nil, bool, *big.Int, float64, Text, *list, *Dict or
// one of the unexported types of this package.
type Value = any

type (
	// markup is a string that Jinja2 holds to be safe HTML.
	markup struct{ Text }
	// hidden is a number or a boolean that has the mark Secret.
	hidden struct{ v Value }
	// undefined is a missing value. why completes an error message.
	undefined struct{ why string }
	// list is a Python sequence; kind is the name of its Python type.
	list struct {
		kind  string
		items []Value
		// bounds are start, stop and step of a range.
		bounds []Value
		// of is the dict that a view shows, as it was at version.
		of      *Dict
		version int
	}
	// iterator is a generator: it has no length and can be read once.
	iterator struct{ items []Value }
	// object is a namespace, a module or a cycler.
	object struct {
		kind  string
		attrs map[string]Value
	}
	function struct{ call func(arguments) Value }
)

// Dict is a Python dict, in insertion order.
type Dict struct {
	keys, values []Value
	index        map[string]int
	// version counts changes.
	version int
}

// Set stores v under a key that the author may rely on.
func (d *Dict) Set(key string, v Value) { d.put("s"+key, Text{S: key}, v) }

// Delete removes a key.
func (d *Dict) Delete(key string) { d.remove("s" + key) }

func (d *Dict) put(hash string, key, v Value) {
	d.version++
	if i, ok := d.index[hash]; ok {
		d.values[i] = v
		return
	}
	if d.index == nil {
		d.index = map[string]int{}
	}
	d.index[hash] = len(d.keys)
	d.keys, d.values = append(d.keys, key), append(d.values, v)
}

func (d *Dict) get(hash string) (Value, bool) {
	if i, ok := d.index[hash]; ok {
		return d.values[i], true
	}
	return nil, false
}

func (d *Dict) remove(hash string) {
	at, ok := d.index[hash]
	if !ok {
		return
	}
	d.version++
	delete(d.index, hash)
	d.keys, d.values = append(d.keys[:at], d.keys[at+1:]...), append(d.values[:at], d.values[at+1:]...)
	for k, i := range d.index {
		if i > at {
			d.index[k] = i - 1
		}
	}
}

// Int returns a Python int.
func Int(n int) Value { return big.NewInt(int64(n)) }

// List returns a Python list.
func List(items []Value) Value { return &list{kind: "list", items: items} }

func tuple(items ...Value) Value { return &list{kind: "tuple", items: items} }
func plain(s string) Value       { return Text{S: s} }

// FromJSON reads data as Python's json.loads does, and puts the mark m on its
// strings and keys. Numbers and booleans keep only the mark Secret.
func FromJSON(data []byte, m Mark) (Value, error) {
	if !json.Valid(data) { // This also bounds the depth.
		return nil, errors.New("it is not JSON")
	}
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	return readJSON(d, m)
}

func readJSON(d *json.Decoder, m Mark) (Value, error) {
	token, err := d.Token()
	switch t := token.(type) {
	case string:
		return Marked(t, m), nil
	case bool:
		return mark(t, m), nil
	case json.Number:
		if len(t) > maxDigits {
			return nil, errors.New("a number in it has too many digits")
		}
		if n, ok := new(big.Int).SetString(string(t), 10); ok {
			return mark(n, m), nil
		}
		f, _ := strconv.ParseFloat(string(t), 64) // Python too overflows to infinity.
		return mark(f, m), nil
	case json.Delim:
		var items []Value
		for d.More() {
			v, err := readJSON(d, m)
			if err != nil {
				return nil, err
			}
			items = append(items, v)
		}
		if _, err := d.Token(); err != nil || t == '[' {
			return List(items), err
		}
		dict := &Dict{}
		for i := 0; i+1 < len(items); i += 2 {
			key, _ := asText(items[i])
			dict.put("s"+key.S, key, items[i+1])
		}
		return dict, nil
	}
	return nil, err
}

// mark adds m to a scalar that was computed from values with those marks.
func mark(v Value, m Mark) Value {
	m &= User | Secret
	switch t := v.(type) {
	case Text:
		return t.with(m)
	case markup:
		return markup{t.with(m)}
	case bool, *big.Int, float64:
		if m&Secret != 0 {
			return hidden{v}
		}
	}
	return v
}

// marks returns the marks of scalars.
func marks(values ...Value) (m Mark) {
	for _, v := range values {
		if _, ok := v.(hidden); ok {
			m |= Secret
		} else if t, ok := asText(v); ok {
			m |= t.Mark()
		}
	}
	return m
}

func bare(v Value) Value {
	if h, ok := v.(hidden); ok {
		return h.v
	}
	return v
}

func asText(v Value) (Text, bool) {
	if m, ok := v.(markup); ok {
		return m.Text, true
	}
	t, ok := v.(Text)
	return t, ok
}

// like returns t as the kind of string that model is.
func like(model Value, t Text) Value {
	if is[markup](model) {
		return markup{t}
	}
	return t
}

func is[T any](v Value) bool {
	_, ok := bare(v).(T)
	return ok
}

func asInt(v Value) (*big.Int, bool) {
	switch t := bare(v).(type) {
	case *big.Int:
		return t, true
	case bool:
		if t {
			return big.NewInt(1), true
		}
		return new(big.Int), true
	}
	return nil, false
}

func isNumber(v Value) bool { return is[*big.Int](v) || is[bool](v) || is[float64](v) }

func (l *list) isView() bool { return l.of != nil }

func typeName(v Value) string {
	switch t := bare(v).(type) {
	case nil:
		return "None"
	case bool:
		return "bool"
	case *big.Int:
		return "int"
	case float64:
		return "float"
	case Text, markup:
		return "str"
	case *list:
		if t.kind == "group" {
			return "tuple"
		}
		return t.kind
	case *Dict:
		return "dict"
	case undefined:
		return "undefined"
	case *iterator:
		return "generator"
	case *object:
		return t.kind
	case *loop:
		return "loop"
	}
	return "function"
}

func truth(v Value) bool {
	switch t := bare(v).(type) {
	case nil, undefined:
		return false
	case bool:
		return t
	case *big.Int:
		return t.Sign() != 0
	case float64:
		return t != 0
	case Text:
		return t.S != ""
	case markup:
		return t.S != ""
	case *list:
		return len(t.items) > 0
	case *Dict:
		return len(t.keys) > 0
	}
	return true
}

// shown names a key in a message, unless it is sensitive.
func shown(v Value) string {
	if marks(v)&Secret != 0 {
		return "(sensitive)"
	}
	if t, ok := asText(v); ok {
		return strconv.Quote(t.S[:min(len(t.S), 80)])
	}
	if n, ok := asInt(v); ok && n.IsInt64() {
		return n.String()
	}
	return "of type " + typeName(v)
}

// FormatFloat prints f as Python does.
func FormatFloat(f float64) string {
	switch a := math.Abs(f); {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	case a >= 1e16 || a != 0 && a < 1e-4:
		return strconv.FormatFloat(f, 'e', -1, 64)
	}
	s := strconv.FormatFloat(f, 'f', -1, 64)
	if !strings.Contains(s, ".") {
		s += ".0"
	}
	return s
}
