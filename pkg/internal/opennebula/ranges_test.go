package opennebula

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// network makes a provision that has only a network, with these ranges.
func (r *rig) network(ranges string) int {
	r.t.Helper()
	return *r.ensure(Set{Mark: r.mark, Networks: []Object{{Name: "public", Template: networkWith(`"ar": [` + ranges + `]`)}}}).Networks[0].ID
}

func TestHoldAndRelease(t *testing.T) {
	contract(t, func(t *testing.T, r *rig) {
		vn := r.network(`{"type": "IP4", "ip": "127.200.0.10", "size": 4}, {"type": "IP6_STATIC", "ip6": "2001:db8::10", "prefix_length": 64, "size": 1000},
			{"type": "ETHER", "mac": "02:00:00:00:0a:00", "size": 2}`)
		r.addVM("web", nic(&vn))
		for _, address := range []string{"127.200.0.12", "2001:DB8:0::00FF", "02:00:00:00:0A:01"} {
			require.NoError(t, r.Hold(r.ctx, vn, address))
			assert.ErrorIs(t, r.Hold(r.ctx, vn, address), ErrInUse)
		}
		assert.ErrorIs(t, r.Hold(r.ctx, vn, "127.200.0.10"), ErrInUse)
		assert.ErrorContains(t, r.Hold(r.ctx, vn, "127.200.0.14"), "not part of the address range")
		assert.ErrorContains(t, r.Hold(r.ctx, vn, "web"), "not an IP or MAC address")
		ranges := r.ranges(vn)
		assert.Equal(t, [][]string{{"127.200.0.10", "127.200.0.12"}, {"127.200.0.12"}, {"2001:db8::ff"}, {"02:00:00:00:0a:01"}},
			[][]string{ranges[0].Used, ranges[0].Held, ranges[1].Used, ranges[2].Used})

		for _, address := range []string{"127.200.0.12", "127.200.0.12", "2001:db8::ff", "02:00:00:00:0a:01", "127.200.0.10", "127.200.9.9"} {
			require.NoError(t, r.Release(r.ctx, vn, address))
		}
		ranges = r.ranges(vn)
		assert.Equal(t, [][]string{{"127.200.0.10"}, nil, nil}, [][]string{ranges[0].Used, ranges[1].Used, ranges[2].Used})

		r.clear()
		assert.NoError(t, r.Release(r.ctx, vn, "127.200.0.12"))
		assert.NoError(t, r.RemoveRange(r.ctx, vn, 0, false))
	})
}

func TestOneOfManyGetsAnAddress(t *testing.T) {
	contract(t, func(t *testing.T, r *rig) {
		vn := r.network(`{"type": "IP4", "ip": "127.200.0.10", "size": 1}`)
		var wg sync.WaitGroup
		var winners atomic.Int32
		for range 6 {
			wg.Go(func() {
				if err := r.Hold(r.ctx, vn, "127.200.0.10"); err == nil {
					winners.Add(1)
				} else {
					assert.ErrorIs(t, err, ErrInUse)
				}
			})
		}
		wg.Wait()
		assert.EqualValues(t, 1, winners.Load())
	})
}

func TestPlainRanges(t *testing.T) {
	contract(t, func(t *testing.T, r *rig) {
		vn := r.network("")
		ar := map[string]string{"type": "IP4", "ip": "127.200.0.10", "size": "3"}
		_, err := r.AddRange(r.ctx, vn, ar)
		assert.ErrorContains(t, err, "has no ONEFORM_TOKEN")
		ar["ONEFORM_TOKEN"] = "a"
		added, err := r.AddRange(r.ctx, vn, ar)
		require.NoError(t, err)
		again, err := r.AddRange(r.ctx, vn, ar)
		require.NoError(t, err)
		assert.Equal(t, added, again)
		require.NoError(t, r.Prune(r.ctx, Set{Mark: r.mark, Networks: []Object{{Name: "public", Template: networkWith(`"ar": []`)}}}, true))
		assert.Equal(t, []Range{added}, r.ranges(vn), "Prune leaves a range that no template declared")

		guest := r.addVM("web", nic(&vn))
		require.NoError(t, r.Hold(r.ctx, vn, "127.200.0.12"))
		err = r.RemoveRange(r.ctx, vn, added.ID, false)
		assert.ErrorContains(t, err, fmt.Sprintf(`holds VM %d "web"`, guest))
		assert.ErrorContains(t, err, "on hold: 127.200.0.12")
		require.NoError(t, r.RemoveRange(r.ctx, vn, added.ID, true))
		require.NoError(t, r.RemoveRange(r.ctx, vn, added.ID, false))
		assert.Empty(t, r.ranges(vn))

		ar["ONEFORM_TOKEN"] = "b"
		next, err := r.AddRange(r.ctx, vn, ar)
		require.NoError(t, err)
		assert.Equal(t, added.ID, next.ID, "ids are used again")
	})
}

