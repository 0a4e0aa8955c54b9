package oneform_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/oneform"
)

const childVariable = "ONEFORM_TEST_CHILD"

// job is an operation for another process, which a test can kill.
type job struct {
	Options   oneform.Options
	Operation string
	Driver    string
	Vars      []string
	HostID    int
	Configure bool
	// DieAt is the checkpoint, from 1, just after which the process kills itself.
	DieAt int
}

func runChild(encoded string) int {
	var j job
	if err := json.Unmarshal([]byte(encoded), &j); err != nil {
		panic(err)
	}
	_ = os.Unsetenv(childVariable)
	engine, err := oneform.Open(j.Options)
	if err != nil {
		panic(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	run := oneform.Run{SkipConfigure: !j.Configure, Events: func(event oneform.Event) {
		if event.Kind == "checkpoint" {
			if j.DieAt--; j.DieAt == 0 {
				_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
				select {}
			}
		}
	}}
	switch j.Operation {
	case "create":
		_, err = engine.Create(ctx, oneform.CreateRequest{Driver: j.Driver, Name: name, Inputs: vars(j.Vars...)}, run)
	case "add-host":
		_, err = engine.AddHosts(ctx, name, oneform.AddHostsRequest{Amount: 2}, run)
	case "del-host":
		_, err = engine.RemoveHosts(ctx, name, oneform.RemoveHostsRequest{IDs: []int{j.HostID}}, run)
	case "add-ip":
		_, err = engine.AddIPs(ctx, name, 2, run)
	case "lease":
		_, err = engine.Lease(ctx, name, oneform.LeaseRequest{Host: "n1"}, run)
	case "deprovision":
		_, err = engine.Deprovision(ctx, name, run)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

// start runs a job in a process group of its own, as a shell would.
func (r *rig) start(j job) *exec.Cmd {
	j.Options, j.Driver, j.Vars = r.options, r.driver, append(r.connection(), j.Vars...)
	encoded, err := json.Marshal(j)
	require.NoError(r.t, err)
	self, err := os.Executable()
	require.NoError(r.t, err)
	cmd := exec.CommandContext(r.t.Context(), self)
	cmd.Env = append(os.Environ(), childVariable+"="+string(encoded))
	cmd.Stderr, cmd.SysProcAttr = r.t.Output(), &syscall.SysProcAttr{Setpgid: true}
	require.NoError(r.t, cmd.Start())
	return cmd
}
