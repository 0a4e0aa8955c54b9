package opennebula

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/internal/opennebula/onefake"
)

const password = "s3cret<&>word"

func TestNewRefusesBadSettings(t *testing.T) {
	for _, c := range []struct{ endpoint, auth, want string }{
		{"127.0.0.1:2633", "u:s3cret", "not an http or https URL"},
		{"http://u:s3cret%@127.0.0.1", "u:s3cret", "not an http or https URL"},
		{"http://u:s3cret@127.0.0.1/RPC2", "u:s3cret", "holds credentials"},
		{"http://127.0.0.1/RPC2", "s3cret", "user:password"},
		{"http://127.0.0.1/RPC2", "u:s3cret\nx", "user:password"},
	} {
		_, err := New(c.endpoint, c.auth)
		require.ErrorContains(t, err, c.want)
		assert.NotContains(t, err.Error(), "s3cret")
	}
}

func TestEndpointNeedsNoPath(t *testing.T) {
	fake := onefake.New(t)
	client, err := New(strings.TrimSuffix(fake.URL, "/RPC2"), fake.Auth)
	require.NoError(t, err)
	version, err := client.Version(t.Context())
	require.NoError(t, err)
	assert.Equal(t, onefake.Version, version)
}

func TestReadAuth(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("ONE_AUTH", "")
	write := func(name, text string) string {
		path := filepath.Join(home, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	read := func(file string) string {
		auth, err := ReadAuth(file)
		if err != nil {
			return err.Error()
		}
		return auth
	}
	assert.Contains(t, read(""), filepath.Join(home, ".one", "one_auth"))
	write(".one/one_auth", "home:a\n")
	assert.Equal(t, "home:a", read(""))
	t.Setenv("ONE_AUTH", write("env", "\uFEFFenv:a:b c\r\n\r\n"))
	assert.Equal(t, "env:a:b c", read(""))
	assert.Equal(t, "file:a", read(write("file", "file:a")))
	for _, file := range []string{write("bare", "s3cret\n"), write("two", "a:s3cret\nb:s3cret\n"), "oneadmin:s3cret"} {
		assert.Contains(t, read(file), "user:password")
		assert.NotContains(t, read(file), "s3cret")
	}
}

func TestBrokenServers(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	defer elsewhere.Close()
	reply := func(w io.Writer, text string) {
		fmt.Fprintf(w, `<methodResponse><params><param><value><array><data><value><boolean>0</boolean></value><value>%s</value>`+
			`<value><i4>2048</i4></value></data></array></value></param></params></methodResponse>`, escape(text))
	}
	for want, handler := range map[string]func(w http.ResponseWriter, r *http.Request, body string){
		"it redirects (HTTP 307)": func(w http.ResponseWriter, r *http.Request, _ string) {
			http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
		},
		"HTTP 500": func(w http.ResponseWriter, _ *http.Request, body string) {
			http.Error(w, body, http.StatusInternalServerError)
		},
		"is not OpenNebula's":    func(w http.ResponseWriter, _ *http.Request, body string) { fmt.Fprint(w, body) },
		"oneadmin:__redacted__<": func(w http.ResponseWriter, _ *http.Request, body string) { reply(w, body) },
		"bad __redacted__":       func(w http.ResponseWriter, _ *http.Request, _ string) { reply(w, "bad "+password) },
		"no answer within":       func(_ http.ResponseWriter, r *http.Request, _ string) { <-r.Context().Done() },
		"longer than 4096 bytes": func(w http.ResponseWriter, r *http.Request, body string) {
			for r.Context().Err() == nil {
				fmt.Fprint(w, body)
			}
		},
	} {
		t.Run(want, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				handler(w, r, string(body))
			}))
			defer server.Close()
			client, err := New(server.URL, "oneadmin:"+password)
			require.NoError(t, err)
			client.replyLimit = 4096
			if want == "no answer within" {
				client.timeout = 20 * time.Millisecond
			}
			_, err = client.Version(t.Context())
			require.ErrorContains(t, err, want)
			assert.NotContains(t, err.Error(), "s3cret")
		})
	}
}

// This is also the test of what the fake offers to other packages' tests.
func TestFaultyCalls(t *testing.T) {
	fake := onefake.New(t)
	r := newRig(t, fake.URL, fake.Auth, fake.Remotes)
	for i, fault := range []onefake.Fault{onefake.Refuse, onefake.LoseRequest, onefake.LoseReply} {
		fake.SetFault(func(method string) onefake.Fault {
			if method == "one.host.allocate" {
				return fault
			}
			return onefake.None
		})
		_, err := r.Ensure(r.ctx, r.set())
		assert.ErrorContains(t, err, "registering host")
		assert.Len(t, fake.Objects(onefake.Host), i/2)
	}
	fake.SetFault(nil)
	set := r.ensure(r.set())
	assert.Equal(t, "i-a", fake.Objects(onefake.Host)[0].Template["ONEFORM/RESOURCE_ID"])
	assert.Contains(t, fake.Calls(), "one.cluster.rename")

	fake.AddVM(*set.Hosts[0].ID, *set.Networks[0].ID)
	fake.AddImage(*set.Datastores[1].ID)
	fake.AddHost("theirs.invalid")
	assert.Equal(t, []string{"127.200.0.10"}, fake.Objects(onefake.Network)[0].Ranges[0].Used)
	err := r.Prune(r.ctx, Set{Mark: r.mark}, false)
	assert.ErrorContains(t, err, `VM 0 "vm-0"`)
	assert.ErrorContains(t, err, `image 0 "image-0"`)
	r.clear()
	assert.Equal(t, []string{"host theirs.invalid"}, fake.Names())
}
