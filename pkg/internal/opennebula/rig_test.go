package opennebula

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/internal/opennebula/onefake"
)

// contract runs a test against the fake, and also against the daemon that
// ONEFORM_TEST_ONE_XMLRPC names. That daemon needs:
//
//   - an administrator's credentials in the file that ONE_AUTH names;
//   - the dummy drivers for VMs, transfers, datastores and networks;
//   - "oneform-test" among the IPAM drivers in oned.conf, and a remotes directory
//     that we may write to: ONEFORM_TEST_ONE_REMOTES, or /var/lib/one/remotes.
//
// Hosts are in 127.0.0.0/8 and use the dummy drivers, so nothing connects to
// them. Each test removes what it made.
func contract(t *testing.T, test func(t *testing.T, r *rig)) {
	endpoint := os.Getenv("ONEFORM_TEST_ONE_XMLRPC")
	if endpoint == "" {
		t.Parallel() // A daemon's IPAM directory serves one test at a time.
	}
	t.Run("fake", func(t *testing.T) {
		fake := onefake.New(t)
		test(t, newRig(t, fake.URL, fake.Auth, fake.Remotes))
	})
	if endpoint != "" {
		t.Run("daemon", func(t *testing.T) {
			auth, err := ReadAuth("")
			require.NoError(t, err)
			test(t, newRig(t, endpoint, auth, cmp.Or(os.Getenv("ONEFORM_TEST_ONE_REMOTES"), "/var/lib/one/remotes")))
		})
	}
}

// rig is a client, and a provision whose names collide with nobody's.
type rig struct {
	*Client
	t       *testing.T
	ctx     context.Context
	remotes string
	mark    Mark
}

func newRig(t *testing.T, endpoint, auth, remotes string) *rig {
	client, err := New(endpoint, auth)
	require.NoError(t, err)
	token := rand.Text()
	r := &rig{Client: client, t: t, ctx: context.Background(), remotes: remotes, mark: Mark{
		ProvisionID: int(crc32.ChecksumIEEE([]byte(token)) >> 2), ProviderID: 2, Driver: "local", Token: token,
	}}
	t.Cleanup(r.clear)
	return r
}

func (r *rig) clear() {
	require.NoError(r.t, r.Prune(r.ctx, Set{Mark: r.mark}, true))
	require.Empty(r.t, r.names())
}

func (r *rig) address(n int) string {
	return fmt.Sprintf("127.%d.%d.%d", 1+r.mark.ProvisionID%250, r.mark.ProvisionID/250%250, n)
}

func (r *rig) full(name string) string { return name + Set{Mark: r.mark}.suffix() }

func networkWith(rest string) json.RawMessage {
	return json.RawMessage(`{"vn_mad": "dummy", "bridge": "br0", ` + rest + `}`)
}

func (r *rig) set() Set {
	return Set{
		Mark:    r.mark,
		Cluster: Object{Name: "edge"},
		Datastores: []Object{
			{Name: "system", Template: json.RawMessage(`{"type": "SYSTEM_DS", "tm_mad": "dummy"}`)},
			{Name: "images", Template: json.RawMessage(`{"type": "IMAGE_DS", "ds_mad": "dummy", "tm_mad": "dummy"}`)},
		},
		Networks:     []Object{{Name: "private", Template: networkWith(`"ar": {"type": "ip4", "ip": "127.200.0.10", "size": 4}`)}},
		Hosts:        []Host{{Address: r.address(1), ResourceID: "i-a"}, {Address: r.address(2), ResourceID: "i-b"}},
		HostTemplate: json.RawMessage(`{"im_mad": "dummy", "vmm_mad": "dummy"}`),
	}
}

func (r *rig) ensure(set Set) Set {
	r.t.Helper()
	set, err := r.Ensure(r.ctx, set)
	require.NoError(r.t, err)
	return set
}

func (r *rig) must(method string, args ...any) {
	r.t.Helper()
	require.NoError(r.t, r.do(r.ctx, method, args...))
}

func (r *rig) info(kind string, id int) node {
	r.t.Helper()
	n, err := r.fetch(r.ctx, kind+".info", id)
	require.NoError(r.t, err)
	return n
}

func (r *rig) ranges(network int) []Range {
	r.t.Helper()
	ranges, err := r.Ranges(r.ctx, network)
	require.NoError(r.t, err)
	return ranges
}

// names lists whatever looks like this provision's, marked or not, so that a
// duplicate or an orphan shows.
func (r *rig) names() []string {
	r.t.Helper()
	objects, err := r.survey(r.ctx, r.mark)
	require.NoError(r.t, err)
	var names []string
	for _, o := range objects {
		name := o.text("NAME")
		if o.key != "" || strings.HasSuffix(name, r.full("")) || strings.HasPrefix(name, r.mark.birthmark()) ||
			strings.HasPrefix(name, strings.TrimSuffix(r.address(0), "0")) {
			names = append(names, name)
		}
	}
	return names
}

func (r *rig) allNames() []string {
	return []string{r.full("edge"), r.full("system"), r.full("images"), r.full("private"), r.address(1), r.address(2)}
}

