package opennebula

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/diag"
)

func nic(network *int) string { return fmt.Sprintf("NIC = [ NETWORK_ID = %d ]\n", *network) }

func TestPruneGoesInReverse(t *testing.T) {
	contract(t, func(t *testing.T, r *rig) {
		set := r.ensure(r.set())
		require.NoError(t, r.Hold(r.ctx, *set.Networks[0].ID, "127.200.0.10"))
		var calls []string
		client := r.watched(func(method string) error {
			if strings.HasSuffix(method, ".delete") || method == "one.host.status" {
				calls = append(calls, strings.TrimPrefix(method, "one."))
			}
			return nil
		})
		require.NoError(t, client.Prune(r.ctx, Set{Mark: r.mark}, false))
		assert.Equal(t, []string{"host.status", "host.status", "host.delete", "host.delete", "vn.delete", "datastore.delete", "datastore.delete", "cluster.delete"}, calls)
		assert.Empty(t, r.names())
	})
}

func TestPruneNamesWhatIsInTheWay(t *testing.T) {
	contract(t, func(t *testing.T, r *rig) {
		set := r.ensure(r.set())
		running, waiting := r.addVM("web", ""), r.addVM("db", nic(set.Networks[0].ID))
		r.deploy(running, set, 0)
		disk := r.addImage(r.mark.Token, *set.Datastores[1].ID)

		all := Set{Mark: r.mark}
		err := r.Prune(r.ctx, all, false)
		assert.Len(t, diag.From(err), 4)
		assert.ErrorContains(t, err, fmt.Sprintf(`%q holds VM %d "web"`, r.address(1), running))
		assert.ErrorContains(t, err, fmt.Sprintf(`%q holds VM %d "web"`, r.full("system"), running))
		assert.ErrorContains(t, err, fmt.Sprintf(`%q holds VM %d "db"`, r.full("private"), waiting))
		assert.ErrorContains(t, err, fmt.Sprintf(`%q holds image %d %q`, r.full("images"), disk, r.mark.Token))
		assert.Equal(t, err, r.CheckPrune(r.ctx, all, false))
		require.NoError(t, r.CheckPrune(r.ctx, all, true))
		assert.Equal(t, r.allNames(), r.names())
		assert.NotEqual(t, hostDisabled, r.info(host, *set.Hosts[1].ID).number("STATE"))

		set.Hosts = set.Hosts[:1]
		require.NoError(t, r.Prune(r.ctx, set, false), "the other host is empty")
		assert.Equal(t, r.allNames()[:5], r.names())

		require.NoError(t, r.Prune(r.ctx, all, true))
		assert.Empty(t, r.names())
		assert.Equal(t, []int{vmDone, vmDone}, []int{r.info(vm, running).number("STATE"), r.info(vm, waiting).number("STATE")})
		assert.True(t, missing(r.do(r.ctx, "image.info", disk)))
	})
}

func TestPruneSeesAVMThatArrivesLate(t *testing.T) {
	contract(t, func(t *testing.T, r *rig) {
		set := r.ensure(r.set())
		late, placed := r.addVM("late", ""), false
		client := r.watched(func(method string) error {
			if method == "one.host.status" && !placed {
				r.deploy(late, set, 0)
				placed = true
			}
			return nil
		})
		assert.ErrorContains(t, client.Prune(r.ctx, Set{Mark: r.mark}, false), `"late"`)
		assert.Equal(t, r.allNames(), r.names())
		for _, h := range set.Hosts {
			assert.NotEqual(t, hostDisabled, r.info(host, *h.ID).number("STATE"))
		}
	})
}

func TestPruneSparesWhatIsNotOurs(t *testing.T) {
	contract(t, func(t *testing.T, r *rig) {
		set, all := r.ensure(r.set()), Set{Mark: r.mark}
		guest := r.foreign(host, r.address(9), "dummy", "dummy", *set.Cluster.ID)
		shared := r.foreign(datastore, "NAME = shared-"+r.mark.Token+"\nTYPE = SYSTEM_DS\nTM_MAD = dummy\n", *set.Cluster.ID)
		disk := r.addImage(r.mark.Token, *set.Datastores[1].ID)
		user := r.addVM("elsewhere", fmt.Sprintf("DISK = [ IMAGE_ID = %d ]\n", disk))
		// A reservation inherits our mark.
		reservation, err := r.call(r.ctx, "vn.reserve", *set.Networks[0].ID, "NAME = mine-"+r.mark.Token+"\nSIZE = 2\n")
		require.NoError(t, err)
		reserved := parent("", single("ID", reservation)).id()
		require.Equal(t, r.mark.Token, r.info(network, reserved).text("TEMPLATE/ONEFORM/ONEFORM_TOKEN"))
		require.NoError(t, r.Prune(r.ctx, set, true))

		assert.ErrorContains(t, r.Prune(r.ctx, all, false), fmt.Sprintf(`not this provision's: datastore %d "shared-`, shared))
		err = r.Prune(r.ctx, all, true)
		assert.Len(t, diag.From(err), 2)
		assert.ErrorContains(t, err, "lends addresses to the reservation in network "+reservation)
		assert.ErrorContains(t, err, fmt.Sprintf(`is used outside this provision by VM %d "elsewhere"`, user))
		assert.Equal(t, append(r.allNames(), r.address(9)), r.names())

		r.discard(vm, user)
		_, err = r.idleNetwork(r.ctx, reserved)
		require.NoError(t, err)
		r.discard(network, reserved)
		require.NoError(t, r.Prune(r.ctx, all, true))
		assert.Equal(t, []string{r.address(9)}, r.names())
		assert.Equal(t, 0, r.info(host, guest).number("CLUSTER_ID"))
		assert.False(t, slices.Contains(r.info(datastore, shared).numbers("CLUSTERS/ID"), *set.Cluster.ID))
	})
}

func TestPruneSurvivesACrashAfterEachCall(t *testing.T) {
	contract(t, func(t *testing.T, r *rig) {
		for n := 1; ; n++ {
			set := r.ensure(r.set())
			require.NoError(t, r.Hold(r.ctx, *set.Networks[0].ID, "127.200.0.10"))
			if r.crashing(n).Prune(r.ctx, Set{Mark: r.mark}, false) == nil {
				require.Greater(t, n, 8)
				return
			}
			require.NoError(t, r.Prune(r.ctx, Set{Mark: r.mark}, false), "after %d calls", n)
			require.Empty(t, r.names())
		}
	})
}
