package oneform_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/testrig"
	"github.com/oneform-go/oneform/pkg/oneform"
)

func TestCreateToDeprovision(t *testing.T) {
	eachTool(t, func(t *testing.T, r *rig) {
		const awkward = "-----BEGIN KEY-----\n\"é\" \\n ${x} %{y} {{ z }}\n-----END KEY-----\n"
		var seen []oneform.State
		var plan oneform.Plan
		request := r.request("user_data="+awkward, `oneform_tags={"team": "${a}", "driver": "mine"}`)
		p := r.must(r.Create(t.Context(), request, oneform.Run{Events: stages(&seen), Confirm: func(_ context.Context, p oneform.Plan) (bool, error) {
			require.Empty(t, r.cloud.Servers())
			plan = p
			return true, nil
		}}))
		require.Equal(t, []oneform.State{"INIT", "PLANNING", "APPLYING", "CONFIGURING_ONE", "CONFIGURING_PROVISION", "RUNNING"}, seen)
		require.Len(t, plan.Changes, 6)
		require.True(t, p.Configured)
		require.Equal(t, 6, p.Resources)
		require.Equal(t, "private", p.OneObjects.Networks[0].Name)
		require.Equal(t, 1, *p.OneObjects.Datastores[0].ID)
		r.requireTracked(3)
		require.Equal(t, awkward, r.cloud.Servers()[0].UserData)
		require.Equal(t, map[string]string{"team": "${a}", "driver": "fleet", "provision_id": "1", "provider_id": "1"}, r.cloud.Servers()[0].Tags)

		require.NoError(t, os.RemoveAll(r.driver))
		seen = nil
		p = r.must(r.Deprovision(t.Context(), name, oneform.Run{Events: stages(&seen)}))
		require.Equal(t, []oneform.State{"INIT", "PLANNING", "DEPROVISIONING_ONE", "DEPROVISIONING", "DONE"}, seen)
		require.Zero(t, p.Resources)
		r.requireTracked(0)
	})
}

func TestRefusedOrDeclinedCreateLeavesNothing(t *testing.T) {
	r := oneTool(t)
	request := r.request("oneform_hosts=many", "lable=x")
	request.Name = "7"
	_, err := r.Create(t.Context(), request, quick)
	require.Len(t, diag.From(err), 3)
	require.ErrorContains(t, err, "label")

	_, err = r.Create(t.Context(), r.request("oneform_hosts=1.5"), quick)
	require.ErrorContains(t, err, "whole number")

	p, err := r.Create(t.Context(), r.request(), oneform.Run{SkipConfigure: true, Confirm: func(context.Context, oneform.Plan) (bool, error) { return false, nil }})
	require.ErrorIs(t, err, oneform.ErrDeclined)
	require.Nil(t, p)

	r.edit("ansible/templates/cluster.j2", "node:", "front: {hosts: {f1: {ansible_host: '{{ one.frontend_ip }}'}}}\nnode:")
	_, err = r.Create(t.Context(), r.request(), oneform.Run{})
	require.ErrorContains(t, err, "front end")

	provisions, err := r.Provisions(t.Context(), oneform.ListOptions{All: true})
	require.NoError(t, err)
	require.Empty(t, provisions)
	providers, err := r.Providers(t.Context())
	require.NoError(t, err)
	require.Empty(t, providers)
	require.Zero(t, r.cloud.Created())
}

func TestMissingCollectionIsRefusedBeforeApply(t *testing.T) {
	r := oneTool(t)
	r.write("ansible/site.yaml", "- import_playbook: absent.collection.main\n")
	p, err := r.Create(t.Context(), r.request(), oneform.Run{})
	require.ErrorContains(t, err, "absent.collection")
	require.EqualValues(t, "PLANNING_FAILURE", p.State)
	require.Zero(t, r.cloud.Created())
	require.Equal(t, oneform.Done, r.must(r.Deprovision(t.Context(), name, quick)).State)
}

func TestFailedResourceIsRetriedWithoutDuplicates(t *testing.T) {
	eachTool(t, func(t *testing.T, r *rig) {
		r.failOnce("create-server", 2)
		p, err := r.Create(t.Context(), r.request(), quick)
		require.ErrorContains(t, err, "quota exceeded")
		require.Equal(t, "terraform/group/main.tf", diag.From(err)[0].File)
		require.EqualValues(t, "APPLYING_FAILURE", p.State)
		require.Equal(t, "oneform provision retry 1", p.Next)
		require.Empty(t, p.InDoubt)

		_, err = r.Delete(t.Context(), name, oneform.DeleteOptions{})
		require.ErrorContains(t, err, "still has")
		_, err = r.AddHosts(t.Context(), name, oneform.AddHostsRequest{Amount: 1}, quick)
		require.ErrorContains(t, err, "unfinished")

		r.must(r.Retry(t.Context(), name, quick))
		r.requireTracked(3)
		require.Equal(t, 3, r.cloud.Created())
	})
}

func TestBadHostsOutputKeepsResourcesTracked(t *testing.T) {
	eachTool(t, func(t *testing.T, r *rig) {
		r.write("terraform/outputs.tf", `output "provisioned_hosts" { value = [for s in local.servers : { instance_id = "same", instance_ip = s.ip }] }`)
		p, err := r.Create(t.Context(), r.request("oneform_hosts=2"), quick)
		require.ErrorContains(t, err, "same instance_id")
		require.EqualValues(t, "APPLYING_FAILURE", p.State)
		require.Equal(t, 4, p.Resources)

		r.write("terraform/outputs.tf", `output "provisioned_hosts" { value = [] }`)
		_, err = r.Upgrade(t.Context(), name, "", oneform.Inputs{}, quick)
		require.ErrorContains(t, err, "has 0 hosts and oneform_hosts asks for 2")

		r.must(r.Deprovision(t.Context(), name, quick))
		r.requireTracked(0)
	})
}

