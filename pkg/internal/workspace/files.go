package workspace

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
)

const (
	manifestFile = "manifest.json"
	// maxKept bounds the files that are carried from run to run, since they are stored whole.
	maxKept = 256 << 20
)

// Manifest tells the driver's own files from those that the tools write beside them.
type Manifest struct {
	// Digests are those of the driver's files, by path.
	Digests map[string]string
	// Ignored are paths that are never kept.
	Ignored []string
}

// Prepare fills a clean directory. extract writes the driver; kept is what Pack
// returned after an earlier run. With driverWins, a kept file gives way to the
// driver's file of the same name.
func (d Dir) Prepare(extract func(dir string) error, kept []byte, driverWins bool) (Manifest, error) {
	manifest := Manifest{Digests: map[string]string{}}
	err := errors.Join(os.MkdirAll(d.Driver, 0o700), os.MkdirAll(d.Scratch, 0o700), os.MkdirAll(d.Cache, 0o700))
	if err == nil {
		err = extract(d.Driver)
	}
	if err == nil {
		err = d.walk(func(name string, _ fs.FileInfo, content []byte) error {
			manifest.Digests[name] = digest(content)
			return nil
		})
	}
	if err == nil {
		err = d.unpack(kept, func(name string) bool { return driverWins && manifest.Digests[name] != "" })
	}
	if err != nil {
		return Manifest{}, fmt.Errorf("prepare the working directory: %w", err)
	}
	return manifest, nil
}

// Keep marks the directory's files as the provision's own, for whoever cleans it.
func (d Dir) Keep(manifest Manifest) error {
	data, err := json.Marshal(manifest)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(d.run, manifestFile), data, 0o600)
}

// Kept returns what Keep was given, if it was called.
func (d Dir) Kept() (Manifest, bool) {
	var manifest Manifest
	data, err := os.ReadFile(filepath.Join(d.run, manifestFile))
	return manifest, err == nil && json.Unmarshal(data, &manifest) == nil
}

// Pack archives what the tools wrote beside the driver's files: the provider lock
// file, and anything that a driver generates and expects to find again.
func (d Dir) Pack(manifest Manifest) ([]byte, error) {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	err := d.walk(func(name string, info fs.FileInfo, content []byte) error {
		if slices.Contains(manifest.Ignored, name) || manifest.Digests[name] == digest(content) {
			return nil
		}
		if archive.Len()+len(content) > maxKept {
			return errTooLarge(filepath.Join(d.Driver, name))
		}
		header := &tar.Header{Name: name, Mode: int64(info.Mode().Perm()), Size: int64(len(content))}
		if info.Mode()&fs.ModeSymlink != 0 {
			header.Typeflag, header.Linkname, header.Size, content = tar.TypeSymlink, string(content), 0, nil
		}
		if err := writer.WriteHeader(header); err != nil {
			return err
		}
		_, err := writer.Write(content)
		return err
	})
	if err != nil || archive.Len() == 0 {
		return nil, err
	}
	err = writer.Close()
	return archive.Bytes(), err
}

func errTooLarge(name string) error {
	return fmt.Errorf("the files that the driver generated pass the limit of %d MiB at %s: remove it, and have the driver write it elsewhere", maxKept>>20, name)
}

// walk visits each file with its content, and each link with its target.
func (d Dir) walk(visit func(name string, info fs.FileInfo, content []byte) error) error {
	tree := os.DirFS(d.Driver)
	return fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && entry.Name() == "__pycache__" {
			return fs.SkipDir
		}
		info, err := entry.Info()
		var content []byte
		switch {
		case err != nil:
		case info.Mode()&fs.ModeSymlink != 0:
			var target string
			target, err = fs.ReadLink(tree, name)
			content = []byte(target)
		case !info.Mode().IsRegular():
			return nil
		case info.Size() > maxKept:
			err = errTooLarge(filepath.Join(d.Driver, name))
		default:
			content, err = fs.ReadFile(tree, name)
		}
		if err != nil {
			return err
		}
		return visit(name, info, content)
	})
}

func (d Dir) unpack(archive []byte, skip func(name string) bool) error {
	root, err := os.OpenRoot(d.Driver)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	for reader := tar.NewReader(bytes.NewReader(archive)); ; {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if skip(header.Name) {
			continue
		}
		content, err := io.ReadAll(reader)
		if err = errors.Join(err, root.MkdirAll(path.Dir(header.Name), 0o700), root.RemoveAll(header.Name)); err != nil {
			return err
		}
		if header.Typeflag == tar.TypeSymlink {
			err = root.Symlink(header.Linkname, header.Name)
		} else {
			err = root.WriteFile(header.Name, content, header.FileInfo().Mode().Perm())
		}
		if err != nil {
			return err
		}
	}
}

func digest(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }
