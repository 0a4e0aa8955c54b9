package script

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/oneform-go/oneform/pkg/diag"
)

const probeTimeout = time.Minute

// rubyProbe prints each of its arguments that cannot be required, looking where
// the scripts written for OpenNebula look.
const rubyProbe = `$LOAD_PATH << (ENV['ONE_LOCATION'] ? "#{ENV['ONE_LOCATION']}/lib/ruby" : '/usr/lib/one/ruby')
ARGV.dup.each do |name|
  require name
rescue LoadError => e
  puts "missing #{e.path || name}"
rescue StandardError
  next
end`

// Program is an executable file of a driver.
type Program struct {
	// Name is its path in the driver, and Path its absolute one.
	Name, Path string
	// ruby or python is the interpreter of such a script, and source its text.
	ruby, python string
	source       []byte
}

// Find returns the named program of the driver in dir, or says why it cannot
// start. env is what will be added to our environment. It starts no process.
func Find(dir, name string, env []string) (Program, error) {
	path, err := filepath.Abs(filepath.Join(dir, name))
	if err != nil {
		return Program{}, fmt.Errorf("find %s: %w", name, err)
	}
	p := Program{Name: name, Path: path}
	if info, err := os.Stat(path); err != nil || info.IsDir() {
		return p, diag.Errorf("the driver has no %s", name).Fix("add that script")
	} else if info.Mode()&0o100 == 0 {
		return p, diag.Errorf("%s is not executable", name).Fix("run chmod +x on it")
	}
	source := ReadReply(filepath.Split(path))
	first, _, _ := bytes.Cut(source, []byte("\n"))
	line, isScript := strings.CutPrefix(string(first), "#!")
	words := strings.Fields(line)
	if !isScript || len(words) == 0 {
		return p, nil
	}
	interpreter := words[0]
	if filepath.Base(interpreter) == "env" {
		// Only env itself knows what its options and assignments do to the search.
		rest := slices.DeleteFunc(words[1:], func(word string) bool { return word == "-S" })
		if len(rest) > 0 && !strings.HasPrefix(rest[0], "-") && !strings.ContainsAny(rest[0], `=$"'\`) {
			interpreter = rest[0]
		}
	}
	if strings.Contains(interpreter, "/") && !filepath.IsAbs(interpreter) {
		return p, nil
	}
	found, err := Interpreter(interpreter, name, env)
	switch language := filepath.Base(interpreter); {
	case strings.HasPrefix(language, "ruby"):
		p.ruby, p.source = found, source
	case strings.HasPrefix(language, "python3"):
		p.python, p.source = found, source
	}
	return p, err
}

// Interpreter finds a program on the PATH that env leads to. The error says that user needs it.
func Interpreter(name, user string, env []string) (string, error) {
	candidates := []string{name}
	if !filepath.IsAbs(name) {
		candidates = nil
		for _, dir := range filepath.SplitList(Getenv(env, "PATH")) {
			if filepath.IsAbs(dir) {
				candidates = append(candidates, filepath.Join(dir, name))
			}
		}
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", diag.Errorf("%s needs %s, which is not installed", user, name).Fix("install %s, or put it on PATH", filepath.Base(name))
}

// Getenv returns a variable's value once env is added to our environment.
func Getenv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return os.Getenv(name)
}

// Check names what keeps the driver's programs from running: a missing file,
// interpreter, Ruby library or Python package, each once. It runs none of the programs.
func Check(dir string, names, env []string) error {
	var faults diag.List
	report := func(fault diag.Diagnostic) {
		_, cause, _ := strings.Cut(fault.Summary, " needs ")
		if cause == "" || !slices.ContainsFunc(faults, func(d diag.Diagnostic) bool { return strings.HasSuffix(d.Summary, cause) }) {
			faults = append(faults, fault)
		}
	}
	for _, name := range names {
		program, err := Find(dir, name, env)
		if err == nil {
			err = program.checkLibraries(dir, env)
		}
		for _, fault := range diag.From(err) {
			report(fault)
		}
	}
	return faults.Err()
}

func (p Program) checkLibraries(dir string, env []string) error {
	if p.python != "" {
		return p.checkPackages(dir, env)
	}
	libraries := requires(p.source)
	if len(libraries) == 0 {
		return nil
	}
	result, err := Probe(Job{Name: p.Name, Command: append([]string{p.ruby, "-e", rubyProbe, "--"}, libraries...), Dir: dir, Env: env})
	if err != nil {
		return err
	}
	var faults diag.List
	for line := range strings.Lines(string(result.Stdout)) {
		if library, ok := strings.CutPrefix(strings.TrimSpace(line), "missing "); ok {
			faults = append(faults, missingLibrary(p.Name, library))
		}
	}
	return faults.Err()
}

// Probe runs a job that changes nothing, and so needs no Spool or Timeout from its caller.
func Probe(job Job) (Result, error) {
	spool, err := os.MkdirTemp("", "oneform-probe-")
	if err != nil {
		return Result{}, fmt.Errorf("check %s: %w", job.Name, err)
	}
	defer func() { _ = os.RemoveAll(spool) }()
	job.Spool, job.Timeout = spool, probeTimeout
	return Run(context.Background(), job)
}

// requires lists the libraries that Ruby source is sure to load from the usual
// places. It stops where the source starts to choose its own, or to hold data.
func requires(source []byte) (libraries []string) {
	require := regexp.MustCompile(`^require\s+['"](\w[\w./-]*)['"]\s*(#.*)?$`)
	unsure := regexp.MustCompile(`(?i:bundler)|Gem\.|\$LOAD_PATH|\$:|<<[-~]?['"]?[A-Z]|^(begin|if|unless|def|class|module|=begin|__END__)\b`)
	// What published scripts add to the search is searched by the probe too.
	usual := regexp.MustCompile(`^\$LOAD_PATH << (RUBY_LIB_LOCATION|File\.join\(DRIVERS_PATH, '\w+/elastic'\))$`)
	conditional := false
	for line := range strings.Lines(string(source)) {
		line = strings.TrimRight(line, " \t\r\n")
		switch match := require.FindStringSubmatch(line); {
		case strings.HasPrefix(strings.TrimSpace(line), "#"), usual.MatchString(line):
		case line == "if !ONE_LOCATION":
			conditional = true
		case line == "end":
			conditional = false
		case unsure.MatchString(line):
			return libraries
		case match != nil && !conditional:
			libraries = append(libraries, match[1])
		}
	}
	return libraries
}

func missingLibrary(program, library string) diag.Diagnostic {
	fault := diag.Errorf("%s needs the Ruby library %s, which is not installed", program, library)
	if strings.Contains(library, "opennebula") {
		return fault.Fix("it is part of OpenNebula: install OpenNebula's Ruby libraries on this machine")
	}
	gem, _, _ := strings.Cut(library, "/")
	if gem == "" {
		return fault.Fix("add that file to the driver")
	}
	return fault.Fix("install its gem, usually with `gem install %s`", gem)
}
