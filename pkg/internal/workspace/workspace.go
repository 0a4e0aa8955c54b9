// Package workspace keeps the directories that the tools run in, and the locks
// that tell whether anyone still runs there.
//
//	work/node           names this set of locks in a lease
//	work/locks/ID.*     held by the process that runs provision ID, and by its supervisor
//	work/run/ID/        the driver, values, plans and state, in the clear; only while a run lasts
//	work/temp/NAME/     the same for a command that changes nothing, and so takes no lease
//	work/cache/ID/      the providers and modules that init installed
package workspace

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/durable"
	"github.com/oneform-go/oneform/pkg/internal/proc"
)

// lockPatience outlasts another process's look at a lock.
const lockPatience = 250 * time.Millisecond

// Root holds the working directories of one installation.
type Root struct {
	path string
	// Node is the same for exactly those processes that see each other's locks.
	Node string
}

// Open prepares the root under home.
func Open(home string) (Root, error) {
	r := Root{path: filepath.Join(home, "work")}
	if err := os.MkdirAll(filepath.Join(r.path, "locks"), 0o700); err != nil {
		return Root{}, fmt.Errorf("make the working directory: %w", err)
	}
	file := filepath.Join(r.path, "node")
	node, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		if err = durable.Create(file, []byte(rand.Text())); err == nil || errors.Is(err, fs.ErrExist) {
			node, err = os.ReadFile(file)
		}
	}
	r.Node = string(node)
	return r, err
}

// Used returns the provisions that have a run directory, live or left behind.
func (r Root) Used() []int {
	entries, _ := os.ReadDir(filepath.Join(r.path, "run"))
	var ids []int
	for _, entry := range entries {
		if id, err := strconv.Atoi(entry.Name()); err == nil {
			ids = append(ids, id)
		}
	}
	return ids
}

// Dir returns a provision's directories. It creates nothing.
func (r Root) Dir(id int) Dir {
	name := strconv.Itoa(id)
	run := filepath.Join(r.path, "run", name)
	return Dir{
		Driver: filepath.Join(run, "driver"), Scratch: filepath.Join(run, "scratch"), Cache: filepath.Join(r.path, "cache", name),
		run: run, lock: filepath.Join(r.path, "locks", name),
	}
}

// Dir is where one provision runs. Its paths are the same at every run, since
// they can end up in the state.
type Dir struct {
	// Driver is the extracted driver.
	Driver string
	// Scratch is for plans, the inventory and the tools' output.
	Scratch string
	// Cache outlasts the run.
	Cache string

	run, lock string
}

// Own takes the lock of the process that runs the provision, or returns proc.ErrLocked.
func (d Dir) Own() (*os.File, error) { return proc.Lock(d.lock+".owner", lockPatience) }

// Owned reports whether a live process has called Own.
func (d Dir) Owned() bool { return proc.Held(d.lock + ".owner") }

// SupervisorLock takes the lock that a supervisor inherits.
func (d Dir) SupervisorLock() (*os.File, error) { return proc.Lock(d.lock+".supervisor", time.Minute) }

// Busy reports whether a supervisor or a tool still runs here.
func (d Dir) Busy() bool { return proc.Held(d.lock+".supervisor") || proc.Busy(d.Scratch) }

// CheckRoom refuses a disk that has less than size bytes free.
func (d Dir) CheckRoom(size int) error {
	var disk syscall.Statfs_t
	if err := syscall.Statfs(d.run, &disk); err != nil {
		return fmt.Errorf("look at the working directory's disk: %w", err)
	}
	// Some file systems report no sizes at all.
	if free := disk.Bavail * uint64(disk.Bsize); disk.Blocks > 0 && free < uint64(size) {
		return diag.Errorf("the disk of %s has %d KiB free, and Terraform's state could be lost with less than %d KiB", d.run, free>>10, size>>10).
			Fix("nothing was applied; free some space")
	}
	return nil
}

// Clean removes whatever may hold a secret. The caller must own the directory,
// and must have stored its state.
func (d Dir) Clean() error {
	// The marks go first, so that a half-removed directory is never taken for a whole one.
	for _, path := range []string{filepath.Join(d.run, manifestFile), filepath.Join(d.Cache, "terraform.tfstate"), d.run} {
		if err := removeAll(path); err != nil {
			return fmt.Errorf("clean the working directory: %w", err)
		}
	}
	return nil
}

// DropCache removes the installed providers and modules.
func (d Dir) DropCache() error { return removeAll(d.Cache) }

// removeAll also removes what a tool left in read-only directories.
func removeAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(name string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700) // A directory needs its search bit.
		}
		return nil
	})
	return os.RemoveAll(path)
}
