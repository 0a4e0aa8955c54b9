package secret

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRedactorKnowsASecretInEverySpelling(t *testing.T) {
	const text = "first \"line\" & é\nsecond\\line\n"
	var r Redactor
	r.Add(text, "first", "red", "", " ")
	quoted, err := json.Marshal(text)
	require.NoError(t, err)
	for _, spelling := range []string{text, string(quoted), strconv.QuoteToASCII(text), url.QueryEscape(text), "    second\\line"} {
		hidden := r.Text(spelling)
		require.NotContains(t, hidden, "line", spelling)
		require.Equal(t, hidden, r.Text(hidden))
	}
	require.Equal(t, Mark, strings.TrimRight(r.Text(base64.StdEncoding.EncodeToString([]byte(text))), "="))
	require.Equal(t, "stored "+Mark+".", r.Text("stored red."))
	require.JSONEq(t, `{"z": ["a __redacted__", 1e3], "a": "red"}`, string(r.JSON([]byte(`{"z": ["a first", 1e3], "a": "red"}`))))
}

func TestRotationCutShortLosesNoKey(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "key")
	key, err := LoadOrCreate(path)
	require.NoError(t, err)
	recipients := []string{key.Recipient()}
	require.Error(t, key.Rotate(filepath.Join(dir, "retired"), func(recipient string) error {
		recipients = append(recipients, recipient)
		return errors.New("the process died")
	}))
	for _, recipient := range recipients {
		sealed, err := Seal(recipient, []byte("data"))
		require.NoError(t, err)
		key, err := Load(path, recipient)
		require.NoError(t, err)
		data, err := key.Open(sealed)
		require.NoError(t, err)
		require.Equal(t, "data", string(data))
	}
}

func TestDamagedKeyIsNotQuotedOrOverwritten(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	require.NoError(t, os.WriteFile(path, []byte("AGE-SECRET-KEY-1HALFAKEY"), 0o600))
	_, err := LoadOrCreate(path)
	require.ErrorContains(t, err, "not an encryption key")
	require.NotContains(t, err.Error(), "HALFAKEY")
}

func TestFetching(t *testing.T) {
	text, err := FromCommand(t.Context(), []string{"printf", `%s\n\n`, "$HOME; x"})
	require.NoError(t, err)
	require.Equal(t, "$HOME; x\n", text)

	_, err = FromCommand(t.Context(), []string{"sh", "-c", "echo hunter2; echo hunter2 >&2; exit 3"})
	require.ErrorContains(t, err, "exit status 3")
	require.NotContains(t, err.Error(), "hunter2")
	_, err = FromCommand(t.Context(), []string{"yes"})
	require.ErrorContains(t, err, "limit")
	_, err = FromFile("/dev/zero")
	require.ErrorContains(t, err, "limit")
	_, err = FromEnv("ONEFORM_TEST_UNSET")
	require.ErrorContains(t, err, "not set")
}
