package yaml11

import (
	"errors"
	"io"
	"slices"
	"sort"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/oneform-go/oneform/pkg/diag"
)

// documents returns the documents of text that are not empty.
func documents(text string) (found []*yaml.Node, err error) {
	defer func() {
		if recover() != nil {
			found, err = nil, errors.New("the parser cannot read it")
		}
	}()
	for d := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if err := d.Decode(&document); errors.Is(err, io.EOF) {
			return found, nil
		} else if err != nil {
			return nil, err
		}
		if n := document.Content[0]; n.Kind != yaml.ScalarNode || n.Value != "" || n.Style != 0 {
			found = append(found, n)
		}
	}
}

func parse(text string) (*yaml.Node, *diag.Diagnostic) {
	if crowded(text) {
		return nil, new(diag.Errorf("the YAML has more than %d values", maxNodes).Fix("make it smaller"))
	}
	found, err := documents(text)
	switch {
	case err != nil:
		return nil, new(explain(text, err))
	case len(found) > 1:
		return nil, new(diag.Errorf("a second YAML document starts here").At("", found[1].Line).Fix("remove the --- before it"))
	case len(found) == 0:
		return &yaml.Node{Kind: yaml.ScalarNode}, nil
	}
	return found[0], nil
}

// explain finds the line of a syntax error. yaml.v3 names the start of the
// enclosing block, so this looks for the first line that brings the error on.
func explain(text string, err error) diag.Diagnostic {
	problem, from := strings.TrimPrefix(err.Error(), "yaml: "), 0
	if rest, ok := strings.CutPrefix(problem, "line "); ok {
		var number string
		number, problem, _ = strings.Cut(rest, ": ")
		from, _ = strconv.Atoi(number)
	}
	lines := slices.Collect(strings.Lines(text))
	fails := func(last int) bool {
		_, again := documents(strings.Join(lines[:last+1], ""))
		return again != nil && again.Error() == err.Error()
	}
	from = max(0, min(from, len(lines))-1)
	width := 1
	for from+width < len(lines) && !fails(from+width-1) {
		from, width = from+width, width*4
	}
	at := from + sort.Search(min(width, len(lines)-from)-1, func(i int) bool { return fails(from + i) })
	fault := diag.Errorf("the YAML is not valid: %s", problem).At("", at+1).Fix("check the indentation, quotes and brackets here")
	if at < len(lines) && strings.HasPrefix(strings.TrimLeft(lines[at], " -"), "\t") {
		return diag.Errorf("the line is indented with a tab, which YAML does not allow").At("", at+1).Fix("indent with spaces")
	}
	return fault
}
