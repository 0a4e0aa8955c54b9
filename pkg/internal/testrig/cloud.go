package testrig

import (
	"crypto/rand"
	"maps"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"
)

// Cloud is a small cloud with an API on loopback, and a real Terraform provider
// for it, example.com/test/mycloud. It knows what exists whatever any state
// file says, so a test can tell when a machine is lost or duplicated.
//
//	provider "mycloud" { endpoint, api_key, region (optional) }
//	resource "mycloud_server" { image (replaces), name, tags, user_data; id, ip }
//	resource "mycloud_disk"   { server_id (replaces); id }
//	data "mycloud_image"      { latest }
//
// A server or disk is visible only in the region in which it was created.
type Cloud struct {
	// URL and APIKey are the provider's endpoint and api_key.
	URL, APIKey string

	config string

	mu        sync.Mutex
	servers   []*server
	disks     []Disk
	image     string
	created   int
	intercept func(op string) error
}

// Server is a machine of a Cloud. Nothing listens at its IP.
type Server struct {
	ID, IP, Name, Image, Region, UserData string
	Tags                                  map[string]string
}

// Disk is a disk of a Cloud. It outlives its server.
type Disk struct{ ID, ServerID, Region string }

// server is a Server as the API sends it, where null differs from empty.
type server struct {
	ID       string            `json:"id"`
	IP       string            `json:"ip"`
	Image    string            `json:"image"`
	Name     *string           `json:"name"`
	Tags     map[string]string `json:"tags"`
	UserData *string           `json:"user_data"`
	region   string
}

// NewCloud starts an empty cloud, whose latest image is image-1, for the
// length of the test.
func NewCloud(t testing.TB) *Cloud {
	t.Helper()
	c := &Cloud{APIKey: "key-" + rand.Text(), image: "image-1", config: filepath.Join(t.TempDir(), "mycloud.tfrc")}
	config := "disable_checkpoint = true\nprovider_installation {\n  filesystem_mirror {\n    path = " + strconv.Quote(providerMirror(t)) + "\n  }\n}\n"
	if err := os.WriteFile(c.config, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	api := httptest.NewServer(c.routes())
	// Close would wait for a call that an interceptor still blocks.
	t.Cleanup(func() { _ = api.Config.Close() })
	c.URL = api.URL
	return c
}

// Env returns the NAME=value settings with which Terraform and OpenTofu find
// the provider, and look for no provider on the network.
func (c *Cloud) Env() []string {
	return []string{"TF_CLI_CONFIG_FILE=" + c.config, "CHECKPOINT_DISABLE=1"}
}

// Servers returns the servers of all regions, oldest first.
func (c *Cloud) Servers() []Server {
	c.mu.Lock()
	defer c.mu.Unlock()
	text := func(s *string) string {
		if s == nil {
			return ""
		}
		return *s
	}
	var servers []Server
	for _, s := range c.servers {
		servers = append(servers, Server{
			ID: s.ID, IP: s.IP, Name: text(s.Name), Image: s.Image,
			Region: s.region, UserData: text(s.UserData), Tags: maps.Clone(s.Tags),
		})
	}
	return servers
}

// Disks returns the disks of all regions, oldest first.
func (c *Cloud) Disks() []Disk {
	c.mu.Lock()
	defer c.mu.Unlock()
	return append([]Disk(nil), c.disks...)
}

// Created counts the servers that were ever created.
func (c *Cloud) Created() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.created
}

// DeleteServer removes a server behind Terraform's back.
func (c *Cloud) DeleteServer(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.servers = slices.DeleteFunc(c.servers, func(s *server) bool { return s.ID == id })
}

// RenameServer renames a server behind Terraform's back.
func (c *Cloud) RenameServer(id, name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range c.servers {
		if s.ID == id {
			s.Name = &name
		}
	}
}

// SetImage sets what the data source mycloud_image gives as latest.
func (c *Cloud) SetImage(latest string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.image = latest
}

// Intercept has f called before each call takes effect; nil clears it. f may
// block, may use the Cloud, and runs concurrently with itself. If it returns an
// error, the call fails with that text and changes nothing. If it returns nil,
// the call takes effect even when its caller has died meanwhile.
//
// The operations are create-server, read-server, update-server, delete-server,
// create-disk, read-disk, delete-disk and read-image.
func (c *Cloud) Intercept(f func(op string) error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.intercept = f
}
