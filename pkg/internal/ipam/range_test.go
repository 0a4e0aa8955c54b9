package ipam_test

import (
	"flag"
	"fmt"
	"net/netip"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/ipam"
)

func TestMain(m *testing.M) {
	// A default: -rapid.seed on the command line is read later, and wins.
	if err := flag.Set("rapid.seed", "5"); err != nil {
		panic(err)
	}
	m.Run()
}

func TestRangesOf(t *testing.T) {
	one := []ipam.Range{{"TYPE": "ip4", "IP": "10.0.0.1", "SIZE": "3"}}
	for template, want := range map[string][]ipam.Range{
		``: nil, `null`: nil, `{"vn_mad": "elastic"}`: nil, `{"ar": null}`: nil, `{"ar": {}}`: nil, `{"ar": []}`: nil,
		`{"ar": {"type": "ip4", "ip": "10.0.0.1", "size": 3, "mac": null}}`:          one,
		`{"AR": [{"size": "0"}, {"Type": "ip4", "IP": "10.0.0.1", "size": "3"}]}`:    one,
		`{"ar": {"ipam_mad": "mine", "size": 18446744073709551615, "public": true}}`: {{"IPAM_MAD": "mine", "SIZE": "18446744073709551615", "PUBLIC": "true"}},
	} {
		got, err := ipam.RangesOf([]byte(template))
		assert.NoError(t, err, template)
		assert.Equal(t, want, got, template)
	}
}

func TestRangesOfReportsEveryFault(t *testing.T) {
	cases := [][2]string{
		{`"10.0.0.0/24"`, "it is not a map"},
		{`{"ip": "10.0.0.1", "size": 1}`, "TYPE is missing"},
		{`{"type": "IP4", "ip": "10.0.0.1/24", "size": 1}`, "IP is missing or is not"},
		{`{"type": "IP4", "ip": "::1", "size": 1}`, "IP is missing or is not"},
		{`{"type": "IP4", "ip": "10.0.0.1", "size": -1}`, "SIZE is missing"},
		{`{"type": "IP4", "ip": "255.255.255.250", "size": 7}`, "the range runs past"},
		{`{"type": "IP6_STATIC", "ip6": "ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff", "size": 2}`, "the range runs past"},
		{`{"type": "IP6_STATIC", "ip6": "fd00::1"}`, "SIZE is missing"},
		{`{"type": "IP6", "ip6": "fd00::1", "size": 2}`, "the type IP6 takes its addresses from a prefix"},
		{`{"type": "IP6", "mac": "02:00:ff:ff:ff:ff", "size": 2}`, "the range runs past"},
		{`{"type": "ETHER", "mac": "secret", "size": 2}`, "MAC is not"},
		{`{"ipam_mad": "mine"}`, "SIZE is missing"},
		{`{"size": 1, "SIZE": 2}`, "it has SIZE twice"},
		{`{"dns": ["a"]}`, "DNS is a list"},
		{`{"a><b": 1}`, `"A><B" is not a valid attribute name`},
		{`{"note": "secret\u0001"}`, "NOTE holds a control character"},
	}
	list := cases[0][0]
	for _, c := range cases[1:] {
		list += "," + c[0]
	}
	_, err := ipam.RangesOf([]byte(`{"ar": [` + list + `]}`))
	faults := diag.From(err)
	require.Len(t, faults, len(cases))
	for i, c := range cases {
		assert.Contains(t, faults[i].Summary, fmt.Sprintf("address range %d: %s", i+1, c[1]))
		assert.NotEmpty(t, faults[i].Remedy)
	}
	assert.NotContains(t, err.Error(), "secret")
}

func TestEveryType(t *testing.T) {
	for _, c := range []struct {
		r    ipam.Range
		want [][]string
	}{
		{ipam.Range{"TYPE": "IP4", "IP": "10.0.0.255", "SIZE": "2"}, [][]string{{"10.0.0.255"}, {"10.0.1.0"}}},
		{ipam.Range{"TYPE": "IP4", "IP": "255.255.255.255", "SIZE": "1"}, [][]string{{"255.255.255.255"}}},
		{ipam.Range{"TYPE": "IP6_STATIC", "IP6": "FD00::FFFF:FFFF:FFFF:FFFF", "SIZE": "2"}, [][]string{{"fd00::ffff:ffff:ffff:ffff"}, {"fd00:0:0:1::"}}},
		{ipam.Range{"TYPE": "IP6_STATIC", "IP6": "fd00::2", "PREFIX_LENGTH": "126"}, [][]string{{"fd00::2"}, {"fd00::3"}}},
		{ipam.Range{"TYPE": "IP6", "GLOBAL_PREFIX": "2001:db8::", "ULA_PREFIX": "fd00::", "MAC": "34:56:78:9A:BC:DE", "SIZE": "1"},
			[][]string{{"2001:db8::3656:78ff:fe9a:bcde", "fd00::3656:78ff:fe9a:bcde"}}},
		{ipam.Range{"TYPE": "IP6", "SIZE": "1"}, [][]string{{"fe80::ff:fe00:1"}}},
		{ipam.Range{"TYPE": "IP4_6", "IP": "10.255.255.255", "GLOBAL_PREFIX": "2001:db8::", "SIZE": "2"},
			[][]string{{"10.255.255.255", "2001:db8::aff:feff:ffff"}, {"11.0.0.0", "2001:db8::bff:fe00:0"}}},
		{ipam.Range{"TYPE": "IP4_6_STATIC", "IP": "10.0.0.1", "IP6": "fd00::a", "SIZE": "2"}, [][]string{{"10.0.0.1", "fd00::a"}, {"10.0.0.2", "fd00::b"}}},
		{ipam.Range{"TYPE": "ETHER", "MAC": "02:00:00:00:00:FF", "SIZE": "2"}, [][]string{{"02:00:00:00:00:ff"}, {"02:00:00:00:01:00"}}},
	} {
		used := map[string]bool{}
		var got [][]string
		for {
			address, ok := ipam.FirstFree(c.r, func(a string) bool { return used[a] })
			if !ok {
				break
			}
			together := c.r.Addresses(address)
			got = append(got, together)
			// Any one of a dual-stack lease's addresses takes them all.
			used[together[len(together)-1]] = true
			assert.Equal(t, together, c.r.Addresses(together[len(together)-1]))
		}
		assert.Equal(t, c.want, got)
		assert.Equal(t, c.want[0][0], c.r.External())
	}
}

