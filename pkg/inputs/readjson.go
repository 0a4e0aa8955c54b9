package inputs

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/oneform-go/oneform/pkg/diag"
)

// readJSON reads one JSON value. It allows comments and trailing commas.
func readJSON(data []byte, depth int) (*node, diag.List) {
	if len(data) > maxBytes {
		return nil, diag.List{tooLarge("the text")}
	}
	if !utf8.Valid(data) {
		return nil, diag.List{notUTF8()}
	}
	r := jsonReader{data: blankExtras(data), line: 1}
	r.decoder = json.NewDecoder(bytes.NewReader(r.data))
	r.decoder.UseNumber()
	n := r.value(depth)
	if !r.stopped {
		if _, err := r.decoder.Token(); !errors.Is(err, io.EOF) {
			r.fail(diag.Errorf("more text follows the JSON value").At("", r.lineAt(r.next())).Fix("put everything in one object"))
		}
	}
	if len(r.faults) > 0 {
		return nil, r.faults
	}
	return n, nil
}

func notUTF8() diag.Diagnostic {
	return diag.Errorf("the text is not UTF-8").Fix("convert it to UTF-8, or give binary data as Base64")
}

type jsonReader struct {
	builder
	decoder      *json.Decoder
	data         []byte
	offset, line int
}

// lineAt counts on from the last offset that it was asked about.
func (r *jsonReader) lineAt(offset int) int {
	if offset > r.offset {
		r.line += bytes.Count(r.data[r.offset:offset], []byte("\n"))
		r.offset = offset
	}
	return r.line
}

// next is the offset of the first character that the decoder has not used.
func (r *jsonReader) next() int {
	return len(r.data) - len(bytes.TrimLeft(r.data[r.decoder.InputOffset():], " \t\r\n"))
}

func (r *jsonReader) token() (token json.Token, line int) {
	if r.stopped {
		return nil, r.line
	}
	token, err := r.decoder.Token()
	if err != nil {
		r.stop(r.explain(err))
		return nil, r.line
	}
	return token, r.lineAt(int(r.decoder.InputOffset()))
}

// explain words a syntax error without the character that the decoder quotes.
func (r *jsonReader) explain(err error) diag.Diagnostic {
	rest := r.data[r.next():]
	cause, remedy := "a value is malformed", "put text in straight double quotes; true, false and null are in lower case, and there is no NaN or Infinity"
	switch message := err.Error(); {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		cause, remedy = "it ends too early", "close every quote and bracket"
	case oddCharacter(rest) != "":
		cause, remedy = "there is "+oddCharacter(rest), plainCharacters
	case strings.Contains(message, "escape"):
		cause, remedy = "a backslash starts no valid escape", `write a backslash as \\`
	case strings.Contains(message, "in string"):
		cause, remedy = "a string holds a line break or a tab", `close the quote, or write \n and \t`
	case strings.Contains(message, "after object key:value"), strings.Contains(message, "after array element"):
		cause, remedy = "a comma or a closing bracket is missing", "check the end of the previous item"
	case strings.Contains(message, "after object key"):
		cause, remedy = "a colon is missing after a key", `write "key": value`
	}
	return diag.Errorf("the JSON is not valid: %s", cause).At("", r.lineAt(r.next())).Fix("%s", remedy)
}

func (r *jsonReader) value(depth int) *node {
	token, line := r.token()
	n := &node{line: line}
	if !r.admit(depth, 0, line) {
		return n
	}
	switch token := token.(type) {
	case bool:
		n.kind, n.text = boolKind, strconv.FormatBool(token)
	case json.Number:
		n.kind, n.text = numberKind, string(token)
	case string:
		n.kind, n.text = stringKind, token
	case json.Delim:
		if token == '[' {
			n.kind = listKind
			for !r.stopped && r.decoder.More() {
				n.items = append(n.items, r.value(depth+1))
			}
		} else {
			n.kind = mapKind
			seen := map[string]int{}
			for !r.stopped && r.decoder.More() {
				key, line := r.token()
				name, _ := key.(string)
				r.put(n, seen, name, line, depth, r.value(depth+1))
			}
		}
		r.token()
	}
	return n
}

// blankExtras overwrites comments and trailing commas, keeping lines in place.
func blankExtras(data []byte) []byte {
	out := bytes.Clone(data)
	comma, last := -1, byte('[')
	for i := 0; i < len(out); i++ {
		if size := commentSize(out[i:]); size < 0 {
			break
		} else if size > 0 {
			for j, c := range out[i : i+size] {
				if c != '\n' {
					out[i+j] = ' '
				}
			}
			i += size - 1
			continue
		}
		c := out[i]
		switch c {
		case ' ', '\t', '\r', '\n':
			continue
		case '"':
			for i++; i < len(out) && out[i] != '"'; i++ {
				if out[i] == '\\' {
					i++
				}
			}
		case '}', ']':
			if comma >= 0 {
				out[comma] = ' '
			}
		}
		comma = -1
		if c == ',' && last != '[' && last != '{' {
			comma = i
		}
		last = c
	}
	return out
}

// commentSize is the length of the comment that starts text, if one does, and
// -1 if it never ends.
func commentSize(text []byte) int {
	switch {
	case bytes.HasPrefix(text, []byte("#")), bytes.HasPrefix(text, []byte("//")):
		if end := bytes.IndexByte(text, '\n'); end >= 0 {
			return end
		}
		return len(text)
	case bytes.HasPrefix(text, []byte("/*")):
		if end := bytes.Index(text[2:], []byte("*/")); end >= 0 {
			return end + 4
		}
		return -1
	}
	return 0
}
