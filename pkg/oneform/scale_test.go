package oneform_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/oneform"
)

func (r *rig) remove(run oneform.Run, hosts ...oneform.Host) (*oneform.Provision, error) {
	var request oneform.RemoveHostsRequest
	for _, host := range hosts {
		request.IDs = append(request.IDs, host.ID)
	}
	return r.RemoveHosts(r.t.Context(), name, request, run)
}

// layouts are ways to write main.tf. Each gives every host one server and one disk.
var layouts = map[string]string{
	"count in a module": "",
	"count of modules": `
module "group" {
  count     = var.oneform_hosts
  source    = "./group"
  size      = 1
  image     = data.mycloud_image.this.latest
  label     = "host-${count.index}"
  tags      = var.oneform_tags
  user_data = var.user_data
}
locals { servers = flatten(module.group[*].servers) }`,
	"for_each of numbered keys": `
resource "mycloud_server" "this" {
  for_each = toset([for i in range(var.oneform_hosts) : "host \"${i + 8}\"]"])
  image    = data.mycloud_image.this.latest
}
resource "mycloud_disk" "this" {
  for_each  = mycloud_server.this
  server_id = each.value.id
}
locals { servers = [for s in mycloud_server.this : { id = s.id, ip = s.ip }] }`,
}

func TestExactlyTheNamedHostsGo(t *testing.T) {
	t.Parallel()
	for layout, main := range layouts {
		t.Run(layout, func(t *testing.T) {
			eachTool(t, func(t *testing.T, r *rig) {
				if main != "" {
					r.write("terraform/main.tf", main)
				}
				hosts := r.create("oneform_hosts=5").OneObjects.Hosts
				p := r.must(r.remove(quick, hosts[0], hosts[3]))
				require.Equal(t, []oneform.Host{hosts[1], hosts[2], hosts[4]}, p.OneObjects.Hosts)
				r.requireTracked(3)
				require.Empty(t, r.nextPlan())

				p = r.must(r.AddHosts(t.Context(), name, oneform.AddHostsRequest{Amount: 1}, quick))
				require.Equal(t, 5, p.OneObjects.Hosts[3].Index)
				r.requireTracked(4)
				require.Equal(t, 6, r.cloud.Created())
			})
		})
	}
}

func TestHostsFromAListKeepTheirOrder(t *testing.T) {
	eachTool(t, func(t *testing.T, r *rig) {
		r.edit("terraform/variables.tf", "variable \"oneform_hosts\" {\n  type    = number\n  default = 3", "variable \"oneform_onprem_hosts\" {\n  type = list(string)")
		r.write("terraform/main.tf", `
resource "terraform_data" "this" {
  count            = length(var.oneform_onprem_hosts)
  triggers_replace = var.oneform_onprem_hosts[count.index]
}
locals { servers = [for s in terraform_data.this : { id = "at-${s.triggers_replace}", ip = s.triggers_replace }] }`)
		hosts := r.create("oneform_onprem_hosts=127.0.9.1,127.0.9.2,127.0.9.3,127.0.9.4").OneObjects.Hosts
		var plan oneform.Plan
		p := r.must(r.remove(oneform.Run{SkipConfigure: true, Confirm: func(_ context.Context, p oneform.Plan) (bool, error) { plan = p; return true, nil }}, hosts[1]))
		require.Equal(t, []oneform.Change{{Address: "terraform_data.this[3]", Action: "delete", Host: "127.0.9.2"}}, plan.Changes)
		require.JSONEq(t, `["127.0.9.1","127.0.9.3","127.0.9.4"]`, string(p.UserInputsValues["oneform_onprem_hosts"]))

		_, err := r.AddHosts(t.Context(), name, oneform.AddHostsRequest{Addresses: []string{"127.0.9.3", "no such; host"}}, quick)
		require.ErrorContains(t, err, "already")
		require.ErrorContains(t, err, "no such; host")
		p = r.must(r.AddHosts(t.Context(), name, oneform.AddHostsRequest{Addresses: []string{"127.0.9.2"}}, quick))
		require.Equal(t, "127.0.9.2", p.OneObjects.Hosts[3].Name)
	})
}

