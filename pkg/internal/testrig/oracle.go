package testrig

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

// Oracle gives cases, as JSON, to a Python script that answers each with a text,
// or with null where it fails. The script runs under Python, in one process.
func Oracle[T any](t testing.TB, script string, cases []T) []*string {
	t.Helper()
	input, err := json.Marshal(cases)
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), Python(t), script)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), os.Stderr
	output, err := cmd.Output()
	require.NoError(t, err)
	var answers []*string
	require.NoError(t, json.Unmarshal(output, &answers))
	require.Len(t, answers, len(cases))
	return answers
}
