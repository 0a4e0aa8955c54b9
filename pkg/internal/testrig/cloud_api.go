package testrig

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
)

// request is one call of the API.
type request struct {
	id, region string
	body       []byte
}

// handler runs with the cloud locked. A nil reply means "not found".
type handler func(request) (reply any, err error)

func (c *Cloud) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /account", c.serve("", func(request) (any, error) { return struct{}{}, nil }))
	mux.Handle("GET /image", c.serve("read-image", func(request) (any, error) { return map[string]string{"latest": c.image}, nil }))
	mux.Handle("POST /servers", c.serve("create-server", c.createServer))
	mux.Handle("GET /servers/{id}", c.serve("read-server", c.onServer(func(i int, _ request) (any, error) { return c.servers[i], nil })))
	mux.Handle("PUT /servers/{id}", c.serve("update-server", c.onServer(c.updateServer)))
	mux.Handle("DELETE /servers/{id}", c.serve("delete-server", c.onServer(func(i int, _ request) (any, error) {
		c.servers = slices.Delete(c.servers, i, i+1)
		return struct{}{}, nil
	})))
	mux.Handle("POST /disks", c.serve("create-disk", c.createDisk))
	mux.Handle("GET /disks/{id}", c.serve("read-disk", c.onDisk(func(int) {})))
	mux.Handle("DELETE /disks/{id}", c.serve("delete-disk", c.onDisk(func(i int) { c.disks = slices.Delete(c.disks, i, i+1) })))
	return mux
}

// serve passes the call by the interceptor, unless op is "".
func (c *Cloud) serve(op string, handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+c.APIKey {
			http.Error(w, "the API key is wrong", http.StatusUnauthorized)
			return
		}
		body, err := io.ReadAll(r.Body)
		c.mu.Lock()
		intercept := c.intercept
		c.mu.Unlock()
		if err == nil && intercept != nil && op != "" {
			err = intercept(op)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		switch reply, err := handle(request{id: r.PathValue("id"), region: r.Header.Get("Region"), body: body}); {
		case err != nil:
			http.Error(w, err.Error(), http.StatusBadRequest)
		case reply == nil:
			http.NotFound(w, r)
		default:
			_ = json.NewEncoder(w).Encode(reply) // The caller may have been killed.
		}
	}
}

func newID(kind string) string { return kind + "-" + strings.ToLower(rand.Text()[:10]) }

func (c *Cloud) createServer(r request) (any, error) {
	s := &server{region: r.region}
	if err := json.Unmarshal(r.body, s); err != nil {
		return nil, err
	}
	s.ID, s.IP = newID("srv"), fmt.Sprintf("127.200.%d.%d", c.created/250, c.created%250+1)
	c.servers = append(c.servers, s)
	c.created++
	return s, nil
}

func (c *Cloud) updateServer(i int, r request) (any, error) {
	var wanted server
	if err := json.Unmarshal(r.body, &wanted); err != nil {
		return nil, err
	}
	s := c.servers[i]
	s.Name, s.Tags, s.UserData = wanted.Name, wanted.Tags, wanted.UserData
	return s, nil
}

func (c *Cloud) findServer(id, region string) int {
	return slices.IndexFunc(c.servers, func(s *server) bool { return s.ID == id && s.region == region })
}

func (c *Cloud) onServer(do func(int, request) (any, error)) handler {
	return func(r request) (any, error) {
		if i := c.findServer(r.id, r.region); i >= 0 {
			return do(i, r)
		}
		return nil, nil
	}
}

func (c *Cloud) createDisk(r request) (any, error) {
	var disk struct {
		ID       string `json:"id"`
		ServerID string `json:"server_id"`
	}
	if err := json.Unmarshal(r.body, &disk); err != nil {
		return nil, err
	}
	if c.findServer(disk.ServerID, r.region) < 0 {
		return nil, fmt.Errorf("there is no server %q", disk.ServerID)
	}
	disk.ID = newID("disk")
	c.disks = append(c.disks, Disk{ID: disk.ID, ServerID: disk.ServerID, Region: r.region})
	return disk, nil
}

func (c *Cloud) onDisk(do func(int)) handler {
	return func(r request) (any, error) {
		i := slices.IndexFunc(c.disks, func(d Disk) bool { return d.ID == r.id && d.Region == r.region })
		if i < 0 {
			return nil, nil
		}
		do(i)
		return struct{}{}, nil
	}
}
