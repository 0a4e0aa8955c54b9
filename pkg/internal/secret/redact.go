package secret

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/oneform-go/oneform/pkg/diag"
)

// Mark is what a secret reads as.
const Mark = "__redacted__"

// shortSecret is the length below which a secret is hidden only as a whole word,
// since hiding every "a" or "1" would leave no log to read.
const shortSecret = 4

// Redactor hides known secrets in text. The zero value knows none. It is safe
// for concurrent use.
type Redactor struct {
	mu       sync.Mutex
	secrets  map[string]bool
	replacer *strings.Replacer
	short    []string
}

// Add hides each text from now on: as it is, line by line, and in the encodings
// that tools print values in.
func (r *Redactor) Add(texts ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.secrets == nil {
		r.secrets = map[string]bool{}
	}
	for _, text := range texts {
		if strings.TrimSpace(text) != "" && !r.secrets[text] {
			r.secrets[text], r.replacer = true, nil
		}
	}
}

// Secrets returns what was added, for another process's Redactor.
func (r *Redactor) Secrets() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Keys(r.secrets))
}

// Text returns text with every secret replaced by Mark.
func (r *Redactor) Text(text string) string {
	replacer, short := r.current()
	text = replacer.Replace(text)
	for _, word := range short {
		text = replaceWord(text, word)
	}
	return text
}

// Diagnostics returns a copy of list with no secret in it.
func (r *Redactor) Diagnostics(list diag.List) diag.List {
	list = slices.Clone(list)
	for i := range list {
		d := &list[i]
		d.Summary, d.Remedy, d.Excerpt = r.Text(d.Summary), r.Text(d.Remedy), r.Text(d.Excerpt)
	}
	return list
}

func (r *Redactor) build() {
	forms := []string{Mark} // So that redacting twice changes nothing.
	r.short = nil
	for text := range r.secrets {
		if trimmed := strings.TrimSpace(text); len(trimmed) < shortSecret {
			r.short = append(r.short, trimmed)
		} else {
			forms = append(forms, spellings(text)...)
		}
	}
	// The longest comes first, so a secret that starts with another goes whole.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	var pairs []string
	for _, form := range slices.Compact(forms) {
		pairs = append(pairs, form, Mark)
	}
	r.replacer = strings.NewReplacer(pairs...)
}

func spellings(text string) []string {
	inner := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	forms := []string{base64.RawStdEncoding.EncodeToString([]byte(text))}
	parts := []string{strings.TrimSpace(text)}
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); len(line) >= shortSecret {
			parts = append(parts, line)
		}
	}
	for _, part := range parts {
		escaped, _ := json.Marshal(part)
		forms = append(forms, part, inner(string(escaped)), inner(strconv.Quote(part)), inner(strconv.QuoteToASCII(part)),
			url.QueryEscape(part), url.PathEscape(part),
			strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(part), strings.ReplaceAll(part, `'`, `'"'"'`))
	}
	return forms
}

func replaceWord(text, word string) string {
	inWord := func(r rune, size int) bool {
		return size > 0 && (unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_')
	}
	var out strings.Builder
	for at := 0; ; {
		i := strings.Index(text[at:], word)
		if i < 0 {
			return out.String() + text[at:]
		}
		start, end := at+i, at+i+len(word)
		out.WriteString(text[at:start])
		if inWord(utf8.DecodeLastRuneInString(text[:start])) || inWord(utf8.DecodeRuneInString(text[end:])) {
			out.WriteString(word)
		} else {
			out.WriteString(Mark)
		}
		at = end
	}
}

// Leaves returns the strings and numbers in a JSON value, as text. Object keys are left out.
func Leaves(value json.RawMessage) []string {
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.UseNumber()
	var tree any
	if decoder.Decode(&tree) != nil {
		return nil
	}
	return appendLeaves(nil, tree)
}

func appendLeaves(leaves []string, tree any) []string {
	switch node := tree.(type) {
	case string:
		leaves = append(leaves, node)
	case json.Number:
		leaves = append(leaves, node.String())
	case []any:
		for _, child := range node {
			leaves = appendLeaves(leaves, child)
		}
	case map[string]any:
		for _, child := range node {
			leaves = appendLeaves(leaves, child)
		}
	}
	return leaves
}

// JSON returns a JSON value with every secret in its strings replaced by Mark.
// Short secrets are left, since they would be found in any address or id.
func (r *Redactor) JSON(value json.RawMessage) json.RawMessage {
	replacer, _ := r.current()
	var out []byte
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.UseNumber()
	for at := int64(0); ; at = decoder.InputOffset() {
		token, err := decoder.Token()
		if err != nil {
			return out
		}
		source := value[at:decoder.InputOffset()]
		if text, ok := token.(string); ok {
			quoted, _ := json.Marshal(replacer.Replace(text))
			source = slices.Concat(source[:bytes.IndexByte(source, '"')], quoted)
		}
		out = append(out, source...)
	}
}

func (r *Redactor) current() (*strings.Replacer, []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.replacer == nil {
		r.build()
	}
	return r.replacer, r.short
}
