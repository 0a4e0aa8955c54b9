package ansible

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/oneform-go/oneform/pkg/diag"
)

func (g *gate) pinFile(name string) string { return "known_hosts/" + strconv.Itoa(g.numbers[name]) }

// pin adds the host key policy to l. strict is the StrictHostKeyChecking that
// the driver and the user arrive at, as `ssh -G` prints it.
//
// Each host has its own known_hosts file, whose entries match any address, so a
// pin follows its instance and says nothing about an address's next owner.
func (g *gate) pin(l *link, strict string) error {
	l.Last = append(l.Last, "-o", "UpdateHostKeys=no")
	pinned := g.job.HostKeys[g.identity(l.Name)]
	switch {
	case strict == "false":
		l.Last = append(l.Last, "-o", "UserKnownHostsFile="+os.DevNull, "-o", "LogLevel=ERROR")
		return nil
	case strict == "true" && len(pinned) == 0:
		return nil // They trust only their own known_hosts, and ssh adds nothing to it.
	}
	name := g.pinFile(l.Name)
	l.pins = g.path(name)
	l.Last = append(l.Last, "-o", "UserKnownHostsFile="+quotePath(l.pins), "-o", "GlobalKnownHostsFile="+os.DevNull,
		"-o", "StrictHostKeyChecking=accept-new", "-o", "CheckHostIP=no")
	if _, err := os.Stat(l.pins); err == nil {
		return nil
	}
	return g.write(name, knownHosts(pinned))
}

// generalise makes a key that ssh has just recorded for one address hold for any.
func (g *gate) generalise(l link) error {
	if l.pins == "" {
		return nil
	}
	return g.write(g.pinFile(l.Name), knownHosts(readKeys(l.pins)))
}

// harvest adds the keys that were seen for the first time to keys.
func (g *gate) harvest(keys map[string][]string) {
	for name := range g.numbers {
		if seen := readKeys(g.path(g.pinFile(name))); len(seen) > 0 && len(keys[g.identity(name)]) == 0 {
			keys[g.identity(name)] = seen
		}
	}
}

func knownHosts(keys []string) []byte {
	var out []byte
	for _, key := range keys {
		out = append(out, "* "+key+"\n"...)
	}
	return out
}

func readKeys(path string) []string {
	data, _ := os.ReadFile(path)
	var keys []string
	for line := range strings.Lines(string(data)) {
		if fields := strings.Fields(line); len(fields) >= 3 && !slices.Contains(keys, fields[1]+" "+fields[2]) {
			keys = append(keys, fields[1]+" "+fields[2])
		}
	}
	return keys
}

// keyChanged reports whether ssh refused a key because the pinned one differs.
func keyChanged(stderr string) bool {
	return strings.Contains(stderr, "REMOTE HOST IDENTIFICATION HAS CHANGED") && strings.Contains(stderr, "/known_hosts/")
}

func changedKey(who string) diag.Diagnostic {
	return diag.Errorf("the SSH host key of %s has changed since it was pinned: the machine was reinstalled, or another one is answering", who).
		Fix("if you expected that, run `oneform provision configure ID --forget-host-keys`")
}
