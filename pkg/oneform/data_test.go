package oneform_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/oneform"
)

func TestSecretsAreHiddenAndIntact(t *testing.T) {
	eachTool(t, func(t *testing.T, r *rig) {
		const boot, fetched = "correct horse battery", "staple-from-a-command"
		file := filepath.Join(t.TempDir(), "label")
		require.NoError(t, os.WriteFile(file, []byte(fetched+"\n"), 0o600))
		// A provisioner is free to print what it was given.
		r.write("terraform/leak.tf", `
resource "terraform_data" "leak" {
  provisioner "local-exec" { command = "cat oneform.auto.tfvars.json" }
}`)
		request := r.request("oneform_hosts=1", "user_data="+boot)
		request.Inputs.References = map[string]oneform.Reference{"label": {FromCommand: []string{"cat", file}}}
		var events []oneform.Event
		waiting := r.must(r.Create(t.Context(), request, hold))
		r.requireHidden(boot, waiting)
		r.requireHidden(r.cloud.URL)
		p := r.must(r.Approve(t.Context(), name, "", oneform.Run{Events: func(event oneform.Event) { events = append(events, event) }}))
		require.Equal(t, []string{boot, fetched}, []string{r.cloud.Servers()[0].UserData, r.cloud.Servers()[0].Name})
		require.Contains(t, r.log(), `"api_key":"__redacted__"`)

		provider, err := r.Provider(t.Context(), name, oneform.ShowOptions{})
		require.NoError(t, err)
		inventory, err := r.Inventory(t.Context(), name, oneform.ShowOptions{})
		require.NoError(t, err)
		for _, secret := range []string{boot, fetched, r.cloud.APIKey} {
			r.requireHidden(secret, p, provider, events, r.log(), string(inventory.YAML()))
		}

		revealed := r.must(r.Provision(t.Context(), name, oneform.ShowOptions{Sensitive: true})).UserInputsValues
		require.JSONEq(t, `"`+boot+`"`, string(revealed["user_data"]))
		require.JSONEq(t, `{"from_command": ["cat", "`+file+`"]}`, string(revealed["label"]))
		inventory, err = r.Inventory(t.Context(), name, oneform.ShowOptions{Sensitive: true})
		require.NoError(t, err)
		require.Contains(t, string(inventory.YAML()), boot)
		r.must(r.Deprovision(t.Context(), name, quick))
		r.requireTracked(0)
	})
}

func TestWhatACrashLeftIsSweptByTheNextCommand(t *testing.T) {
	r := oneTool(t)
	require.Error(t, r.start(job{Operation: "create", DieAt: 2}).Wait())
	require.FileExists(t, filepath.Join(r.options.Home, "work/run/1/driver/terraform/oneform.auto.tfvars.json"))
	_, err := r.Providers(t.Context())
	require.NoError(t, err)
	r.requireHidden(r.cloud.APIKey)
	require.EqualValues(t, "PLANNING_FAILURE", r.show().State)
	require.True(t, r.show().Interrupted)
}

func TestStateRestoreNamesWhatItForgets(t *testing.T) {
	r := oneTool(t)
	first := r.create("oneform_hosts=1")
	r.must(r.AddHosts(t.Context(), name, oneform.AddHostsRequest{Amount: 1}, quick))
	states, err := r.States(t.Context(), name)
	require.NoError(t, err)
	require.Len(t, states, 2)

	p := r.must(r.RestoreState(t.Context(), name, states[0].Version, oneform.Run{Confirm: func(_ context.Context, plan oneform.Plan) (bool, error) {
		require.Equal(t, []string{"forget module.group.mycloud_disk.this[1]", "forget module.group.mycloud_server.this[1]"}, actions(plan.Changes))
		return true, nil
	}}))
	require.Equal(t, first.OneObjects.Hosts, p.OneObjects.Hosts)
	r.must(r.RestoreState(t.Context(), name, states[1].Version, quick))
	r.requireTracked(2)
	require.Empty(t, r.nextPlan())
}

func TestBackupAndKeyRotationDuringARun(t *testing.T) {
	r := oneTool(t)
	r.create("oneform_hosts=1")
	reached, release := r.block("create-server")
	child := r.start(job{Operation: "add-host"})
	<-reached
	backup := filepath.Join(t.TempDir(), "backup.db")
	require.NoError(t, r.Backup(t.Context(), backup))
	require.ErrorContains(t, r.Backup(t.Context(), backup), "exists")
	_, err := r.Restore(t.Context(), backup, true)
	require.ErrorContains(t, err, "held by")
	retired, err := r.RotateKey(t.Context())
	require.NoError(t, err)
	release()
	require.NoError(t, child.Wait())
	r.requireTracked(3)

	elsewhere := oneform.Options{Home: t.TempDir(), KeyFile: r.options.KeyFile}
	_, err = r.open(elsewhere).Restore(t.Context(), backup, false)
	require.ErrorContains(t, err, "wrong encryption key")
	elsewhere.KeyFile = retired
	restored := r.open(elsewhere)
	_, err = restored.Restore(t.Context(), backup, false)
	require.NoError(t, err)
	p := r.must(restored.Provision(t.Context(), name, oneform.ShowOptions{}))
	require.EqualValues(t, "SCALING_FAILURE", p.State)
	require.Len(t, p.InDoubt, 4, "the backup knows that an apply was under way")
	_, err = restored.Restore(t.Context(), backup, false)
	require.ErrorContains(t, err, "--replace")

	r.must(r.Deprovision(t.Context(), name, quick))
	r.requireTracked(0)
}
