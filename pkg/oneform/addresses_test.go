package oneform_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/oneform"
)

// book is where testdata/network-script.sh keeps what it has allocated.
type book struct {
	t   *testing.T
	dir string
}

func (r *rig) useScripts() book {
	b := book{r.t, r.t.TempDir()}
	require.NoError(r.t, os.Mkdir(filepath.Join(b.dir, "book"), 0o700))
	script, err := os.ReadFile("testdata/network-script.sh")
	require.NoError(r.t, err)
	for _, file := range []string{
		"ipam/register_address_range", "ipam/unregister_address_range", "ipam/get_address", "ipam/allocate_address", "ipam/free_address",
		"elastic/assign", "elastic/unassign",
	} {
		r.write(file, string(script))
	}
	r.edit("ansible/templates/cluster.j2", "user_inputs:\n", `user_inputs:
  - {name: book, type: string, default: `+strconv.Quote(filepath.Join(b.dir, "book"))+`}
  - {name: oneform_public_ips, type: number, default: 0, match: {type: number, values: {max: 5}}}
`)
	r.edit("ansible/templates/cluster.j2", "    vn:\n", "    vn:\n      public: {template: {vn_mad: elastic, bridge: br0}}\n")
	return b
}

// held returns the kinds of thing that exist at the provider.
func (b book) held() []string {
	entries, err := os.ReadDir(filepath.Join(b.dir, "book"))
	require.NoError(b.t, err)
	kinds := []string{}
	for _, entry := range entries {
		kind, _, _ := strings.Cut(entry.Name(), "-")
		kinds = append(kinds, kind)
	}
	return kinds
}

// calls returns the calls so far.
func (b book) calls() []string {
	text, _ := os.ReadFile(filepath.Join(b.dir, "calls"))
	return strings.Fields(string(text))
}

// before makes a script run some shell first; "" stops that.
func (b book) before(script, shell string) {
	require.NoError(b.t, os.WriteFile(filepath.Join(b.dir, "before-"+script), []byte("#!/bin/sh\ncd '"+b.dir+"'\n"+shell+"\n"), 0o700))
}

func (r *rig) lease(request oneform.LeaseRequest) *oneform.Lease {
	r.t.Helper()
	lease, err := r.Lease(r.t.Context(), name, request, quick)
	require.NoError(r.t, err)
	return lease
}

func TestPublicAddressesFromCreateToDeprovision(t *testing.T) {
	r := oneTool(t)
	b := r.useScripts()
	p := r.create("oneform_hosts=2", "oneform_public_ips=1")
	hosts := p.OneObjects.Hosts
	require.JSONEq(t, `{"vn_mad": "elastic", "bridge": "br0", "ar": [{"ar_id": 0, "ipam": "fleet", "ip": "127.9.1.1", "size": 1}]}`, string(p.OneObjects.Networks[0].Template))

	_, err := r.AddIPs(t.Context(), name, 5, quick)
	require.ErrorContains(t, err, "oneform_public_ips")
	p = r.must(r.AddIPs(t.Context(), name, 2, quick))
	require.JSONEq(t, "3", string(p.UserInputsValues["oneform_public_ips"]))

	want := &oneform.Lease{Network: "public", Address: "10.9.1.1", ExternalIP: "127.9.1.1", HostID: &hosts[0].ID, Status: "active"}
	require.Equal(t, want, r.lease(oneform.LeaseRequest{Host: "n1"}))
	require.Equal(t, want, r.lease(oneform.LeaseRequest{Host: hosts[0].Name, Address: "127.9.1.1"}), "assigning twice converges")
	_, err = r.Lease(t.Context(), name, oneform.LeaseRequest{Host: "n2", Address: "127.9.1.1"}, quick)
	require.ErrorContains(t, err, "is assigned to host")
	r.lease(oneform.LeaseRequest{Host: "n2", Address: "127.9.3.1"})

	_, err = r.RemoveIPs(t.Context(), name, []int{0, 1}, quick)
	require.ErrorContains(t, err, "127.9.1.1 is leased")
	require.Len(t, r.must(r.RemoveIPs(t.Context(), name, []int{1}, quick)).PublicIPs, 2)

	p = r.must(r.remove(quick, hosts[0]))
	require.Nil(t, p.Leases[0].HostID)
	require.Equal(t, []string{"address", "address", "assigned", "range", "range"}, b.held())
	r.must(r.Release(t.Context(), name, oneform.ReleaseRequest{Address: "127.9.1.1"}, quick))

	before := len(b.calls())
	p = r.must(r.Deprovision(t.Context(), name, quick))
	require.Equal(t, []string{"unassign", "free_address", "unregister_address_range", "unregister_address_range"}, b.calls()[before:])
	require.Empty(t, b.held())
	require.Empty(t, p.PublicIPs)
}

func TestPublicAddressesWithoutScriptsAreRefusedBeforeApply(t *testing.T) {
	r := oneTool(t)
	r.useScripts()
	require.NoError(t, os.RemoveAll(filepath.Join(r.driver, "ipam")))
	_, err := r.Create(t.Context(), r.request("oneform_public_ips=1"), quick)
	require.ErrorContains(t, err, "no ipam/ scripts")
	require.Zero(t, r.cloud.Created())
}

