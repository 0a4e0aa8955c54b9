package ipam

import (
	"math"
	"net/netip"
	"strconv"
	"strings"

	"github.com/oneform-go/oneform/pkg/diag"
)

// macPrefix starts the MACs of a range that gives none, as in OpenNebula.
const macPrefix = 0x0200 << 32

// layout is a range as numbers. Each index below size has one address in every lane.
type layout struct {
	size  uint64
	mac   uint64
	lanes []lane
}

// lane is one run of addresses.
type lane struct {
	// element names the address in a request.
	element string
	// first is invalid in the lane of MACs.
	first netip.Addr
	// fromMAC says that first is a /64 prefix, which each MAC completes.
	fromMAC bool
}

// layout checks r. Its faults quote no value, since one may be sensitive.
func (r Range) layout() (l layout, faults diag.List) {
	kind := strings.ToUpper(strings.TrimSpace(r["TYPE"]))
	add := func(attribute string, next lane, example string) {
		ip, ok := parseIP(r[attribute])
		if !ok || ip.Is4() != (attribute == "IP") {
			faults = append(faults, diag.Errorf("%s is missing or is not an address of the kind that the type %s needs", attribute, kind).
				Fix("write it like %s, with no prefix length", example))
			return
		}
		next.first = ip
		l.lanes = append(l.lanes, next)
	}
	switch kind {
	case "IP4", "IP4_6", "IP4_6_STATIC":
		add("IP", lane{element: "IP"}, "10.0.0.10")
	case "IP6", "IP6_STATIC":
	case "ETHER":
		l.lanes = []lane{{element: "MAC"}}
	default:
		return l, diag.List{diag.Errorf("TYPE is missing or unknown").Fix("use IP4, IP6, IP6_STATIC, IP4_6, IP4_6_STATIC or ETHER")}
	}
	switch kind {
	case "IP6_STATIC", "IP4_6_STATIC":
		add("IP6", lane{element: "IP6"}, "2001:db8::10")
	case "IP6", "IP4_6":
		if r["GLOBAL_PREFIX"] != "" {
			add("GLOBAL_PREFIX", lane{element: "IP6_GLOBAL", fromMAC: true}, "2001:db8::")
		}
		if r["ULA_PREFIX"] != "" {
			add("ULA_PREFIX", lane{element: "IP6_ULA", fromMAC: true}, "fd00:1::")
		}
		if r["GLOBAL_PREFIX"]+r["ULA_PREFIX"] == "" && r["IP6"] != "" {
			faults = append(faults, diag.Errorf("the type %s takes its addresses from a prefix, not from IP6", kind).
				Fix("use the type %s_STATIC, or give GLOBAL_PREFIX or ULA_PREFIX", kind))
		}
		if len(l.lanes) == 0 {
			l.lanes = []lane{{element: "IP6_LINK", first: join(0xfe80<<48, 0), fromMAC: true}}
		}
	}

	var ok bool
	if l.mac, ok = r.firstMAC(); !ok {
		faults = append(faults, diag.Errorf("MAC is not a MAC address").Fix("write it like 02:00:0a:00:00:0a, in quotes"))
	}
	if l.size, ok = r.size(kind); !ok {
		faults = append(faults, badSize())
	}
	if faults == nil && !l.fits() {
		faults = append(faults, diag.Errorf("the range runs past the last address").Fix("lower its SIZE"))
	}
	return l, faults
}

func badSize() diag.Diagnostic {
	return diag.Errorf("SIZE is missing or is not a count").Fix("give the number of addresses, such as 100")
}

// firstMAC is never random, as OpenNebula's can be: a range must give the same addresses at every run.
func (r Range) firstMAC() (uint64, bool) {
	if r["MAC"] != "" {
		return parseMAC(r["MAC"])
	}
	if ip, ok := parseIP(r["IP"]); ok && ip.Is4() {
		_, low := halves(ip)
		return macPrefix | low&math.MaxUint32, true
	}
	return macPrefix | 1, true
}

// size is SIZE. An IP6_STATIC range without one runs to the end of its prefix, or of its /64.
func (r Range) size(kind string) (uint64, bool) {
	if kind != "IP6_STATIC" || r["SIZE"] != "" {
		size, err := strconv.ParseUint(strings.TrimSpace(r["SIZE"]), 10, 64)
		return size, err == nil && size > 0
	}
	length, err := strconv.ParseUint(strings.TrimSpace(r["PREFIX_LENGTH"]), 10, 8)
	if err != nil || length > 128 {
		return 0, false
	}
	first, _ := parseIP(r["IP6"])
	_, low := halves(first)
	after := ^low & (math.MaxUint64 >> (max(length, 64) - 64))
	return min(after, math.MaxUint64-1) + 1, true
}

// fits reports whether no lane wraps around. OpenNebula counts in a MAC's low 32 bits.
func (l layout) fits() bool {
	for _, lane := range l.lanes {
		if lane.fromMAC || !lane.first.IsValid() {
			if l.size-1 > math.MaxUint32-l.mac&math.MaxUint32 {
				return false
			}
		} else if _, ok := advance(lane.first, l.size-1); !ok {
			return false
		}
	}
	return true
}

// at returns the canonical address of every lane.
func (l layout) at(index uint64) []string {
	addresses := make([]string, len(l.lanes))
	for i, lane := range l.lanes {
		switch {
		case !lane.first.IsValid():
			addresses[i] = formatMAC(l.mac + index)
		case lane.fromMAC:
			prefix, _ := halves(lane.first)
			addresses[i] = join(prefix, eui64(l.mac+index)).String()
		default:
			ip, _ := advance(lane.first, index)
			addresses[i] = ip.String()
		}
	}
	return addresses
}

// index undoes at. Each lane's low bits give the only index that could match.
func (l layout) index(address string) (uint64, bool) {
	address, err := Canonical(address)
	if err != nil {
		return 0, false
	}
	ip, _ := parseIP(address)
	_, low := halves(ip)
	for i, lane := range l.lanes {
		_, start := halves(lane.first)
		index := low - start
		if lane.fromMAC {
			index = macOf(low) - l.mac
		} else if !lane.first.IsValid() {
			mac, _ := parseMAC(address)
			index = mac - l.mac
		}
		if index < l.size && l.at(index)[i] == address {
			return index, true
		}
	}
	return 0, false
}
