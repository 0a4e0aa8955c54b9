package onefake

import (
	"fmt"
	"maps"
	"slices"
)

// Object is a copy of what the fake holds.
type Object struct {
	ID       int
	Name     string
	Clusters []int
	Disabled bool // for a host
	// Template has keys such as "VN_MAD" and "ONEFORM/PROVISION_ID". Of a repeated attribute it has the last.
	Template map[string]string
	Ranges   []Range
}

// Range is a copy of a network's address range.
type Range struct {
	ID         int
	Attributes map[string]string
	Used       []string // leased or held
}

// Objects lists one kind by id, without the default cluster, deleted VMs and
// networks that are being deleted.
func (s *Server) Objects(kind Kind) []Object {
	s.mu.Lock()
	defer s.mu.Unlock()
	var list []Object
	for _, o := range s.all(kind, nil) {
		if (kind == Cluster && o.id == 0) || (kind == Network && o.state == networkDeleting) {
			continue
		}
		view := Object{ID: o.id, Name: o.name, Clusters: slices.Clone(o.clusters), Disabled: kind == Host && o.state != hostInit, Template: map[string]string{}}
		for _, a := range o.template {
			if a.Vector == nil {
				view.Template[a.Name] = a.Value
			}
			for key, value := range a.Vector {
				view.Template[a.Name+"/"+key] = value
			}
		}
		for _, r := range o.ranges {
			view.Ranges = append(view.Ranges, r.view())
		}
		list = append(list, view)
	}
	return list
}

func (r *addressRange) view() Range {
	view := Range{ID: atoi(r.attributes["AR_ID"]), Attributes: maps.Clone(r.attributes)}
	for _, i := range slices.Sorted(maps.Keys(r.leases)) {
		for _, key := range []string{"IP", "IP6", "MAC"} {
			if address := r.address(i)[key]; address != "" {
				view.Used = append(view.Used, address)
				break
			}
		}
	}
	return view
}

// Names lists the clusters, datastores, networks and hosts, each as "kind name".
// It is empty once everything has been removed.
func (s *Server) Names() []string {
	var names []string
	for _, kind := range []Kind{Cluster, Datastore, Network, Host} {
		for _, o := range s.Objects(kind) {
			names = append(names, string(kind)+" "+o.Name)
		}
	}
	return names
}

// AddVM puts a VM named "vm-<id>" on a host, with an address from each of the networks, and returns its id.
func (s *Server) AddVM(host int, networks ...int) int {
	s.t.Helper()
	return s.add(VM, Host, host, func(vm *object) error {
		vm.state = vmActive
		for _, id := range networks {
			network, err := s.get(Network, id)
			if err == nil {
				err = s.leaseAny(network, owner{"VM", vm.id})
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// AddImage puts an image named "image-<id>" in a datastore and returns its id.
func (s *Server) AddImage(datastore int) int {
	s.t.Helper()
	return s.add(Image, Datastore, datastore, func(image *object) error {
		image.state = imageReady
		return nil
	})
}

// AddHost adds a host of somebody else's to the default cluster and returns its id.
func (s *Server) AddHost(name string) int {
	s.t.Helper()
	return s.add(Host, Cluster, 0, func(host *object) error {
		host.name, host.clusters = name, []int{0}
		host.template = template{}.with("IM_MAD", "kvm").with("VM_MAD", "kvm")
		return s.checkName(host, name)
	})
}

func (s *Server) add(kind, baseKind Kind, baseID int, finish func(*object) error) int {
	s.t.Helper()
	s.changing.Lock()
	defer s.changing.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	base, err := s.get(baseKind, baseID)
	o := &object{kind: kind, name: fmt.Sprintf("%s-%d", kind, s.lastID[kind]+1), on: []*object{base}}
	if err == nil {
		_, err = s.insert(o)
	}
	if err == nil {
		err = finish(o)
	}
	if err != nil {
		s.t.Errorf("onefake: adding a %s: %v", kind, err)
	}
	return o.id
}
