package oneform_test

import (
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/internal/opennebula/onefake"
	"github.com/oneform-go/oneform/pkg/oneform"
)

// useOpenNebula names a fake in config.yaml. The adapter's contract suite holds that fake to the real daemon.
func (r *rig) useOpenNebula() *onefake.Server {
	one := onefake.New(r.t)
	auth := filepath.Join(r.t.TempDir(), "one_auth")
	require.NoError(r.t, os.WriteFile(auth, []byte(one.Auth+"\n"), 0o600))
	require.NoError(r.t, os.MkdirAll(r.options.Home, 0o700))
	config := "one_xmlrpc: " + one.URL + "\none_auth: " + strconv.Quote(auth) + "\none_remotes: " + strconv.Quote(one.Remotes) + "\n"
	require.NoError(r.t, os.WriteFile(filepath.Join(r.options.Home, "config.yaml"), []byte(config), 0o600))
	r.Engine = r.open(r.options)
	return one
}

func TestObjectsLiveInOpenNebula(t *testing.T) {
	r := oneTool(t)
	one := r.useOpenNebula()
	r.edit("ansible/templates/cluster.j2", "    vn:\n", "    release: '{{ one.version }}'\n    vn:\n")
	var lost atomic.Bool
	one.SetFault(func(method string) onefake.Fault {
		if method == "one.vn.allocate" && lost.CompareAndSwap(false, true) {
			return onefake.LoseReply
		}
		return onefake.None
	})
	p, err := r.Create(t.Context(), r.request("oneform_hosts=2"), quick)
	require.Error(t, err)
	require.EqualValues(t, "CONFIGURING_ONE_FAILURE", p.State)
	p = r.must(r.Retry(t.Context(), name, quick))
	hosts := p.OneObjects.Hosts
	require.ElementsMatch(t, []string{
		"cluster edge (provision_1)", "datastore system (provision_1)", "vn private (provision_1)", "host " + hosts[0].Name, "host " + hosts[1].Name,
	}, one.Names())
	require.Equal(t, one.Objects(onefake.Host)[1].ID, hosts[1].ID)
	inventory, err := r.Inventory(t.Context(), name, oneform.ShowOptions{})
	require.NoError(t, err)
	for _, text := range []string{"private (provision_1)", "VN_MAD", onefake.Version, strconv.Itoa(one.Objects(onefake.Datastore)[0].ID)} {
		require.Contains(t, string(inventory.YAML()), text)
	}

	one.AddVM(hosts[0].ID, *p.OneObjects.Networks[0].ID)
	require.Equal(t, "10.0.0.11", r.lease(oneform.LeaseRequest{}).Address, "the VM has the first address")
	require.ElementsMatch(t, []string{"10.0.0.10", "10.0.0.11"}, one.Objects(onefake.Network)[0].Ranges[0].Used)

	p, err = r.remove(quick, hosts[0])
	require.ErrorContains(t, err, "vm-")
	require.Equal(t, oneform.Running, p.State)
	r.must(r.remove(quick, hosts[1]))
	require.NotContains(t, one.Names(), "host "+hosts[1].Name)

	_, err = r.Deprovision(t.Context(), name, quick)
	require.ErrorContains(t, err, "vm-")
	r.requireTracked(1)
	r.must(r.Retry(t.Context(), name, oneform.Run{Force: true}))
	require.Empty(t, one.Names())
	r.requireTracked(0)
}

func TestOpenNebulaRunsTheLinkedScripts(t *testing.T) {
	r := oneTool(t)
	one := r.useOpenNebula()
	b := r.useScripts()
	// OpenNebula gives a script no context.
	for _, script := range []string{"register_address_range", "unregister_address_range", "get_address", "allocate_address", "free_address"} {
		r.edit("ipam/"+script, "\nBOOK=", "\nBOOK='"+filepath.Join(b.dir, "book")+"' #")
	}
	report, err := r.SyncDrivers(r.driver)
	require.NoError(t, err)
	require.Len(t, report.Linked, 5)

	p := r.create("oneform_hosts=1", "oneform_public_ips=2")
	require.Len(t, one.Objects(onefake.Network)[0].Ranges, 2)
	require.Equal(t, "127.9.1.1", r.lease(oneform.LeaseRequest{Host: "n1"}).ExternalIP)
	r.must(r.RemoveIPs(t.Context(), name, []int{p.PublicIPs[1].ID}, quick))
	r.must(r.AddHosts(t.Context(), name, oneform.AddHostsRequest{Amount: 1}, quick))
	require.Equal(t, []string{"address", "assigned", "range"}, b.held())

	r.must(r.Deprovision(t.Context(), name, quick))
	require.Empty(t, b.held())
	require.Empty(t, one.Names())
}

func TestOpenNebulaIsCheckedBeforeAnythingIsCreated(t *testing.T) {
	r := oneTool(t)
	one := r.useOpenNebula()
	one.SetFault(func(string) onefake.Fault { return onefake.LoseRequest })
	p, err := r.Create(t.Context(), r.request(), quick)
	require.Error(t, err)
	require.Nil(t, p)

	one.SetFault(nil)
	r.edit("ansible/templates/cluster.j2", "node:", "front: {hosts: {f1: {ansible_host: '{{ one.frontend_ip }}'}}}\nnode:")
	_, err = r.Create(t.Context(), r.request(), oneform.Run{})
	require.ErrorContains(t, err, "front end", "a daemon on loopback does not make this machine the front end")
	require.Zero(t, r.cloud.Created())
}
