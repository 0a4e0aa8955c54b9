// Package testrig gives tests the real components that they run against.
// Only tests import it.
package testrig

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// Tool returns the absolute path of the named program. It looks in .tools/bin,
// where `make tools` puts what is missing or too old, and then on PATH.
// A missing program fails the test.
func Tool(t testing.TB, name string) string {
	t.Helper()
	return installations(t, name)[0]
}

// Terraforms returns the paths of tofu and terraform, in that order.
func Terraforms(t testing.TB) []string {
	t.Helper()
	return []string{Tool(t, "tofu"), Tool(t, "terraform")}
}

// Ansibles returns each distinct ansible-playbook, the preferred one first.
func Ansibles(t testing.TB) []string {
	t.Helper()
	return installations(t, "ansible-playbook")
}

// Python returns the interpreter of ansible-playbook, which has Jinja2 and PyYAML.
func Python(t testing.TB) string {
	t.Helper()
	playbook, err := filepath.EvalSymlinks(Tool(t, "ansible-playbook"))
	if err != nil {
		t.Fatal(err)
	}
	script, err := os.ReadFile(playbook)
	if err != nil {
		t.Fatal(err)
	}
	first, _, _ := strings.Cut(string(script), "\n")
	if words := strings.Fields(strings.TrimPrefix(first, "#!")); len(words) > 0 && strings.Contains(filepath.Base(words[0]), "python") {
		return words[0]
	}
	// Installers use env or sh in the first line when the interpreter's path
	// is long or has spaces. The interpreter is then beside the script.
	if beside, err := exec.LookPath(filepath.Join(filepath.Dir(playbook), "python3")); err == nil {
		return beside
	}
	return Tool(t, "python3")
}

// installations returns every distinct program of that name, and at least one.
func installations(t testing.TB, name string) []string {
	t.Helper()
	dirs := slices.Concat(
		[]string{filepath.Join(root(), ".tools", "bin")},
		filepath.SplitList(os.Getenv("PATH")),
		[]string{"/usr/sbin"}, // Holds sshd, and is not on an ordinary user's PATH.
	)
	var paths, targets []string
	for _, dir := range dirs {
		if !filepath.IsAbs(dir) {
			continue
		}
		path, err := exec.LookPath(filepath.Join(dir, name))
		if err != nil {
			continue
		}
		if target, err := filepath.EvalSymlinks(path); err == nil && !slices.Contains(targets, target) {
			paths, targets = append(paths, path), append(targets, target)
		}
	}
	if len(paths) == 0 {
		t.Fatalf("%s is neither on PATH nor in .tools/bin: run `make tools`", name)
	}
	return paths
}

// root is the checkout that this package was compiled from.
func root() string {
	_, file, _, _ := runtime.Caller(0)
	if filepath.IsAbs(file) {
		return filepath.Join(filepath.Dir(file), "..", "..", "..")
	}
	// Under -trimpath, climb from the directory in which the test runs.
	dir, _ := os.Getwd()
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}
