package secret

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/oneform-go/oneform/pkg/internal/textfile"
)

const (
	maxFetched     = 1 << 20
	commandTimeout = 2 * time.Minute
)

// FromEnv returns an environment variable, which must be set.
func FromEnv(name string) (string, error) {
	value, ok := os.LookupEnv(name)
	if !ok {
		return "", fmt.Errorf("the environment variable %s is not set", name)
	}
	return value, nil
}

// FromFile returns a text file's content.
func FromFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, maxFetched+1))
	if err != nil {
		return "", err
	}
	return fetchedText(path, data)
}

// FromCommand returns a command's output without its last newline. What a
// failing command prints may be the secret, so the error leaves it out.
func FromCommand(ctx context.Context, command []string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, commandTimeout, fmt.Errorf("no answer in %s", commandTimeout))
	defer cancel()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	output := &limitedBuffer{}
	cmd.Stdout, cmd.WaitDelay = output, time.Second
	err := cmd.Run()
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) && len(output.data) <= maxFetched {
		return "", fmt.Errorf("the command %s failed: %w", command[0], errors.Join(err, context.Cause(ctx)))
	}
	text, err := fetchedText("the output of "+command[0], output.data)
	return strings.TrimSuffix(text, "\n"), err
}

func fetchedText(name string, data []byte) (string, error) {
	if len(data) > maxFetched {
		return "", fmt.Errorf("%s is over the limit of 1 MiB", name)
	}
	text, faults := textfile.Decode(name, data)
	return string(text), faults.Err()
}

type limitedBuffer struct{ data []byte }

func (b *limitedBuffer) Write(p []byte) (int, error) {
	if b.data = append(b.data, p...); len(b.data) > maxFetched {
		return 0, io.ErrShortWrite
	}
	return len(p), nil
}
