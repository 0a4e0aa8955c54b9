package inventory

import (
	"cmp"
	"maps"
	"slices"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/yaml11"
)

// layout is the groups and hosts of an inventory, each once and in order.
type layout struct {
	groups     []*group
	hosts      []*host
	groupNamed map[string]*group
	hostNamed  map[string]*host
	faults     diag.List
}

type group struct {
	name              *yaml11.Node
	vars              settings
	hosts             []*host
	children, parents []*group
	// depth is the longest way up to a group with no parent; -1 while measuring.
	depth    int
	measured bool
}

type host struct {
	name   *yaml11.Node
	vars   settings
	groups []*group
}

// settings are mappings of variables, in which the later win.
type settings []*yaml11.Node

func (s settings) get(name string) *yaml11.Node {
	for _, vars := range slices.Backward(s) {
		if n := vars.Get(name); n != nil {
			return n
		}
	}
	return nil
}

func (s settings) merged() *yaml11.Node {
	if len(s) == 1 {
		return s[0]
	}
	out, index := mapping(), map[string]int{}
	for _, vars := range s {
		for i, key := range vars.Keys {
			if at, ok := index[key.Text()]; ok {
				out.Items[at] = vars.Items[i]
			} else {
				index[key.Text()] = len(out.Keys)
				put(out, key, vars.Items[i])
			}
		}
	}
	return out
}

func mapping() *yaml11.Node      { return &yaml11.Node{Kind: yaml11.Mapping} }
func word(s string) *yaml11.Node { return &yaml11.Node{Value: s} }
func put(m, key, value *yaml11.Node) {
	m.Keys, m.Items = append(m.Keys, key), append(m.Items, value)
}

func newLayout(root *yaml11.Node) *layout {
	l := &layout{groupNamed: map[string]*group{}, hostNamed: map[string]*host{}}
	l.group(word("all"), nil)
	if root.Kind != yaml11.Mapping {
		l.fail(root, "start it with a key such as all:", "the template does not render to a mapping of groups")
	}
	for i, name := range root.Keys {
		l.group(name, root.Items[i])
	}
	for _, g := range l.groups {
		l.measure(g)
	}
	return l
}

func (l *layout) fail(at *yaml11.Node, remedy, format string, args ...any) {
	l.faults = append(l.faults, diag.Errorf(format, args...).At("", at.Line).Fix("%s", remedy))
}

// isMapping reports a value that is neither a mapping nor empty.
func (l *layout) isMapping(n *yaml11.Node, what string, owner *yaml11.Node) bool {
	if !n.IsNull() && n.Kind != yaml11.Mapping {
		l.fail(n, "write it as name: value lines, or leave it empty", "expected a mapping for %s %s", what, shown(owner))
	}
	return n != nil && n.Kind == yaml11.Mapping
}

func (l *layout) group(name, body *yaml11.Node) *group {
	g := l.groupNamed[name.Text()]
	if g == nil {
		g = &group{name: name}
		l.groupNamed[name.Text()], l.groups = g, append(l.groups, g)
	}
	if !l.isMapping(body, "the group", name) {
		return g
	}
	for i, key := range body.Keys {
		switch value := body.Items[i]; key.Value {
		case "vars":
			if l.isMapping(value, "the vars of", name) {
				g.vars = append(g.vars, value)
			}
		case "hosts":
			if value.Kind == yaml11.Sequence && len(value.Items) == 0 || !l.isMapping(value, "the hosts of", name) {
				continue
			}
			for j, hostName := range value.Keys {
				l.host(g, hostName, value.Items[j])
			}
		case "children":
			l.children(g, value)
		default:
			l.faults = append(l.faults, diag.Warningf("the key %s of the group %s is ignored", shown(key), shown(name)).
				At("", key.Line).Fix("a group has hosts, vars and children; put variables under vars"))
		}
	}
	return g
}

