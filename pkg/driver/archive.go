package driver

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/oneform-go/oneform/pkg/diag"
)

// Digest identifies the driver by its name and its files' paths, run bits and
// contents. It has the form sha256:HEX, and is the same in every release.
func (d *Driver) Digest() string {
	d.digestOnce.Do(func() {
		sum := sha256.New()
		fmt.Fprintf(sum, "%s\x00", d.name)
		for _, name := range d.files.names() {
			file := d.files[name]
			fmt.Fprintf(sum, "%s\x00%s %d\x00", name, file.Mode, len(file.Data))
			sum.Write(file.Data)
		}
		d.digest = fmt.Sprintf("sha256:%x", sum.Sum(nil))
	})
	return d.digest
}

// Archive returns the snapshot as a gzipped tar file with one directory, named
// after the driver. The same driver gives the same bytes.
func (d *Driver) Archive() []byte {
	// Nothing here can fail: the target is memory, the level is valid, and the
	// GNU format holds any path that a snapshot can have.
	var packed bytes.Buffer
	zipped, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	archive := tar.NewWriter(zipped)
	for _, name := range d.files.names() {
		file := d.files[name]
		header := &tar.Header{
			Typeflag: tar.TypeReg, Name: d.name + "/" + name, Format: tar.FormatGNU,
			Mode: int64(file.Mode.Perm()), Size: int64(len(file.Data)),
		}
		if file.Mode.IsDir() {
			header.Typeflag = tar.TypeDir
		}
		_ = archive.WriteHeader(header)
		_, _ = archive.Write(file.Data)
	}
	_ = archive.Close()
	_ = zipped.Close()
	return packed.Bytes()
}

// Unpack opens what Archive returned, in this or an earlier release. Machines
// can be torn down only with their driver, so what a later release dislikes in
// it is a warning. It fails only if the archive is damaged, or if a Terraform
// variable cannot be read, since Terraform would then run without its value.
func Unpack(archive []byte) (*Driver, diag.List) {
	d := &Driver{files: snapshot{}}
	if err := d.unpack(archive); err != nil {
		return nil, diag.List{diag.Errorf("the stored copy of the driver is damaged: %v", err).Fix("restore the database from a backup")}
	}
	faults := d.readVariables()
	if faults.HasErrors() {
		root, unread := readModule(d.files, true)
		if !root.parsed || slices.ContainsFunc(root.variables, func(name string) bool { return !d.Declares(name) }) {
			return nil, d.files.present(append(faults, unread...), "")
		}
	}
	faults = append(faults, d.readDeclarations(false)...)
	for i := range faults {
		faults[i].Severity = diag.Warning
	}
	return d, d.files.present(faults, "")
}

func (d *Driver) unpack(packed []byte) error {
	zipped, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return err
	}
	// Text grows by at most a half when UTF-16 becomes UTF-8.
	room := int64(2 * maxBytes)
	archive := tar.NewReader(zipped)
	for entries := 0; ; entries++ {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		if room -= header.Size; room < 0 || entries >= maxEntries {
			return errors.New("it is past the limits of a driver")
		}
		top, name, _ := strings.Cut(header.Name, "/")
		if !validName(top) || !fs.ValidPath(name) || name == "." || d.name != "" && top != d.name {
			return fmt.Errorf("%q is outside the driver", header.Name)
		}
		file := &fstest.MapFile{Mode: plainMode}
		switch {
		case header.Typeflag == tar.TypeDir:
			file.Mode = dirMode
		case header.Typeflag != tar.TypeReg:
			return fmt.Errorf("%q is not a plain file", header.Name)
		case header.Mode&0o111 != 0:
			file.Mode = scriptMode
		}
		if file.Data, err = io.ReadAll(archive); err != nil {
			return err
		}
		d.name, d.files[name] = top, file
	}
	if d.name == "" {
		return errors.New("it holds no file")
	}
	// The checksum is compared only when the end of the stream is read.
	_, err = io.Copy(io.Discard, io.LimitReader(zipped, 1<<20))
	return err
}

// Extract writes the driver's files into dir, which it creates if need be,
// for their owner alone. It replaces files of the same names, leaves others,
// and follows no link out of dir.
func (d *Driver) Extract(dir string) error {
	if err := d.files.extract(dir); err != nil {
		return fmt.Errorf("extract driver %s into %s: %w", d.name, dir, err)
	}
	return nil
}

func (s snapshot) extract(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, file := range s {
		if file.Mode.IsDir() {
			if err := root.MkdirAll(name, 0o700); err != nil {
				return err
			}
			continue
		}
		if err := root.MkdirAll(path.Dir(name), 0o700); err != nil {
			return err
		}
		// A file that is written over would keep its mode.
		if err := root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err := root.WriteFile(name, file.Data, file.Mode&0o700); err != nil {
			return err
		}
	}
	return nil
}
