package oneform

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/oneform-go/oneform/drivers"
	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/driver"
	"github.com/oneform-go/oneform/pkg/internal/lifecycle"
)

// Drivers returns those that can be used by name.
func (e *Engine) Drivers() []*driver.Driver {
	var all []*driver.Driver
	for _, name := range drivers.Names() {
		if d, err := e.Driver(name); err == nil {
			all = append(all, d)
		}
	}
	return all
}

// Driver loads a driver by its name, or from its directory if ref has a slash.
func (e *Engine) Driver(ref string) (*driver.Driver, error) {
	source, err := e.source(ref)
	return source.Driver, err
}

func (e *Engine) source(ref string) (lifecycle.Source, error) {
	if strings.Contains(ref, "/") || ref == "." || ref == ".." {
		d, faults := driver.LoadDir(ref)
		if faults.HasErrors() {
			return lifecycle.Source{}, faults
		}
		return lifecycle.Source{Driver: d, From: d.Path()}, nil
	}
	files, ok := drivers.FS(ref)
	if !ok {
		fault := diag.Errorf("there is no driver named %q", ref)
		if _, err := os.Stat(filepath.Join(ref, "driver.conf")); err == nil {
			return lifecycle.Source{}, fault.Fix("a path needs a slash: write ./%s", ref)
		}
		return lifecycle.Source{}, fault.Fix("choose one of %s, or give a path such as ./%s", strings.Join(drivers.Names(), ", "), ref)
	}
	d, faults := driver.Load(ref, files)
	return lifecycle.Source{Driver: d, From: ref}, faults.Err()
}