func TestConcurrentLeasesNeverShareAnAddress(t *testing.T) {
	r := oneTool(t)
	r.edit("ansible/templates/cluster.j2", "{type: IP4, ip: 10.0.0.10, size: 3}", `[{type: IP4, ip: 10.0.0.255, size: 2}, {type: IP6_STATIC, ip6: "fd00::ffff", prefix_length: 64, size: 2}]`)
	r.create("oneform_hosts=0")
	addresses := make([]string, 5)
	var callers sync.WaitGroup
	for i := range addresses {
		callers.Go(func() {
			if lease, err := r.Lease(t.Context(), name, oneform.LeaseRequest{}, quick); err == nil {
				addresses[i] = lease.Address
			} else if strings.Contains(err.Error(), "no free address") {
				addresses[i] = "full"
			}
		})
	}
	callers.Wait()
	require.ElementsMatch(t, []string{"10.0.0.255", "10.0.1.0", "fd00::ffff", "fd00::1:0", "full"}, addresses)

	r.must(r.Release(t.Context(), name, oneform.ReleaseRequest{Address: "FD00:0::1:0"}, quick))
	for address, refusal := range map[string]string{"10.0.1.0": "leased already", "10.0.1.1": "no range", "nonsense": "no range"} {
		_, err := r.Lease(t.Context(), name, oneform.LeaseRequest{Address: address}, quick)
		require.ErrorContains(t, err, refusal)
	}
	require.Equal(t, "fd00::1:0", r.lease(oneform.LeaseRequest{Network: "private", Address: "fd00::1:0"}).Address)
}

func TestFailedAllocationIsUndoneAndFailedReleaseStaysListed(t *testing.T) {
	r := oneTool(t)
	b := r.useScripts()
	r.edit("ansible/templates/cluster.j2", "{type: IP4, ip: 10.0.0.10, size: 3}", "{ipam_mad: fleet, size: 4}")
	r.create("oneform_hosts=1", "oneform_public_ips=1")
	require.Equal(t, "10.9.1.1", r.lease(oneform.LeaseRequest{Network: "private"}).Address)
	held := b.held()

	b.before("register_address_range", `[ "$(grep -c ^register calls)" -lt 4 ] || { echo out of addresses >&2; exit 1; }`)
	p, err := r.AddIPs(t.Context(), name, 3, quick)
	require.ErrorContains(t, err, "out of addresses")
	require.Len(t, p.PublicIPs, 1)
	require.Equal(t, held, b.held())

	for _, region := range []string{"south", "north"} {
		_, err = r.UpdateProvider(t.Context(), name, oneform.ProviderRequest{Inputs: vars("region=" + region)})
		require.NoError(t, err)
		if region == "south" {
			_, err = r.RemoveIPs(t.Context(), name, []int{0}, quick)
			require.ErrorContains(t, err, "connection values have changed")
		}
	}

	b.before("assign", "exit 1")
	_, err = r.Lease(t.Context(), name, oneform.LeaseRequest{Host: "n1"}, quick)
	require.ErrorContains(t, err, "elastic/assign")
	require.Equal(t, held, b.held())

	b.before("allocate_address", "echo someone has it >&2; exit 1")
	_, err = r.Lease(t.Context(), name, oneform.LeaseRequest{Address: "10.9.1.2"}, quick)
	require.ErrorContains(t, err, "someone has it")
	require.Equal(t, "allocate_address", b.calls()[len(b.calls())-1], "an address that was refused is not ours to free")

	b.before("unregister_address_range", "echo the API is down >&2; exit 1")
	p, err = r.RemoveIPs(t.Context(), name, []int{0}, quick)
	require.ErrorContains(t, err, "stays listed")
	require.Contains(t, p.PublicIPs[0].Error, "the API is down")
	require.Equal(t, "oneform provision retry 1", p.Next)
	p, err = r.Deprovision(t.Context(), name, quick)
	require.Error(t, err)
	require.EqualValues(t, "DEPROVISIONING_ONE_FAILURE", p.State)

	b.before("unregister_address_range", "")
	require.Equal(t, oneform.Done, r.must(r.Retry(t.Context(), name, quick)).State)
	require.Empty(t, b.held())
}

func TestAllocationsAreUndoneAfterACrash(t *testing.T) {
	r := oneTool(t)
	b := r.useScripts()
	r.create("oneform_hosts=1", "oneform_public_ips=1")

	// The script outlives us, and only its reply says which address it took.
	b.before("get_address", "while [ ! -e go ]; do sleep 0.02; done")
	child := r.start(job{Operation: "lease"})
	require.Eventually(t, func() bool { return b.calls()[len(b.calls())-1] == "get_address" }, 2*time.Minute, 20*time.Millisecond)
	require.NoError(t, child.Process.Kill())
	require.Error(t, child.Wait())
	require.NoError(t, os.WriteFile(filepath.Join(b.dir, "go"), nil, 0o600))
	require.Empty(t, r.must(r.Retry(t.Context(), name, quick)).Leases)
	require.Equal(t, []string{"range"}, b.held())

	for _, operation := range []string{"lease", "add-ip"} {
		for checkpoint, held := 1, b.held(); ; checkpoint++ {
			require.Error(t, r.start(job{Operation: operation, DieAt: checkpoint}).Wait())
			p := r.must(r.Retry(t.Context(), name, quick))
			require.Len(t, b.held(), len(p.PublicIPs)+2*len(p.Leases))
			if len(b.held()) != len(held) {
				break
			}
		}
	}
	require.Equal(t, []string{"address", "assigned", "range", "range", "range"}, b.held())
}

func TestScriptsRunOnlyWhenAsked(t *testing.T) {
	r := oneTool(t)
	b := r.useScripts()
	checks, err := r.TestDriver(t.Context(), r.driver, oneform.Inputs{})
	require.NoError(t, err)
	require.Empty(t, b.calls())
	scripts, err := r.TestScripts(t.Context(), r.driver, vars(r.connection()...))
	require.NoError(t, err)
	for _, check := range append(checks, scripts...) {
		require.True(t, check.OK, "%s: %v", check.Name, check.Diagnostics)
	}
	require.Len(t, b.calls(), 6)
	require.Empty(t, b.held())
}
