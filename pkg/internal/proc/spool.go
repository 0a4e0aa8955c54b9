package proc

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

const lockedSuffix = ".stdout"

// Busy reports whether a process that Run started with this spool directory is
// still alive, whether or not its starter is.
func Busy(dir string) bool {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), lockedSuffix) && Held(filepath.Join(dir, entry.Name())) {
			return true
		}
	}
	return false
}

// spool is one output file and our place in it.
type spool struct {
	writer, reader *os.File
	buffered       *bufio.Reader
	partial        []byte
	deliver        func([]byte)
	err            error
}

func newSpool(dir, pattern string, deliver func([]byte)) (*spool, error) {
	writer, err := os.CreateTemp(dir, pattern)
	if err != nil {
		return nil, fmt.Errorf("create an output file: %w", err)
	}
	s := &spool{writer: writer, deliver: deliver}
	if s.reader, err = os.Open(writer.Name()); err != nil {
		s.remove()
		return nil, fmt.Errorf("open an output file: %w", err)
	}
	s.buffered = bufio.NewReaderSize(s.reader, 32<<10)
	return s, nil
}

// read delivers the whole lines that had been written when it was called, so a
// process that never pauses cannot keep its caller from a cancellation.
func (s *spool) read() {
	if s.deliver == nil || s.err != nil {
		return
	}
	info, err := s.reader.Stat()
	if err != nil {
		s.err = err
		return
	}
	at, _ := s.reader.Seek(0, io.SeekCurrent)
	for left := info.Size() - at + int64(s.buffered.Buffered()); left > 0; {
		chunk, err := s.buffered.ReadSlice('\n')
		left -= int64(len(chunk))
		s.partial = append(s.partial, chunk...)
		switch {
		case err == nil:
			s.flush()
		case errors.Is(err, io.EOF):
			return
		case !errors.Is(err, bufio.ErrBufferFull):
			s.err = err
			return
		}
	}
}

func (s *spool) flush() {
	s.deliver(bytes.TrimRight(s.partial, "\r\n"))
	s.partial = s.partial[:0]
}

func (s *spool) finish() error {
	s.read()
	if len(s.partial) > 0 {
		s.flush()
	}
	return s.err
}

func (s *spool) remove() {
	_ = os.Remove(s.writer.Name())
	_ = s.writer.Close()
	_ = s.reader.Close()
}
