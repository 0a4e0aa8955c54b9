//go:build full

package drivers_test

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	mockRegion  = "us-east-1"
	mockAccount = "123456789012"
	mockKey     = "mock-access-key"
	mockSecret  = "mock-secret-key"
)

// awsTool returns the real path of a program in .tools/bin or on PATH.
func awsTool(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(filepath.Join("..", ".tools", "bin", name))
	if err != nil {
		path, err = exec.LookPath(name)
	}
	require.NoError(t, err, "run `make test-full`, which installs %s", name)
	path, err = filepath.Abs(path)
	require.NoError(t, err)
	path, err = filepath.EvalSymlinks(path)
	require.NoError(t, err)
	return path
}

// isolateAWS hides the user's AWS settings from every program that the test starts,
// puts moto's Python first on PATH for its boto3, and fails the test if anything
// tries to leave loopback.
func isolateAWS(t *testing.T) {
	t.Helper()
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); regexp.MustCompile(`^(AWS_|ONEFORM_|ONE_|TF_|MOTO_|BOTO_)`).MatchString(name) {
			t.Setenv(name, "")
			require.NoError(t, os.Unsetenv(name))
		}
	}
	fence := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("a request was meant for %s", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(fence.Close)
	for name, value := range map[string]string{"http_proxy": fence.URL, "https_proxy": fence.URL, "no_proxy": "127.0.0.1"} {
		t.Setenv(name, value)
		t.Setenv(strings.ToUpper(name), value)
	}
	bin := t.TempDir()
	writeLauncher(t, filepath.Join(bin, "python3"), filepath.Join(filepath.Dir(awsTool(t, "moto_server")), "python3"))
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv("HOME", t.TempDir())
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("PYTHONDONTWRITEBYTECODE", "1")
}

func writeLauncher(t *testing.T, path, program string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	script := "#!/bin/sh\nexec '" + strings.ReplaceAll(program, "'", `'\''`) + "' \"$@\"\n"
	require.NoError(t, os.WriteFile(path, []byte(script), 0o700))
}

// ec2Mock is moto behind a relay, which records the driver's calls and injects faults.
type ec2Mock struct {
	// URL is the relay's. The test's own calls go straight to moto.
	URL  string
	moto *url.URL

	mu      sync.Mutex
	actions map[string]bool
	keys    map[string]bool
	faults  map[string]ec2Fault
}

// ec2Fault is an error that an action gets once.
type ec2Fault struct {
	status int
	code   string
	// done says that the action takes effect all the same.
	done bool
}

func startEC2Mock(t *testing.T, options ...string) *ec2Mock {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "python3", append([]string{"../testdata/aws/serve_moto.py"}, options...)...)
	cmd.Stderr = os.Stderr
	_, err := cmd.StdinPipe() // Closed by our death too, which then ends moto.
	require.NoError(t, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	port, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)

	m := &ec2Mock{
		moto:    &url.URL{Scheme: "http", Host: "127.0.0.1:" + strings.TrimSpace(port)},
		actions: map[string]bool{}, keys: map[string]bool{}, faults: map[string]ec2Fault{},
	}
	relay := httptest.NewServer(m)
	t.Cleanup(relay.Close)
	m.URL = relay.URL
	return m
}

func (m *ec2Mock) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	form, _ := url.ParseQuery(string(body))
	action := form.Get("Action")
	m.mu.Lock()
	if scope := regexp.MustCompile(`Credential=([^/]+)/\d+/[^/]+/(\w+)/`).FindStringSubmatch(r.Header.Get("Authorization")); scope != nil {
		m.keys[scope[1]], m.actions[scope[2]+":"+action] = true, true
	}
	fault, failing := m.faults[action]
	delete(m.faults, action)
	m.mu.Unlock()

	proxy := httputil.NewSingleHostReverseProxy(m.moto)
	if !failing {
		proxy.ServeHTTP(w, r)
		return
	}
	if fault.done {
		proxy.ServeHTTP(httptest.NewRecorder(), r)
	}
	w.WriteHeader(fault.status)
	_, _ = fmt.Fprintf(w, "<Response><Errors><Error><Code>%s</Code><Message>injected</Message></Error></Errors></Response>", fault.code)
}

