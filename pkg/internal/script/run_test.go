package script

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/internal/proc"
	"github.com/oneform-go/oneform/pkg/internal/testrig"
)

const (
	patience = 30 * time.Second
	tick     = 10 * time.Millisecond
	// gated says that it runs, and waits for leave to go on.
	gated = `touch started; until [ -e go ]; do sleep 0.02; done; `
)

func shell(dir, text string) Job {
	return Job{Name: "ipam/x", Command: []string{"sh", "-c", text}, Dir: dir, Spool: dir, Reply: "reply"}
}

func await(t *testing.T, dir, name string) {
	t.Helper()
	require.Eventually(t, func() bool { _, err := os.Stat(filepath.Join(dir, name)); return err == nil }, patience, tick)
}

func TestMain(m *testing.M) {
	// The starter that TestOutlivesItsStarter kills.
	if dir := os.Getenv("SCRIPT_TEST_DIR"); dir != "" {
		job := shell(dir, os.Getenv("SCRIPT_TEST_TEXT"))
		job.Stdin = []byte("request")
		job.Timeout, _ = time.ParseDuration(os.Getenv("SCRIPT_TEST_TIMEOUT"))
		_, _ = Run(context.Background(), job)
		return
	}
	m.Run()
}

func TestRun(t *testing.T) {
	t.Parallel()
	job := shell(t.TempDir(), `cat; echo " $GREETING"; echo one >&2; printf 'two\033' >&2`)
	var log []string
	job.Stdin, job.Env, job.Log = []byte("in"), []string{"GREETING=$(hi)"}, func(line string) { log = append(log, line) }
	result, err := Run(t.Context(), job)
	require.NoError(t, err)
	assert.Equal(t, "in $(hi)\n", string(result.Stdout))
	assert.Equal(t, []string{"one", "two"}, log)
	left, _ := filepath.Glob(filepath.Join(job.Spool, "*"))
	assert.Equal(t, []string{filepath.Join(job.Spool, "reply")}, left)
}

func TestFailuresNameTheProgram(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		`echo no quota >&2; exit 3`:               "ipam/x failed with exit code 3; its stderr: no quota",
		`echo no quota; exit 1`:                   "ipam/x failed with exit code 1 and no stderr; its stdout: no quota",
		`exit 1`:                                  "ipam/x failed with exit code 1 and printed nothing",
		`seq 100 >&2; exit 1`:                     "10\n[…]\n91\n",
		`echo looping >&2; yes`:                   "ipam/x printed more than 1 MiB and was stopped; its stderr: looping",
		`yes again >&2`:                           "ipam/x printed more than 1 MiB and was stopped; its stderr: again",
		`head -c 1048577 /dev/zero >&2`:           "was stopped; its stderr: [a long line]",
		`echo a >/dev/stderr; echo b >&2; exit 1`: "its stderr: a\nb",
	} {
		job := shell(t.TempDir(), text)
		_, err := Run(t.Context(), job)
		require.ErrorContains(t, err, want, text)
		assert.Less(t, len(err.Error()), 2*quotedBytes)
		info, err := os.Stat(filepath.Join(job.Spool, "reply"))
		require.NoError(t, err)
		assert.LessOrEqual(t, info.Size(), int64(MaxOutput))
	}
}

func alive(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func TestTimeoutEndsTheWholeTree(t *testing.T) {
	t.Parallel()
	job := shell(t.TempDir(), `trap '' INT TERM; echo waiting >&2; sleep 60 & echo $!; setsid sleep 60 & echo $!; (timeout 60 sleep 60 & echo $!); wait`)
	var pids []string
	var err error
	// A busy machine needs longer to get that far.
	for job.Timeout = 200 * time.Millisecond; len(pids) < 3 && job.Timeout < patience; job.Timeout *= 2 {
		var result Result
		result, err = Run(t.Context(), job)
		pids = strings.Fields(string(result.Stdout))
	}
	require.Len(t, pids, 3)
	assert.Regexp(t, `^ipam/x did not finish within \S+s and was stopped; its stderr: waiting`, err.Error())
	for _, text := range pids {
		pid, _ := strconv.Atoi(text)
		assert.Eventually(t, func() bool { return !alive(pid) }, patience, tick)
	}
}

func TestADaemonIsLeftAlone(t *testing.T) {
	t.Parallel()
	job := shell(t.TempDir(), `sleep 60 & echo $!`)
	result, err := Run(t.Context(), job)
	require.NoError(t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(result.Stdout)))
	require.NoError(t, err)
	assert.False(t, proc.Busy(job.Spool))
	require.True(t, alive(pid))
	assert.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
}

