// Package scaffold writes the driver that an author starts from.
package scaffold

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/oneform-go/oneform/pkg/diag"
)

//go:embed driver
var files embed.FS

// Write makes dir a small driver called name, which validates with no warning
// and runs with no provider, SSH server or root. dir must be new, or hold only
// hidden files such as .git. On failure, what was written is removed again.
func Write(dir, name string) (err error) {
	if !regexp.MustCompile(`^[\pL\pN][\pL\pN_.-]*$`).MatchString(name) {
		return diag.Errorf("%q cannot be the name of a driver", name).Fix("use letters, digits, dots, dashes and underscores, and start with a letter or digit")
	}
	entries, _ := os.ReadDir(dir) // Whatever stops this stops the writing too.
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !strings.HasPrefix(e.Name(), ".") }) {
		return diag.Errorf("%s already exists and is not empty", dir).Fix("choose another name; nothing was changed")
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return fmt.Errorf("create the driver's directory: %w", err)
	}

	var created []string
	defer func() {
		if err != nil {
			for _, path := range slices.Backward(created) {
				_ = os.Remove(path)
			}
			err = fmt.Errorf("write driver %s: %w", name, err)
		}
	}()
	return fs.WalkDir(files, "driver", func(source string, entry fs.DirEntry, err error) error {
		if err != nil || source == "driver" {
			return err
		}
		target := filepath.Join(dir, filepath.FromSlash(strings.TrimPrefix(source, "driver/")))
		if entry.IsDir() {
			if err = os.Mkdir(target, 0o777); err == nil {
				created = append(created, target)
			}
			return err
		}
		text, err := files.ReadFile(source)
		if err != nil {
			return err
		}
		file, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return err
		}
		created = append(created, target)
		_, err = file.Write(bytes.ReplaceAll(text, []byte("DRIVER_NAME"), []byte(name)))
		return errors.Join(err, file.Close())
	})
}
