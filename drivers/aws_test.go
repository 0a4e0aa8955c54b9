package drivers_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/driver"
	"github.com/oneform-go/oneform/pkg/inputs"
)

// awsPublicKey has no private half any more.
const awsPublicKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIJMalUOljQ+tbnERiXL3HBjQwV3reHXUfdsMvJ9NzQZV test key"

type vars = map[string]string

func textValues(given vars) []inputs.Value {
	var values []inputs.Value
	for name, text := range given {
		values = append(values, inputs.Text(name, text))
	}
	return values
}

// awsValues returns the mandatory inputs with others laid over them.
func awsValues(given vars) []inputs.Value {
	all := vars{"ssh_cidrs": "203.0.113.7/32", "ssh_public_key": awsPublicKey + "\r\n"}
	maps.Copy(all, given)
	return textValues(all)
}

func loadAWS(t *testing.T) *driver.Driver {
	t.Helper()
	d, faults := driver.LoadDir("aws")
	require.Empty(t, faults)
	return d
}

func TestAWSAsksOnlyWhoMayLogInAndHidesItsKeys(t *testing.T) {
	var mandatory, sensitive []string
	for _, input := range loadAWS(t).Schema("instances") {
		if input.Mandatory {
			mandatory = append(mandatory, input.Name)
		}
		if input.Sensitive {
			sensitive = append(sensitive, input.Name)
		}
	}
	assert.Equal(t, []string{"ssh_cidrs", "ssh_public_key"}, mandatory)
	assert.Equal(t, []string{"access_key", "secret_key", "session_token", "ssh_private_key"}, sensitive)
	assert.Empty(t, driver.Validate("aws"))
}

func TestAWSJudgesInputsBeforeTerraformRuns(t *testing.T) {
	tags := func(count int) string {
		tags := vars{}
		for i := range count {
			tags[fmt.Sprint("tag", i)] = "value"
		}
		text, err := json.Marshal(tags)
		require.NoError(t, err)
		return string(text)
	}
	schema := loadAWS(t).Schema("instances")
	for _, c := range []struct {
		given vars
		fault string
	}{
		{vars{"ssh_cidrs": "203.0.113.0/24,198.51.100.1/32", "public_tcp_ports": "80,443", "vpc_cidr": "172.20.0.0/16"}, ""},
		{vars{"access_key": "id", "secret_key": "hidden", "session_token": "hidden", "region": "us-gov-west-1"}, ""},
		{vars{"endpoint": "http://127.0.0.1:5000/ec2", "profile": "work", "oneform_tags": tags(43)}, ""},
		{vars{"ssh_cidrs": ""}, "at least one range"},
		{vars{"ssh_cidrs": "null"}, "ssh_cidrs"},
		{vars{"ssh_cidrs": "203.0.113.7"}, "/32 for one address"},
		{vars{"ssh_cidrs": "203.0.113.7/24"}, "must be an IPv4 network"},
		{vars{"ssh_cidrs": "2001:db8::/32"}, "must be an IPv4 network"},
		{vars{"ssh_public_key": "~/.ssh/id_ed25519.pub"}, "one line of a .pub file"},
		{vars{"ssh_public_key": awsPublicKey + "\n" + awsPublicKey}, "one line of a .pub file"},
		{vars{"public_tcp_ports": "443,22"}, "goes in ssh_cidrs"},
		{vars{"public_tcp_ports": "70000"}, "65535"},
		{vars{"vpc_cidr": "10.0.0.0/8"}, "from /16 to /24"},
		{vars{"oneform_hosts": "1.5"}, "whole number"},
		{vars{"region": "eu-west-1a"}, "goes in availability_zone"},
		{vars{"access_key": "hidden"}, "or neither"},
		{vars{"secret_key": "hidden"}, "or neither"},
		{vars{"session_token": "hidden"}, "needs its access_key"},
		{vars{"access_key": "hidden", "secret_key": "hidden", "profile": "work"}, "not both"},
		{vars{"endpoint": "127.0.0.1:5000"}, "https:// URL"},
		{vars{"account_id": "1234-5678-9012"}, "12 digits"},
		{vars{"oneform_tags": `{"oneform:token": "x"}`}, "neither aws: nor oneform:"},
		{vars{"oneform_tags": `{"note": "` + strings.Repeat("x", 257) + `"}`}, "at most 256"},
		{vars{"oneform_tags": tags(44)}, "at most 43"},
	} {
		_, faults := schema.Resolve(awsValues(c.given))
		if c.fault == "" {
			assert.Empty(t, faults, c.given)
		} else if assert.ErrorContains(t, faults.Err(), c.fault, c.given) {
			assert.NotContains(t, faults.Error(), "hidden")
		}
	}
}

func TestAWSInventoryNamesItsHostsAndDeclaresAnElasticNetwork(t *testing.T) {
	const script = "echo \"{{ x }}\" \\\n  done: yes\n"
	rendered, faults := loadAWS(t).Preview("", awsValues(vars{"setup_script": script, "packages": "git,tmux"}), []string{"127.0.0.1", "127.0.0.2"})
	require.Empty(t, faults)
	members := rendered.Members()
	require.Len(t, members, 2)
	assert.Equal(t, "n2", members[1].Name)
	assert.Subset(t, members[1].Vars, map[string]any{
		"ansible_host": "127.0.0.2", "ansible_user": "ec2-user", "aws_setup_script": script, "aws_packages": []any{"git", "tmux"},
	})
	networks := rendered.Objects().Networks
	require.Len(t, networks, 1)
	assert.JSONEq(t, `{"vn_mad": "elastic"}`, string(networks[0].Template))
}
