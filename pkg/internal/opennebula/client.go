// Package opennebula keeps a provision's cluster, datastores, networks, hosts
// and address ranges in an OpenNebula daemon, through its XML-RPC API.
//
// The daemon is the only record that it reads: every object carries a [Mark],
// and an object without that mark is never changed or adopted. So each method
// may be cut short between any two calls and run again. Callers must not
// change one provision's objects from two places at once.
package opennebula

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/textfile"
)

// Client talks to one daemon as one user. It is safe for concurrent use.
type Client struct {
	endpoint string
	auth     string
	http     *http.Client

	timeout       time.Duration // for a call that the daemon answers by itself
	scriptTimeout time.Duration // for a call or a change of state that waits for its drivers
	replyLimit    int64
}

// New returns a client for an endpoint such as http://localhost:2633/RPC2.
// auth is "user:password". It makes no call.
func New(endpoint, auth string) (*Client, error) {
	// The endpoint is not quoted until it is known to hold no password.
	u, err := url.Parse(strings.TrimSpace(endpoint))
	if err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return nil, diag.Errorf("the OpenNebula endpoint is not an http or https URL").Fix("write it like http://localhost:2633/RPC2")
	}
	if strings.Contains(endpoint, "@") {
		return nil, diag.Errorf("the OpenNebula endpoint holds credentials").Fix("put user:password in the file that ONE_AUTH names")
	}
	if !validAuth(auth) {
		return nil, diag.Errorf("the OpenNebula credentials are not of the form user:password")
	}
	if u.Path == "" || u.Path == "/" {
		u.Path = "/RPC2"
	}
	return &Client{
		endpoint: u.String(),
		auth:     auth,
		http: &http.Client{
			// The daemon drops idle connections, and a call that is lost that way cannot be sent again safely.
			Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true},
			// The password is in the body, which a redirect would send on.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		timeout:       time.Minute,
		scriptTimeout: 10 * time.Minute,
		replyLimit:    128 << 20,
	}, nil
}

func validAuth(auth string) bool {
	user, password, _ := strings.Cut(auth, ":")
	return user != "" && password != "" && sendable(auth) && !strings.ContainsAny(auth, "\r\n")
}

// ReadAuth returns the "user:password" in file. With no file it reads the one
// that ONE_AUTH names, or else ~/.one/one_auth.
func ReadAuth(file string) (string, error) {
	const remedy = "set ONE_AUTH to the path of a file whose one line is user:password"
	if file == "" {
		file = os.Getenv("ONE_AUTH")
	}
	if file == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", diag.Errorf("no OpenNebula credentials: %v", err).Fix(remedy)
		}
		file = filepath.Join(home, ".one", "one_auth")
	}
	data, err := os.ReadFile(file)
	if err != nil && strings.Contains(file, ":") {
		// Likely the credentials themselves, given in place of a path.
		return "", diag.Errorf("the setting for OpenNebula's credentials names no readable file").Fix(remedy)
	}
	if err != nil {
		if cause, ok := errors.AsType[*fs.PathError](err); ok {
			err = cause.Err
		}
		return "", diag.Errorf("cannot read the OpenNebula credentials: %v", err).At(file, 0).Fix(remedy)
	}
	text, faults := textfile.Decode(file, data)
	if faults.HasErrors() {
		return "", faults
	}
	auth := strings.TrimSpace(string(text))
	if !validAuth(auth) {
		return "", diag.Errorf("the OpenNebula credentials are not one line of the form user:password").At(file, 0)
	}
	return auth, nil
}

// Version returns the daemon's version, which also proves the credentials.
func (c *Client) Version(ctx context.Context) (string, error) {
	return c.call(ctx, "system.version")
}
