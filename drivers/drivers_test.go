package drivers_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/drivers"
	"github.com/oneform-go/oneform/pkg/driver"
)

func TestBundledDriversAreValid(t *testing.T) {
	require.NotEmpty(t, drivers.Names())
	for _, name := range drivers.Names() {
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
