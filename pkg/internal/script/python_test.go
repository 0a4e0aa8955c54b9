package script

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/testrig"
)

func TestMissingPythonPackageIsNamed(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "run"), []byte(`#!/usr/bin/env python3
# /// script
# requires-python = ">=3.9"
# dependencies = [
#   "Jinja2>=3", 'absent-package[extra]',
#   "elsewhere; sys_platform == 'win32'",
# ]
# ///
raise SystemExit("a check runs no script")
`), 0o700))
	faults := diag.From(Check(dir, []string{"run"}, []string{"PATH=" + filepath.Dir(testrig.Python(t)) + ":" + os.Getenv("PATH")}))
	require.Len(t, faults, 1)
	require.Contains(t, faults[0].Summary, "run needs the Python package absent-package")
}
