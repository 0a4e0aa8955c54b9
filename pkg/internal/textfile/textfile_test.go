package textfile

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestDecode(t *testing.T) {
	for _, saved := range []string{"a\né\n", "\ufeffa\r\né\r\n", "a\ré\r", "\xff\xfea\x00\r\x00\n\x00\xe9\x00\n\x00", "\x00a\x00\n\x00\xe9\x00\n"} {
		text, faults := Decode("f", []byte(saved))
		require.Empty(t, faults)
		require.Equal(t, "a\né\n", string(text))
	}
	_, faults := Decode("f", []byte("a\n\xe9\n"))
	require.EqualError(t, faults, "f:2: the text is neither UTF-8 nor UTF-16 (save the file as UTF-8)")
}
