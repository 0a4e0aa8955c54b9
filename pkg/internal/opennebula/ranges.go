package opennebula

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/oneform-go/oneform/pkg/diag"
)

const (
	// tokenKey identifies a range from AddRange, and declaredKey one from a network's template.
	tokenKey    = "ONEFORM_TOKEN"
	declaredKey = "ONEFORM_KEY"
	// pendingKey holds, in a network's template, the request for a range that is
	// being added. The daemon replaces a request with the IPAM script's reply,
	// which need not repeat our attributes, so we put them back afterwards; this
	// is how a later run knows to, if we stop in between.
	pendingKey = "ONEFORM_PENDING"
)

// Range is an address range. The daemon gives the id of its last range to the
// next one once that is removed, so only ONEFORM_TOKEN names a range for good.
type Range struct {
	ID         int
	Attributes map[string]string // upper-case keys
	Used       []string          // the addresses that are leased or held
	Held       []string          // those of them that are held
}

// Ranges lists a network's ranges. It waits for one that the daemon is still
// adding, so what it does not list after a crash does not exist.
func (c *Client) Ranges(ctx context.Context, network int) ([]Range, error) {
	vn, err := c.quietNetwork(ctx, network)
	if err != nil {
		return nil, err
	}
	ranges := rangesOf(vn)
	claim(vn.child("TEMPLATE/"+pendingKey).values(), ranges)
	return ranges, nil
}

// AddRange adds a range, unless the network has one with ar's ONEFORM_TOKEN,
// and returns it. With IPAM_MAD, the daemon runs register_address_range.
func (c *Client) AddRange(ctx context.Context, network int, ar map[string]string) (Range, error) {
	var faults diag.List
	fields := map[string]any{}
	for key, value := range ar {
		fields[key] = value
	}
	if ar = (converter{"the address range", &faults}).fields("", fields); ar[tokenKey] == "" {
		faults = append(faults, diag.Errorf("the address range has no %s", tokenKey))
	}
	if faults.HasErrors() {
		return Range{}, faults
	}
	r, err := c.addRange(ctx, network, tokenKey, ar)
	return r, within(fmt.Sprintf("adding a range to network %d", network), err)
}

// addRange adds ar unless a range has the same value under key.
func (c *Client) addRange(ctx context.Context, id int, key string, ar map[string]string) (Range, error) {
	same := func(r Range) bool { return r.Attributes[key] == ar[key] }
	ranges, err := c.settle(ctx, id)
	if err != nil {
		return Range{}, err
	}
	if i := slices.IndexFunc(ranges, same); i >= 0 {
		return ranges[i], nil
	}
	scripted := ar["IPAM_MAD"] != "" && ar["IPAM_MAD"] != "internal"
	if scripted || key == tokenKey {
		last := -1
		for _, r := range ranges {
			last = max(last, r.ID)
		}
		pending := map[string]string{key: ar[key], "IPAM_MAD": ar["IPAM_MAD"], "AR_ID": strconv.Itoa(last + 1)}
		if err := c.do(ctx, "vn.update", id, document(vector(pendingKey, pending)), merge); err != nil {
			return Range{}, err
		}
	}
	failure := c.do(ctx, "vn.add_ar", id, document(vector("AR", ar)))
	if failure != nil && !refused(failure) {
		return Range{}, failure
	}
	ranges, err = c.settle(ctx, id)
	switch i := slices.IndexFunc(ranges, same); {
	case failure != nil && scripted:
		return Range{}, diag.Errorf("%v", failure).Fix("OpenNebula runs the IPAM scripts of %q from remotes/ipam/, where `oneform driver sync` links them, "+
			"and only if IPAM_MAD in oned.conf lists that name after -i", ar["IPAM_MAD"])
	case failure != nil:
		return Range{}, failure
	case err != nil:
		return Range{}, err
	case i < 0:
		return Range{}, diag.Errorf("OpenNebula accepted the range, but it cannot be told from the others").Fix("look at `onevnet show %d` before you retry", id)
	default:
		return ranges[i], nil
	}
}

// settle finishes the adding of a range, if one is pending, and lists them all.
func (c *Client) settle(ctx context.Context, id int) ([]Range, error) {
	vn, err := c.quietNetwork(ctx, id)
	if err != nil {
		return nil, err
	}
	ranges, pending := rangesOf(vn), vn.child("TEMPLATE/"+pendingKey).values()
	if len(pending) == 0 {
		return ranges, nil
	}
	if claimed := claim(pending, ranges); claimed != nil {
		if err := c.updateRange(ctx, id, claimed.Attributes); err != nil {
			return nil, err
		}
	}
	// Merging a vector without values removes the attribute.
	return ranges, c.do(ctx, "vn.update", id, "<TEMPLATE><"+pendingKey+"><NONE/></"+pendingKey+"></TEMPLATE>", merge)
}

