package workspace

import (
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func driverWith(content string) func(string) error {
	return func(dir string) error { return os.WriteFile(filepath.Join(dir, "lock"), []byte(content), 0o600) }
}

func TestGeneratedFilesComeBack(t *testing.T) {
	root, err := Open(t.TempDir())
	require.NoError(t, err)
	d := root.Dir(1)
	manifest, err := d.Prepare(driverWith("shipped"), nil, false)
	require.NoError(t, err)
	require.NoError(t, d.CheckRoom(1))
	require.ErrorContains(t, d.CheckRoom(math.MaxInt), "free some space")
	for _, name := range []string{"lock", "key", "state"} {
		require.NoError(t, os.WriteFile(filepath.Join(d.Driver, name), []byte("generated"), 0o400))
	}
	require.NoError(t, os.Symlink("key", filepath.Join(d.Driver, "link")))
	manifest.Ignored = []string{"state"}
	kept, err := d.Pack(manifest)
	require.NoError(t, err)

	for driverWins, lock := range map[bool]string{false: "generated", true: "upgraded"} {
		require.NoError(t, d.Clean())
		require.Empty(t, root.Used())
		_, err = d.Prepare(driverWith("upgraded"), kept, driverWins)
		require.NoError(t, err)
		for name, want := range map[string]string{"lock": lock, "link": "generated", "state": ""} {
			content, _ := os.ReadFile(filepath.Join(d.Driver, name))
			require.Equal(t, want, string(content), name)
		}
	}
}

func TestSweepLeavesALiveTempAlone(t *testing.T) {
	root, err := Open(t.TempDir())
	require.NoError(t, err)
	live, remove, err := root.Temp()
	require.NoError(t, err)
	defer remove()
	dead := filepath.Join(filepath.Dir(live.run), "dead")
	for _, dir := range []string{live.Scratch, dead} {
		require.NoError(t, os.MkdirAll(dir, 0o700))
	}
	root.SweepTemp()
	require.DirExists(t, live.Scratch)
	require.NoDirExists(t, dead)
}