func (l *layout) children(g *group, n *yaml11.Node) {
	if n.Kind == yaml11.Scalar && !n.IsNull() {
		l.fail(n, "write a list or a mapping of group names", "the children of %s are a single value", shown(g.name))
	}
	for i, item := range n.Items {
		name, body := item, (*yaml11.Node)(nil)
		if n.Kind == yaml11.Mapping {
			name, body = n.Keys[i], item
		}
		// Every group is under all already.
		if child := l.group(name, body); (g != l.groups[0] || child == g) && !slices.Contains(child.parents, g) {
			g.children, child.parents = append(g.children, child), append(child.parents, g)
		}
	}
}

func (l *layout) host(g *group, name, vars *yaml11.Node) {
	h := l.hostNamed[name.Text()]
	if h == nil {
		h = &host{name: name}
		l.hostNamed[name.Text()], l.hosts = h, append(l.hosts, h)
	}
	if !slices.Contains(h.groups, g) {
		h.groups, g.hosts = append(h.groups, g), append(g.hosts, h)
	}
	if l.isMapping(vars, "the variables of the host", name) {
		h.vars = append(h.vars, vars)
	}
}

func (l *layout) measure(g *group) int {
	if g.measured {
		if g.depth < 0 {
			l.fail(g.name, "remove it from the children of its descendant", "the group %s contains itself", shown(g.name))
		}
		return g.depth
	}
	g.measured, g.depth = true, -1
	depth := 0
	if g != l.groups[0] {
		depth = l.measure(l.groups[0]) + 1
	} else if len(g.parents) > 0 {
		l.fail(g.parents[0].name, "remove all from its children", "the group all cannot be a child")
		g.parents = nil
	}
	for _, parent := range g.parents {
		depth = max(depth, l.measure(parent)+1)
	}
	g.depth = depth
	return depth
}

func (g *group) priority() int {
	if n := g.vars.get("ansible_group_priority"); n != nil {
		if p, ok := n.Plain().(int); ok {
			return p
		}
	}
	return 1
}

// ancestry returns the groups of h with all above them, the weakest first.
func (l *layout) ancestry(h *host) []*group {
	groups, seen := []*group{l.groups[0]}, map[*group]bool{l.groups[0]: true}
	for queue := slices.Clone(h.groups); len(queue) > 0; queue = queue[1:] {
		if g := queue[0]; !seen[g] {
			seen[g], groups, queue = true, append(groups, g), append(queue, g.parents...)
		}
	}
	slices.SortFunc(groups, func(a, b *group) int {
		if a.depth != b.depth {
			return a.depth - b.depth
		}
		return cmp.Or(cmp.Compare(a.priority(), b.priority()), cmp.Compare(a.name.Text(), b.name.Text()))
	})
	return groups
}

// setting returns the variable that applies to h, or nil.
func (l *layout) setting(h *host, name string) *yaml11.Node {
	if n := h.vars.get(name); n != nil {
		return n
	}
	for _, g := range slices.Backward(l.ancestry(h)) {
		if n := g.vars.get(name); n != nil {
			return n
		}
	}
	return nil
}

// Member is a host of the inventory.
type Member struct {
	Name string
	// Groups are the host's groups and their ancestors but for all, in Ansible's
	// order of precedence, the weakest first.
	Groups []string
	// Vars are those of all, the groups and the host, in that order. Values are
	// nil, bool, int, float64, string, []any and map[string]any, or json.Number
	// for a huge integer. Members of one call share the values of their groups.
	Vars map[string]any
}

// Members returns the hosts, in the order in which the template names them.
func (inv *Inventory) Members() []Member {
	l := inv.layout
	shared := map[*group]map[string]any{}
	for _, g := range l.groups {
		shared[g], _ = g.vars.merged().Plain().(map[string]any)
		delete(shared[g], "ansible_group_priority")
	}
	members := make([]Member, len(l.hosts))
	for i, h := range l.hosts {
		m := Member{Name: h.name.Text(), Vars: map[string]any{}}
		for _, g := range l.ancestry(h) {
			if maps.Copy(m.Vars, shared[g]); g != l.groups[0] {
				m.Groups = append(m.Groups, g.name.Text())
			}
		}
		own, _ := h.vars.merged().Plain().(map[string]any)
		maps.Copy(m.Vars, own)
		members[i] = m
	}
	return members
}
