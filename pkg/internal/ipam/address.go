package ipam

import (
	"encoding/binary"
	"math/bits"
	"net"
	"net/netip"
	"strings"

	"github.com/oneform-go/oneform/pkg/diag"
)

// Canonical returns the one spelling of an IPv4, IPv6 or MAC address.
func Canonical(address string) (string, error) {
	if ip, ok := parseIP(address); ok {
		return ip.String(), nil
	}
	if mac, ok := parseMAC(address); ok {
		return formatMAC(mac), nil
	}
	return "", diag.Errorf("%.60q is not an address", address).Fix("write one like 192.0.2.10 or 2001:db8::10")
}

func parseIP(text string) (netip.Addr, bool) {
	ip, err := netip.ParseAddr(strings.TrimSpace(text))
	return ip.Unmap(), err == nil && ip.Zone() == ""
}

func parseMAC(text string) (uint64, bool) {
	mac, err := net.ParseMAC(strings.TrimSpace(text))
	if err != nil || len(mac) != 6 {
		return 0, false
	}
	return binary.BigEndian.Uint64(append([]byte{0, 0}, mac...)), true
}

func formatMAC(mac uint64) string {
	return net.HardwareAddr(binary.BigEndian.AppendUint64(nil, mac)[2:]).String()
}

// halves splits an address in two. An IPv4 address is in its mapped form.
func halves(ip netip.Addr) (high, low uint64) {
	b := ip.As16()
	return binary.BigEndian.Uint64(b[:8]), binary.BigEndian.Uint64(b[8:])
}

func join(high, low uint64) netip.Addr {
	var b [16]byte
	binary.BigEndian.PutUint64(b[:8], high)
	binary.BigEndian.PutUint64(b[8:], low)
	return netip.AddrFrom16(b).Unmap()
}

// advance returns the address n after ip, and false if its family has none.
func advance(ip netip.Addr, n uint64) (netip.Addr, bool) {
	high, low := halves(ip)
	low, carry := bits.Add64(low, n, 0)
	high, carry = bits.Add64(high, 0, carry)
	sum := join(high, low)
	return sum, carry == 0 && sum.Is4() == ip.Is4()
}

// eui64 is the interface half of the IPv6 address that a MAC gives (RFC 4291, appendix A).
func eui64(mac uint64) uint64 { return (mac>>24^0x020000)<<40 | 0xfffe<<24 | mac&0xffffff }

// macOf undoes eui64.
func macOf(id uint64) uint64 { return (id>>40^0x020000)<<24 | id&0xffffff }
