package driver

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/textfile"
)

// maxSource bounds each file that this package parses.
const maxSource = 4 << 20

// clean returns source files and scripts as UTF-8 with LF line ends and no
// byte order mark, since Terraform, Ansible and the kernel each refuse some of
// the other forms. Every other file is a payload, and keeps its bytes.
func clean(name string, data []byte) []byte {
	if len(data) > maxSource || !isSource(name) && !isDamagedScript(data) {
		return data
	}
	if text, faults := textfile.Decode(name, data); !faults.HasErrors() {
		return text
	}
	return data
}

// isSource reports whether the file is read by us, Terraform or Ansible as code.
func isSource(name string) bool {
	switch {
	case name == confFile, name == "ansible/ansible.cfg", path.Base(name) == ".terraform.lock.hcl":
		return true
	case strings.HasPrefix(name, templatesDir+"/"):
		return path.Ext(name) == ".j2"
	case !strings.HasPrefix(name, ansibleDir+"/"):
		return isTerraform(name)
	}
	dirs := strings.Split(path.Dir(name), "/")
	if slices.Contains(dirs, "files") || slices.Contains(dirs, "templates") {
		return false
	}
	return isYAML(name) || slices.Contains(dirs, "group_vars") || slices.Contains(dirs, "host_vars")
}

func isYAML(name string) bool { return path.Ext(name) == ".yml" || path.Ext(name) == ".yaml" }

func isTerraform(name string) bool {
	ext := path.Ext(strings.TrimSuffix(name, ".json"))
	return ext == ".tf" || ext == ".tofu"
}

// isDamagedScript is true of a script whose #! line the kernel cannot use.
func isDamagedScript(data []byte) bool {
	for _, start := range []string{"\ufeff#!", "\xff\xfe#\x00!\x00", "\xfe\xff\x00#\x00!", "#\x00!\x00", "\x00#\x00!"} {
		if bytes.HasPrefix(data, []byte(start)) {
			return true
		}
	}
	if !bytes.HasPrefix(data, []byte("#!")) {
		return false
	}
	end := bytes.IndexAny(data, "\r\n")
	return end >= 0 && data[end] == '\r'
}

// text returns a file that is to be parsed.
func (s snapshot) text(name string) ([]byte, diag.List) {
	if len(s[name].Data) > maxSource {
		return nil, diag.List{diag.Errorf("the file is larger than %d MiB", maxSource>>20).At(name, 0).Fix("split it, or move its data to another file")}
	}
	return textfile.Decode(name, s[name].Data)
}
