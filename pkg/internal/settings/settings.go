// Package settings joins a caller's choices, the environment and config.yaml.
package settings

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/driver"
	"github.com/oneform-go/oneform/pkg/internal/textfile"
	"github.com/oneform-go/oneform/pkg/inventory"
)

const maxConfig = 1 << 20

// Settings are those of one installation. Paths are absolute.
type Settings struct {
	Home    string
	KeyFile string
	// Terraform and Ansible name the binaries; empty means look on PATH.
	Terraform string
	Ansible   string
	// OnedeployTags are the Ansible tags of a deployment whose header has none.
	OnedeployTags string
	// SSHTimeout is how long a host may take to answer SSH.
	SSHTimeout time.Duration
	// OneVersion and FrontendIP are one.version and one.frontend_ip in templates.
	OneVersion string
	FrontendIP string
	// OneXMLRPC is the OpenNebula that new provisions are registered in; empty is none.
	OneXMLRPC string
	// OneAuth is the file with its credentials; empty is ~/.one/one_auth.
	OneAuth string
	// OneRemotes is where that OpenNebula looks for IPAM scripts.
	OneRemotes string
	// ScriptTimeout bounds each IPAM script and elastic call.
	ScriptTimeout time.Duration
}

// Load fills the empty fields of chosen from the environment, then from
// config.yaml, then with defaults. It creates nothing.
func Load(chosen Settings) (Settings, error) {
	home, err := findHome(chosen.Home)
	if err != nil {
		return Settings{}, err
	}
	s := Settings{Home: home, OnedeployTags: driver.DefaultTags, SSHTimeout: 5 * time.Minute, ScriptTimeout: 5 * time.Minute, OneRemotes: "/var/lib/one/remotes"}
	if err := s.read(filepath.Join(home, "config.yaml")); err != nil {
		return Settings{}, err
	}
	s.Terraform = cmp.Or(chosen.Terraform, os.Getenv("ONEFORM_TERRAFORM"), s.Terraform)
	s.Ansible = cmp.Or(chosen.Ansible, os.Getenv("ONEFORM_ANSIBLE"), s.Ansible)
	s.OneXMLRPC, s.OneAuth = cmp.Or(os.Getenv("ONE_XMLRPC"), s.OneXMLRPC), cmp.Or(os.Getenv("ONE_AUTH"), s.OneAuth)
	s.KeyFile, err = filepath.Abs(cmp.Or(chosen.KeyFile, os.Getenv("ONEFORM_KEY_FILE"), filepath.Join(home, "key")))
	return s, err
}

// Database is the path of the SQLite database.
func (s Settings) Database() string { return filepath.Join(s.Home, "oneform.db") }

func findHome(chosen string) (string, error) {
	if home := cmp.Or(chosen, os.Getenv("ONEFORM_HOME")); home != "" {
		return filepath.Abs(home)
	}
	if data := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(data) {
		return filepath.Join(data, "oneform"), nil
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return "", diag.Errorf("there is no home directory to keep data in").Fix("set ONEFORM_HOME")
	}
	return filepath.Join(user, ".local", "share", "oneform"), nil
}

func (s *Settings) read(path string) error {
	root, err := parse(path)
	if err != nil || root == nil {
		return err
	}
	text := func(field *string) func(string) error {
		return func(value string) error { *field = value; return nil }
	}
	file := func(field *string) func(string) error {
		return func(value string) (err error) { *field, err = expandHome(value); return err }
	}
	setters := map[string]func(string) error{
		"terraform": file(&s.Terraform), "ansible": file(&s.Ansible),
		"onedeploy_tags": text(&s.OnedeployTags), "one_version": text(&s.OneVersion),
		"one_xmlrpc": text(&s.OneXMLRPC), "one_auth": file(&s.OneAuth), "one_remotes": file(&s.OneRemotes),
		"script_timeout": func(value string) (err error) { s.ScriptTimeout, err = duration(value); return err },
		"frontend_ip":    func(value string) error { s.FrontendIP = value; return inventory.CheckAddress(value) },
		"ssh_timeout":    func(value string) (err error) { s.SSHTimeout, err = duration(value); return err },
	}
	var faults diag.List
	seen := map[string]bool{}
	for i := 0; i < len(root.Content); i += 2 {
		key, value := root.Content[i], root.Content[i+1]
		set, known := setters[key.Value]
		if key.Value == "onedeploy_tags" {
			value = joined(value)
		}
		switch {
		case !known:
			faults = append(faults, diag.Errorf("there is no setting %q", key.Value).At(path, key.Line).
				Fix("the settings are %s", strings.Join(slices.Sorted(maps.Keys(setters)), ", ")))
		case seen[key.Value]:
			faults = append(faults, diag.Errorf("%s is set twice", key.Value).At(path, key.Line).Fix("remove one"))
		case value.Kind != yaml.ScalarNode:
			faults = append(faults, diag.Errorf("%s takes one value", key.Value).At(path, key.Line).Fix("write it as %s: VALUE", key.Value))
		case value.Tag != "!!null":
			if err := set(strings.TrimSpace(value.Value)); err != nil {
				faults = append(faults, diag.Errorf("%s: %v", key.Value, err).At(path, key.Line).Fix("correct the value"))
			}
		}
		seen[key.Value] = true
	}
	return faults.Err()
}

// expandHome reads a leading ~/ as a shell would.
func expandHome(path string) (string, error) {
	rest, ok := strings.CutPrefix(path, "~/")
	if !ok {
		return path, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, rest), err
}

// joined turns a list of scalars into one with commas, and returns any other node as it is.
func joined(node *yaml.Node) *yaml.Node {
	var items []string
	for _, item := range node.Content {
		if item.Kind != yaml.ScalarNode || node.Kind != yaml.SequenceNode {
			return node
		}
		items = append(items, item.Value)
	}
	if items == nil {
		return node
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: strings.Join(items, ",")}
}

// syntaxFault places the parser's error, and names what copying from a page leaves behind.
func syntaxFault(path string, data []byte, err error) diag.Diagnostic {
	for _, slip := range [][2]string{{"```", "remove the ``` lines"}, {"\u00a0", "replace the non-breaking spaces with plain ones"}, {"\t", "use spaces in place of tabs"}} {
		if before, _, found := bytes.Cut(data, []byte(slip[0])); found {
			return diag.Errorf("%v", err).At(path, 1+bytes.Count(before, []byte("\n"))).Fix("%s", slip[1])
		}
	}
	return diag.Errorf("%v", err).At(path, 0).Fix("write one `name: value` a line, and quote a value that starts with a symbol")
}

// parse returns the file's mapping, or nil when the file is missing or empty.
func parse(path string) (*yaml.Node, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil // No file is no mapping and no fault.
	}
	if err == nil && info.Size() > maxConfig {
		return nil, diag.Errorf("the file is over the limit of 1 MiB").At(path, 0).Fix("keep only settings in it")
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("read the settings: %w", err)
	}
	data, faults := textfile.Decode(path, data)
	if faults.HasErrors() {
		return nil, faults
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return nil, syntaxFault(path, data, err)
		}
		node := document.Content[0]
		if node.Tag == "!!null" {
			continue
		}
		if node.Kind != yaml.MappingNode || root != nil {
			return nil, diag.Errorf("the settings must be one mapping").At(path, node.Line).Fix("write one `name: value` a line")
		}
		root = node
	}
}

func duration(text string) (time.Duration, error) {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	d, err := time.ParseDuration(text)
	if err != nil || d <= 0 {
		return 0, errors.New("it must be a time such as 90s or 10m")
	}
	return d, nil
}
