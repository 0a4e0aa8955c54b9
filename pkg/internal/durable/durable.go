// Package durable writes private files that are whole or absent, even after a power cut.
package durable

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Create writes a new file. If path exists, it is left alone and the error is fs.ErrExist.
func Create(path string, data []byte) error {
	return CreateWith(path, func(temp string) error { return os.WriteFile(temp, data, 0o600) })
}

// CreateWith is Create for content that fill writes into the empty file temp.
func CreateWith(path string, fill func(temp string) error) error {
	return write(path, fill, func(temp string) error {
		err := os.Link(temp, path)
		if err == nil || errors.Is(err, fs.ErrExist) {
			return err
		}
		// Some file systems have no hard links.
		if _, err := os.Lstat(path); err == nil {
			return fs.ErrExist
		}
		return os.Rename(temp, path)
	})
}

// Replace writes a file in place of any that is there.
func Replace(path string, data []byte) error {
	return write(path,
		func(temp string) error { return os.WriteFile(temp, data, 0o600) },
		func(temp string) error { return os.Rename(temp, path) })
}

func write(path string, fill, publish func(temp string) error) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("write %s: %w", path, err)
		}
	}()
	dir := filepath.Dir(path)
	temp, err := os.CreateTemp(dir, ".oneform-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(temp.Name()) }()
	if err := temp.Close(); err != nil {
		return err
	}
	if err := fill(temp.Name()); err != nil {
		return err
	}
	if err := sync(temp.Name()); err != nil {
		return err
	}
	if err := publish(temp.Name()); err != nil {
		return err
	}
	return sync(dir)
}

func sync(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
