package elastic_test

// The local driver's scripts are run from here, because /drivers cannot import pkg/internal.

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/drivers"
	bundle "github.com/oneform-go/oneform/pkg/driver"
	"github.com/oneform-go/oneform/pkg/internal/elastic"
	"github.com/oneform-go/oneform/pkg/internal/ipam"
	"github.com/oneform-go/oneform/pkg/internal/testrig"
)

const claimPrefix = "/tmp/oneform-local-ip-"

func extractLocal(t *testing.T) ipam.Scripts {
	t.Helper()
	files, _ := drivers.FS("local")
	d, faults := bundle.Load("local", files)
	require.Empty(t, faults)
	s := ipam.Scripts{Dir: filepath.Join(t.TempDir(), "local"), Spool: t.TempDir()}
	require.NoError(t, d.Extract(s.Dir))
	require.NoError(t, s.Check())
	return s
}

func publicRange() ipam.Range {
	return ipam.Range{"IPAM_MAD": "local", "SIZE": "1", "PROVISION_ID": "7", "ONEFORM_TOKEN": rand.Text()}
}

// register removes the claim at the end, should the test fail before it does.
func register(t *testing.T, s ipam.Scripts, asked ipam.Range) ipam.Range {
	t.Helper()
	ar, err := s.Register(t.Context(), rand.Text(), asked)
	assert.NoError(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			_ = os.Remove(claimPrefix + ar["IP"])
		}
	})
	return ar
}

func TestLocalAddressesAreNeverSharedOrLost(t *testing.T) {
	t.Parallel()
	s, asked := extractLocal(t), publicRange()
	var twice [2]ipam.Range
	var both sync.WaitGroup
	for i := range twice {
		both.Go(func() { twice[i] = register(t, s, asked) })
	}
	both.Wait()
	first := twice[0]
	require.Equal(t, first, twice[1], "one token has one address")
	assert.Regexp(t, `^127\.255\.`, first.External())
	assert.Subset(t, first, asked)
	require.NoError(t, s.Allocate(t.Context(), "r", first, first["IP"]))
	require.NoError(t, s.Free(t.Context(), "r", first, first["IP"]))

	// Another provision now holds the address that this token tries first.
	theirs := claimPrefix + first["IP"]
	require.NoError(t, os.Remove(theirs))
	require.NoError(t, os.Symlink("another", theirs))
	_, err := s.Get(t.Context(), "r", first, nil)
	require.ErrorContains(t, err, first["IP"]+" is not claimed")
	second := register(t, s, asked)
	assert.NotEqual(t, first["IP"], second["IP"])

	// As after a crash that lost the reply, and again.
	for range 2 {
		require.NoError(t, s.Unregister(t.Context(), "r", asked))
	}
	_, err = os.Lstat(claimPrefix + second["IP"])
	assert.ErrorIs(t, err, os.ErrNotExist)
	assert.NoError(t, os.Remove(theirs), "the other claim stays")
}

type localHost struct {
	Directory string
	Port      int
}

// home logs in at address with the host's own keys, and returns the session's home.
func (h localHost) home(t *testing.T, address string) string {
	t.Helper()
	key, err := os.ReadFile(filepath.Join(h.Directory, "host_key.pub"))
	require.NoError(t, err)
	known := filepath.Join(t.TempDir(), "known_hosts")
	require.NoError(t, os.WriteFile(known, append([]byte("* "), key...), 0o600))
	out, err := exec.CommandContext(t.Context(), testrig.Tool(t, "ssh"), "-F", os.DevNull, "-i", filepath.Join(h.Directory, "client_key"),
		"-o", "BatchMode=yes", "-o", "IdentitiesOnly=yes", "-o", "StrictHostKeyChecking=yes", "-o", "UserKnownHostsFile="+known,
		"-o", "KexAlgorithms=curve25519-sha256", "-p", strconv.Itoa(h.Port), address, `printf %s "$HOME"`).CombinedOutput()
	require.NoError(t, err, "%s", out)
	return string(out)
}

