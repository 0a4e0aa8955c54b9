//go:build full

package drivers_test

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/oneform"
)

func TestMain(m *testing.M) {
	oneform.Supervise()
	m.Run()
}

const awsTeam = `R&D "edge" ${x} é`

// mirrorAWSProvider lets both tools install the provider offline. The mirror holds
// a launcher, because they would checksum the provider's gigabyte at every command.
func mirrorAWSProvider(t *testing.T) {
	t.Helper()
	provider, mirror := awsTool(t, "terraform-provider-aws"), t.TempDir()
	version := regexp.MustCompile(`\d+\.\d+\.\d+`).FindString(filepath.Base(provider))
	require.NotEmpty(t, version, "terraform-provider-aws must be a link to a file named like terraform-provider-aws_v6.46.0")
	for _, registry := range []string{"registry.terraform.io", "registry.opentofu.org"} {
		writeLauncher(t, filepath.Join(mirror, registry, "hashicorp", "aws", version, runtime.GOOS+"_"+runtime.GOARCH, "terraform-provider-aws"), provider)
	}
	config := filepath.Join(t.TempDir(), "mirror.tfrc")
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil, "provider_installation {\n  filesystem_mirror {\n    path = %q\n  }\n}\n", mirror), 0o600))
	t.Setenv("TF_CLI_CONFIG_FILE", config)
}

// awsRig is an engine and a mock. Every run skips Ansible: moto's addresses are invented, and may be someone's.
type awsRig struct {
	*ec2Mock
	engine *oneform.Engine
	run    oneform.Run
	log    strings.Builder
}

func newAWSRig(t *testing.T, tool string) *awsRig {
	t.Helper()
	isolateAWS(t)
	mirrorAWSProvider(t)
	engine, err := oneform.Open(oneform.Options{Home: t.TempDir(), Terraform: awsTool(t, tool)})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, engine.Close()) })
	r := &awsRig{ec2Mock: startEC2Mock(t), engine: engine}
	r.run = oneform.Run{SkipConfigure: true, Events: func(event oneform.Event) {
		t.Log(event.Message)
		r.log.WriteString(event.Message + "\n")
	}}
	return r
}

func (r *awsRig) create(t *testing.T, given vars) (*oneform.Provision, error) {
	t.Helper()
	given["endpoint"] = r.URL
	return r.engine.Create(t.Context(), oneform.CreateRequest{Driver: "aws", Name: "edge", Inputs: oneform.Inputs{Values: awsValues(given)}}, r.run)
}

// requireEmptyPlan runs an update, which may not want to change anything.
func (r *awsRig) requireEmptyPlan(t *testing.T) *oneform.Provision {
	t.Helper()
	run := r.run
	run.Confirm = func(_ context.Context, plan oneform.Plan) (bool, error) {
		return assert.Empty(t, plan.Changes), nil
	}
	p, err := r.engine.Update(t.Context(), "edge", oneform.Inputs{}, run)
	require.NoError(t, err)
	require.Empty(t, p.Pending)
	return p
}

// publishImage adds an image that is newer than all the others.
func (r *awsRig) publishImage(t *testing.T, name, from string) string {
	t.Helper()
	return r.call(t, "CopyImage", "Name", name, "SourceImageId", from, "SourceRegion", mockRegion).text("imageId")
}

func (r *awsRig) stockImage(t *testing.T, pattern string) string {
	t.Helper()
	images := r.call(t, "DescribeImages", "Filter.1.Name", "name", "Filter.1.Value.1", pattern).texts("imagesSet/item/imageId")
	require.NotEmpty(t, images)
	return images[0]
}

