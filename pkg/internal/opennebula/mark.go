package opennebula

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// markKey is the attribute that holds an object's mark.
const markKey = "ONEFORM"

// Mark says whose an object is. Only Token and ProvisionID decide that; the
// rest is for people and for OpenNebula's elastic driver.
type Mark struct {
	ProvisionID, ProviderID int
	Driver                  string
	Tags                    map[string]string
	// Token is random for each provision, since two installations may both have
	// a provision 7. Anyone who may see an object can read it.
	Token string
}

// values returns what every object's mark holds. A tag's key is respelled as
// an attribute name, and never replaces one of ours.
func (m Mark) values(c converter) map[string]string {
	values := map[string]string{
		"PROVISION_ID": strconv.Itoa(m.ProvisionID),
		"PROVIDER_ID":  strconv.Itoa(m.ProviderID),
		"DRIVER":       c.text("driver", m.Driver),
	}
	tags := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(m.Tags)) {
		name := attributeName(key)
		if _, ours := values[name]; ours || name == "RESOURCE_ID" || strings.HasPrefix(name, "ONEFORM_") {
			continue
		}
		for _, taken := tags[name]; taken; _, taken = tags[name] {
			name += "_"
		}
		tags[name] = c.text("tag "+key, m.Tags[key])
	}
	maps.Copy(values, tags)
	values["ONEFORM_TOKEN"] = m.Token
	return values
}

// birthmark is the mark in a form that fits a name. A cluster and a host are
// allocated without a template, so the cluster is born with this name and the
// host with this monitoring driver, followed by its key. No such driver exists,
// which also keeps VMs off the host until the real mark replaces it.
func (m Mark) birthmark() string {
	return "oneform-" + digest(strconv.Itoa(m.ProvisionID), m.Token) + "-"
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:12])
}

// keyOf returns which of the provision's objects o is, if it is one.
func (m Mark) keyOf(kind string, o node) (string, bool) {
	// A reservation starts as a copy of its network's template, mark included.
	if o.number("PARENT_NETWORK_ID") >= 0 {
		return "", false
	}
	if mark := o.child("TEMPLATE/" + markKey); len(mark.Children) > 0 {
		return mark.text("ONEFORM_KEY"), mark.text("ONEFORM_TOKEN") == m.Token && mark.number("PROVISION_ID") == m.ProvisionID
	}
	switch kind {
	case cluster:
		return strings.CutPrefix(o.text("NAME"), m.birthmark())
	case host:
		return strings.CutPrefix(o.text("IM_MAD"), m.birthmark())
	}
	return "", false
}

// The kinds of object, as method names spell them.
const (
	cluster   = "cluster"
	datastore = "datastore"
	network   = "vn"
	host      = "host"
	vm        = "vm"
	image     = "image"
)

func nounOf(kind string) string {
	switch kind {
	case network:
		return "network"
	case vm:
		return "VM"
	}
	return kind
}

// object is something that exists in the daemon.
type object struct {
	node
	kind string
	key  string // "" unless it is ours
}

func (o object) String() string {
	return nounOf(o.kind) + " " + strconv.Itoa(o.id()) + " " + strconv.Quote(o.text("NAME"))
}

// survey lists every cluster, datastore, network and host, in that order.
func (c *Client) survey(ctx context.Context, m Mark) ([]object, error) {
	var objects []object
	for _, kind := range []string{cluster, datastore, network, host} {
		var filter []any
		if kind == network {
			filter = []any{-2, -1, -1} // of any owner, from the first id to the last
		}
		pool, err := c.fetch(ctx, kind+"pool.info", filter...)
		if err != nil {
			return nil, err
		}
		slices.SortFunc(pool.Children, func(a, b node) int { return a.id() - b.id() })
		seen := map[string]bool{}
		for _, n := range pool.Children {
			o := object{node: n, kind: kind}
			// Of two objects with one key, the younger is somebody's copy.
			if key, ours := m.keyOf(kind, n); ours && !seen[key] {
				o.key, seen[key] = key, true
			}
			objects = append(objects, o)
		}
	}
	return objects, nil
}
