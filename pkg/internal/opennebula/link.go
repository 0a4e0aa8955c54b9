package opennebula

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/oneform-go/oneform/pkg/diag"
)

// LinkScripts makes a symbolic link in remotes/ipam/<driverName>/ to each entry
// of scriptsDir, and returns the paths of the links that it made. If anything
// else has one of those paths it makes none, so that OpenNebula never runs a
// mix of two drivers' scripts.
func LinkScripts(remotes, driverName, scriptsDir string) (linked []string, err error) {
	// The daemon puts the name on a shell's command line, and reads it from a list with commas.
	if !hostName("x"+driverName+"x") || strings.Trim(driverName, ".") == "" {
		return nil, diag.Errorf("OpenNebula cannot call the scripts of a driver named %q", driverName).Fix("use letters, digits, '.', '-' and '_'")
	}
	if info, err := os.Stat(remotes); err != nil || !info.IsDir() {
		return nil, diag.Errorf("this is not OpenNebula's remotes directory").At(remotes, 0).Fix("on a front end it is /var/lib/one/remotes")
	}
	if scriptsDir, err = filepath.Abs(scriptsDir); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(scriptsDir)
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(remotes, "ipam", driverName)
	if sameFile(dir, scriptsDir) {
		return nil, nil
	}
	inTheWay := func(path string) diag.Diagnostic {
		return diag.Errorf("this is in the way of the IPAM scripts of %q, and was left as it is", driverName).At(path, 0).
			Fix("move it away if OpenNebula should run those in %s", scriptsDir)
	}
	// A link here leads to another driver's directory, which is not ours to add to.
	if info, err := os.Lstat(dir); err == nil && !info.IsDir() {
		return nil, inTheWay(dir)
	}
	var names []string
	var faults diag.List
	for _, entry := range entries {
		link := filepath.Join(dir, entry.Name())
		switch _, err := os.Lstat(link); {
		case strings.HasPrefix(entry.Name(), "."):
		case errors.Is(err, fs.ErrNotExist):
			names = append(names, entry.Name())
		case err != nil:
			return nil, err
		case !sameFile(link, filepath.Join(scriptsDir, entry.Name())):
			faults = append(faults, inTheWay(link))
		}
	}
	if faults.HasErrors() {
		return nil, faults
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	for _, name := range names {
		if err := os.Symlink(filepath.Join(scriptsDir, name), filepath.Join(dir, name)); err != nil {
			return linked, err
		}
		linked = append(linked, filepath.Join(dir, name))
	}
	return linked, nil
}

func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil {
		return false
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}
