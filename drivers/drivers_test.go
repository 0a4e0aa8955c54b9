package drivers_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/drivers"
	"github.com/oneform-go/oneform/pkg/driver"
)

func TestEveryDirectoryIsBundledAndValid(t *testing.T) {
	entries, err := os.ReadDir(".")
	require.NoError(t, err)
	var names []string
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	require.Equal(t, names, drivers.Names())

	for _, name := range names {
		assert.Empty(t, driver.Validate(name))
		files, ok := drivers.FS(name)
		require.True(t, ok)
		embedded, faults := driver.Load(name, files)
		require.Empty(t, faults)
		onDisk, faults := driver.LoadDir(name)
		require.Empty(t, faults)
		assert.Equal(t, onDisk.Digest(), embedded.Digest())
		assert.True(t, embedded.Incremental())
	}
	_, ok := drivers.FS("local/terraform")
	assert.False(t, ok)
}
