package opennebula

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/oneform-go/oneform/pkg/diag"
)

const (
	vmDone      = 6 // the state of a deleted VM
	vmDelete    = 3 // the operation of one.vm.recover
	imageError  = 5
	imageBackup = 6 // an image type
)

// removal is what one Prune or RemoveRange takes away, and what sits on that.
type removal struct {
	*Client
	force bool

	objects   []object // in the order of removal
	ranges    []doomedRange
	strangers []object // the cluster's members that lack the mark
	loads     []load
	faults    diag.List

	vms, images []object // set by check
}

type doomedRange struct{ network, id int }

// load is the VMs and images on one object or range.
type load struct {
	subject     string
	vms, images []int
	datastore   int // whose stopped and undeployed VMs count too, or -1
}

func (r *removal) addObject(o object, all []object) {
	r.objects = append(r.objects, o)
	switch o.kind {
	case host:
		r.loads = append(r.loads, load{subject: o.String(), vms: o.numbers("VMS/ID"), datastore: -1})
	case datastore:
		r.loads = append(r.loads, load{subject: o.String(), images: o.numbers("IMAGES/ID"), datastore: o.id()})
	case network:
		r.addLeases(o.String(), o.all("AR_POOL/AR/LEASES/LEASE"))
	case cluster:
		members := map[string][]int{host: o.numbers("HOSTS/ID"), datastore: o.numbers("DATASTORES/ID"), network: o.numbers("VNETS/ID")}
		for _, other := range all {
			if other.key == "" && slices.Contains(members[other.kind], other.id()) {
				r.strangers = append(r.strangers, other)
			}
		}
		if len(r.strangers) > 0 && !r.force {
			r.faults = append(r.faults, diag.Errorf("%s has members that are not this provision's: %s", o, enumerate(r.strangers)).
				Fix("move them to another cluster; --force takes them out of this one, and does not delete them"))
		}
	}
}

func (r *removal) addRange(vn, ar node) {
	r.ranges = append(r.ranges, doomedRange{vn.id(), ar.number("AR_ID")})
	subject := fmt.Sprintf("range %d of %s", ar.number("AR_ID"), object{node: vn, kind: network})
	r.addLeases(subject, ar.all("LEASES/LEASE"))
	var addresses []string
	for _, lease := range ar.all("LEASES/LEASE") {
		if held(lease) {
			addresses = append(addresses, addressesOf(lease)[0])
		}
	}
	if len(addresses) > 0 && !r.force {
		r.faults = append(r.faults, diag.Errorf("%s has addresses on hold: %s", subject, enumerate(addresses)).Fix("release them, or use --force"))
	}
}

func (r *removal) addLeases(subject string, leases []node) {
	l := load{subject: subject, datastore: -1}
	var others []string
	for _, lease := range leases {
		switch {
		case lease.number("VM") >= 0:
			l.vms = append(l.vms, lease.number("VM"))
		case lease.number("VNET") >= 0:
			others = append(others, "the reservation in network "+lease.text("VNET"))
		case lease.number("VROUTER") >= 0:
			others = append(others, "virtual router "+lease.text("VROUTER"))
		}
	}
	r.loads = append(r.loads, l)
	if slices.Sort(others); len(others) > 0 {
		r.faults = append(r.faults, diag.Errorf("%s lends addresses to %s", subject, enumerate(slices.Compact(others))).
			Fix("delete that in OpenNebula first; --force does not"))
	}
}

// check finds the VMs and images, and reports all that is in the way.
func (r *removal) check(ctx context.Context) error {
	if !slices.ContainsFunc(r.loads, func(l load) bool { return len(l.vms) > 0 || l.datastore >= 0 }) {
		return r.faults.Err()
	}
	pool, err := r.fetch(ctx, "vmpool.info", -2, -1, -1, -1) // of any owner, with any id, in any state but DONE
	if err != nil {
		return err
	}
	named := func(id int) object {
		if i := slices.IndexFunc(pool.Children, func(n node) bool { return n.id() == id }); i >= 0 {
			return object{node: pool.Children[i], kind: vm}
		}
		return object{node: parent("VM", single("ID", fmt.Sprint(id))), kind: vm}
	}
	doomed := map[int]bool{}
	for _, l := range r.loads {
		for _, n := range pool.Children {
			if records := n.all("HISTORY_RECORDS/HISTORY"); l.datastore >= 0 && len(records) > 0 && records[len(records)-1].number("DS_ID") == l.datastore {
				l.vms = append(l.vms, n.id())
			}
		}
		var found []object
		for _, id := range slices.Compact(slices.Sorted(slices.Values(l.vms))) {
			if found = append(found, named(id)); !doomed[id] {
				doomed[id], r.vms = true, append(r.vms, found[len(found)-1])
			}
		}
		for _, id := range l.images {
			n, err := r.fetch(ctx, "image.info", id)
			if missing(err) {
				continue
			}
			if err != nil {
				return err
			}
			found, r.images = append(found, object{node: n, kind: image}), append(r.images, object{node: n, kind: image})
		}
		if len(found) > 0 && !r.force {
			r.faults = append(r.faults, diag.Errorf("%s holds %s", l.subject, enumerate(found)).
				Fix("move or delete them in OpenNebula; --force deletes them"))
		}
	}
	for _, o := range r.images {
		var users []object
		for _, id := range o.numbers("VMS/ID") {
			if !doomed[id] && o.number("TYPE") != imageBackup {
				users = append(users, named(id))
			}
		}
		if len(users) > 0 {
			r.faults = append(r.faults, diag.Errorf("%s is used outside this provision by %s", o, enumerate(users)).
				Fix("detach it or delete them in OpenNebula first; --force does not"))
		}
	}
	return r.faults.Err()
}