func TestZeroHostsAreValid(t *testing.T) {
	r := oneTool(t)
	require.Equal(t, oneform.Running, r.must(r.Create(t.Context(), r.request("oneform_hosts=0"), oneform.Run{})).State)
}

func TestLongLinesLoseNothingAfterThem(t *testing.T) {
	r := oneTool(t)
	wrapper := filepath.Join(t.TempDir(), "tofu")
	require.NoError(t, os.WriteFile(wrapper, []byte(`#!/bin/sh
if [ "$1" = apply ]; then
	for stream in 1 2; do { head -c 1048576 /dev/zero | tr '\0' x; echo; echo "after $stream"; } >&$stream; done
fi
exec '`+r.options.Terraform+`' "$@"
`), 0o700))
	r.options.Terraform = wrapper
	r.Engine = r.open(r.options)
	r.create("oneform_hosts=1")
	for _, line := range []string{"after 1", "after 2", "Creation complete"} {
		require.Contains(t, r.log(), line)
	}
}

func TestRetryConfiguresOnlyFailedHostsAndRunsNoTerraform(t *testing.T) {
	r := oneTool(t)
	broken := t.TempDir()
	for _, host := range []string{"n2", "n3"} {
		require.NoError(t, os.WriteFile(filepath.Join(broken, host), nil, 0o600))
	}
	p, err := r.Create(t.Context(), r.request("broken_dir="+broken, "user_data=hunter2-hunter2"), oneform.Run{})
	require.ErrorContains(t, err, "n2 is broken")
	require.ErrorContains(t, err, "Pass unless told to fail")
	require.EqualValues(t, "CONFIGURING_PROVISION_FAILURE", p.State)
	r.requireHidden("hunter2-hunter2", p, err, r.log())

	require.NoError(t, os.RemoveAll(broken))
	r.cloud.Intercept(func(op string) error { t.Errorf("Terraform ran: %s", op); return nil })
	p, err = r.Configure(t.Context(), name, oneform.ConfigureRequest{Limit: "n3"}, oneform.Run{})
	require.ErrorContains(t, err, "n2 still failed")
	require.False(t, p.Configured)

	hosts := map[string]bool{}
	p = r.must(r.Retry(t.Context(), name, oneform.Run{Events: func(event oneform.Event) {
		if event.Kind == "task" && event.Host != "" {
			hosts[event.Host] = true
		}
	}}))
	require.Equal(t, map[string]bool{"n2": true}, hosts)
	require.True(t, p.Configured)
}

func TestProvisionStaysWithItsTool(t *testing.T) {
	r := oneTool(t)
	r.create("oneform_hosts=1")
	r.options.Terraform = testrig.Terraforms(t)[1]
	r.Engine = r.open(r.options)
	_, err := r.Deprovision(t.Context(), name, quick)
	// Whether tofu is on PATH depends on the machine; that Terraform did not run does not.
	if err != nil {
		require.ErrorContains(t, err, "created with tofu")
	}
	require.NotContains(t, r.log(), "debug Terraform 1.")
}

func TestProtectionExpiryAndForcedDelete(t *testing.T) {
	r := oneTool(t)
	request := r.request("oneform_hosts=1")
	request.Protect, request.TTL = true, time.Nanosecond
	p := r.must(r.Create(t.Context(), request, quick))

	_, err := r.Deprovision(t.Context(), name, quick)
	require.ErrorContains(t, err, "protected")
	_, err = r.RemoveHosts(t.Context(), name, oneform.RemoveHostsRequest{Amount: 1}, quick)
	require.ErrorContains(t, err, "protected")
	_, err = r.Delete(t.Context(), name, oneform.DeleteOptions{Force: true})
	require.ErrorContains(t, err, "protected")
	require.ErrorContains(t, r.DeleteProvider(t.Context(), name), "in use")
	reaped, err := r.Reap(t.Context(), quick)
	require.NoError(t, err)
	require.Equal(t, oneform.Running, reaped[0].State)

	other := r.request("oneform_hosts=1")
	other.Name = "lasting"
	lasting := r.must(r.Create(t.Context(), other, quick))
	r.must(r.Edit(t.Context(), name, oneform.Edit{Protect: new(false)}))
	reaped, err = r.Reap(t.Context(), quick)
	require.NoError(t, err)
	require.Len(t, reaped, 1)
	require.Equal(t, []any{p.ID, oneform.Done}, []any{reaped[0].ID, reaped[0].State})
	require.Equal(t, instanceIDs(lasting), r.serverIDs())

	file := filepath.Join(t.TempDir(), "kept.tfstate")
	saved, err := r.Delete(t.Context(), "lasting", oneform.DeleteOptions{Force: true, StateFile: file})
	require.NoError(t, err)
	state, err := os.ReadFile(saved)
	require.NoError(t, err)
	require.Contains(t, string(state), r.serverIDs()[0])
	_, err = r.Provision(t.Context(), "lasting", oneform.ShowOptions{})
	require.ErrorIs(t, err, oneform.ErrNotFound)
}
