package ansible

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// config is an ansible.cfg, by section and key.
type config map[string]map[string]string

// readConfig reads as Python's configparser does. A missing file is empty, and
// Ansible is left to report a malformed one.
func readConfig(path string) (config, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read Ansible's configuration: %w", err)
	}
	c := config{}
	var section, key string
	var keyIndent int
	for line := range strings.Lines(string(data)) {
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		line, _, _ = strings.Cut(line, " ;")
		line, _, _ = strings.Cut(line, "\t;")
		line = strings.TrimSpace(line)
		switch at := strings.IndexAny(line, "=:"); {
		case line == "" || line[0] == '#' || line[0] == ';':
		case key != "" && indent > keyIndent:
			c[section][key] += "\n" + line
		case line[0] == '[':
			section, _, _ = strings.Cut(line[1:], "]")
			key = ""
		case at > 0:
			key, keyIndent = strings.ToLower(strings.TrimSpace(line[:at])), indent
			c.set(section, key, strings.TrimSpace(line[at+1:]))
		}
	}
	// ansible-core 2.19 dropped the plural that published drivers use.
	if old := c["defaults"]["collections_paths"]; old != "" && c["defaults"]["collections_path"] == "" {
		c.set("defaults", "collections_path", old)
	}
	delete(c["defaults"], "collections_paths")
	return c, nil
}

func (c config) set(section, key, value string) {
	if c[section] == nil {
		c[section] = map[string]string{}
	}
	c[section][key] = value
}

// overlay lays the user's configuration, found in dir, over the driver's.
// Search paths and enabled callbacks are joined, since the driver needs its own.
func (c config) overlay(user config, dir string) {
	for section, values := range user {
		for key, value := range values {
			var separator string
			switch {
			case key == "callbacks_enabled":
				separator = ","
			case section == "defaults" && isSearchPath(key):
				separator, value = ":", anchor(dir, strings.Split(value, ":")...)
			case key == "log_path" || strings.HasSuffix(key, "_file"):
				value = anchor(dir, value)
			}
			if own := c[section][key]; own != "" && separator != "" {
				value += separator + own
			}
			c.set(section, key, value)
		}
	}
}

func isSearchPath(key string) bool {
	return strings.HasSuffix(key, "_plugins") || slices.Contains([]string{"roles_path", "collections_path", "library", "module_utils"}, key)
}

// anchor joins paths with colons, the relative ones made relative to dir.
func anchor(dir string, paths ...string) string {
	for i, path := range paths {
		if path = strings.TrimSpace(path); path != "" && !strings.ContainsAny(path[:1], "/~${") {
			paths[i] = filepath.Join(dir, path)
		}
	}
	return strings.Join(paths, ":")
}

func (c config) encode() []byte {
	var out []byte
	for _, section := range slices.Sorted(maps.Keys(c)) {
		out = fmt.Appendf(out, "[%s]\n", section)
		for _, key := range slices.Sorted(maps.Keys(c[section])) {
			out = fmt.Appendf(out, "%s = %s\n", key, strings.ReplaceAll(c[section][key], "\n", "\n  "))
		}
	}
	return out
}

// configure returns the environment that makes Ansible read the driver's
// ansible.cfg and find our plugin beside any others.
func (w *workspace) configure() ([]string, error) {
	path := filepath.Join(w.job.Dir, "ansible.cfg")
	c, err := readConfig(path)
	if err != nil {
		return nil, err
	}
	// Ansible reads one file only, so ANSIBLE_CONFIG alone would silence the driver's.
	if theirs := userConfigPath(); theirs != "" {
		user, err := readConfig(theirs)
		if err != nil {
			return nil, err
		}
		c.overlay(user, filepath.Dir(theirs))
		if path, err = w.writeBesidePlaybook(".oneform-*.cfg", c.encode()); err != nil {
			return nil, err
		}
	}
	defaults := c["defaults"]
	home := cmp.Or(os.Getenv("ANSIBLE_HOME"), defaults["home"], "~/.ansible")
	callbacks := cmp.Or(os.Getenv("ANSIBLE_CALLBACK_PLUGINS"), strings.Trim(defaults["callback_plugins"], `"'`),
		home+"/plugins/callback:/usr/share/ansible/plugins/callback")
	// Ansible runs in Dir, and a relative path has no colon of the Scratch's own.
	plugins, err := relative(w.job.Dir, w.path(pluginDir))
	if err != nil {
		return nil, err
	}
	env := []string{"ANSIBLE_CONFIG=" + path, "ANSIBLE_CALLBACK_PLUGINS=" + plugins + ":" + callbacks}
	collections := cmp.Or(os.Getenv("ANSIBLE_COLLECTIONS_PATH"), os.Getenv("ANSIBLE_COLLECTIONS_PATHS"),
		strings.Trim(defaults["collections_path"], `"'`))
	if collections != "" {
		env = append(env, "ANSIBLE_COLLECTIONS_PATH="+collections)
	}
	return env, nil
}

// relative returns the way from the directory base to target, through real directories.
func relative(base, target string) (string, error) {
	base, baseErr := filepath.EvalSymlinks(base)
	target, targetErr := filepath.EvalSymlinks(target)
	if err := cmp.Or(baseErr, targetErr); err != nil {
		return "", fmt.Errorf("prepare Ansible: %w", err)
	}
	return filepath.Rel(base, target)
}

// userConfigPath returns the file that ANSIBLE_CONFIG names, if it exists.
func userConfigPath() string {
	path := os.Getenv("ANSIBLE_CONFIG")
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		path = filepath.Join(os.Getenv("HOME"), rest)
	}
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	if info.IsDir() {
		path = filepath.Join(path, "ansible.cfg")
	}
	path, _ = filepath.Abs(path)
	return path
}

// userEnvironment is ours, with the UTF-8 locale that Ansible insists on.
func userEnvironment() []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "LC_") })
	if runtime.GOOS == "darwin" {
		return append(env, "LANG=en_US.UTF-8")
	}
	return append(env, "LANG=C.UTF-8")
}
