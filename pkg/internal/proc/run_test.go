package proc

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func shell(t *testing.T, script string) Command {
	return Command{Path: "/bin/sh", Args: []string{"-c", script}, Spool: t.TempDir()}
}

func TestLinesOfAnyLengthArrive(t *testing.T) {
	var stdout, stderr []int
	c := shell(t, `long() { head -c 1048576 /dev/zero | tr '\0' x; printf '\nnext\r\nlast'; }; long; long >&2; exit 7`)
	c.Stdout = func(line []byte) { stdout = append(stdout, len(line)) }
	c.Stderr = func(line []byte) { stderr = append(stderr, len(line)) }
	code, err := Run(t.Context(), c)
	require.NoError(t, err)
	require.Equal(t, 7, code)
	require.Equal(t, []int{1 << 20, 4, 4}, stdout)
	require.Equal(t, stdout, stderr)
}

func TestCancellationIsOneInterruptAndTimeToFinish(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var lines []string
	c := shell(t, `trap 'echo interrupted; seen=1' INT; echo ready; while [ -z "$seen" ]; do sleep 0.01; done; sleep 0.1; echo saved`)
	c.Stdout = func(line []byte) {
		if lines = append(lines, string(line)); len(lines) == 1 {
			require.True(t, Busy(c.Spool))
			cancel()
		}
	}
	code, err := Run(ctx, c)
	require.NoError(t, err)
	require.Zero(t, code)
	require.Equal(t, "ready interrupted saved", strings.Join(lines, " "))
	require.False(t, Busy(c.Spool))
}

func TestGraceEndsAProcessThatIgnoresTheInterrupt(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	c := shell(t, `trap '' INT; echo ready; sleep 600`)
	c.Grace, c.Stdout = time.Millisecond, func([]byte) { cancel() }
	code, err := Run(ctx, c)
	require.NoError(t, err)
	require.Equal(t, 128+9, code)
}
