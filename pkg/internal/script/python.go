package script

import (
	"regexp"
	"strings"

	"github.com/oneform-go/oneform/pkg/diag"
)

// pythonProbe prints each of its arguments that is not an installed package.
const pythonProbe = `import importlib.metadata, sys
for name in sys.argv[1:]:
    try:
        importlib.metadata.distribution(name)
    except importlib.metadata.PackageNotFoundError:
        print(name)`

// dependencies lists the packages in a script's inline metadata (PEP 723),
// without their versions. One with an environment marker may not be needed, and is left out.
func dependencies(source []byte) (packages []string) {
	block := regexp.MustCompile(`(?m)^# /// script\n(?:#.*\n)*?# dependencies *= *\[((?:"[^"]*"|'[^']*'|[^"'\]])*)\]`).FindSubmatch(source)
	if block == nil {
		return nil
	}
	for _, requirement := range regexp.MustCompile(`"([\w.-]+)[^"]*"|'([\w.-]+)[^']*'`).FindAllStringSubmatch(string(block[1]), -1) {
		if !strings.Contains(requirement[0], ";") {
			packages = append(packages, requirement[1]+requirement[2])
		}
	}
	return packages
}

func (p Program) checkPackages(dir string, env []string) error {
	packages := dependencies(p.source)
	if len(packages) == 0 {
		return nil
	}
	result, err := Probe(Job{Name: p.Name, Command: append([]string{p.python, "-c", pythonProbe}, packages...), Dir: dir, Env: env})
	if err != nil {
		return err
	}
	var faults diag.List
	for name := range strings.FieldsSeq(string(result.Stdout)) {
		faults = append(faults, diag.Errorf("%s needs the Python package %s, which %s does not have", p.Name, name, p.python).
			Fix("install it, or put a Python that has it first on PATH"))
	}
	return faults.Err()
}
