package driver

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/diff"
)

// Difference is one file that two drivers do not share.
type Difference struct {
	Path string `json:"path"`
	// Change is added, removed or changed.
	Change string `json:"change"`
	// Patch is a unified diff. It is empty for a file that is large or not text.
	// Lines that may hold the default of a sensitive input read __redacted__.
	Patch string `json:"patch,omitempty"`
}

// Diff lists the files that differ, sorted by path. A run bit counts.
func Diff(old, updated *Driver) []Difference {
	names := slices.Concat(old.files.names(), updated.files.names())
	slices.Sort(names)
	var differences []Difference
	for _, name := range slices.Compact(names) {
		difference := Difference{Path: name, Change: "changed"}
		before, after := old.files[name], updated.files[name]
		switch was, is := old.files.isFile(name), updated.files.isFile(name); {
		case !was && !is:
			continue
		case !was:
			difference.Change, difference.Patch = "added", patch(name, nil, after.Data)
		case !is:
			difference.Change, difference.Patch = "removed", patch(name, before.Data, nil)
		case before.Mode != after.Mode:
			difference.Patch = "old mode " + before.Mode.String() + "\nnew mode " + after.Mode.String() + "\n" + patch(name, before.Data, after.Data)
		case bytes.Equal(before.Data, after.Data):
			continue
		default:
			difference.Patch = patch(name, before.Data, after.Data)
		}
		differences = append(differences, difference)
	}
	return differences
}

func patch(name string, before, after []byte) string {
	sides := [][]byte{before, after}
	for i, data := range sides {
		if len(data) > 1<<20 || !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
			return ""
		}
		text := newSource(data)
		for n, hidden := range text.hidden {
			if hidden && text.lines[n] != "" {
				text.lines[n] = "__redacted__"
			}
		}
		sides[i] = []byte(strings.Join(text.lines, "\n"))
	}
	// The first line only repeats the names.
	_, unified, _ := strings.Cut(string(diff.Diff("old/"+name, sides[0], "new/"+name, sides[1])), "\n")
	return unified
}