func TestHugeRange(t *testing.T) {
	r := ipam.Range{"TYPE": "IP6_STATIC", "IP6": "2001:db8::1", "PREFIX_LENGTH": "48"}
	address, _ := ipam.FirstFree(r, func(a string) bool { return a == "2001:db8::1" })
	assert.Equal(t, "2001:db8::2", address)
	assert.True(t, r.Contains("2001:DB8:0:0:ffff:ffff:ffff:ffff"))
	for _, outside := range []string{"2001:db8::", "2001:db9::5", "0.0.0.5", "", "x"} {
		assert.False(t, r.Contains(outside), outside)
	}
}

func TestCanonical(t *testing.T) {
	for text, want := range map[string]string{
		"10.0.0.1\r\n": "10.0.0.1", "::ffff:10.0.0.1": "10.0.0.1", "2001:0DB8:0:0::1": "2001:db8::1", "02-00-0A-00-00-01": "02:00:0a:00:00:01",
		"010.0.0.1": "", "10.0.0.1/32": "", "fe80::1%eth0": "", "host": "", "": "",
	} {
		got, err := ipam.Canonical(text)
		assert.Equal(t, want, got)
		assert.Equal(t, want == "", err != nil, text)
	}
}

// Leases and releases on overlapping ranges of every type, against a set of the addresses that are out.
func TestNoAddressIsGivenTwice(t *testing.T) {
	anyRange := rapid.Custom(func(t *rapid.T) ipam.Range {
		near := func(text string) string {
			ip := netip.MustParseAddr(text)
			for range rapid.IntRange(0, 6).Draw(t, "offset") {
				ip = ip.Next()
			}
			return ip.StringExpanded()
		}
		r := ipam.Range{
			"TYPE": rapid.SampledFrom([]string{"IP4", "IP6", "IP6_STATIC", "IP4_6", "IP4_6_STATIC", "ETHER"}).Draw(t, "type"),
			"SIZE": strconv.Itoa(rapid.IntRange(1, 6).Draw(t, "size")),
			"IP":   near("10.255.255.252"), "IP6": near("fd00::aff:feff:fffc"), "ULA_PREFIX": "fd00::",
		}
		if rapid.Bool().Draw(t, "global") {
			r["GLOBAL_PREFIX"] = "2001:db8::"
		}
		return r
	})
	rapid.Check(t, func(t *rapid.T) {
		ranges := rapid.SliceOfN(anyRange, 1, 3).Draw(t, "ranges")
		out := map[string]bool{}
		var leases [][]string
		lease := func(r ipam.Range) bool {
			address, ok := ipam.FirstFree(r, func(a string) bool { return out[a] })
			if !ok {
				return false
			}
			together := r.Addresses(address)
			require.Equal(t, address, together[0])
			for _, a := range together {
				canonical, err := ipam.Canonical(a)
				require.NoError(t, err)
				require.False(t, out[canonical], "%s was given twice", a)
				out[canonical] = true
			}
			leases = append(leases, together)
			return true
		}
		t.Repeat(map[string]func(*rapid.T){
			"lease": func(t *rapid.T) { lease(rapid.SampledFrom(ranges).Draw(t, "range")) },
			"release": func(t *rapid.T) {
				if len(leases) > 0 {
					i := rapid.IntRange(0, len(leases)-1).Draw(t, "lease")
					for _, a := range leases[i] {
						delete(out, a)
					}
					leases = append(leases[:i], leases[i+1:]...)
				}
			},
		})
		clear(out)
		count := 0
		for lease(ranges[0]) {
			count++
		}
		require.Equal(t, ranges[0]["SIZE"], strconv.Itoa(count))
	})
}
