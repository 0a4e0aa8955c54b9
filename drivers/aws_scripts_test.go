//go:build full

package drivers_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type object = map[string]any

// scriptRig is a subnet with two instances and room for two Elastic IPs, made without Terraform.
type scriptRig struct {
	*ec2Mock
	hosts      []string
	connection vars
	outputs    object
}

func newScriptRig(t *testing.T, mock *ec2Mock) *scriptRig {
	t.Helper()
	vpc := mock.call(t, "CreateVpc", "CidrBlock", "10.80.0.0/24").text("vpc/vpcId")
	subnet := mock.call(t, "CreateSubnet", "VpcId", vpc, "CidrBlock", "10.80.0.0/24").text("subnet/subnetId")
	mock.call(t, "ModifySubnetAttribute", "SubnetId", subnet, "MapPublicIpOnLaunch.Value", "true")
	return &scriptRig{
		ec2Mock:    mock,
		hosts:      mock.call(t, "RunInstances", "ImageId", "ami-12345678", "SubnetId", subnet, "MinCount", "2", "MaxCount", "2").texts("instancesSet/item/instanceId"),
		connection: vars{"region": mockRegion, "endpoint": mock.URL, "access_key": mockKey, "secret_key": mockSecret},
		outputs:    object{"elastic": object{"account_id": mockAccount, "subnet_id": subnet, "pool": "10.80.0.128/31", "tags": vars{"team": awsTeam}}},
	}
}

func (r *scriptRig) context() object {
	return object{"provision": object{"id": 7, "outputs": r.outputs}, "provider": object{"connection": r.connection}}
}

// runScript returns the attributes that a script printed, or its stderr as the error.
func runScript(t *testing.T, stdin string, env []string, command ...string) (vars, error) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	var stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = "aws", append(os.Environ(), env...), strings.NewReader(stdin), &stderr
	stdout, err := cmd.Output()
	assert.NotContains(t, stderr.String(), "Traceback")
	assert.NotContains(t, stderr.String(), mockSecret)
	if err != nil {
		return nil, fmt.Errorf("%w: %s", err, stderr.String())
	}
	reply := vars{}
	for _, attribute := range regexp.MustCompile(`(\w+) = "([^"]*)"`).FindAllStringSubmatch(string(stdout), -1) {
		reply[attribute[1]] = attribute[2]
	}
	return reply, nil
}

func ipamRequest(ar, address vars) string {
	elements := func(attributes vars) string {
		var text strings.Builder
		for name, value := range attributes {
			fmt.Fprintf(&text, "<%s><![CDATA[%s]]></%[1]s>", name, value)
		}
		return text.String()
	}
	return base64.StdEncoding.EncodeToString([]byte(
		"<IPAM_DRIVER_ACTION_DATA><AR>" + elements(ar) + "</AR><ADDRESS>" + elements(address) + "</ADDRESS></IPAM_DRIVER_ACTION_DATA>"))
}

func newRange(token string) vars {
	return vars{"IPAM_MAD": "aws", "SIZE": "1", "PROVISION_ID": "7", "ONEFORM_TOKEN": token}
}

func (r *scriptRig) ipam(t *testing.T, ar vars, command ...string) (vars, error) {
	t.Helper()
	context, err := json.Marshal(r.context())
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "context.json")
	require.NoError(t, os.WriteFile(file, context, 0o600))
	return runScript(t, ipamRequest(ar, nil), []string{"ONEFORM_CONTEXT=" + file}, append(command, "1")...)
}

func (r *scriptRig) register(t *testing.T, token string) vars {
	t.Helper()
	ar, err := r.ipam(t, newRange(token), "ipam/register_address_range")
	require.NoError(t, err)
	return ar
}

func (r *scriptRig) unregister(t *testing.T, ar vars) error {
	t.Helper()
	_, err := r.ipam(t, ar, "ipam/unregister_address_range")
	return err
}

func (r *scriptRig) elastic(t *testing.T, script string, ar vars, host string) error {
	t.Helper()
	request := r.context()
	maps.Copy(request, object{"ip": ar["IP"], "external_ip": ar["EXTERNAL_IP"], "range": ar, "host": vars{"instance_id": host}})
	stdin, err := json.Marshal(request)
	require.NoError(t, err)
	_, err = runScript(t, string(stdin), nil, "elastic/"+script)
	return err
}

func (r *scriptRig) holder(t *testing.T, ip string) string {
	t.Helper()
	address, ok := r.addresses(t)[ip]
	require.True(t, ok, "%s has been released", ip)
	return address.text("networkInterfaceId")
}