func TestNewImageStaysPendingWhileScaling(t *testing.T) {
	eachTool(t, func(t *testing.T, r *rig) {
		hosts := r.create().OneObjects.Hosts
		r.cloud.SetImage("image-2")

		r.failOnce("create-disk", 1)
		p, err := r.AddHosts(t.Context(), name, oneform.AddHostsRequest{Amount: 1}, quick)
		require.ErrorContains(t, err, "quota")
		require.EqualValues(t, "SCALING_FAILURE", p.State)
		p = r.must(r.Retry(t.Context(), name, quick))
		require.Equal(t, hosts, p.OneObjects.Hosts[:3])
		require.Len(t, p.Pending, 6)

		p = r.must(r.remove(quick, hosts[0]))
		require.Equal(t, hosts[1:], p.OneObjects.Hosts[:2])
		require.Len(t, p.Pending, 4)
		r.requireTracked(3)
		require.Equal(t, 4, r.cloud.Created())

		p, err = r.Update(t.Context(), name, vars("label=new"), quick)
		require.ErrorContains(t, err, "--allow-replace")
		require.ErrorContains(t, err, "because of image")
		require.Equal(t, oneform.Running, p.State)
		require.JSONEq(t, `"fleet"`, string(p.UserInputsValues["label"]))

		p = r.must(r.Update(t.Context(), name, oneform.Inputs{}, oneform.Run{SkipConfigure: true, AllowReplace: true}))
		require.Empty(t, p.Pending)
		r.requireTracked(3)
		require.Equal(t, 6, r.cloud.Created())
	})
}

func TestFailedScalingCanBeBackedOutAndConsentDoesNotLinger(t *testing.T) {
	r := oneTool(t)
	hosts := r.create("oneform_hosts=2").OneObjects.Hosts
	r.cloud.SetImage("image-2")
	r.failOnce("create-server", 1)
	_, err := r.AddHosts(t.Context(), name, oneform.AddHostsRequest{Amount: 2}, quick)
	require.ErrorContains(t, err, "quota")
	require.Equal(t, hosts, r.must(r.Update(t.Context(), name, vars("oneform_hosts=2"), quick)).OneObjects.Hosts)
	r.requireTracked(2)

	r.failOnce("delete-disk", 1)
	_, err = r.remove(quick, hosts[1])
	require.ErrorContains(t, err, "quota")
	r.must(r.Edit(t.Context(), name, oneform.Edit{Protect: new(true)}))
	r.cloud.SetImage("image-1")
	_, err = r.Update(t.Context(), name, vars("label=new"), quick)
	require.ErrorContains(t, err, "protected")
	r.must(r.Edit(t.Context(), name, oneform.Edit{Protect: new(false)}))
	r.failOnce("update-server", 1)
	_, err = r.Update(t.Context(), name, vars("label=new"), oneform.Run{SkipConfigure: true, AllowReplace: true})
	require.ErrorContains(t, err, "quota")

	r.cloud.SetImage("image-2")
	_, err = r.Retry(t.Context(), name, oneform.Run{AllowReplace: true, Confirm: func(context.Context, oneform.Plan) (bool, error) { return false, nil }})
	require.ErrorIs(t, err, oneform.ErrDeclined)
	_, err = r.Retry(t.Context(), name, quick)
	require.ErrorContains(t, err, "--allow-replace")
	require.Equal(t, []string{hosts[0].ResourceID}, r.serverIDs())
}

func TestRemovalThatWouldHarmASurvivorIsRefused(t *testing.T) {
	t.Parallel()
	for harm, edit := range map[string][2]string{
		"its image follows its index": {"image     = var.image", `image = "image-${count.index}"`},
		"two disks a host": {
			"count     = var.size\n  server_id = mycloud_server.this[count.index].id",
			"count = var.size * 2\n  server_id = mycloud_server.this[floor(count.index / 2)].id",
		},
	} {
		t.Run(harm, func(t *testing.T) {
			r := oneTool(t)
			r.edit("terraform/group/main.tf", edit[0], edit[1])
			hosts := r.create().OneObjects.Hosts
			disks := r.cloud.Disks()
			p, err := r.remove(quick, hosts[0])
			require.ErrorContains(t, err, "not named")
			require.Equal(t, oneform.Running, p.State)
			require.Equal(t, disks, r.cloud.Disks())
			require.Empty(t, r.nextPlan())

			p = r.must(r.RemoveHosts(t.Context(), name, oneform.RemoveHostsRequest{Amount: 1}, quick))
			require.Equal(t, hosts[:2], p.OneObjects.Hosts)
		})
	}
}

