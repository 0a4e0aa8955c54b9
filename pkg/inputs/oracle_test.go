package inputs_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/inputs"
	"github.com/oneform-go/oneform/pkg/internal/testrig"
)

// generator writes type constraints, and JSON that mostly fits them.
type generator struct{ *rand.Rand }

// shape is a type and a source of values for it. A wild value may be of any type.
type shape struct {
	text  string
	value func(wild bool) string
}

func (g generator) pick(from ...string) string { return from[g.IntN(len(from))] }

func (g generator) several(item func(i int) string) string {
	var items []string
	for i := range g.IntN(4) {
		items = append(items, item(i))
	}
	return strings.Join(items, ", ")
}

func (g generator) anything(depth int) string {
	switch n := g.IntN(8); {
	case n == 0 && depth > 0:
		return "[" + g.several(func(int) string { return g.anything(depth - 1) }) + "]"
	case n == 1 && depth > 0:
		return "{" + g.several(func(i int) string { return fmt.Sprintf(`"a%d": %s`, i, g.anything(depth-1)) }) + "}"
	}
	return g.pick(`null`, `true`, `false`, `0`, `1`, `1.10`, `-7`, `""`, `"x"`, `"1"`, `"true"`, `"True"`, `"yes"`, `" 1"`, `"0x1"`, `"1_0"`, `[]`, `{}`)
}

func (g generator) shape(depth int) shape {
	s := g.plainShape(depth)
	return shape{s.text, func(wild bool) string {
		if wild && g.IntN(9) == 0 {
			return g.anything(2)
		}
		return s.value(wild)
	}}
}

func (g generator) plainShape(depth int) shape {
	scalar := func(text string, values ...string) shape {
		return shape{text, func(bool) string { return g.pick(values...) }}
	}
	n := g.IntN(4)
	if depth > 0 && g.IntN(6) > 0 {
		n = 4 + g.IntN(6)
	}
	switch n {
	case 0:
		return scalar("string", `"a"`, `"b c"`, `""`, `"é\n\\"`, `1.50`, `1e3`, `true`, `12345678901234567890123`)
	case 1:
		return scalar("number", `0`, `3`, `"3"`, `-2.5`, `0.1`, `"1e3"`, `"+007"`, `".5"`, `9007199254740993`, `1e-30`, `123456789012345678901234567890.5`)
	case 2:
		return scalar("bool", `true`, `false`, `"true"`, `"false"`, `"1"`, `"0"`)
	case 3:
		return shape{"any", func(wild bool) string {
			if wild {
				return g.anything(2)
			}
			return `"any"`
		}}
	case 4, 5:
		item := g.shape(depth - 1)
		return shape{g.pick("list", "set") + "(" + item.text + ")", func(wild bool) string {
			return "[" + g.several(func(int) string { return item.value(wild) }) + "]"
		}}
	case 6:
		item := g.shape(depth - 1)
		return shape{"map(" + item.text + ")", func(wild bool) string {
			return "{" + g.several(func(i int) string { return fmt.Sprintf(`"k%d": %s`, i, item.value(wild)) }) + "}"
		}}
	case 7:
		a, b := g.shape(depth-1), g.shape(depth-1)
		return shape{"tuple([" + a.text + ", " + b.text + "])", func(wild bool) string { return "[" + a.value(wild) + ", " + b.value(wild) + "]" }}
	}
	return g.object(depth)
}

func (g generator) object(depth int) shape {
	var attributes []shape
	text := g.several(func(i int) string {
		a := g.shape(depth - 1)
		switch g.IntN(3) {
		case 0:
			a.text = "optional(" + a.text + ")"
		case 1:
			a.text = "optional(" + a.text + ", " + a.value(false) + ")"
		}
		attributes = append(attributes, a)
		return fmt.Sprintf("a%d = %s", i, a.text)
	})
	return shape{"object({" + text + "})", func(wild bool) string {
		var items []string
		for i, a := range attributes {
			if strings.HasPrefix(a.text, "optional") && g.IntN(2) == 0 || wild && g.IntN(20) == 0 {
				continue
			}
			items = append(items, fmt.Sprintf(`"a%d": %s`, i, a.value(wild)))
		}
		return "{" + strings.Join(items, ", ") + "}"
	}}
}

// batch is many variables for one run of Terraform.
type batch struct {
	locals string
	given  map[string]json.RawMessage
	// about holds each declaration, with its value in a comment.
	about map[string]string
}