func TestLocalHostAnswersOnItsPublicAddress(t *testing.T) {
	t.Parallel()
	s, base := extractLocal(t), t.TempDir()
	terraform := func(args ...string) []byte {
		cmd := exec.Command(testrig.Tool(t, "tofu"), args...)
		cmd.Dir = filepath.Join(s.Dir, "terraform")
		cmd.Env = append(os.Environ(), "CHECKPOINT_DISABLE=1", "TF_CLI_CONFIG_FILE="+os.DevNull, "TF_VAR_oneform_hosts=2", "TF_VAR_directory="+base)
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", out)
		return out
	}
	destroy := sync.OnceFunc(func() { terraform("destroy", "-auto-approve") })
	t.Cleanup(destroy)
	terraform("apply", "-auto-approve")
	output := terraform("output", "-json", "provisioned_hosts")
	var entries []json.RawMessage
	var hosts []localHost
	require.NoError(t, json.Unmarshal(output, &entries))
	require.NoError(t, json.Unmarshal(output, &hosts))

	ar := register(t, s, publicRange())
	address, err := s.Get(t.Context(), "r", ar, nil)
	require.NoError(t, err)
	d := elastic.Driver{Dir: s.Dir, Spool: s.Spool}
	on := func(host int) elastic.Request {
		return elastic.Request{IP: address, ExternalIP: ar.External(), Range: ar, Host: entries[host], Provision: fmt.Appendf(nil, `{"hosts": %s}`, output)}
	}
	assign := func(r elastic.Request) error { _, err := d.Assign(t.Context(), r); return err }
	// Listening there ourselves proves that nothing else does.
	occupy := func(port int) net.Listener {
		listener, err := net.Listen("tcp", net.JoinHostPort(address, strconv.Itoa(port)))
		require.NoError(t, err)
		return listener
	}
	files := func(host int) []string {
		names, _ := filepath.Glob(filepath.Join(hosts[host].Directory, "public-*"))
		return names
	}

	taken := occupy(hosts[0].Port)
	require.ErrorContains(t, assign(on(0)), "sshd cannot listen on "+address)
	assert.Empty(t, files(0))
	require.NoError(t, taken.Close())
	hostsOwn := on(0)
	hostsOwn.ExternalIP = "127.1.1.1"
	require.ErrorContains(t, assign(hostsOwn), "is not in 127.255.0.0/16")

	require.NoError(t, assign(on(0)))
	require.NoError(t, assign(on(0)))
	assert.Equal(t, hosts[0].Directory+"/home", hosts[0].home(t, address))
	require.NoError(t, assign(on(1)))
	assert.Equal(t, hosts[1].Directory+"/home", hosts[1].home(t, address))
	require.NoError(t, d.Unassign(t.Context(), on(1)))
	require.NoError(t, occupy(hosts[1].Port).Close())
	assert.Empty(t, append(files(0), files(1)...))

	// The address follows its host to another port, and goes with it.
	require.NoError(t, assign(on(0)))
	hosts[0].Port++
	terraform("apply", "-auto-approve", "-var", "ssh_port="+strconv.Itoa(hosts[0].Port))
	assert.Equal(t, hosts[0].Directory+"/home", hosts[0].home(t, address))
	destroy()
	require.NoError(t, occupy(hosts[0].Port).Close())
	require.NoError(t, occupy(hosts[1].Port).Close())
	require.NoError(t, d.Unassign(t.Context(), on(0)))
	require.ErrorContains(t, assign(on(0)), "no longer exists")
	require.NoError(t, s.Unregister(t.Context(), "r", ar))
	_, err = os.Lstat(claimPrefix + address)
	assert.ErrorIs(t, err, os.ErrNotExist)
	left, _ := os.ReadDir(base)
	assert.Empty(t, left)
}