func TestLoweringTheCountByUpdateIsRefused(t *testing.T) {
	r := oneTool(t)
	r.create()
	_, err := r.Update(t.Context(), name, vars("oneform_hosts=2"), quick)
	require.ErrorContains(t, err, "host 3")
	_, err = r.RemoveHosts(t.Context(), name, oneform.RemoveHostsRequest{IDs: []int{2, 9}}, quick)
	require.ErrorContains(t, err, "no host 9")
	r.requireTracked(3)
}

func TestOutputOutsideTheTargetsIsBroughtUpToDate(t *testing.T) {
	eachTool(t, func(t *testing.T, r *rig) {
		r.write("terraform/outputs.tf", `
resource "terraform_data" "zone" {}
output "provisioned_hosts" {
  value = [for s in local.servers : { instance_id = s.id, instance_ip = s.ip, zone = terraform_data.zone.id }]
}`)
		r.create("oneform_hosts=1")
		r.cloud.SetImage("image-2")
		r.must(r.AddHosts(t.Context(), name, oneform.AddHostsRequest{Amount: 1}, quick))
		r.requireTracked(2)
	})
}

func TestDriftIsReportedAndRepaired(t *testing.T) {
	eachTool(t, func(t *testing.T, r *rig) {
		before := r.create()
		hosts := before.OneObjects.Hosts
		drift, err := r.Drift(t.Context(), name, quick)
		require.NoError(t, err)
		require.Empty(t, drift)

		r.cloud.DeleteServer(hosts[0].ResourceID)
		r.cloud.DeleteServer(hosts[1].ResourceID)
		r.cloud.RenameServer(hosts[2].ResourceID, "other")
		drift, err = r.Drift(t.Context(), name, quick)
		require.NoError(t, err)
		require.Equal(t, []oneform.Change{
			{Address: "module.group.mycloud_server.this[0]", Action: "vanished", Host: hosts[0].Name},
			{Address: "module.group.mycloud_server.this[1]", Action: "vanished", Host: hosts[1].Name},
			{Address: "module.group.mycloud_server.this[2]", Action: "changed", Host: hosts[2].Name, Attributes: []string{"name"}},
		}, drift)
		require.Equal(t, before, r.show())

		p := r.must(r.remove(quick, hosts[0]))
		require.Equal(t, hosts[1:], p.OneObjects.Hosts)
		r.must(r.Update(t.Context(), name, oneform.Inputs{}, quick))
		r.requireTracked(2)
	})
}

func TestAnotherRegionDoesNotMakeUsForgetMachines(t *testing.T) {
	eachTool(t, func(t *testing.T, r *rig) {
		r.create("oneform_hosts=1")
		_, err := r.UpdateProvider(t.Context(), name, oneform.ProviderRequest{Inputs: vars("region=south")})
		require.NoError(t, err)
		_, err = r.Deprovision(t.Context(), name, quick)
		require.ErrorContains(t, err, "connection values have changed")

		_, err = r.UpdateProvider(t.Context(), name, oneform.ProviderRequest{Inputs: vars("region=north", "api_key=__redacted__")})
		require.NoError(t, err)
		r.must(r.Retry(t.Context(), name, quick))
		r.requireTracked(0)
	})
}

func TestEverythingVanishingAtOnceTakesForce(t *testing.T) {
	r := oneTool(t)
	r.edit("terraform/group/main.tf", "count     = var.size\n  server_id", "count = 0\n  server_id")
	for _, id := range instanceIDs(r.create("oneform_hosts=2")) {
		r.cloud.DeleteServer(id)
	}
	_, err := r.Deprovision(t.Context(), name, quick)
	require.ErrorContains(t, err, "same account")
	require.Equal(t, oneform.Done, r.must(r.Retry(t.Context(), name, oneform.Run{Force: true})).State)
}