func newBatch() *batch {
	return &batch{given: map[string]json.RawMessage{}, about: map[string]string{}}
}

func (b *batch) add(name, declaration, value string) {
	b.about[name] = declaration + "# given " + value + "\n"
	if value != "" {
		b.given[name] = json.RawMessage(value)
	}
}

func (b *batch) run(t *testing.T, tool, stdin string, args ...string) (stdout, stderr string) {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "main.tf"), []byte(strings.Join(slices.Sorted(maps.Values(b.about)), "")+b.locals), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "terraform.tfvars.json"), []byte(asJSON(t, b.given)), 0o600))
	var out, errs bytes.Buffer
	cmd := exec.CommandContext(t.Context(), tool, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "CHECKPOINT_DISABLE=1", "TF_CLI_CONFIG_FILE="+os.DevNull)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &out, &errs
	if err := cmd.Run(); err != nil {
		require.ErrorAs(t, err, new(*exec.ExitError))
	}
	return out.String(), errs.String()
}

// converted asks Terraform for the value of each variable.
func (b *batch) converted(t *testing.T, tool string) map[string]json.RawMessage {
	t.Helper()
	var all strings.Builder
	for name := range b.about {
		fmt.Fprintf(&all, "%s = var.%[1]s\n", name)
	}
	b.locals = "locals {\nall = {\n" + all.String() + "}\n}\n"
	stdout, stderr := b.run(t, tool, "base64encode(jsonencode(local.all))\n", "console", "-no-color")
	require.Empty(t, stderr)
	var data []byte
	require.NoError(t, json.Unmarshal([]byte(stdout), &data), stdout)
	var values map[string]json.RawMessage
	require.NoError(t, json.Unmarshal(data, &values))
	return values
}

// assertRefused wants an error for each variable. Terraform stops after the
// first phase that has errors, so the others go round again.
func (b *batch) assertRefused(t *testing.T, tool string) {
	t.Helper()
	for len(b.about) > 0 {
		stdout, stderr := b.run(t, tool, "", "plan", "-json", "-input=false", "-lock=false")
		before := len(b.about)
		for _, found := range regexp.MustCompile(`(?:var\.|variable \\")(v\d+)\b`).FindAllStringSubmatch(stdout, -1) {
			delete(b.about, found[1])
			delete(b.given, found[1])
		}
		require.Less(t, len(b.about), before, "%s%sTerraform accepts %v", stdout, stderr, b.about)
	}
}

func TestValuesConvertAsInTerraform(t *testing.T) {
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("ONEFORM_TEST_SEED"), "1"), 10, 64)
	require.NoError(t, err)
	for i, tool := range testrig.Terraforms(t) {
		t.Run(filepath.Base(tool), func(t *testing.T) {
			t.Parallel()
			g := generator{rand.New(rand.NewPCG(seed, uint64(i)))}
			good, bad, invalid, want := newBatch(), newBatch(), newBatch(), inputs.Values{}
			for n := range 600 {
				name, s := fmt.Sprintf("v%d", n), g.shape(3)
				arguments, value := "type = "+s.text+"\n"+g.pick("", "", "nullable = false\n"), s.value(true)
				if g.IntN(3) == 0 {
					arguments, value = arguments+"default = "+s.value(false)+"\n", g.pick("", "null", value)
				}
				declaration := fmt.Sprintf("variable %q {\n%s}\n", name, arguments)
				schema, faults := load("main.tf", declaration)
				if faults != nil {
					invalid.add(name, declaration, "")
					continue
				}
				var given []inputs.Value
				if value != "" {
					given = append(given, inputs.JSON(name, json.RawMessage(value)))
				}
				switch values, faults := schema.Resolve(given); {
				case faults == nil:
					good.add(name, declaration, value)
					want[name] = values[name]
					// Terraform is given our result, and must find it unchanged.
					good.add(name+"_again", strings.Replace(declaration, name, name+"_again", 1), string(values[name]))
					want[name+"_again"] = values[name]
				case !strings.Contains(faults.Error(), "is not an attribute"):
					bad.add(name, declaration, value)
				}
			}
			require.Greater(t, len(good.about), 600)
			require.Greater(t, len(bad.about), 60)

			got := good.converted(t, tool)
			for name, value := range want {
				assert.Equal(t, string(got[name]), string(value), good.about[name])
			}

			bad.assertRefused(t, tool)
			invalid.assertRefused(t, tool)
		})
	}
}
