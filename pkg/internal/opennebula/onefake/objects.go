package onefake

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Kind is a kind of object.
type Kind string

// The kinds, as method names spell them.
const (
	Cluster   Kind = "cluster"
	Datastore Kind = "datastore"
	Network   Kind = "vn"
	Host      Kind = "host"
	VM        Kind = "vm"
	Image     Kind = "image"
)

const (
	networkReady, networkCreating, networkDeleting, networkError = 1, 2, 3, 5

	hostInit, hostDisabled, hostOffline = 0, 4, 8
	vmHold, vmActive, vmDone            = 2, 3, 6
	imageReady                          = 1
)

type object struct {
	kind     Kind
	id       int
	name     string
	state    int
	template template
	clusters []int
	// on is what a VM runs on and uses, an image's datastore, or a reservation's network.
	on     []*object
	ranges []*addressRange
}

func (s *Server) get(kind Kind, id int) (*object, error) {
	for _, o := range s.objects {
		if o.kind == kind && o.id == id {
			return o, nil
		}
	}
	return nil, failure{codeNoExists, fmt.Sprintf("Error getting %s [%d].", kind, id)}
}

func (s *Server) all(kind Kind, pick func(*object) bool) []*object {
	return slices.DeleteFunc(slices.Clone(s.objects), func(o *object) bool {
		return o.kind != kind || (kind == VM && o.state == vmDone) || (pick != nil && !pick(o))
	})
}

func (s *Server) sittingOn(base *object, kind Kind) []*object {
	return s.all(kind, func(o *object) bool { return slices.Contains(o.on, base) })
}

func (s *Server) members(cluster *object, kind Kind) []*object {
	return s.all(kind, func(o *object) bool { return slices.Contains(o.clusters, cluster.id) })
}

func (s *Server) drop(o *object) {
	s.objects = slices.DeleteFunc(s.objects, func(other *object) bool { return other == o })
}

func (s *Server) checkName(o *object, name string) error {
	if name == "" || len(name) > 128 || strings.ContainsAny(name, "&|:\\\";/'#{}$<>\t\n\v\f\r") {
		return fail("Invalid NAME")
	}
	for _, other := range s.all(o.kind, nil) {
		if other != o && other.name == name && o.kind != VM {
			return fail("NAME is already taken by %s %d.", strings.ToUpper(string(o.kind)), other.id)
		}
	}
	return nil
}

func (s *Server) insert(o *object) (any, error) {
	if err := s.checkName(o, o.name); err != nil {
		return nil, err
	}
	s.lastID[o.kind]++
	o.id = s.lastID[o.kind]
	s.objects = append(s.objects, o)
	return o.id, nil
}

func (s *Server) allocate(kind Kind, args params) (any, error) {
	o := &object{kind: kind, name: args.text(0)}
	switch kind {
	case Cluster:
		o.template = template{}.with("RESERVED_CPU", "").with("RESERVED_MEM", "")
		return s.insert(o)
	case Host:
		if ok, _ := regexp.MatchString(`^[[:alnum:]][[:alnum:]._-]{0,61}[[:alnum:]]$`, o.name); !ok {
			return nil, fail("Invalid HOSTNAME")
		}
		o.template = template{}.with("IM_MAD", args.text(1)).with("VM_MAD", args.text(2)).with("RESERVED_CPU", "").with("RESERVED_MEM", "")
		return s.insertInto(o, args.number(3))
	}
	t, err := parse(args.text(0))
	if err != nil {
		return nil, err
	}
	o.name, o.template = t.get("NAME"), t.without("NAME")
	switch kind {
	case Datastore:
		if system := strings.EqualFold(t.get("TYPE"), "SYSTEM_DS"); system && t.get("DS_MAD") != "" {
			return nil, fail("SYSTEM datastores cannot have DS_MAD defined.")
		} else if !system && t.get("DS_MAD") == "" {
			return nil, fail("No DS_MAD in template.")
		}
		if t.get("TM_MAD") == "" && t.get("TYPE") != "BACKUP_DS" {
			return nil, fail("No TM_MAD in template.")
		}
		o.template = o.template.with("ALLOW_ORPHANS", "NO")
	case Network:
		if err := s.prepareNetwork(o); err != nil {
			return nil, err
		}
	case Image:
		datastore, err := s.get(Datastore, args.number(1))
		if err != nil {
			return nil, err
		}
		o.on, o.state = []*object{datastore}, imageReady
		return s.insert(o)
	default:
		return s.allocateVM(o)
	}
	return s.insertInto(o, args.number(1))
}

