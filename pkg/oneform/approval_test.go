package oneform_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/oneform"
)

var hold = oneform.Run{SkipConfigure: true, Hold: true}

func TestApproveAppliesExactlyTheSavedPlan(t *testing.T) {
	eachTool(t, func(t *testing.T, r *rig) {
		p := r.must(r.Create(t.Context(), r.request(), hold))
		require.Equal(t, oneform.WaitingApproval, p.State)
		r.cloud.SetImage("image-2")
		r.edit("terraform/main.tf", "var.oneform_hosts", "9")

		_, err := r.Approve(t.Context(), name, "another", quick)
		require.ErrorContains(t, err, "stale")
		hosts := r.must(r.Approve(t.Context(), name, p.Plan.ID, quick)).OneObjects.Hosts
		r.requireTracked(3)
		require.Equal(t, "image-1", r.cloud.Servers()[0].Image)

		p = r.must(r.remove(hold, hosts[0]))
		require.NotEmpty(t, p.Plan.Moves)
		r.requireTracked(3)
		require.Equal(t, hosts[1:], r.must(r.Approve(t.Context(), name, "", quick)).OneObjects.Hosts)
		r.requireTracked(2)
	})
}

func TestStalePlanIsRefused(t *testing.T) {
	r := oneTool(t)
	secret := filepath.Join(t.TempDir(), "secret")
	require.NoError(t, os.WriteFile(secret, []byte("first boot"), 0o600))
	request := r.request("oneform_hosts=1")
	request.Inputs.References = map[string]oneform.Reference{"user_data": {FromFile: secret}}
	r.must(r.Create(t.Context(), request, hold))

	require.NoError(t, os.WriteFile(secret, []byte("second boot"), 0o600))
	_, err := r.Approve(t.Context(), name, "", quick)
	require.ErrorContains(t, err, "stale")
	require.Equal(t, oneform.WaitingApproval, r.must(r.Retry(t.Context(), name, quick)).State)
	require.Zero(t, r.cloud.Created())
	r.must(r.Approve(t.Context(), name, "", quick))
	require.Equal(t, "second boot", r.cloud.Servers()[0].UserData)

	r.must(r.Update(t.Context(), name, vars("label=held"), hold))
	r.edit("driver.conf", `"1.0"`, `"2.0"`)
	r.must(r.Upgrade(t.Context(), name, "", oneform.Inputs{}, quick))
	_, err = r.Approve(t.Context(), name, "", quick)
	require.ErrorContains(t, err, "stale")
	require.Equal(t, "fleet", r.cloud.Servers()[0].Name)
}

func TestShortLivedTokensDoNotMakeAPlanStale(t *testing.T) {
	eachTool(t, func(t *testing.T, r *rig) {
		r.edit("terraform/provider.tf", "sensitive = true", "ephemeral = true")
		request := r.request("oneform_hosts=1")
		request.Inputs.References = map[string]oneform.Reference{"user_data": {FromCommand: []string{"date", "+%s%N"}}}
		r.must(r.Create(t.Context(), request, hold))
		r.must(r.Approve(t.Context(), name, "", quick))
		r.requireTracked(1)
	})
}

func TestCancelledApprovalNeverApplies(t *testing.T) {
	r := oneTool(t)
	r.must(r.Create(t.Context(), r.request(), hold))
	cancelled := make(chan error)
	_, err := r.Approve(t.Context(), name, "", oneform.Run{Confirm: func(ctx context.Context, _ oneform.Plan) (bool, error) {
		go func() {
			_, err := r.Cancel(t.Context(), name)
			cancelled <- err
		}()
		<-ctx.Done()
		return true, nil
	}})
	require.ErrorContains(t, err, "cancelled by")
	require.NoError(t, <-cancelled)
	_, err = r.Approve(t.Context(), name, "", quick)
	require.ErrorContains(t, err, "no plan waits")
	require.Zero(t, r.cloud.Created())
}

func TestUpgradeShowsDifferencesAndKeepsGivenValues(t *testing.T) {
	r := oneTool(t)
	r.write("terraform/generated.tf", `
resource "terraform_data" "note" {
  provisioner "local-exec" { command = "echo kept > note" }
  provisioner "local-exec" {
    when    = destroy
    command = "grep kept note"
  }
}`)
	old := r.create("oneform_hosts=1")
	r.edit("terraform/variables.tf", `"fleet"`, `"navy"`)
	r.edit("terraform/variables.tf", "default = 3", "default = 4")
	require.Empty(t, r.nextPlan(), "editing the directory changes nothing until an upgrade")

	plan := r.must(r.Upgrade(t.Context(), name, "", oneform.Inputs{}, hold)).Plan
	require.Contains(t, plan.Driver[0].Patch, `+  default = "navy"`)
	r.requireHidden(`+  default`)
	require.Len(t, plan.Inputs, 1)
	require.Equal(t, []string{"update module.group.mycloud_server.this[0]"}, actions(plan.Changes))
	require.Equal(t, old.DriverDigest, r.show().DriverDigest)

	require.NotEqual(t, old.DriverDigest, r.must(r.Approve(t.Context(), name, "", quick)).DriverDigest)
	require.Equal(t, "navy", r.cloud.Servers()[0].Name)
	require.Equal(t, oneform.Done, r.must(r.Deprovision(t.Context(), name, quick)).State, "a generated file lasts until the teardown")
}
