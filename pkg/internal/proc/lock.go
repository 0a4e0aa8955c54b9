package proc

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"
)

// ErrLocked says that a live process holds a lock.
var ErrLocked = errors.New("locked by another process")

// Lock takes the lock at path, waiting for at most patience. The lock lasts
// until the file is closed, here and in every process that inherited it; the
// kernel frees it when they die. Held takes the lock for an instant, so
// patience should be some tens of milliseconds at least.
func Lock(path string, patience time.Duration) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, fmt.Errorf("open a lock: %w", err)
	}
	for deadline := time.Now().Add(patience); ; time.Sleep(5 * time.Millisecond) {
		err := flock(file, syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return file, nil
		}
		if !errors.Is(err, ErrLocked) || time.Now().After(deadline) {
			_ = file.Close()
			return nil, err
		}
	}
}

// Held reports whether a live process holds the lock at path.
func Held(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	return errors.Is(flock(file, syscall.LOCK_SH|syscall.LOCK_NB), ErrLocked)
}

func flock(file *os.File, how int) error {
	for {
		switch err := syscall.Flock(int(file.Fd()), how); {
		case err == nil:
			return nil
		case errors.Is(err, syscall.EWOULDBLOCK):
			return ErrLocked
		case !errors.Is(err, syscall.EINTR):
			return fmt.Errorf("lock %s: %w", file.Name(), err)
		}
	}
}
