package opennebula

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/diag"
)

func TestLinkScripts(t *testing.T) {
	remotes, source := t.TempDir(), t.TempDir()
	for _, name := range []string{"free_address", "get_address", "helper.rb", ".gitignore"} {
		require.NoError(t, os.WriteFile(filepath.Join(source, name), []byte("ours"), 0o755))
	}
	in := func(parts ...string) string { return filepath.Join(append([]string{remotes, "ipam"}, parts...)...) }

	linked, err := LinkScripts(remotes, "aws", source)
	require.NoError(t, err)
	assert.Equal(t, []string{in("aws", "free_address"), in("aws", "get_address"), in("aws", "helper.rb")}, linked)
	target, err := os.Readlink(linked[0])
	require.NoError(t, err)
	assert.Equal(t, filepath.Join(source, "free_address"), target)

	require.NoError(t, os.Symlink(source, in("whole")))
	for _, name := range []string{"aws", "whole"} {
		linked, err = LinkScripts(remotes, name, source)
		require.NoError(t, err)
		assert.Empty(t, linked, name)
	}

	require.NoError(t, os.Mkdir(in("taken"), 0o755))
	require.NoError(t, os.WriteFile(in("taken", "get_address"), []byte("theirs"), 0o755))
	require.NoError(t, os.Symlink("nowhere", in("taken", "helper.rb")))
	_, err = LinkScripts(remotes, "taken", source)
	faults := diag.From(err)
	require.Len(t, faults, 2)
	assert.Equal(t, in("taken", "get_address"), faults[0].File)
	assert.NoFileExists(t, in("taken", "free_address"))
	content, err := os.ReadFile(in("taken", "get_address"))
	require.NoError(t, err)
	assert.Equal(t, "theirs", string(content))

	other := t.TempDir()
	require.NoError(t, os.Symlink(other, in("other")))
	_, err = LinkScripts(remotes, "other", source)
	assert.ErrorContains(t, err, "in the way")
	assert.NoFileExists(t, filepath.Join(other, "get_address"))

	for _, name := range []string{"", "..", "a/b", "my cloud"} {
		_, err = LinkScripts(remotes, name, source)
		assert.ErrorContains(t, err, "cannot call the scripts", name)
	}
	_, err = LinkScripts(filepath.Join(remotes, "typo"), "aws", source)
	assert.ErrorContains(t, err, "not OpenNebula's remotes directory")
}
