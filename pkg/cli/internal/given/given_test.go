package given

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/inputs"
	"github.com/oneform-go/oneform/pkg/oneform"
)

func noEnv(string) (string, bool) { return "", false }

func TestTheLaterOfAValueAndAReferenceWins(t *testing.T) {
	set, faults := Sources{
		Env:   noEnv,
		Files: []string{"-"},
		Stdin: strings.NewReader("a: {from_env: A}\nb: plain\nc: {from_file: key.pem}\nd: {from_env: D, other: x}\n"),
		Vars:  []string{"a=plain", `b={from_command = ["./fetch", "x/y"]}`},
	}.Read(nil)
	require.Empty(t, faults)
	here, err := os.Getwd()
	require.NoError(t, err)
	assert.Equal(t, map[string]oneform.Reference{
		"b": {FromCommand: []string{filepath.Join(here, "fetch"), "x/y"}},
		"c": {FromFile: filepath.Join(here, "key.pem")},
	}, set.Inputs().References)

	values, faults := inputs.Schema{{Name: "a", Type: "string"}, {Name: "d", Type: "map(string)"}}.Resolve(set.Values())
	require.Empty(t, faults)
	assert.JSONEq(t, `"plain"`, string(values["a"]))
	assert.JSONEq(t, `{"from_env": "D", "other": "x"}`, string(values["d"]))
}

func TestAFaultNeverShowsTheText(t *testing.T) {
	for _, text := range []string{
		"hunter2", "=hunter2", "token hunter2=x", "hunter2==", "hunter2hunter2hunter2hunter2=",
		`a={"from_env": "hunter2", "from_file": "x"}`, `a={"from_command": "hunter2"}`, `a={"from_env": ""}`,
	} {
		_, faults := Sources{Env: noEnv, Vars: []string{text}}.Read(nil)
		require.Error(t, faults.Err(), text)
		assert.NotContains(t, faults.Error(), "hunter2")
	}
}

func TestAValueMayBeAnEqualsSign(t *testing.T) {
	schema := inputs.Schema{{Name: "separator", Type: "string"}}
	set, faults := Sources{Env: noEnv, Vars: []string{"separator=="}}.Read(schema)
	require.Empty(t, faults)
	values, _ := schema.Resolve(set.Values())
	assert.JSONEq(t, `"="`, string(values["separator"]))
}

func TestAnEndlessFileIsRefused(t *testing.T) {
	_, faults := Sources{Env: noEnv, Files: []string{"/dev/zero"}}.Read(nil)
	assert.ErrorContains(t, faults.Err(), "larger than 16 MiB")
}