func (m *ec2Mock) failOnce(action string, fault ec2Fault) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.faults[action] = fault
}

// seen returns the actions, named as in IAM, and the access keys since the last call.
func (m *ec2Mock) seen() (actions, keys []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	actions, keys = slices.Sorted(maps.Keys(m.actions)), slices.Sorted(maps.Keys(m.keys))
	clear(m.actions)
	clear(m.keys)
	return actions, keys
}

// call runs an action with the given names and values.
func (m *ec2Mock) call(t *testing.T, action string, parameters ...string) element {
	t.Helper()
	form := url.Values{"Action": {action}, "Version": {"2016-11-15"}}
	for pair := range slices.Chunk(parameters, 2) {
		form.Set(pair[0], pair[1])
	}
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, m.moto.String(), strings.NewReader(form.Encode()))
	require.NoError(t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=test/20200101/"+mockRegion+"/ec2/aws4_request, SignedHeaders=host, Signature=0")
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, response.StatusCode, "%s: %s", action, body)
	var reply element
	require.NoError(t, xml.Unmarshal(body, &reply))
	return reply
}

// resources returns, by id, everything of the kinds that the driver creates.
func (m *ec2Mock) resources(t *testing.T) map[string]element {
	t.Helper()
	found := map[string]element{}
	for _, kind := range [][3]string{
		{"Instances", "reservationSet/item/instancesSet", "instanceId"},
		{"Volumes", "volumeSet", "volumeId"},
		{"Addresses", "addressesSet", "allocationId"},
		{"KeyPairs", "keySet", "keyPairId"},
		{"Vpcs", "vpcSet", "vpcId"},
		{"Subnets", "subnetSet", "subnetId"},
		{"InternetGateways", "internetGatewaySet", "internetGatewayId"},
		{"RouteTables", "routeTableSet", "routeTableId"},
		{"SecurityGroups", "securityGroupInfo", "groupId"},
		{"NetworkInterfaces", "networkInterfaceSet", "networkInterfaceId"},
	} {
		for _, item := range m.call(t, "Describe"+kind[0]).all(kind[1] + "/item") {
			require.NotEmpty(t, item.text(kind[2]))
			if item.text("instanceState/name") != "terminated" {
				found[item.text(kind[2])] = item
			}
		}
	}
	return found
}

func (m *ec2Mock) addresses(t *testing.T) map[string]element {
	t.Helper()
	byIP := map[string]element{}
	for _, address := range m.call(t, "DescribeAddresses").all("addressesSet/item") {
		byIP[address.text("publicIp")] = address
	}
	return byIP
}

func (m *ec2Mock) instance(t *testing.T, id string) element {
	t.Helper()
	return m.call(t, "DescribeInstances", "InstanceId.1", id).all("reservationSet/item/instancesSet/item")[0]
}

// element is any part of a reply.
type element struct {
	XMLName  xml.Name
	Text     string    `xml:",chardata"`
	Children []element `xml:",any"`
}

func (e element) all(path string) []element {
	name, rest, deeper := strings.Cut(path, "/")
	var found []element
	for _, child := range e.Children {
		switch {
		case child.XMLName.Local != name:
		case deeper:
			found = append(found, child.all(rest)...)
		default:
			found = append(found, child)
		}
	}
	return found
}

func (e element) texts(path string) []string {
	var texts []string
	for _, found := range e.all(path) {
		texts = append(texts, found.Text)
	}
	return texts
}

func (e element) text(path string) string { return strings.Join(e.texts(path), ",") }

func (e element) tags() map[string]string {
	tags := map[string]string{}
	for _, tag := range e.all("tagSet/item") {
		tags[tag.text("key")] = tag.text("value")
	}
	return tags
}

const (
	interfaceOfInstance  = "networkInterfaceSet/item/networkInterfaceId"
	privateIPsOfInstance = "networkInterfaceSet/item/privateIpAddressesSet/item/privateIpAddress"
)
