package oneform_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/internal/testrig"
	"github.com/oneform-go/oneform/pkg/oneform"
)

const crashSeed = 1

// crasher takes provisions through their lives, killing the process of each operation.
type crasher struct {
	*rig
	random *rand.Rand
	// took is how long each operation last ran undisturbed, which bounds a random moment.
	took  map[string]time.Duration
	kills *atomic.Int64
}

func TestCrashes(t *testing.T) {
	t.Parallel()
	// crashKills is the least for each tool.
	crashKills := 2
	if full {
		crashKills = 100
	}
	var kills atomic.Int64
	t.Cleanup(func() {
		t.Logf("killed %d times, with seed %d", kills.Load(), crashSeed)
		require.GreaterOrEqual(t, kills.Load(), int64(2*crashKills))
	})
	for i, tool := range testrig.Terraforms(t) {
		t.Run(filepath.Base(tool), func(t *testing.T) {
			t.Parallel()
			c := &crasher{rig: newRig(t, tool), random: rand.New(rand.NewPCG(crashSeed, uint64(i))), took: map[string]time.Duration{}, kills: &kills}
			// A cloud that takes its time gives a random moment a fair chance of landing in mid-apply.
			c.cloud.Intercept(func(op string) error {
				if op != "read-server" && op != "read-disk" {
					time.Sleep(40 * time.Millisecond)
				}
				return nil
			})
			done := 0
			if !full && i == 0 {
				done = c.life(3)
			}
			for checkpoint, killed := 1, 1; full && killed > 0; checkpoint++ {
				killed = c.life(checkpoint)
				done += killed
			}
			for done < crashKills {
				done += c.life(0)
			}
		})
	}
}

// life runs the four operations, each killed after a checkpoint, or at a random
// moment for checkpoint 0. It returns how many were killed before they ended.
func (c *crasher) life(checkpoint int) (killed int) {
	// Ansible is most of a run, and would draw most random moments away from Terraform.
	configure := full && (checkpoint > 0 || c.random.IntN(4) == 0)
	for _, operation := range []string{"create", "add-host", "del-host", "deprovision"} {
		j := job{Operation: operation, DieAt: checkpoint, Configure: configure, Vars: []string{"oneform_hosts=2"}}
		survivors, created := c.serverIDs(), c.cloud.Created()
		hosts, added := 0, 0
		switch operation {
		case "create", "add-host":
			hosts, added = len(survivors)+2, 2
		case "del-host":
			victim := c.show().OneObjects.Hosts[c.random.IntN(3)]
			j.HostID, hosts = victim.ID, 3
			survivors = slices.DeleteFunc(survivors, func(id string) bool { return id == victim.ResourceID })
		case "deprovision":
			survivors = nil
		}
		if c.crash(j) {
			killed++
			c.kills.Add(1)
			c.finish(j, hosts)
		}
		c.requireTracked(hosts)
		require.Equal(c.t, configure && hosts > 0, c.show().Configured)
		require.Subset(c.t, c.serverIDs(), survivors)
		require.Equal(c.t, created+added, c.cloud.Created(), "a server was created twice")
	}
	c.requireHidden(c.cloud.APIKey)
	_, err := c.Delete(c.t.Context(), name, oneform.DeleteOptions{})
	require.NoError(c.t, err)
	return killed
}

func (c *crasher) crash(j job) bool {
	started, child := time.Now(), c.start(j)
	moment, kind := fmt.Sprintf("checkpoint %d", j.DieAt), fmt.Sprint(j.Operation, j.Configure)
	if j.DieAt == 0 {
		delay := time.Duration(c.random.Float64() * float64(max(c.took[kind], time.Second)))
		moment = delay.String()
		defer time.AfterFunc(delay, func() { _ = child.Process.Kill() }).Stop()
	}
	err := child.Wait()
	if err == nil {
		c.took[kind] = time.Since(started)
		return false
	}
	exit, _ := errors.AsType[*exec.ExitError](err)
	require.Equal(c.t, syscall.SIGKILL, exit.Sys().(syscall.WaitStatus).Signal(), "%s failed by itself", j.Operation)
	c.t.Logf("killed %s at %s", j.Operation, moment)
	return true
}

// finish does what a user would: retry, and give the command again if it died before it was recorded.
func (c *crasher) finish(j job, hosts int) {
	p, err := c.Retry(c.t.Context(), name, oneform.Run{})
	if !errors.Is(err, oneform.ErrNotFound) {
		require.NoError(c.t, err)
		require.Empty(c.t, p.InDoubt)
		if len(p.OneObjects.Hosts) == hosts {
			return
		}
		require.ElementsMatch(c.t, c.serverIDs(), instanceIDs(p))
	}
	j.DieAt = 0
	require.NoError(c.t, c.start(j).Wait())
}
