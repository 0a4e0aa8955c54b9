package inventory

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"unicode"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/jinja"
	"github.com/oneform-go/oneform/pkg/internal/yaml11"
)

const (
	addressRemedy = "give an IP address or a host name, without user, port, brackets or prefix length"
	digits        = "0123456789"
	labelBytes    = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_-" + digits
)

func madeOf(s, set string) bool { return strings.TrimLeft(s, set) == "" }

// CheckAddress returns an error unless address is an IP address or a host name.
// The error quotes the address.
func CheckAddress(address string) error {
	if address == "" {
		return errors.New("the address is empty")
	}
	if ip, err := netip.ParseAddr(address); err == nil && madeOf(ip.Zone(), labelBytes+".") {
		return nil
	}
	name := strings.TrimSuffix(address, ".")
	labels := strings.Split(name, ".")
	// A name that ends in a number is a mistyped IP address.
	ok := len(name) <= 253 && !madeOf(labels[len(labels)-1], digits)
	for _, label := range labels {
		ok = ok && label != "" && len(label) <= 63 && madeOf(label, labelBytes) && strings.Trim(label, "-") == label
	}
	if !ok {
		return fmt.Errorf("%.80q is neither an IP address nor a host name", address)
	}
	return nil
}

// check returns the faults of names and addresses. With offline, an address
// that the author left empty is taken for the front end's.
func (l *layout) check(offline bool) diag.List {
	found := &layout{}
	for _, g := range l.groups {
		found.checkName("group", g.name)
		found.checkAddresses(g.vars, offline)
	}
	for _, h := range l.hosts {
		found.checkAddresses(h.vars, offline)
		if !found.checkName("host", h.name) || l.setting(h, "ansible_host") != nil || l.setting(h, "ansible_ssh_host") != nil {
			continue
		}
		if connection := l.setting(h, "ansible_connection"); connection == nil || !strings.HasSuffix(connection.Text(), "local") {
			found.checkAddress(h.name, false)
		}
	}
	return found.faults
}

func (l *layout) checkName(kind string, n *yaml11.Node) bool {
	name, isText := n.Value.(string)
	stem, port, _ := strings.Cut(name, ":")
	switch {
	case !isText || name == "":
		l.fail(n, "quote the name, and check that it is not empty", "the name of a %s is not text", kind)
	case hasMarker(name) || strings.ContainsFunc(name, unicode.IsControl):
		l.fail(n, "use letters, digits, dots, hyphens and underscores", "the %s name %s holds a control character or an expression", kind, shown(n))
	case kind == "host" && strings.ContainsAny(name, "[]"):
		l.fail(n, "write each host out, with a for loop", "the host name %s is a range", shown(n))
	case kind == "host" && stem != name && port != "" && madeOf(port, digits):
		l.fail(n, "set ansible_port instead", "the host name %s has a port", shown(n))
	default:
		return true
	}
	return false
}

func (l *layout) checkAddresses(vars settings, offline bool) {
	for _, name := range []string{"ansible_host", "ansible_ssh_host"} {
		if n := vars.get(name); n != nil {
			l.checkAddress(n, offline)
		}
	}
}

func (l *layout) checkAddress(n *yaml11.Node, offline bool) {
	t := textOf(n)
	address, _ := n.Value.(string)
	ok := CheckAddress(address) == nil || n.Tag == "!vault"
	if n.IsNull() || n.Value == "" {
		if !offline || t.Mark() != 0 {
			l.fail(n, "check the value that the template prints here", "the address of a host is empty")
		}
		return
	}
	if n.Tag == "" && hasExpression(t) {
		ok = true
		for part, mark := range t.Parts {
			ok = ok && (mark&jinja.User == 0 || madeOf(part, labelBytes+".:") && !strings.HasPrefix(part, "-"))
		}
	}
	if !ok {
		l.fail(n, addressRemedy, "the host address %s is neither an IP address nor a host name", shown(n))
	}
}
