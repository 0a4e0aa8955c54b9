package testrig

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// SSHHost is a real OpenSSH server on loopback with its own keys and HOME. It
// shares this machine's files and user, so run nothing on it that changes the system.
//
// The test holds the port and starts one sshd for each connection, so there is
// no race for the port, and a change to the host applies to the next connection.
type SSHHost struct {
	Address string
	Port    int
	Home    string
	// KeyFile is the private key that logs in.
	KeyFile string

	t      testing.TB
	dir    string
	silent atomic.Bool
	open   atomic.Int32
}

// StartSSH starts a host on a free port of address, which must be in
// 127.0.0.0/8. It stops when the test ends.
func StartSSH(t testing.TB, address string) *SSHHost {
	t.Helper()
	return StartSSHOn(t, address, 0)
}

// StartSSHOn is StartSSH on a given port, for hosts that must share one.
func StartSSHOn(t testing.TB, address string, port int) *SSHHost {
	t.Helper()
	require.True(t, net.ParseIP(address).IsLoopback(), "%s is not a loopback address", address)
	sshd := Tool(t, "sshd")
	// Not t.TempDir, whose name may hold characters that sshd_config gives a meaning.
	dir, err := os.MkdirTemp("", "sshd-") //nolint:usetesting // See above.
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	h := &SSHHost{Address: address, Home: filepath.Join(dir, "home"), KeyFile: filepath.Join(dir, "client_key"), t: t, dir: dir}
	require.NoError(t, os.Mkdir(h.Home, 0o700))
	h.generate("client_key")
	h.ChangeHostKey()
	h.Authorize(h.KeyFile)

	config := fmt.Sprintf("HostKey %[1]s/host_key\nAuthorizedKeysFile %[1]s/authorized_keys\nSetEnv HOME=%[1]s/home\n", dir) +
		"StrictModes no\nPermitUserRC no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\nSubsystem sftp internal-sftp\n"
	if os.Geteuid() == 0 {
		require.NoError(t, os.MkdirAll("/run/sshd", 0o755))
		// Without PAM, sshd refuses even a key for an account whose password is locked.
		if shadow, _ := os.ReadFile("/etc/shadow"); strings.HasPrefix(string(shadow), "root:!") {
			config += "UsePAM yes\n"
		}
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, "sshd_config"), []byte(config), 0o600))

	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(address), Port: port})
	require.NoError(t, err)
	h.Port = int(listener.Addr().(*net.TCPAddr).AddrPort().Port())
	var serving sync.WaitGroup
	var connections []*net.TCPConn
	accepting := make(chan struct{})
	go func() {
		defer close(accepting)
		for {
			conn, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			connections = append(connections, conn)
			if !h.silent.Load() {
				serving.Go(func() { h.serve(sshd, conn) })
			}
		}
	}()
	t.Cleanup(func() {
		_ = listener.Close()
		<-accepting
		for _, conn := range connections {
			_ = conn.CloseRead() // Unlike Close, this reaches sshd's copy.
			_ = conn.Close()
		}
		serving.Wait()
	})
	return h
}

func (h *SSHHost) serve(sshd string, conn *net.TCPConn) {
	h.open.Add(1)
	defer h.open.Add(-1)
	socket, err := conn.File()
	if err != nil {
		return
	}
	defer func() { _ = conn.Close(); _ = socket.Close() }()
	cmd := exec.Command(sshd, "-i", "-f", filepath.Join(h.dir, "sshd_config"), "-E", filepath.Join(h.dir, "log")) //nolint:noctx // It ends with its connection.
	cmd.Stdin, cmd.Stdout = socket, socket
	_ = cmd.Run() // A refused login is a failure to sshd.
}

// Silence makes the host accept connections and never answer, as a booting machine may.
func (h *SSHHost) Silence(on bool) { h.silent.Store(on) }

// Connections returns how many connections the host is serving.
func (h *SSHHost) Connections() int { return int(h.open.Load()) }

// Authorize lets exactly the given private keys log in.
func (h *SSHHost) Authorize(keyFiles ...string) {
	h.t.Helper()
	var keys []byte
	for _, file := range keyFiles {
		public, err := os.ReadFile(file + ".pub")
		require.NoError(h.t, err)
		keys = append(keys, public...)
	}
	require.NoError(h.t, os.WriteFile(filepath.Join(h.dir, "authorized_keys"), keys, 0o600))
}

// ChangeHostKey gives the host a new key, as a reinstallation would.
func (h *SSHHost) ChangeHostKey() { h.generate("host_key") }

// HostKey returns the host's public key as "type base64".
func (h *SSHHost) HostKey() string {
	h.t.Helper()
	public, err := os.ReadFile(filepath.Join(h.dir, "host_key.pub"))
	require.NoError(h.t, err)
	return strings.Join(strings.Fields(string(public))[:2], " ")
}

func (h *SSHHost) generate(name string) {
	h.t.Helper()
	path := filepath.Join(h.dir, name)
	_ = os.Remove(path)
	out, err := exec.CommandContext(h.t.Context(), Tool(h.t, "ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", path).CombinedOutput()
	require.NoError(h.t, err, "%s", out)
}
