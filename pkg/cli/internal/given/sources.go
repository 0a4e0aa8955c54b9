package given

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/inputs"
)

const (
	envPrefix = "ONEFORM_VAR_"
	// maxFile is the size past which a file of values is refused.
	maxFile = 16 << 20
)

// Sources are the places that values come from.
type Sources struct {
	// Vars are the arguments of --var.
	Vars []string
	// Files are the arguments of --var-file, where "-" is Stdin.
	Files []string
	Stdin io.Reader
	// Env looks a variable up.
	Env func(name string) (string, bool)
}

// Malformed returns a fault for each --var that is not NAME=VALUE. It gives
// only the position, since the text may be a secret that lost its name.
func (s Sources) Malformed() diag.List {
	var faults diag.List
	for i, text := range s.Vars {
		if name, _, ok := strings.Cut(text, "="); !ok || !isName(name) {
			faults = append(faults, malformed(i))
		}
	}
	return faults
}

func malformed(index int) diag.Diagnostic {
	return diag.Errorf("--var number %d is not NAME=VALUE", index+1).
		Fix("write it as --var size=5; give a secret in a --var-file, in %sNAME or as a reference", envPrefix)
}

func isName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r) && !strings.ContainsRune("_-.", r)
	})
}

// isToken reports whether an unknown name and its value look like Base64 cut at its padding.
func isToken(name, value string) bool { return value == "=" || value == "" && len(name) >= 20 }

// Read returns the values, with the environment below the files and the files
// below --var. The environment is shared by every driver that a person uses, so
// only the names in schema are taken from it.
func (s Sources) Read(schema inputs.Schema) (*Set, diag.List) {
	if faults := s.Malformed(); len(faults) > 0 {
		return nil, faults
	}
	var (
		values []inputs.Value
		faults diag.List
	)
	for _, in := range schema {
		if text, ok := s.Env(envPrefix + in.Name); ok {
			values = append(values, inputs.Text(in.Name, text))
		}
	}
	for _, name := range s.Files {
		more, found := s.readFile(name)
		values, faults = append(values, more...), append(faults, found...)
	}
	for i, text := range s.Vars {
		name, value, _ := strings.Cut(text, "=")
		if _, known := schema.Lookup(name); !known && isToken(name, value) {
			faults = append(faults, malformed(i))
			continue
		}
		values = append(values, inputs.Text(name, value))
	}
	set := &Set{}
	for _, v := range values {
		faults = append(faults, diag.From(set.Add(v))...)
	}
	return set, faults
}

func (s Sources) readFile(name string) ([]inputs.Value, diag.List) {
	in := s.Stdin
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return nil, unreadable(name, err)
		}
		defer func() { _ = file.Close() }()
		in = file
	}
	data, err := io.ReadAll(io.LimitReader(in, maxFile+1))
	if err != nil {
		return nil, unreadable(name, err)
	}
	if len(data) > maxFile {
		return nil, diag.List{diag.Errorf("the file is larger than %d MiB", maxFile>>20).At(name, 0).Fix("give --var-file a file of input values")}
	}
	return inputs.ParseFile(name, data)
}

func unreadable(name string, err error) diag.List {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return diag.List{diag.Errorf("cannot read the values: %v", err).At(name, 0).
		Fix("give --var-file a .json, .yaml or .tfvars file, or - for standard input")}
}
