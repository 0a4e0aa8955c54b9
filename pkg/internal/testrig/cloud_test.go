//go:build full

package testrig_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/internal/testrig"
)

// project runs one tool on a copy of the mycloud driver's Terraform.
type project struct {
	t         *testing.T
	tool, dir string
	cloud     *testrig.Cloud
}

func newProject(t *testing.T, tool string) project {
	t.Helper()
	p := project{t: t, tool: tool, dir: t.TempDir(), cloud: testrig.NewCloud(t)}
	require.NoError(t, os.CopyFS(p.dir, os.DirFS("../../../testdata/mycloud/terraform")))
	p.must("init")
	return p
}

func (p project) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(p.t.Context(), p.tool, append(args, "-no-color", "-input=false")...)
	cmd.Dir = p.dir
	cmd.Env = append(os.Environ(), "TF_VAR_endpoint="+p.cloud.URL, "TF_VAR_api_key="+p.cloud.APIKey)
	cmd.Env = append(cmd.Env, p.cloud.Env()...)
	return cmd
}

func (p project) must(args ...string) string {
	p.t.Helper()
	output, err := p.command(args...).CombinedOutput()
	require.NoError(p.t, err, "%s", output)
	return string(output)
}

func (p project) fails(args ...string) string {
	p.t.Helper()
	output, err := p.command(args...).CombinedOutput()
	require.Error(p.t, err, "%s", output)
	return string(output)
}

func TestCloudFollowsTerraform(t *testing.T) {
	t.Parallel()
	for _, tool := range testrig.Terraforms(t) {
		t.Run(filepath.Base(tool), func(t *testing.T) {
			t.Parallel()
			p := newProject(t, tool)
			assert.Contains(t, p.fails("plan", "-var=api_key=other"), "the API key is wrong")

			p.must("apply", "-auto-approve", "-var=oneform_hosts=2")
			servers := p.cloud.Servers()
			require.Len(t, servers, 2)
			assert.Len(t, p.cloud.Disks(), 2)
			assert.NotEqual(t, servers[0].IP, servers[1].IP)
			assert.Contains(t, p.must("plan", "-var=oneform_hosts=2", "-var=region=south", "-var=zone=south-a"), "4 to add")

			p.cloud.DeleteServer(servers[0].ID)
			p.cloud.RenameServer(servers[1].ID, "renamed")
			assert.Contains(t, p.must("apply", "-auto-approve", "-var=oneform_hosts=2"), "2 added, 1 changed, 1 destroyed")
			assert.Equal(t, servers[1], p.cloud.Servers()[0])
			assert.Equal(t, 3, p.cloud.Created())

			p.cloud.SetImage("image-2")
			assert.Contains(t, p.must("plan", "-var=oneform_hosts=2"), "4 to add, 0 to change, 4 to destroy")

			p.cloud.DeleteServer(servers[1].ID)
			p.must("destroy", "-auto-approve", "-refresh=false")
			assert.Empty(t, p.cloud.Servers())
			assert.Empty(t, p.cloud.Disks())
		})
	}
}

// watcher calls seen once the text has been written to it.
type watcher struct {
	text string
	seen func()
	all  strings.Builder
}

func (w *watcher) Write(data []byte) (int, error) {
	w.all.Write(data)
	if strings.Contains(w.all.String(), w.text) {
		w.seen()
	}
	return len(data), nil
}

func TestInterruptedAndFailedCalls(t *testing.T) {
	t.Parallel()
	p := newProject(t, testrig.Tool(t, "tofu"))
	entered, stopping := make(chan struct{}), make(chan struct{})
	p.cloud.Intercept(func(op string) error {
		switch op {
		case "create-server":
			close(entered)
			<-stopping
		case "create-disk":
			return errors.New("out of disks")
		}
		return nil
	})
	apply := p.command("apply", "-auto-approve")
	apply.Stdout = &watcher{text: "Stopping operation", seen: sync.OnceFunc(func() { close(stopping) })}
	require.NoError(t, apply.Start())
	<-entered
	require.NoError(t, apply.Process.Signal(os.Interrupt))
	require.Error(t, apply.Wait())
	require.Len(t, p.cloud.Servers(), 1)

	assert.Contains(t, p.fails("apply", "-auto-approve"), "out of disks")
	assert.Equal(t, 1, p.cloud.Created(), "the interrupted create was recorded")
	assert.Empty(t, p.cloud.Disks())
}