func TestAWSLifecycle(t *testing.T) {
	t.Run("tofu with explicit keys", func(t *testing.T) {
		r := newAWSRig(t, "tofu")
		t.Setenv("AWS_ACCESS_KEY_ID", "another-key")
		t.Setenv("AWS_SECRET_ACCESS_KEY", "another-secret")
		r.lifecycle(t, vars{"access_key": mockKey + "\n", "secret_key": mockSecret + "\n", "account_id": mockAccount})
	})
	t.Run("terraform with the credential chain", func(t *testing.T) {
		r := newAWSRig(t, "terraform")
		t.Setenv("AWS_ACCESS_KEY_ID", mockKey)
		t.Setenv("AWS_SECRET_ACCESS_KEY", mockSecret)
		r.lifecycle(t, vars{})
	})
}

func (r *awsRig) lifecycle(t *testing.T, given vars) {
	ctx := t.Context()
	oldImage := r.publishImage(t, "base-1", r.stockImage(t, "al2023-ami-2023.*-x86_64"))
	stranger := r.call(t, "AllocateAddress", "Domain", "vpc").text("publicIp")
	before := r.resources(t)

	maps.Copy(given, vars{
		"oneform_hosts": "2", "oneform_public_ips": "1", "image": "base-*", "image_owner": "self", "public_tcp_ports": "443",
		"oneform_tags": `{"team": ` + strconv.Quote(awsTeam) + `}`,
	})
	p, err := r.create(t, given)
	require.NoError(t, err)
	require.Equal(t, oneform.Running, p.State)
	created := p.OneObjects.Hosts
	require.Len(t, created, 2)
	r.checkResources(t, p, before)
	drift, err := r.engine.Drift(ctx, "edge", r.run)
	require.NoError(t, err)
	assert.Empty(t, drift)

	newImage := r.publishImage(t, "base-2", oldImage)
	p, err = r.engine.AddHosts(ctx, "edge", oneform.AddHostsRequest{Amount: 1}, r.run)
	require.NoError(t, err)
	hosts := p.OneObjects.Hosts
	require.Len(t, hosts, 3)
	assert.Equal(t, created, hosts[:2])
	assert.Equal(t, oldImage, r.instance(t, hosts[0].ResourceID).text("imageId"))
	assert.Equal(t, newImage, r.instance(t, hosts[2].ResourceID).text("imageId"))

	p, err = r.engine.RemoveHosts(ctx, "edge", oneform.RemoveHostsRequest{IDs: []int{hosts[1].ID}}, r.run)
	require.NoError(t, err)
	survivors := []oneform.Host{hosts[0], hosts[2]}
	assert.Equal(t, survivors, p.OneObjects.Hosts)
	assert.Equal(t, "terminated", r.instance(t, hosts[1].ResourceID).text("instanceState/name"))
	assert.Equal(t, survivors, r.requireEmptyPlan(t).OneObjects.Hosts)
	rendered, err := r.engine.Inventory(ctx, "edge", oneform.ShowOptions{})
	require.NoError(t, err)
	require.Len(t, rendered.Members(), 2)
	assert.Equal(t, "n3", rendered.Members()[1].Name)

	p, err = r.engine.AddIPs(ctx, "edge", 1, r.run)
	require.NoError(t, err)
	require.Len(t, p.PublicIPs, 2)
	lease, err := r.engine.Lease(ctx, "edge", oneform.LeaseRequest{Host: "n3"}, r.run)
	require.NoError(t, err)
	assert.Equal(t, &hosts[2].ID, lease.HostID)
	address := r.addresses(t)[lease.ExternalIP]
	assert.Equal(t, r.instance(t, hosts[2].ResourceID).text(interfaceOfInstance), address.text("networkInterfaceId"))
	assert.Equal(t, lease.Address, address.text("privateIpAddress"))

	// One plan shows that neither the lease nor a stopped host changes anything.
	r.call(t, "StopInstances", "InstanceId.1", hosts[0].ResourceID)
	survivors[0].Name = hosts[0].ResourceID + ".no-public-address.invalid"
	assert.Equal(t, survivors, r.requireEmptyPlan(t).OneObjects.Hosts)
	_, err = r.engine.Update(ctx, "edge", oneform.Inputs{Values: textValues(vars{"availability_zone": mockRegion + "b"})}, r.run)
	require.ErrorContains(t, err, "cannot move to another zone")

	// A withdrawn image must not block the teardown.
	r.call(t, "DeregisterImage", "ImageId", oldImage)
	r.call(t, "DeregisterImage", "ImageId", newImage)
	p, err = r.engine.Deprovision(ctx, "edge", r.run)
	require.NoError(t, err)
	assert.Equal(t, oneform.Done, p.State)
	assert.ElementsMatch(t, slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(r.resources(t))))
	assert.Equal(t, []string{stranger}, slices.Collect(maps.Keys(r.addresses(t))))

	assert.NotContains(t, r.log.String(), mockSecret)
	actions, keys := r.seen()
	assert.Equal(t, []string{mockKey}, keys)
	doc, err := os.ReadFile("../docs/aws.md")
	require.NoError(t, err)
	// Asking who we are needs no permission.
	permitted := append(regexp.MustCompile(`ec2:\w+`).FindAllString(string(doc), -1), "sts:GetCallerIdentity")
	assert.Subset(t, permitted, actions, "the documented policy is incomplete")
}