// run removes what check allowed.
func (r *removal) run(ctx context.Context) error {
	for _, o := range slices.Concat(r.vms, r.images) {
		if err := r.remove(ctx, o); err != nil {
			return within("deleting "+o.String(), err)
		}
	}
	for _, d := range r.ranges {
		err := r.release(ctx, d.network, func(ar, _ node) bool { return ar.number("AR_ID") == d.id })
		if err == nil {
			// Never the daemon's own force: it ignores a failure to unregister, which loses a billed address.
			err = unlessMissing(r.do(ctx, "vn.rm_ar", d.network, d.id))
		}
		if err != nil {
			return within(fmt.Sprintf("removing range %d of network %d", d.id, d.network), err)
		}
	}
	for _, o := range r.objects {
		if err := r.remove(ctx, o); err != nil {
			return within("removing "+o.String(), err)
		}
	}
	return nil
}

// remove deletes one object, and waits until it is gone.
func (r *removal) remove(ctx context.Context, o object) error {
	switch o.kind {
	case vm:
		if err := r.do(ctx, "vm.recover", o.id(), vmDelete); err != nil {
			// It may have ended by itself meanwhile.
			if n, other := r.fetch(ctx, "vm.info", o.id()); other != nil || n.number("STATE") != vmDone {
				return unlessMissing(err)
			}
		}
		_, err := r.await(ctx, vm, o.id(), func(n *node) bool { return n.number("STATE") == vmDone })
		return err
	case image:
		if err := r.do(ctx, "image.delete", o.id()); err != nil {
			return unlessMissing(err)
		}
		left, err := r.await(ctx, image, o.id(), func(n *node) bool { return n.number("STATE") == imageError })
		return r.survived(left, err)
	case network:
		return r.removeNetwork(ctx, o)
	case cluster:
		for _, member := range r.strangers {
			if err := unlessMissing(r.do(ctx, "cluster.del"+memberOf(member.kind), o.id(), member.id())); err != nil {
				return err
			}
		}
	}
	return unlessMissing(r.do(ctx, o.kind+".delete", o.id()))
}

func (r *removal) removeNetwork(ctx context.Context, o object) error {
	if err := r.release(ctx, o.id(), func(_, _ node) bool { return true }); err != nil {
		return err
	}
	// Deleting the network would unregister these too, but without saying why that failed.
	vn, err := r.fetch(ctx, "vn.info", o.id())
	for _, ar := range slices.Backward(rangesOf(vn)) {
		if err == nil && ar.Attributes["IPAM_MAD"] != "" && vn.number("STATE") != networkError {
			err = within(fmt.Sprintf("range %d", ar.ID), r.do(ctx, "vn.rm_ar", o.id(), ar.ID))
		}
	}
	if err == nil {
		err = r.do(ctx, "vn.delete", o.id())
	}
	if err != nil {
		return unlessMissing(err)
	}
	return r.survived(r.idleNetwork(ctx, o.id()))
}

// survived turns an object that outlived its deletion into an error.
func (r *removal) survived(left *node, err error) error {
	if err != nil || left == nil {
		return err
	}
	return diag.Errorf("OpenNebula's driver failed: %s", r.redact(left.text("TEMPLATE/ERROR"))).Fix("see oned.log, then retry")
}

// enumerate lists the first items, and counts the rest.
func enumerate[T any](items []T) string {
	const most = 20
	var names []string
	for _, item := range items[:min(len(items), most)] {
		names = append(names, fmt.Sprint(item))
	}
	if len(items) > most {
		names = append(names, fmt.Sprintf("and %d more", len(items)-most))
	}
	return strings.Join(names, ", ")
}
