package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// TestTutorial follows docs/tutorial.md. A block with title="PATH" is a file. In
// a console block, "$ " starts a command, and each other line must be in its
// output, with "…" for any text.
func TestTutorial(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(filepath.Join(checkout, "docs", "tutorial.md"))
	require.NoError(t, err)
	work := t.TempDir()
	blocks := regexp.MustCompile("(?ms)^```(\\w+)(?: title=\"([^\"]+)\")?\n(.*?)^```$").FindAllStringSubmatch(string(page), -1)
	require.Len(t, blocks, strings.Count(string(page), "```")/2)
	for _, block := range blocks {
		language, file, text := block[1], block[2], block[3]
		if file != "" {
			path := filepath.Join(work, file)
			require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
			require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
			continue
		}
		require.Equal(t, "console", language, "a block that the test would not follow")
		for _, step := range strings.Split("\n"+text, "\n$ ")[1:] {
			command, shown, _ := strings.Cut(step, "\n")
			cmd := exec.Command("sh", "-c", command)
			cmd.Dir, cmd.Env = work, environment(t, work)
			output, err := cmd.CombinedOutput()
			require.NoError(t, err, "%s\n%s", command, output)
			for line := range strings.Lines(shown) {
				pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(line)), "…", ".*")
				require.Regexp(t, pattern, string(output), command)
			}
		}
	}
}
