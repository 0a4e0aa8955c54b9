package onefake

import (
	"cmp"
	"fmt"
	"maps"
	"math/big"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// owner is who has an address: a VM, or the VNET of a reservation.
type owner struct {
	element string
	id      int
}

func onHold() owner { return owner{"VM", -1} }

type addressRange struct {
	attributes map[string]string
	leases     map[uint64]owner // by offset
}

// addRange gives the range the id after the last one, so ids are used again.
func (o *object) addRange(ar map[string]string) error {
	kind := strings.ToUpper(ar["TYPE"])
	wanted, known := map[string]string{"ETHER": "", "IP6": "", "IP4": "IP ", "IP4_6": "IP ", "IP6_STATIC": "IP6 ", "IP4_6_STATIC": "IP IP6 "}[kind]
	if !known {
		return fail("Unknown or missing address range TYPE.")
	}
	for _, key := range []string{"IP", "IP6"} {
		if !strings.Contains(wanted, key+" ") {
			delete(ar, key)
		} else if ip, err := netip.ParseAddr(ar[key]); err != nil || ip.Is4() != (key == "IP") {
			return fail("Wrong or empty %s attribute", key)
		}
	}
	if ar["IP6"] != "" {
		if ar["PREFIX_LENGTH"] == "" {
			return fail("Wrong or empty PREFIX_LENGTH")
		}
		ar["SIZE"] = cmp.Or(ar["SIZE"], strconv.FormatUint(1<<min(128-atoi(ar["PREFIX_LENGTH"]), 63), 10))
	}
	if _, err := strconv.ParseUint(ar["SIZE"], 10, 64); err != nil {
		return fail("Wrong SIZE for address range")
	}
	id := 0
	for _, r := range o.ranges {
		id = max(id, atoi(r.attributes["AR_ID"])+1)
	}
	mac := fmt.Sprintf("02:00:%02x:%02x:00:00", o.id%256, id%256)
	if ar["IP"] != "" {
		mac = net.HardwareAddr(append([]byte{2, 0}, bytesOf(ar["IP"])...)).String()
	}
	ar["AR_ID"], ar["MAC"], ar["SHARED"], ar["NEXT_INDEX"] = strconv.Itoa(id), cmp.Or(ar["MAC"], mac), "NO", "0"
	o.ranges = append(o.ranges, &addressRange{attributes: ar, leases: map[uint64]owner{}})
	return nil
}

// update replaces all but the attributes that never change.
func (r *addressRange) update(ar map[string]string) error {
	if r == nil {
		return fail("Address Range was not found.")
	}
	for _, key := range []string{"TYPE", "SHARED", "MAC", "IP", "IP6", "IPAM_MAD", "NEXT_INDEX", "IP_END", "USED_LEASES", "LEASES"} {
		if delete(ar, key); r.attributes[key] != "" {
			ar[key] = r.attributes[key]
		}
	}
	ar["SIZE"] = cmp.Or(ar["SIZE"], r.attributes["SIZE"])
	size, err := strconv.ParseUint(ar["SIZE"], 10, 64)
	if err != nil {
		return fail("Unable to read the SIZE attribute")
	}
	for i := range r.leases {
		if i >= size {
			return fail("New SIZE cannot be applied. There are used leases that would fall outside the range.")
		}
	}
	r.attributes = ar
	return nil
}

// fatalUpdate looks at the most common of the attributes that oned.conf has VMs inherit.
func (r *addressRange) fatalUpdate(ar map[string]string) bool {
	return slices.Contains(slices.Collect(maps.Values(r.leases)), onHold()) &&
		slices.ContainsFunc([]string{"GATEWAY", "DNS", "MTU", "EXTERNAL_IP"},
			func(key string) bool { return ar[key] != r.attributes[key] })
}

func (r *addressRange) size() uint64 {
	size, _ := strconv.ParseUint(r.attributes["SIZE"], 10, 64)
	return size
}

// bytesOf returns an IP or MAC address's bytes, or nil.
func bytesOf(address string) []byte {
	if ip, err := netip.ParseAddr(address); err == nil {
		return ip.AsSlice()
	}
	mac, _ := net.ParseMAC(address)
	return mac
}

// address returns the MAC, IP and IP6 at an offset, as far as the range has them.
func (r *addressRange) address(offset uint64) map[string]string {
	address := map[string]string{}
	for _, key := range []string{"MAC", "IP", "IP6"} {
		first := bytesOf(r.attributes[key])
		if first == nil {
			continue
		}
		n := new(big.Int).SetBytes(first)
		sum := n.Add(n, new(big.Int).SetUint64(offset)).FillBytes(make([]byte, 17))[17-len(first):]
		if ip, ok := netip.AddrFromSlice(sum); ok {
			address[key] = ip.String()
		} else {
			address[key] = net.HardwareAddr(sum).String()
		}
	}
	return address
}

// index returns the offset of the address that a request names, if it is in the range.
func (r *addressRange) index(request map[string]string) (uint64, bool) {
	for _, key := range []string{"MAC", "IP", "IP6"} {
		if given, first := bytesOf(request[key]), bytesOf(r.attributes[key]); given != nil && first != nil {
			n := new(big.Int).SetBytes(given)
			n.Sub(n, new(big.Int).SetBytes(first))
			return n.Uint64(), n.IsUint64() && n.Uint64() < r.size()
		}
	}
	return 0, false
}
