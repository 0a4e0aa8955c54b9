package tffunc_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/oneform-go/oneform/pkg/internal/testrig"
	"github.com/oneform-go/oneform/pkg/internal/tffunc"
)

func calls(t *testing.T) []string {
	t.Helper()
	data, err := os.ReadFile("testdata/calls.txt")
	require.NoError(t, err)
	return strings.FieldsFunc(string(data), func(c rune) bool { return c == '\n' || c == ';' })
}

func evaluate(t *testing.T, call string) string {
	t.Helper()
	expr, problems := hclsyntax.ParseExpression([]byte(call), "", hcl.InitialPos)
	require.Empty(t, problems, call)
	v, problems := expr.Value(&hcl.EvalContext{Functions: tffunc.All()})
	if problems.HasErrors() {
		assert.NotContains(t, problems.Error(), "panic", call)
		return "error"
	}
	text, err := stdlib.JSONEncode(v)
	require.NoError(t, err, call)
	require.True(t, text.IsKnown(), call)
	return text.AsString()
}

func TestFunctionsAgreeWithTerraform(t *testing.T) {
	calls := calls(t)
	var module strings.Builder
	for _, call := range calls {
		fmt.Fprintf(&module, "try(jsonencode(%s), \"error\"),\n", call)
	}
	for _, tool := range testrig.Terraforms(t) {
		t.Run(filepath.Base(tool), func(t *testing.T) {
			t.Parallel()
			cmd := exec.CommandContext(t.Context(), tool, "console", "-no-color")
			cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "CHECKPOINT_DISABLE=1", "TF_CLI_CONFIG_FILE="+os.DevNull)
			cmd.Stdin = strings.NewReader("base64encode(jsonencode(local.all))\n")
			require.NoError(t, os.WriteFile(filepath.Join(cmd.Dir, "main.tf"), []byte("locals {\nall = [\n"+module.String()+"]\n}\n"), 0o600))
			out, err := cmd.CombinedOutput()
			require.NoError(t, err, string(out))
			var data []byte
			require.NoError(t, json.Unmarshal(out, &data), string(out))
			var want []string
			require.NoError(t, json.Unmarshal(data, &want))
			for i, call := range calls {
				assert.Equal(t, want[i], evaluate(t, call), call)
			}
		})
	}
}

func TestEveryFunctionIsCompared(t *testing.T) {
	text := " " + strings.Join(calls(t), " ")
	for name := range tffunc.All() {
		assert.Regexp(t, `\W`+name+`\(`, text)
	}
}

func TestCallConvertsArguments(t *testing.T) {
	allTrue := tffunc.All()["alltrue"]
	v, err := tffunc.Call(allTrue, []cty.Value{cty.TupleVal([]cty.Value{cty.StringVal("true"), cty.StringVal("false")})})
	require.NoError(t, err)
	assert.Equal(t, cty.False, v)

	v, err = tffunc.Call(allTrue, []cty.Value{cty.TupleVal([]cty.Value{cty.True, cty.UnknownVal(cty.Bool)})})
	require.NoError(t, err)
	assert.False(t, v.IsKnown())

	_, err = tffunc.Call(allTrue, []cty.Value{cty.StringVal("true")})
	require.Error(t, err)
}
