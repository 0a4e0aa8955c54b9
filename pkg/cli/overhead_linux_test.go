package cli

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/internal/testrig"
)

// timedTool stands in front of a real tool. It notes when the tool ran, and the
// peak memory of the process that ran it. Its own cost counts against us.
const timedTool = `#!/bin/bash
start=${EPOCHREALTIME/[.,]/}
%q "$@"
code=$? end=${EPOCHREALTIME/[.,]/}
while read -r name size _; do [ "$name" = VmHWM: ] && echo "$start $end $PPID $size"; done <"/proc/$PPID/status" >>%q
exit $code
`

// BenchmarkThreeHosts creates three local hosts with the real binary, in a new
// home. own-ms is the time in which no tool ran. peak-MB adds up the peak resident
// memory of oneform and its supervisor, so pages that they share count twice.
func BenchmarkThreeHosts(b *testing.B) {
	dir := b.TempDir()
	binary, log := filepath.Join(dir, "oneform"), filepath.Join(dir, "log")
	build := exec.CommandContext(b.Context(), "go", "build", "-trimpath", "-ldflags=-s -w", "-o", binary, "../../cmd/oneform")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	output, err := build.CombinedOutput()
	require.NoError(b, err, "%s", output)
	for _, name := range []string{"tofu", "ansible-playbook"} {
		require.NoError(b, os.WriteFile(filepath.Join(dir, name), fmt.Appendf(nil, timedTool, testrig.Tool(b, name), log), 0o700))
	}

	var own time.Duration
	var peak int64
	for b.Loop() {
		home := b.TempDir()
		oneform := func(args ...string) {
			cmd := exec.CommandContext(b.Context(), binary, args...)
			cmd.Env = append(os.Environ(), "ONEFORM_HOME="+home, "ONEFORM_TERRAFORM="+filepath.Join(dir, "tofu"), "ONEFORM_ANSIBLE="+filepath.Join(dir, "ansible-playbook"))
			output, err := cmd.CombinedOutput()
			require.NoError(b, err, "%s", output)
		}
		require.NoError(b, os.WriteFile(log, nil, 0o600))
		started := time.Now()
		oneform("provision", "create", "local", "--name", "bench", "--var", "oneform_hosts=3", "--yes")
		took := time.Since(started)

		b.StopTimer()
		inTools, kilobytes := readLog(b, log)
		own, peak = own+took-inTools, max(peak, kilobytes)
		oneform("provision", "deprovision", "bench", "--yes")
		b.StartTimer()
	}
	b.ReportMetric(float64(own.Milliseconds())/float64(b.N), "own-ms")
	b.ReportMetric(float64(peak)*1024/1e6, "peak-MB")
}

// readLog returns how long at least one tool ran, and the sum of each caller's peak.
func readLog(b *testing.B, path string) (inTools time.Duration, kilobytes int64) {
	text, err := os.ReadFile(path)
	require.NoError(b, err)
	var spans [][2]int64
	peaks := map[int]int64{}
	for line := range strings.Lines(string(text)) {
		var start, end, size int64
		var pid int
		_, err := fmt.Sscan(line, &start, &end, &pid, &size)
		require.NoError(b, err)
		spans, peaks[pid] = append(spans, [2]int64{start, end}), max(peaks[pid], size)
	}
	require.Len(b, peaks, 2, "oneform and its supervisor")
	slices.SortFunc(spans, func(a, b [2]int64) int { return cmp.Compare(a[0], b[0]) })
	var covered int64
	for _, span := range spans {
		inTools += time.Duration(max(0, span[1]-max(span[0], covered))) * time.Microsecond
		covered = max(covered, span[1])
	}
	for _, size := range peaks {
		kilobytes += size
	}
	return inTools, kilobytes
}