func TestCancellationStopsNothingThatStarted(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	job := shell(dir, `echo started >&2; `+gated+`echo done`)
	job.Log = func(string) {
		cancel()
		assert.True(t, proc.Busy(dir))
		assert.NoError(t, os.WriteFile(filepath.Join(dir, "go"), nil, 0o600))
	}
	result, err := Run(ctx, job)
	require.NoError(t, err)
	assert.Equal(t, "done\n", string(result.Stdout))

	_, err = Run(ctx, shell(dir, `touch again`))
	require.ErrorIs(t, err, context.Canceled)
	assert.NoFileExists(t, filepath.Join(dir, "again"))
}

func TestOutlivesItsStarter(t *testing.T) {
	t.Parallel()
	orphan := func(t *testing.T, timeout string) string {
		dir := t.TempDir()
		starter := exec.Command(os.Args[0])
		starter.Env = append(os.Environ(), "SCRIPT_TEST_DIR="+dir, "SCRIPT_TEST_TIMEOUT="+timeout, "SCRIPT_TEST_TEXT="+gated+"echo late >&2; cat")
		require.NoError(t, starter.Start())
		await(t, dir, "started")
		require.NoError(t, starter.Process.Kill())
		_ = starter.Wait()
		return dir
	}
	t.Run("and replies", func(t *testing.T) {
		dir := orphan(t, "1m")
		require.True(t, proc.Busy(dir))
		require.NoError(t, os.WriteFile(filepath.Join(dir, "go"), nil, 0o600))
		require.Eventually(t, func() bool { return !proc.Busy(dir) }, patience, tick)
		assert.Equal(t, "request", string(ReadReply(dir, "reply")))
	})
	t.Run("but not its timeout", func(t *testing.T) {
		dir := orphan(t, "1900ms")
		require.Eventually(t, func() bool { return !proc.Busy(dir) }, patience, tick)
		assert.Empty(t, ReadReply(dir, "reply"))
	})
}

func TestCheck(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	env := []string{"PATH=" + filepath.Dir(testrig.Tool(t, "ruby")) + ":/usr/bin:/bin"}
	const ruby = "#!/usr/bin/env ruby\n"
	for name, text := range map[string]string{
		"fine":    "#!/bin/sh\ntouch ran",
		"lost":    "#!/usr/bin/env -S nosuchlang -w\n",
		"lost2":   "#!/usr/bin/env nosuchlang\n",
		"fixed":   "#!/no/such/bash\n",
		"gems":    ruby + "File.write('ran', '')\nrequire 'json'\nrequire 'opennebula/absent'\n$LOAD_PATH << RUBY_LIB_LOCATION\n$LOAD_PATH << File.join(DRIVERS_PATH, 'x/elastic')\nrequire \"absent-sdk\"\n",
		"ownpath": ruby + "$LOAD_PATH << __dir__\nrequire 'helper'\n",
		"guarded": ruby + "begin\nrequire 'optional'\nrescue LoadError\nend\n",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700))
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, "plain"), nil, 0o600))

	require.NoError(t, Check(dir, []string{"fine", "ownpath", "guarded"}, env))
	assert.EqualError(t, Check(dir, []string{"lost", "lost2", "fixed", "gems", "plain", "none"}, env), strings.Join([]string{
		"lost needs nosuchlang, which is not installed (install nosuchlang, or put it on PATH)",
		"fixed needs /no/such/bash, which is not installed (install bash, or put it on PATH)",
		"gems needs the Ruby library opennebula/absent, which is not installed (it is part of OpenNebula: install OpenNebula's Ruby libraries on this machine)",
		"gems needs the Ruby library absent-sdk, which is not installed (install its gem, usually with `gem install absent-sdk`)",
		"plain is not executable (run chmod +x on it)",
		"the driver has no none (add that script)",
	}, "\n"))
	assert.NoFileExists(t, filepath.Join(dir, "ran"))

	_, err := Probe(Job{Name: "ownpath", Command: []string{filepath.Join(dir, "ownpath")}, Env: env})
	assert.ErrorContains(t, err, "ownpath needs the Ruby library helper")
}
