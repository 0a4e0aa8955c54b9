// Package drivers holds the drivers that are built into oneform.
package drivers

import (
	"embed"
	"io/fs"
	"slices"
)

//go:embed aws local onprem
var files embed.FS

// Names returns the names of the built-in drivers, in order.
func Names() []string { return []string{"aws", "local", "onprem"} }

// FS returns the directory of the named driver. Its files have no run bits.
func FS(name string) (fs.FS, bool) {
	if !slices.Contains(Names(), name) {
		return nil, false
	}
	dir, err := fs.Sub(files, name)
	return dir, err == nil
}
