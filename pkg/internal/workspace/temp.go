package workspace

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/oneform-go/oneform/pkg/internal/proc"
)

// Temp returns a directory of the caller's own, and the function that removes it.
func (r Root) Temp() (Dir, func(), error) {
	run := filepath.Join(r.path, "temp", rand.Text())
	if err := os.MkdirAll(filepath.Dir(run), 0o700); err != nil {
		return Dir{}, nil, fmt.Errorf("make a working directory: %w", err)
	}
	lock, err := proc.Lock(run+".lock", lockPatience)
	if err != nil {
		return Dir{}, nil, err
	}
	dir := Dir{Driver: filepath.Join(run, "driver"), Scratch: filepath.Join(run, "scratch"), Cache: filepath.Join(run, "cache"), run: run}
	return dir, func() {
		_ = removeAll(run)
		_ = os.Remove(lock.Name())
		_ = lock.Close()
	}, nil
}

// SweepTemp removes what Temp gave to processes that have died.
func (r Root) SweepTemp() {
	entries, _ := os.ReadDir(filepath.Join(r.path, "temp"))
	for _, entry := range entries {
		run := filepath.Join(r.path, "temp", entry.Name())
		if !strings.HasSuffix(run, ".lock") && !proc.Held(run+".lock") && removeAll(run) == nil {
			_ = os.Remove(run + ".lock")
		}
	}
}
