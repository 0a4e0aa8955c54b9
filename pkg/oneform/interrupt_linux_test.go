package oneform_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/oneform"
)

// childOf returns the one child of a process that the test started.
func childOf(t *testing.T, pid int) int {
	lists, err := filepath.Glob("/proc/[0-9]*/stat")
	require.NoError(t, err)
	for _, path := range lists {
		stat, _ := os.ReadFile(path)
		if fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:])); len(fields) > 1 && fields[1] == strconv.Itoa(pid) {
			child, err := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			require.NoError(t, err)
			return child
		}
	}
	t.Fatalf("process %d has no child", pid)
	return 0
}

// waitForLog waits for a line. The bound only keeps a broken test from hanging.
func (r *rig) waitForLog(text string) {
	r.t.Helper()
	require.Eventually(r.t, func() bool { return strings.Contains(r.log(), text) }, 2*time.Minute, 20*time.Millisecond)
}

func TestInterruptedApplyIsFinishedByRetry(t *testing.T) {
	t.Parallel()
	for _, how := range []string{"Ctrl-C", "SIGTERM", "SIGKILL", "cancel"} {
		t.Run(how, func(t *testing.T) {
			eachTool(t, func(t *testing.T, r *rig) {
				reached, release := r.block("create-server")
				child := r.start(job{Operation: "create"})
				<-reached
				_, err := r.Deprovision(t.Context(), name, quick)
				require.ErrorContains(t, err, "pid "+strconv.Itoa(child.Process.Pid)+", create")

				cancelled := make(chan error, 1)
				if how == "cancel" {
					go func() { _, err := r.Cancel(t.Context(), name); cancelled <- err }()
				} else {
					signals := map[string]syscall.Signal{"Ctrl-C": syscall.SIGINT, "SIGTERM": syscall.SIGTERM, "SIGKILL": syscall.SIGKILL}
					cancelled <- syscall.Kill(-child.Process.Pid, signals[how])
				}
				r.waitForLog("Interrupt received")
				run := quick
				if how == "SIGKILL" {
					require.Error(t, child.Wait())
					require.Contains(t, r.show().Holder, "still finishing")
					// Terraform can end only once the retry says that it is waiting for it.
					run.Events = func(oneform.Event) { release() }
				} else {
					release()
					require.Error(t, child.Wait())
				}
				require.NoError(t, <-cancelled)
				require.True(t, r.show().Interrupted)
				require.Empty(t, r.show().InDoubt)

				r.must(r.Retry(t.Context(), name, run))
				r.requireTracked(3)
				require.Equal(t, 3, r.cloud.Created())
				require.Equal(t, 1, strings.Count(r.log(), "Interrupt received"))
				require.NotContains(t, r.log(), "Two interrupts")
				r.requireHidden(r.cloud.APIKey)
			})
		})
	}
}

func TestTerraformOutlivesUsAndItsSupervisor(t *testing.T) {
	eachTool(t, func(t *testing.T, r *rig) {
		reached, release := r.block("create-server")
		child := r.start(job{Operation: "create"})
		<-reached
		require.NoError(t, syscall.Kill(childOf(t, child.Process.Pid), syscall.SIGKILL))
		require.NoError(t, child.Process.Kill())
		require.Error(t, child.Wait())
		require.True(t, r.show().Interrupted)

		r.must(r.Deprovision(t.Context(), name, oneform.Run{Events: func(oneform.Event) { release() }}))
		r.requireTracked(0)
		require.Equal(t, 3, r.cloud.Created())
	})
}

func TestAbortedTerraformLeavesResourcesInDoubt(t *testing.T) {
	bothTools(t, func(t *testing.T, r *rig) {
		reached, _ := r.block("create-server")
		child := r.start(job{Operation: "create", Vars: []string{"oneform_hosts=1"}})
		<-reached
		tool := childOf(t, childOf(t, child.Process.Pid))
		require.NoError(t, child.Process.Signal(syscall.SIGTERM))
		r.waitForLog("Interrupt received")
		require.NoError(t, syscall.Kill(tool, syscall.SIGTERM))
		require.Error(t, child.Wait())
		require.Contains(t, r.show().InDoubt, "module.group.mycloud_server.this[0]")
	})
}

// cutPower kills a run, its supervisor and Terraform at once.
func cutPower(t *testing.T, pid int) {
	supervisor := childOf(t, pid)
	tool := childOf(t, supervisor)
	for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
		for _, target := range []int{pid, supervisor, -tool} {
			require.NoError(t, syscall.Kill(target, signal))
		}
	}
}

func TestPowerCutIsWarnedOf(t *testing.T) {
	bothTools(t, func(t *testing.T, r *rig) {
		r.create("oneform_hosts=1")
		reached, release := r.block("create-disk")
		child := r.start(job{Operation: "add-host"})
		<-reached
		// Terraform writes its state after each resource, and OpenTofu not in the first 20 seconds.
		saves := filepath.Base(r.options.Terraform) == "terraform"
		if saves {
			require.Eventually(t, func() bool { return r.show().Resources == 4 }, 2*time.Minute, 20*time.Millisecond)
		}
		cutPower(t, child.Process.Pid)
		require.Error(t, child.Wait())
		require.NoError(t, os.WriteFile(filepath.Join(r.options.Home, "work/run/1/driver/terraform/terraform.tfstate"), []byte(`{"version": 4, "ser`), 0o600))
		release()

		r.must(r.Retry(t.Context(), name, quick))
		_, warning, _ := strings.Cut(r.log(), "may exist without being tracked")
		warning, _, _ = strings.Cut(warning, "\n")
		require.Contains(t, warning, "mycloud_disk.this[1]")
		require.Equal(t, !saves, strings.Contains(warning, "mycloud_server.this[1]"))
		require.NotContains(t, warning, "this[0]", "the last good state stays")
		states, err := r.States(t.Context(), name)
		require.NoError(t, err)
		require.True(t, states[len(states)-2].Rejected)
	})
}

func TestDifferentProvisionsRunSideBySideAndLogsHaveNoGap(t *testing.T) {
	r := oneTool(t)
	reached, release := r.block("create-disk")
	child := r.start(job{Operation: "create"})
	<-reached
	other := r.request("oneform_hosts=0")
	other.Name = "other"
	r.must(r.Create(t.Context(), other, quick))

	var events []oneform.Event
	require.NoError(t, r.Logs(t.Context(), name, oneform.LogOptions{Follow: true}, func(event oneform.Event) error {
		release()
		events = append(events, event)
		require.Equal(t, len(events), event.Seq)
		return nil
	}))
	require.NoError(t, child.Wait())
	require.Equal(t, "RUNNING", events[len(events)-1].Message)
}

func TestDeadBackendLockIsBrokenAndALiveOneIsNot(t *testing.T) {
	eachTool(t, func(t *testing.T, r *rig) {
		backend := r.useBackend()
		reached, release := r.block("create-server")
		child := r.start(job{Operation: "create", Vars: []string{"oneform_hosts=1"}})
		<-reached
		cutPower(t, child.Process.Pid)
		require.Error(t, child.Wait())
		release()

		ours := backend.swapLock(`{"ID": "theirs", "Who": "someone@elsewhere", "Created": "` + time.Now().UTC().Format(time.RFC3339) + `"}`)
		_, err := r.Retry(t.Context(), name, quick)
		require.ErrorContains(t, err, "theirs")
		require.Contains(t, backend.swapLock(ours), "theirs")

		require.Equal(t, oneform.Running, r.must(r.Retry(t.Context(), name, quick)).State)
	})
}
