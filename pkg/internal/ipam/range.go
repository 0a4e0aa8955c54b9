// Package ipam hands out addresses: from a range itself, or through a driver's
// five ipam/ scripts, with OpenNebula's protocol. It keeps no record of its own.
package ipam

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/oneform-go/oneform/pkg/diag"
)

// Range is an address range, OpenNebula's AR, with upper-case keys.
type Range map[string]string

// RangesOf returns the ranges of a network's template, without those of size 0.
// Its `ar` is one map or a list of maps, with keys in any case. A Scripted range
// needs no more than a size, since its script chooses the addresses.
func RangesOf(template json.RawMessage) ([]Range, error) {
	if len(template) == 0 {
		return nil, nil
	}
	var network map[string]any
	decoder := json.NewDecoder(bytes.NewReader(template))
	decoder.UseNumber()
	if decoder.Decode(&network) != nil {
		return nil, diag.Errorf("the network's template is not a map").Fix("give it keys such as vn_mad and ar")
	}
	var entries []any
	for _, key := range slices.Sorted(maps.Keys(network)) {
		if !strings.EqualFold(key, "ar") || network[key] == nil {
			continue
		}
		if list, ok := network[key].([]any); ok {
			entries = append(entries, list...)
		} else {
			entries = append(entries, network[key])
		}
	}
	var ranges []Range
	var faults diag.List
	for i, entry := range entries {
		r, found := readRange(entry)
		size, err := strconv.ParseUint(strings.TrimSpace(r["SIZE"]), 10, 64)
		switch {
		case len(found) > 0:
		case len(r) == 0 || err == nil && size == 0:
			continue
		case !r.Scripted():
			_, found = r.layout()
		case err != nil:
			found = diag.List{badSize()}
		}
		for _, fault := range found {
			fault.Summary = fmt.Sprintf("address range %d: %s", i+1, fault.Summary)
			faults = append(faults, fault)
		}
		ranges = append(ranges, r)
	}
	if len(faults) > 0 {
		return nil, faults
	}
	return ranges, nil
}

func readRange(entry any) (Range, diag.List) {
	attributes, ok := entry.(map[string]any)
	if !ok {
		return nil, diag.List{diag.Errorf("it is not a map").Fix("write it like {type: IP4, ip: 10.0.0.10, size: 100}")}
	}
	r := Range{}
	var faults diag.List
	for _, key := range slices.Sorted(maps.Keys(attributes)) {
		name := strings.ToUpper(key)
		if _, repeated := r[name]; repeated {
			faults = append(faults, diag.Errorf("it has %s twice, in different case", name).Fix("keep one"))
		}
		switch value := attributes[key].(type) {
		case nil:
		case string, json.Number, bool:
			r[name] = fmt.Sprint(value)
		default:
			faults = append(faults, diag.Errorf("%s is a list or a map", name).Fix("write it as one text"))
		}
	}
	return r, append(faults, r.checkText()...)
}

// Scripted reports whether the range names an IPAM driver other than the built-in one.
func (r Range) Scripted() bool { return r["IPAM_MAD"] != "" && r["IPAM_MAD"] != "internal" }

// External returns the address by which the world knows a public range: its
// EXTERNAL_IP as the script spelled it, or else its first address.
func (r Range) External() string {
	first, _ := FirstFree(r, nil)
	return cmp.Or(r["EXTERNAL_IP"], first, r["IP"])
}

// Contains reports whether address, in any spelling, is one of the range's.
func (r Range) Contains(address string) bool { return r.Addresses(address) != nil }

// Addresses returns the addresses that are leased together with this one, itself
// included, or nil if the range lacks it. A dual-stack range has several. The
// first is the one that FirstFree and Get return, so record a lease under that.
func (r Range) Addresses(address string) []string {
	l, faults := r.layout()
	if index, ok := l.index(address); ok && faults == nil {
		return l.at(index)
	}
	return nil
}

// FirstFree returns the lowest address of r that is free, with all that are
// leased together with it. It takes time in proportion to the addresses in use,
// whatever the range's size. used gets canonical addresses, and may be nil. The
// caller must keep others from allocating until it has recorded the result.
func FirstFree(r Range, used func(address string) bool) (string, bool) {
	l, faults := r.layout()
	if faults != nil {
		return "", false
	}
	for index := range l.size {
		if addresses := l.at(index); used == nil || !slices.ContainsFunc(addresses, used) {
			return addresses[0], true
		}
	}
	return "", false
}