// claim gives the pending request's identity to the range that it made, and
// returns that range if it lacked it. That range has the id that was next,
// comes from the same scripts and has no identity of its own.
func claim(pending map[string]string, ranges []Range) *Range {
	for i, r := range ranges {
		a := r.Attributes
		if strconv.Itoa(r.ID) != pending["AR_ID"] || a[tokenKey] != "" || a[declaredKey] != "" || a["IPAM_MAD"] == "" {
			continue
		}
		if pending["IPAM_MAD"] != "" && a["IPAM_MAD"] != pending["IPAM_MAD"] {
			continue
		}
		for _, key := range []string{tokenKey, declaredKey} {
			if pending[key] != "" {
				a[key] = pending[key]
			}
		}
		return &ranges[i]
	}
	return nil
}

func (c *Client) updateRange(ctx context.Context, id int, attributes map[string]string) error {
	return c.do(ctx, "vn.update_ar", id, document(vector("AR", attributes)))
}

// ensureRanges adds and updates the ranges that a network's template declares.
func (c *Client) ensureRanges(ctx context.Context, vn node, declared []map[string]string) error {
	ranges := rangesOf(vn)
	for _, ar := range declared {
		var r Range
		if i := slices.IndexFunc(ranges, func(r Range) bool { return r.Attributes[declaredKey] == ar[declaredKey] }); i >= 0 {
			r = ranges[i]
		} else {
			var err error
			if r, err = c.addRange(ctx, vn.id(), declaredKey, ar); err != nil {
				return err
			}
		}
		// What an IPAM script answered is not the template's to overrule.
		if mad := r.Attributes["IPAM_MAD"]; mad != "" && mad != "internal" {
			continue
		}
		next := maps.Clone(r.Attributes)
		for name := range strings.SplitSeq(next["ONEFORM_ATTRIBUTES"], ",") {
			delete(next, name)
		}
		maps.Copy(next, ar)
		for _, fixed := range []string{"TYPE", "IP", "IP6", "MAC", "SHARED"} {
			if delete(next, fixed); r.Attributes[fixed] != "" {
				next[fixed] = r.Attributes[fixed]
			}
		}
		if maps.Equal(next, r.Attributes) {
			continue
		}
		// OpenNebula 7.4.0 passes a range's new settings on to its VMs, takes a
		// hold for one of them, and dies of a segmentation fault.
		if len(r.Held) > 0 && !maps.Equal(settingsOf(next), settingsOf(r.Attributes)) {
			return diag.Errorf("range %d has addresses on hold (%s), and changing more than its size then crashes OpenNebula", r.ID, enumerate(r.Held)).
				Fix("release them and retry, or undo the change")
		}
		if err := c.updateRange(ctx, vn.id(), next); err != nil {
			return err
		}
	}
	return nil
}

// settingsOf returns the attributes of a range that its VMs may inherit.
func settingsOf(attributes map[string]string) map[string]string {
	settings := maps.Clone(attributes)
	maps.DeleteFunc(settings, func(key, _ string) bool { return key == "SIZE" || strings.HasPrefix(key, "ONEFORM_") })
	return settings
}

// RemoveRange removes a range, for which the daemon runs its
// unregister_address_range. It refuses one with addresses in use; force
// releases the held ones and deletes the VMs that lease the others. A range or
// network that is gone is no error.
func (c *Client) RemoveRange(ctx context.Context, network, id int, force bool) error {
	if _, err := c.settle(ctx, network); err != nil {
		return unlessMissing(err)
	}
	vn, err := c.fetch(ctx, "vn.info", network)
	if err != nil {
		return unlessMissing(err)
	}
	r := &removal{Client: c, force: force}
	for _, ar := range vn.all("AR_POOL/AR") {
		if ar.number("AR_ID") == id {
			r.addRange(vn, ar)
		}
	}
	if err := r.check(ctx); err != nil {
		return err
	}
	return r.run(ctx)
}

func rangesOf(vn node) []Range {
	var ranges []Range
	for _, ar := range vn.all("AR_POOL/AR") {
		r := Range{ID: ar.number("AR_ID"), Attributes: ar.values()}
		delete(r.Attributes, "LEASES")
		delete(r.Attributes, "USED_LEASES")
		for _, lease := range ar.all("LEASES/LEASE") {
			r.Used = append(r.Used, addressesOf(lease)...)
			if held(lease) {
				r.Held = append(r.Held, addressesOf(lease)...)
			}
		}
		ranges = append(ranges, r)
	}
	return ranges
}
