package driver

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/oneform-go/oneform/pkg/diag"
)

// The limits of a snapshot.
const (
	maxEntries = 20_000
	maxBytes   = 128 << 20
	maxDepth   = 40
)

// snapshot maps slash-separated paths to files and to empty directories.
type snapshot fstest.MapFS

const (
	plainMode  fs.FileMode = 0o644
	scriptMode fs.FileMode = 0o755
	dirMode                = fs.ModeDir | 0o755
)

// fs hides the map, so that no caller can change it.
func (s snapshot) fs() fs.FS { return struct{ fs.ReadDirFS }{fstest.MapFS(s)} }

func (s snapshot) names() []string { return slices.Sorted(maps.Keys(s)) }

func (s snapshot) isFile(name string) bool { return s[name] != nil && !s[name].Mode.IsDir() }

func (s snapshot) hasDir(name string) bool {
	info, err := fstest.MapFS(s).Stat(name)
	return err == nil && info.IsDir()
}

// in returns the sorted paths of the files directly in dir that are not hidden.
func (s snapshot) in(dir string) []string {
	var names []string
	for name := range s {
		if path.Dir(name) == dir && s.isFile(name) && path.Base(name)[0] != '.' {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// walker copies a file system into a snapshot.
type walker struct {
	from    fs.FS
	files   snapshot
	faults  diag.List
	entries int
	bytes   int64
	stopped bool
}

// take returns nil if fsys is past a limit.
func take(fsys fs.FS) (snapshot, diag.List) {
	w := &walker{from: fsys, files: snapshot{}}
	root, err := fs.Stat(fsys, ".")
	if err != nil {
		w.unreadable("", err)
		return nil, w.faults
	}
	w.dir(".", []fs.FileInfo{root})
	if w.stopped {
		return nil, w.faults
	}
	return w.files, w.faults
}

func (w *walker) dir(dir string, parents []fs.FileInfo) {
	if len(parents) > maxDepth {
		w.stop(dir, "directories are nested more than %d deep", maxDepth)
		return
	}
	entries, err := fs.ReadDir(w.from, dir)
	if err != nil {
		w.unreadable(dir, err)
		return
	}
	before := len(w.files)
	for _, entry := range entries {
		if w.stopped {
			return
		}
		w.entry(path.Join(dir, entry.Name()), entry, parents)
	}
	if len(w.files) == before && dir != "." {
		w.files[dir] = &fstest.MapFile{Mode: dirMode}
	}
}

func (w *walker) entry(name string, entry fs.DirEntry, parents []fs.FileInfo) {
	if w.entries++; w.entries > maxEntries {
		w.stop(name, "the driver has more than %d files and directories", maxEntries)
		return
	}
	if leftOut(entry.Name()) {
		if path.Dir(name) == terraformDir && loadedByTerraform(entry.Name()) {
			w.warn(name, "this file is ignored: values come from the provision's inputs",
				"make its values defaults in variables.tf, or pass it with --var-file")
		}
		return
	}
	info, err := fs.Stat(w.from, name)
	switch {
	case err != nil && entry.Type() == fs.ModeSymlink && !errors.Is(err, fs.ErrPermission):
		w.warn(name, "this symbolic link leads nowhere and is left out", "repair or remove the link")
	case err != nil:
		w.unreadable(name, err)
	case info.IsDir() && slices.ContainsFunc(parents, func(p fs.FileInfo) bool { return os.SameFile(p, info) }):
		w.warn(name, "this symbolic link leads to a directory that holds it, and is left out", "remove the link")
	case info.IsDir():
		w.dir(name, append(parents, info))
	case info.Mode().IsRegular():
		w.file(name, info)
	default:
		w.warn(name, "this is a pipe, socket or device, and is left out", "remove it from the driver")
	}
}

func (w *walker) file(name string, info fs.FileInfo) {
	room := maxBytes - w.bytes
	var data bytes.Buffer
	if info.Size() <= room {
		file, err := w.from.Open(name)
		if err != nil {
			w.unreadable(name, err)
			return
		}
		defer file.Close()
		data.Grow(int(info.Size()) + bytes.MinRead)
		if _, err := data.ReadFrom(io.LimitReader(file, room+1)); err != nil {
			w.unreadable(name, err)
			return
		}
	}
	if w.bytes += max(info.Size(), int64(data.Len())); w.bytes > maxBytes {
		w.stop(name, "the driver is larger than %d MiB", maxBytes>>20)
		return
	}
	if isPlan(data.Bytes()) {
		return
	}
	kept := &fstest.MapFile{Data: clean(name, data.Bytes()), Mode: plainMode}
	perm := info.Mode().Perm()
	modeless := info.Sys() == nil && (perm == 0 || perm == 0o444)
	if perm&0o111 != 0 || modeless && bytes.HasPrefix(kept.Data, []byte("#!")) {
		kept.Mode = scriptMode
	}
	w.files[name] = kept
}

func (w *walker) warn(name, summary, remedy string) {
	w.faults = append(w.faults, diag.Warningf("%s", summary).At(name, 0).Fix("%s", remedy))
}

func (w *walker) unreadable(name string, err error) {
	w.faults = append(w.faults, diag.Errorf("cannot be read: %v", cause(err)).At(name, 0).Fix("make it readable, or move it out of the driver"))
}

func (w *walker) stop(name, format string, limit int) {
	w.stopped = true
	w.faults = append(w.faults, diag.Errorf(format, limit).At(name, 0).Fix("move what a run does not need out of the driver"))
}

// leftOut is true of what belongs to one working copy, not to the driver:
// it may hold secrets, would steer another provision's run, or is litter that
// would change the digest.
func leftOut(base string) bool {
	switch base {
	case ".git", ".terraform", "tfplan", "crash.log", "__pycache__", ".DS_Store":
		return true
	}
	for _, pattern := range []string{
		"*.tfstate", "*.tfstate.*", "*.tfplan", "*.tfvars", "*.tfvars.json",
		"*~", ".*.sw?", ".#*", "#*#", "._*",
	} {
		if matched, _ := path.Match(pattern, base); matched {
			return true
		}
	}
	return false
}

func loadedByTerraform(base string) bool {
	base = strings.TrimSuffix(base, ".json")
	return base == "terraform.tfvars" || strings.HasSuffix(base, ".auto.tfvars")
}

// isPlan knows a saved plan under any name: it is a zip file whose first
// member, named after a header of 30 bytes, is tfplan.
func isPlan(data []byte) bool {
	return len(data) > 30 && bytes.HasPrefix(data, []byte("PK\x03\x04")) && bytes.HasPrefix(data[30:], []byte("tfplan"))
}