func TestScriptedRanges(t *testing.T) {
	contract(t, func(t *testing.T, r *rig) {
		s, vn := r.linkScripts(), r.network("")
		s.during("fail-register_address_range", func() {
			_, err := r.AddRange(r.ctx, vn, publicRange("a"))
			assert.ErrorContains(t, err, "the cloud says no")
			assert.ErrorContains(t, err, "oned.conf")
		})
		assert.Empty(t, r.ranges(vn))

		added, err := r.AddRange(r.ctx, vn, publicRange("a"))
		require.NoError(t, err)
		assert.Subset(t, added.Attributes, map[string]string{"IP": "127.201.0.1", "EXTERNAL_IP": "127.202.0.1", "ALLOCATION": `a "b"`, "ONEFORM_TOKEN": "a"})
		assert.NotContains(t, added.Attributes, "PROVISION_ID", "the reply replaces the request")
		assert.Equal(t, []Range{added}, r.ranges(vn))
		assert.Empty(t, r.info(network, vn).all("TEMPLATE/"+pendingKey))

		guest := r.addVM("web", nic(&vn))
		require.NoError(t, r.Release(r.ctx, vn, "127.201.0.1"))
		assert.Equal(t, []int{1, 0}, []int{s.count("get_address"), s.count("free_address")}, "a VM's address is not freed behind its back")
		r.discard(vm, guest)

		s.during("fail-allocate_address", func() { assert.ErrorContains(t, r.Hold(r.ctx, vn, "127.201.0.1"), "allocate_address") })
		require.NoError(t, r.Hold(r.ctx, vn, "127.201.0.1"))
		s.during("fail-free_address", func() { assert.ErrorContains(t, r.Release(r.ctx, vn, "127.201.0.1"), "still holds 127.201.0.1") })
		require.NoError(t, r.Release(r.ctx, vn, "127.201.0.1"))
		assert.Equal(t, []int{1, 2}, []int{s.count("allocate_address"), s.count("free_address")})

		s.during("fail-unregister_address_range", func() {
			assert.ErrorContains(t, r.RemoveRange(r.ctx, vn, added.ID, true), "the cloud says no")
			assert.ErrorContains(t, r.Prune(r.ctx, Set{Mark: r.mark}, true), "the cloud says no")
		})
		assert.Len(t, r.ranges(vn), 1, "a failed release stays listed")
		require.NoError(t, r.RemoveRange(r.ctx, vn, added.ID, false))
		assert.Equal(t, 1, s.count("unregister_address_range"))
	})
}

func TestScriptedRangesSurviveACrashAfterEachCall(t *testing.T) {
	contract(t, func(t *testing.T, r *rig) {
		s, vn := r.linkScripts(), r.network("")
		for n := 1; ; n++ {
			token := fmt.Sprint("token-", n)
			_, crash := r.crashing(n).AddRange(r.ctx, vn, publicRange(token))
			ranges := r.ranges(vn)
			require.Len(t, ranges, s.count("register_address_range"))
			if len(ranges) == n {
				require.Equal(t, token, ranges[n-1].Attributes["ONEFORM_TOKEN"])
			}
			added, err := r.AddRange(r.ctx, vn, publicRange(token))
			require.NoError(t, err)
			require.Equal(t, fmt.Sprint("127.202.0.", n), added.Attributes["EXTERNAL_IP"])
			require.Equal(t, n, s.count("register_address_range"))
			if crash == nil {
				require.Greater(t, n, 4)
				return
			}
		}
	})
}

func TestDeclaredScriptedRangeIsRegisteredOnce(t *testing.T) {
	contract(t, func(t *testing.T, r *rig) {
		s := r.linkScripts()
		for range 2 {
			assert.Len(t, r.ranges(r.network(`{"ipam_mad": "oneform-test", "size": 1}, {"ipam_mad": "oneform-test", "size": 1}`)), 2)
		}
		assert.Equal(t, 2, s.count("register_address_range"))
	})
}

func TestRetryWaitsForAScriptThatStillRuns(t *testing.T) {
	contract(t, func(t *testing.T, r *rig) {
		s, vn := r.linkScripts(), r.network("")
		var wg sync.WaitGroup
		s.during("stall", func() {
			ctx, cancel := context.WithCancel(r.ctx)
			defer cancel()
			abandoned := make(chan error)
			go func() {
				_, err := r.AddRange(ctx, vn, publicRange("a"))
				abandoned <- err
			}()
			require.Eventually(t, func() bool { return s.count("register_address_range") == 1 }, time.Minute, 2*time.Millisecond)
			cancel()
			require.ErrorIs(t, <-abandoned, context.Canceled)
			assert.Empty(t, r.info(network, vn).all("AR_POOL/AR"), "a read does not wait")

			impatient := *r.Client
			impatient.scriptTimeout = 50 * time.Millisecond
			_, err := impatient.Ranges(r.ctx, vn)
			assert.ErrorContains(t, err, "no answer within")
			wg.Go(func() {
				_, err := r.AddRange(r.ctx, vn, publicRange("a"))
				assert.NoError(t, err)
			})
		})
		wg.Wait()
		assert.Equal(t, 1, s.count("register_address_range"))
		assert.Len(t, r.ranges(vn), 1)
	})
}
