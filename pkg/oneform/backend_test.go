package oneform_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/oneform"
)

// backend serves Terraform's http backend.
type backend struct {
	mu    sync.Mutex
	state []byte
	lock  string
	down  atomic.Bool
}

func (r *rig) useBackend() *backend {
	b := &backend{}
	server := httptest.NewServer(b)
	r.t.Cleanup(server.Close)
	url := strconv.Quote(server.URL)
	r.write("terraform/backend.tf", "terraform {\n backend \"http\" {\n address = "+url+"\n lock_address = "+url+"\n unlock_address = "+url+"\n }\n}\n")
	return b
}

func (b *backend) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case r.Method == http.MethodGet:
		_, _ = w.Write(b.state)
	case r.Method == http.MethodPost && b.down.Load():
		w.WriteHeader(http.StatusForbidden)
	case r.Method == http.MethodPost:
		b.state = body
	case r.Method == "UNLOCK":
		b.lock = ""
	case b.lock == "":
		b.lock = string(body)
	default:
		http.Error(w, b.lock, http.StatusLocked)
	}
}

func (b *backend) swapLock(lock string) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lock, lock = lock, b.lock
	return lock
}

func (b *backend) swapState(state []byte) []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.state, state = state, b.state
	return state
}

func TestDriverKeepsItsOwnBackend(t *testing.T) {
	eachTool(t, func(t *testing.T, r *rig) {
		backend := r.useBackend()
		r.write("terraform/main.tf", layouts["count of modules"])
		hosts := r.create().OneObjects.Hosts

		second := r.request()
		second.Name = "second"
		_, err := r.Create(t.Context(), second, quick)
		require.ErrorContains(t, err, "did not create")
		r.must(r.Deprovision(t.Context(), "second", quick))

		r.must(r.remove(hold, hosts[0]))
		r.must(r.Cancel(t.Context(), name))
		require.Empty(t, r.nextPlan(), "a dropped plan's moves are taken back")
		r.must(r.remove(hold, hosts[0]))
		require.Equal(t, hosts[1:], r.must(r.Approve(t.Context(), name, "", quick)).OneObjects.Hosts)

		require.Contains(t, string(backend.swapState(nil)), hosts[1].ResourceID)
		_, err = r.Deprovision(t.Context(), name, quick)
		require.ErrorContains(t, err, "empty, older or foreign")
		r.must(r.RestoreState(t.Context(), name, 0, quick))
		require.Equal(t, oneform.Done, r.must(r.Retry(t.Context(), name, quick)).State)
		r.requireTracked(0)
	})
}

func TestStateThatTheBackendRefusedIsPushedLater(t *testing.T) {
	eachTool(t, func(t *testing.T, r *rig) {
		backend := r.useBackend()
		r.create("oneform_hosts=1")
		backend.down.Store(true)
		p, err := r.AddHosts(t.Context(), name, oneform.AddHostsRequest{Amount: 1}, quick)
		require.Error(t, err)
		require.Equal(t, 4, p.Resources)

		backend.down.Store(false)
		_, err = r.Drift(t.Context(), name, quick)
		require.NoError(t, err)
		r.must(r.Retry(t.Context(), name, quick))
		r.requireTracked(2)
		require.Equal(t, 2, r.cloud.Created())
	})
}