// foreign allocates an object as somebody else would, and removes it when the test ends.
func (r *rig) foreign(kind string, args ...any) int {
	r.t.Helper()
	id, err := r.allocate(r.ctx, kind, args...)
	require.NoError(r.t, err)
	r.t.Cleanup(func() { r.discard(kind, id) })
	if kind == network {
		_, err = r.idleNetwork(r.ctx, id)
		require.NoError(r.t, err)
	}
	return id
}

func (r *rig) discard(kind string, id int) {
	r.t.Helper()
	o := object{node: parent("", single("ID", fmt.Sprint(id))), kind: kind}
	require.NoError(r.t, (&removal{Client: r.Client}).remove(r.ctx, o))
}

// addVM makes a VM that stays on hold until it is deployed.
func (r *rig) addVM(name, rest string) int {
	r.t.Helper()
	return r.foreign(vm, "NAME = "+name+"\nCPU = 0.01\nMEMORY = 1\n"+rest, true)
}

func (r *rig) deploy(id int, set Set, host int) {
	r.t.Helper()
	r.must("vm.deploy", id, *set.Hosts[host].ID, false, *set.Datastores[0].ID)
}

func (r *rig) addImage(name string, datastore int) int {
	r.t.Helper()
	id := r.foreign(image, "NAME = "+name+"\nTYPE = DATABLOCK\nSIZE = 1\n", datastore, true)
	_, err := r.await(r.ctx, image, id, func(n *node) bool { return n.number("STATE") == 1 })
	require.NoError(r.t, err)
	return id
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// watched returns a client that tells each call's method to before, which may fail it.
func (r *rig) watched(before func(method string) error) *Client {
	client := *r.Client
	client.http = &http.Client{Transport: roundTripper(func(req *http.Request) (*http.Response, error) {
		body, _ := req.GetBody()
		head := make([]byte, 128)
		_, _ = body.Read(head)
		_, method, _ := strings.Cut(string(head), "<methodName>")
		method, _, _ = strings.Cut(method, "<")
		if err := before(method); err != nil {
			return nil, err
		}
		return r.http.Transport.RoundTrip(req)
	})}
	return &client
}

// crashing returns a client that dies once it has made n calls that are not reads.
func (r *rig) crashing(n int) *Client {
	return r.watched(func(method string) error {
		if n == 0 {
			return errors.New("crashed")
		}
		if !strings.HasSuffix(method, ".info") {
			n--
		}
		return nil
	})
}

const ipamName = "oneform-test"

// ipamScript serves all five actions. Like the published scripts, it does not
// repeat the request's attributes. It logs each action, fails while a file
// fail-<action> exists, and waits while a file stall exists.
const ipamScript = `#!/bin/sh
dir='%s'
action=${0##*/}
cat > /dev/null
echo "$action" >> "$dir/log"
while [ -e "$dir/stall" ]; do sleep 0.01; done
if [ -e "$dir/fail-$action" ]; then echo "the cloud says no" >&2; exit 1; fi
n=$(grep -c '^register' "$dir/log")
case $action in
register_address_range)
	echo "AR = [ TYPE = IP4, IP = 127.201.0.$n, SIZE = 1, IPAM_MAD = oneform-test,"
	echo "       EXTERNAL_IP = \"127.202.0.$n\", ALLOCATION = \"a \\\"b\\\"\" ]" ;;
get_address) echo "ADDRESS = [ IP = 127.201.0.$n, SIZE = 1 ]" ;;
esac
`

type scripts struct {
	t   *testing.T
	dir string
}

// linkScripts installs the IPAM driver ipamName until the test ends.
func (r *rig) linkScripts() scripts {
	s := scripts{r.t, r.t.TempDir()}
	source := filepath.Join(s.dir, "ipam")
	require.NoError(r.t, os.Mkdir(source, 0o755))
	for _, action := range []string{"register_address_range", "unregister_address_range", "get_address", "allocate_address", "free_address"} {
		require.NoError(r.t, os.WriteFile(filepath.Join(source, action), fmt.Appendf(nil, ipamScript, s.dir), 0o755))
	}
	linked, err := LinkScripts(r.remotes, ipamName, source)
	require.NoError(r.t, err)
	r.t.Cleanup(func() {
		defer func() {
			for _, path := range append(linked, filepath.Dir(linked[0])) {
				require.NoError(r.t, os.Remove(path))
			}
		}()
		r.clear()
		require.Equal(r.t, s.count("register_address_range"), s.count("unregister_address_range"), "every register has its unregister")
	})
	return s
}

func (s scripts) count(action string) int {
	log, _ := os.ReadFile(filepath.Join(s.dir, "log"))
	return strings.Count("\n"+string(log), "\n"+action)
}

// during runs f while the named file exists, and leaves what f caused out of the log if it is a failure's.
func (s scripts) during(name string, f func()) {
	log, _ := os.ReadFile(filepath.Join(s.dir, "log"))
	require.NoError(s.t, os.WriteFile(filepath.Join(s.dir, name), nil, 0o644))
	defer func() {
		require.NoError(s.t, os.Remove(filepath.Join(s.dir, name)))
		if strings.HasPrefix(name, "fail-") {
			require.NoError(s.t, os.WriteFile(filepath.Join(s.dir, "log"), log, 0o644))
		}
	}()
	f()
}

func publicRange(token string) map[string]string {
	return map[string]string{"IPAM_MAD": ipamName, "SIZE": "1", "PROVISION_ID": "7", "ONEFORM_TOKEN": token}
}