func (s *Server) insertInto(o *object, cluster int) (any, error) {
	o.clusters = []int{max(cluster, 0)}
	if _, err := s.get(Cluster, o.clusters[0]); err != nil {
		return nil, err
	}
	return s.insert(o)
}

func (s *Server) act(o *object, action string, args params) (any, error) {
	var err error
	switch action {
	case "info":
		// A driver's action takes until someone has seen it in progress.
		defer s.advance(o)
		return s.render(o, true), nil
	case "update":
		err = o.update(args.text(1), args.number(2) == 1)
	case "rename":
		if err = s.checkName(o, args.text(1)); err == nil {
			o.name = args.text(1)
		}
	case "delete":
		err = s.delete(o)
	default:
		switch o.kind {
		case Cluster:
			return s.changeMembers(o, action, args)
		case Network:
			return s.actOnNetwork(o, action, args)
		case VM:
			return s.actOnVM(o, action, args)
		}
		if o.kind != Host || action != "status" {
			return nil, nil
		}
		o.state = []int{hostInit, hostDisabled, hostOffline}[args.number(1)]
	}
	return o.id, err
}

func (o *object) update(text string, merge bool) error {
	t, err := parse(text)
	if err != nil {
		return err
	}
	if merge {
		t = o.template.merged(t)
	}
	switch o.kind {
	case Host:
		for _, name := range []string{"IM_MAD", "VM_MAD"} {
			t = t.with(name, cmp.Or(t.get(name), o.template.get(name)))
		}
	case Network:
		if t.get("VN_MAD") == "" {
			return fail("Cannot update template. No VN_MAD in template for Virtual Network.")
		}
		t = t.without("AUTOMATIC_VLAN_ID", "AUTOMATIC_OUTER_VLAN_ID").with("BRIDGE", cmp.Or(t.get("BRIDGE"), o.template.get("BRIDGE")))
	}
	o.template = t
	return nil
}

func (s *Server) delete(o *object) error {
	switch {
	case o.kind == Network:
		return s.deleteNetwork(o)
	case o.kind == Host && len(s.sittingOn(o, VM)) > 0:
		return fail("Can not remove a host with running VMs")
	case o.kind == Image && len(s.sittingOn(o, VM)) > 0:
		return fail("There are VMs using it.")
	case o.kind == Datastore && len(s.sittingOn(o, Image)) > 0:
		return fail("Datastore %d is not empty.", o.id)
	case o.kind == Cluster && len(s.members(o, Host))+len(s.members(o, Datastore))+len(s.members(o, Network)) > 0:
		return fail("Cluster %d is not empty.", o.id)
	}
	s.drop(o)
	return nil
}

func (s *Server) changeMembers(cluster *object, action string, args params) (any, error) {
	for word, kind := range map[string]Kind{"host": Host, "datastore": Datastore, "vnet": Network} {
		if action != "add"+word && action != "del"+word {
			continue
		}
		o, err := s.get(kind, args.number(1))
		if err != nil {
			return nil, err
		}
		o.clusters = slices.DeleteFunc(o.clusters, func(id int) bool { return id == cluster.id || kind == Host })
		if action == "add"+word {
			o.clusters = append(o.clusters, cluster.id)
		} else if kind == Host {
			o.clusters = []int{0}
		}
		return cluster.id, nil
	}
	return nil, nil
}

func (s *Server) allocateVM(vm *object) (any, error) {
	vm.state = vmHold
	for _, disk := range vm.template.vectors("DISK") {
		image, err := s.get(Image, atoi(disk["IMAGE_ID"]))
		if err != nil {
			return nil, err
		}
		vm.on = append(vm.on, image)
	}
	id, err := s.insert(vm)
	for _, nic := range vm.template.vectors("NIC") {
		var network *object
		if err == nil {
			network, err = s.get(Network, atoi(nic["NETWORK_ID"]))
		}
		if err == nil {
			err = s.leaseAny(network, owner{"VM", vm.id})
		}
	}
	if err != nil {
		s.drop(vm)
	}
	return id, err
}

func (s *Server) actOnVM(vm *object, action string, args params) (any, error) {
	switch {
	case action == "deploy":
		host, err := s.get(Host, args.number(1))
		if err != nil {
			return nil, err
		}
		datastore, err := s.get(Datastore, args.number(3))
		if err != nil {
			return nil, err
		}
		vm.on, vm.state = append(vm.on, host, datastore), vmActive
	case action == "recover" && args.number(1) == 3:
		vm.state = vmDone
		s.freeAll(owner{"VM", vm.id})
	default:
		return nil, nil
	}
	return vm.id, nil
}