// everyStepTwice takes an address through its life, and calls assigned in the middle.
func (r *scriptRig) everyStepTwice(t *testing.T, assigned func(ar vars)) {
	t.Helper()
	ar, host := r.register(t, "twice"), r.hosts[0]
	assert.Equal(t, ar, r.register(t, "twice"))
	assert.Subset(t, ar, newRange("twice"))
	require.Len(t, r.addresses(t), 1)
	assert.Subset(t, r.addresses(t)[ar["EXTERNAL_IP"]].tags(), vars{"team": awsTeam, "oneform:token": "twice"})
	for range 2 {
		require.NoError(t, r.elastic(t, "assign", ar, host))
		assert.Equal(t, r.instance(t, host).text(interfaceOfInstance), r.holder(t, ar["EXTERNAL_IP"]))
		assert.Contains(t, r.instance(t, host).texts(privateIPsOfInstance), ar["IP"])
	}
	assigned(ar)
	for range 2 {
		require.NoError(t, r.elastic(t, "unassign", ar, host))
		assert.Empty(t, r.holder(t, ar["EXTERNAL_IP"]))
		assert.Len(t, r.instance(t, host).texts(privateIPsOfInstance), 1)
	}
	for range 2 {
		require.NoError(t, r.unregister(t, ar))
		assert.Empty(t, r.addresses(t))
	}
}

func TestAWSScriptsWithUncorrectedMoto(t *testing.T) {
	isolateAWS(t)
	newScriptRig(t, startEC2Mock(t, "--as-it-is")).everyStepTwice(t, func(vars) {})
}