func TestAWSPlansWithTheDefaultImageAndRefusesAMissingOne(t *testing.T) {
	r := newAWSRig(t, "tofu")
	before := r.resources(t)
	var planned []string
	r.run.Confirm = func(_ context.Context, plan oneform.Plan) (bool, error) {
		for _, change := range plan.Changes {
			planned = append(planned, change.Address)
		}
		return false, nil
	}
	_, err := r.create(t, vars{"access_key": mockKey, "secret_key": mockSecret, "instance_type": "t4g.micro"})
	require.ErrorIs(t, err, oneform.ErrDeclined)
	assert.Contains(t, planned, "aws_instance.host[0]")

	_, err = r.create(t, vars{"access_key": mockKey, "secret_key": mockSecret, "instance_type": "t4g.micro", "image": "al2023-*-x86_64"})
	require.ErrorContains(t, err, "Correct image or image_owner")
	assert.Len(t, r.resources(t), len(before))
}

// checkResources looks at what create has added to the mock.
func (r *awsRig) checkResources(t *testing.T, p *oneform.Provision, before map[string]element) {
	t.Helper()
	tags := vars{"team": awsTeam, "driver": "aws", "provision_id": strconv.Itoa(p.ID), "provider_id": strconv.Itoa(p.ProviderID)}
	counts := map[string]int{}
	for id, item := range r.resources(t) {
		kind, _, _ := strings.Cut(id, "-")
		_, old := before[id]
		// EC2 makes these by itself.
		if old || kind == "eni" || item.text("groupName") == "default" || item.text("associationSet/item/main") == "true" {
			continue
		}
		counts[kind]++
		assert.Subset(t, item.tags(), tags, id)
		switch kind {
		case "i":
			assert.Equal(t, "required", item.text("metadataOptions/httpTokens"))
		case "vol":
			assert.Equal(t, "true", item.text("encrypted"))
		case "sg":
			var rules []string
			for _, rule := range item.all("ipPermissions/item") {
				rules = append(rules, rule.text("ipProtocol")+" "+rule.text("toPort")+" "+rule.text("ipRanges/item/cidrIp")+rule.text("groups/item/groupId"))
			}
			assert.ElementsMatch(t, []string{"tcp 22 203.0.113.7/32", "tcp 443 0.0.0.0/0", "-1  " + id}, rules)
		}
	}
	assert.Equal(t, map[string]int{"vpc": 1, "subnet": 1, "igw": 1, "rtb": 1, "sg": 1, "key": 1, "i": 2, "vol": 2, "eipalloc": 1}, counts)
	for _, host := range p.OneObjects.Hosts {
		assert.Equal(t, r.instance(t, host.ResourceID).text("ipAddress"), host.Name)
	}
}
