package testrig

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// providerMirror returns a filesystem mirror that holds the mycloud provider.
// The provider is built once for each version of its source, into .tools/cache,
// however many test processes ask at once.
func providerMirror(t testing.TB) string {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("build the mycloud provider: %v", err)
		}
	}
	source := filepath.Join(root(), "testdata", "mycloud-provider")
	entries, err := os.ReadDir(source)
	check(err)
	sum := sha256.New()
	for _, entry := range entries {
		if name := entry.Name(); filepath.Ext(name) == ".go" || name == "go.mod" || name == "go.sum" {
			data, err := os.ReadFile(filepath.Join(source, name))
			check(err)
			fmt.Fprintf(sum, "%s %d\n%s", name, len(data), data)
		}
	}
	mirror := filepath.Join(root(), ".tools", "cache", fmt.Sprintf("mycloud-%x", sum.Sum(nil)[:8]))
	dir := filepath.Join(mirror, "example.com", "test", "mycloud", "1.0.0", runtime.GOOS+"_"+runtime.GOARCH)
	binary := filepath.Join(dir, "terraform-provider-mycloud_v1.0.0")

	check(os.MkdirAll(dir, 0o755))
	unlock, err := lockedfile.MutexAt(mirror + ".lock").Lock()
	check(err)
	defer unlock()
	if _, err := os.Stat(binary); err == nil {
		return mirror
	}
	// Terraform hashes the binary at every command, so it is stripped.
	build := exec.CommandContext(t.Context(), Tool(t, "go"), "build", "-buildvcs=false", "-ldflags=-s -w", "-o", mirror+".new", ".")
	build.Dir = source
	build.Env = append(os.Environ(), "GOWORK=off")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("build the mycloud provider: %v\n%s", err, output)
	}
	check(os.Rename(mirror+".new", binary))
	return mirror
}