func TestAWSScripts(t *testing.T) {
	isolateAWS(t)
	mock := startEC2Mock(t)
	scenario := func(name string, test func(*testing.T, *scriptRig)) {
		t.Run(name, func(t *testing.T) {
			for _, address := range mock.addresses(t) {
				mock.call(t, "ReleaseAddress", "AllocationId", address.text("allocationId"))
			}
			test(t, newScriptRig(t, mock))
		})
	}

	scenario("the host keeps its own address", func(t *testing.T, r *scriptRig) {
		own := r.instance(t, r.hosts[0]).text("ipAddress")
		require.NotEmpty(t, own)
		r.everyStepTwice(t, func(ar vars) {
			assert.Equal(t, ar["IP"], r.addresses(t)[ar["EXTERNAL_IP"]].text("privateIpAddress"))
			assert.Equal(t, own, r.instance(t, r.hosts[0]).text("ipAddress"))
		})
		assert.Equal(t, own, r.instance(t, r.hosts[0]).text("ipAddress"))
	})

	scenario("no private address is given twice", func(t *testing.T, r *scriptRig) {
		assert.ElementsMatch(t, []string{"10.80.0.128", "10.80.0.129"}, []string{r.register(t, "a")["IP"], r.register(t, "b")["IP"]})
		_, err := r.ipam(t, newRange("c"), "ipam/register_address_range")
		require.ErrorContains(t, err, "10.80.0.128/31, is in use")
		assert.Len(t, r.addresses(t), 2)
	})

	scenario("lost replies leave nothing", func(t *testing.T, r *scriptRig) {
		r.failOnce("AllocateAddress", ec2Fault{status: http.StatusInternalServerError, code: "InternalError", done: true})
		ar := r.register(t, "lost")
		assert.Len(t, r.addresses(t), 1)
		require.NoError(t, r.elastic(t, "assign", ar, r.hosts[0]))
		r.failOnce("ReleaseAddress", ec2Fault{status: http.StatusBadRequest, code: "InvalidIPAddress.InUse"})
		require.NoError(t, r.unregister(t, newRange("lost")))
		assert.Empty(t, r.addresses(t))
		assert.Len(t, r.instance(t, r.hosts[0]).texts(privateIPsOfInstance), 1)
	})

	scenario("a refusal is reported and can be undone", func(t *testing.T, r *scriptRig) {
		r.failOnce("AllocateAddress", ec2Fault{status: http.StatusBadRequest, code: "AddressLimitExceeded"})
		_, err := r.ipam(t, newRange("refused"), "ipam/register_address_range")
		require.ErrorContains(t, err, "AddressLimitExceeded")
		require.NoError(t, r.unregister(t, newRange("refused")))

		ar := r.register(t, "allowed")
		r.failOnce("AssociateAddress", ec2Fault{status: http.StatusForbidden, code: "UnauthorizedOperation"})
		require.ErrorContains(t, r.elastic(t, "assign", ar, r.hosts[0]), "UnauthorizedOperation")
		require.NoError(t, r.elastic(t, "unassign", ar, r.hosts[0]))
		assert.Len(t, r.instance(t, r.hosts[0]).texts(privateIPsOfInstance), 1)

		r.failOnce("ReleaseAddress", ec2Fault{status: http.StatusForbidden, code: "UnauthorizedOperation"})
		require.ErrorContains(t, r.unregister(t, ar), "UnauthorizedOperation")
		r.connection["account_id"] = "210987654321"
		require.ErrorContains(t, r.unregister(t, ar), "are for the account "+mockAccount)
		assert.Len(t, r.addresses(t), 1)
	})

	scenario("another's address is left alone", func(t *testing.T, r *scriptRig) {
		ar, other := r.register(t, "ours"), r.call(t, "AllocateAddress", "Domain", "vpc")
		ip, nic := other.text("publicIp"), r.instance(t, r.hosts[0]).text(interfaceOfInstance)
		r.call(t, "AssignPrivateIpAddresses", "NetworkInterfaceId", nic, "PrivateIpAddress.1", ar["IP"])
		r.call(t, "AssociateAddress", "AllocationId", other.text("allocationId"), "NetworkInterfaceId", nic, "PrivateIpAddress", ar["IP"])
		require.ErrorContains(t, r.elastic(t, "assign", ar, r.hosts[0]), "which is not ours")

		mistaken := newRange("stale")
		maps.Copy(mistaken, vars{"IP": ar["IP"], "EXTERNAL_IP": ip, "AWS_ALLOCATION_ID": other.text("allocationId")})
		require.ErrorContains(t, r.elastic(t, "assign", mistaken, r.hosts[1]), "is not this provision's")
		require.NoError(t, r.elastic(t, "unassign", mistaken, r.hosts[0]))
		require.NoError(t, r.unregister(t, mistaken))
		require.ErrorContains(t, r.unregister(t, newRange("")), "ONEFORM_TOKEN")
		assert.Equal(t, nic, r.holder(t, ip))
		assert.Contains(t, r.instance(t, r.hosts[0]).texts(privateIPsOfInstance), ar["IP"])
		assert.Len(t, r.addresses(t), 2)
	})

	scenario("an address in use elsewhere stays there", func(t *testing.T, r *scriptRig) {
		ar, outsider := r.register(t, "moved"), newScriptRig(t, mock).hosts[0]
		require.ErrorContains(t, r.elastic(t, "assign", ar, outsider), "has no instance "+outsider)
		r.call(t, "AssociateAddress", "AllocationId", ar["AWS_ALLOCATION_ID"], "InstanceId", outsider)
		require.ErrorContains(t, r.elastic(t, "assign", ar, r.hosts[0]), "is in use on "+outsider)
		require.NoError(t, r.elastic(t, "unassign", ar, r.hosts[0]))
		require.ErrorContains(t, r.unregister(t, ar), "is in use on "+outsider)
		assert.Equal(t, r.instance(t, outsider).text(interfaceOfInstance), r.holder(t, ar["EXTERNAL_IP"]))
	})

	scenario("a profile serves, and the host and the outputs may be gone", func(t *testing.T, r *scriptRig) {
		file := filepath.Join(t.TempDir(), "credentials")
		require.NoError(t, os.WriteFile(file, []byte("[work]\naws_access_key_id = work-key\naws_secret_access_key = x\n"), 0o600))
		t.Setenv("AWS_SHARED_CREDENTIALS_FILE", file)
		r.connection = vars{"region": mockRegion, "endpoint": r.URL, "profile": "work", "access_key": "", "secret_key": ""}
		r.seen()
		ar := r.register(t, "gone")
		require.NoError(t, r.elastic(t, "unassign", ar, "i-0123456789abcdef0"))
		r.outputs = nil
		bare := r.register(t, "bare")
		assert.Equal(t, bare["EXTERNAL_IP"], bare["IP"])
		require.NoError(t, r.unregister(t, bare))
		require.NoError(t, r.unregister(t, ar))
		assert.Empty(t, r.addresses(t))
		_, keys := r.seen()
		assert.Equal(t, []string{"work-key"}, keys)
	})

	scenario("what is missing is named", func(t *testing.T, r *scriptRig) {
		_, err := r.ipam(t, newRange("x"), "python3", "-S", "-E", "-B", "ipam/register_address_range")
		require.ErrorContains(t, err, "need the Python package boto3")
		_, err = runScript(t, ipamRequest(newRange("x"), nil), nil, "ipam/register_address_range", "1")
		require.ErrorContains(t, err, "needs ONEFORM_CONTEXT")
		_, err = runScript(t, "nonsense", nil, "elastic/assign")
		require.ErrorContains(t, err, "stdin is not JSON")
		_, err = r.ipam(t, vars{"SIZE": "4", "ONEFORM_TOKEN": "x"}, "ipam/register_address_range")
		require.ErrorContains(t, err, "size 1, not 4")
		assert.Empty(t, r.addresses(t))
	})
}

// OpenNebula calls these three itself, with no context and perhaps no boto3.
func TestAWSLeaseScriptsNeedNoCloud(t *testing.T) {
	isolateAWS(t)
	run := func(script string, address vars) (vars, error) {
		return runScript(t, ipamRequest(vars{"IP": "10.80.8.1", "SIZE": "1"}, address), nil, "python3", "-S", "ipam/"+script, "1")
	}
	reply, err := run("get_address", vars{"SIZE": "1"})
	require.NoError(t, err)
	assert.Equal(t, vars{"IP": "10.80.8.1", "SIZE": "1"}, reply)
	for _, script := range []string{"allocate_address", "free_address"} {
		_, err = run(script, reply)
		require.NoError(t, err)
	}
	_, err = run("allocate_address", vars{"IP": "10.80.8.2", "SIZE": "1"})
	require.ErrorContains(t, err, "not in this range")
	_, err = run("get_address", vars{"SIZE": "2"})
	require.ErrorContains(t, err, "size 1, not 2")
}
