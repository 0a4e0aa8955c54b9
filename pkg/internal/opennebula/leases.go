package opennebula

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"

	"github.com/oneform-go/oneform/pkg/diag"
)

// ErrInUse is why Hold fails for an address that is leased or held.
var ErrInUse = errors.New("the address is in use")

// Hold takes an address out of the network's use, so that no VM gets it. The
// daemon runs allocate_address for a range with scripts. address is an IP
// address, or a MAC address for a range that derives its addresses from those.
func (c *Client) Hold(ctx context.Context, network int, address string) error {
	action := fmt.Sprintf("holding %s on network %d", address, network)
	key, address, err := spell(address)
	if err != nil {
		return err
	}
	inUse := func() error {
		vn, err := c.quietNetwork(ctx, network)
		if err == nil && slices.ContainsFunc(vn.all("AR_POOL/AR/LEASES/LEASE"), func(l node) bool { return leases(l, address) }) {
			return ErrInUse
		}
		return err
	}
	// The daemon alone would accept an address that is free in one of two overlapping ranges.
	if err := inUse(); err != nil {
		return within(action, err)
	}
	err = c.do(ctx, "vn.hold", network, document(parent("LEASES", single(key, address))))
	if refused(err) {
		if errors.Is(inUse(), ErrInUse) {
			return within(action, ErrInUse)
		}
		err = diag.Errorf("%v", err).Fix("if it is in a range, its allocate_address script failed: see oned.log")
	}
	return within(action, err)
}

// Release undoes Hold. An address that is not held, one that a VM has leased
// since, and a network that is gone are no error, and are left alone.
func (c *Client) Release(ctx context.Context, network int, address string) error {
	_, address, err := spell(address)
	if err != nil {
		return err
	}
	return c.release(ctx, network, func(_, lease node) bool { return leases(lease, address) })
}

// release frees the held addresses that pick accepts.
func (c *Client) release(ctx context.Context, network int, pick func(ar, lease node) bool) error {
	// The second pass looks at the result, because the daemon reports success
	// when free_address fails. Only holds are sent, because for a VM's address
	// it would run that script and keep the lease.
	for _, sent := range []bool{false, true} {
		vn, err := c.quietNetwork(ctx, network)
		if err != nil {
			return unlessMissing(err)
		}
		found := false
		for _, ar := range vn.all("AR_POOL/AR") {
			for _, lease := range ar.all("LEASES/LEASE") {
				if !held(lease) || !pick(ar, lease) {
					continue
				}
				if found = true; sent {
					return diag.Errorf("OpenNebula still holds %s on network %d", addressesOf(lease)[0], network).
						Fix("its free_address script failed: see oned.log, then retry")
				}
				if err := c.do(ctx, "vn.release", network, document(parent("LEASES", ar.child("AR_ID"), handle(lease)))); err != nil {
					return within(fmt.Sprintf("releasing %s on network %d", addressesOf(lease)[0], network), err)
				}
			}
		}
		if !found {
			break
		}
	}
	return nil
}

// held tells a hold from a lease: its owner is the VM -1.
func held(lease node) bool { return lease.text("VM") == "-1" }

// handle returns the attribute by which a call names a lease.
func handle(lease node) node {
	if found := slices.Concat(lease.all("IP"), lease.all("IP6")); len(found) > 0 {
		return found[0]
	}
	return single("MAC", lease.text("MAC"))
}

// addressesOf returns a lease's IP addresses, or its MAC address if it has none.
func addressesOf(lease node) []string {
	var addresses []string
	for _, key := range []string{"IP", "IP6", "IP6_GLOBAL", "IP6_ULA"} {
		if address, err := netip.ParseAddr(lease.text(key)); err == nil {
			addresses = append(addresses, address.String())
		}
	}
	if addresses == nil {
		return []string{lease.text("MAC")}
	}
	return addresses
}

func leases(lease node, address string) bool {
	return lease.text("MAC") == address || slices.Contains(addressesOf(lease), address)
}

// spell returns the attribute for an address, and its one spelling.
func spell(address string) (key, canonical string, err error) {
	if ip, err := netip.ParseAddr(address); err == nil && ip.Zone() == "" {
		if ip = ip.Unmap(); ip.Is4() {
			return "IP", ip.String(), nil
		}
		return "IP6", ip.String(), nil
	}
	if mac, err := net.ParseMAC(address); err == nil && len(mac) == 6 {
		return "MAC", mac.String(), nil
	}
	return "", "", diag.Errorf("%q is not an IP or MAC address", address)
}
