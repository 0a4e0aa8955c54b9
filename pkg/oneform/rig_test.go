package oneform_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/inputs"
	"github.com/oneform-go/oneform/pkg/internal/testrig"
	"github.com/oneform-go/oneform/pkg/oneform"
)

// shared holds what every test's tools read through the process's environment.
var shared struct {
	dir  string
	once sync.Once
}

func TestMain(m *testing.M) {
	oneform.Supervise()
	if job := os.Getenv(childVariable); job != "" {
		os.Exit(runChild(job))
	}
	// The tests must never reach the developer's own key or OpenNebula.
	for _, variable := range []string{"ONEFORM_KEY_FILE", "ONE_XMLRPC", "ONE_AUTH"} {
		_ = os.Unsetenv(variable)
	}
	// Making keys for each provider's start, and collecting garbage, are 40% of the tools' work here.
	_ = os.Setenv("TF_DISABLE_PLUGIN_TLS", "1")
	_ = os.Setenv("GOGC", "800")
	var err error
	if shared.dir, err = os.MkdirTemp("", "oneform-test-"); err != nil {
		panic(err)
	}
	code := m.Run()
	_ = os.RemoveAll(shared.dir)
	os.Exit(code)
}

// rig is a home, a cloud, and a copy of the fleet driver that a test may edit.
type rig struct {
	*oneform.Engine
	t       *testing.T
	options oneform.Options
	cloud   *testrig.Cloud
	driver  string
}

// name is that of the provision that create makes.
const name = "edge"

var quick = oneform.Run{SkipConfigure: true}

// eachTool runs a test with OpenTofu and with Terraform in the full suite, and
// otherwise with the one that its name picks.
func eachTool(t *testing.T, test func(t *testing.T, r *rig)) {
	tools := testrig.Terraforms(t)
	if !full {
		tools = tools[crc32.ChecksumIEEE([]byte(t.Name()))%2:][:1]
	}
	withTools(t, tools, test)
}

// bothTools is for what the two tools are known to do differently.
func bothTools(t *testing.T, test func(t *testing.T, r *rig)) {
	withTools(t, testrig.Terraforms(t), test)
}

func withTools(t *testing.T, tools []string, test func(t *testing.T, r *rig)) {
	t.Parallel()
	for _, tool := range tools {
		t.Run(filepath.Base(tool), func(t *testing.T) {
			t.Parallel()
			test(t, newRig(t, tool))
		})
	}
}

// oneTool is for what does not depend on the tool.
func oneTool(t *testing.T) *rig {
	t.Parallel()
	return newRig(t, testrig.Terraforms(t)[0])
}

func newRig(t *testing.T, tool string) *rig {
	r := &rig{t: t, cloud: testrig.NewCloud(t), driver: filepath.Join(t.TempDir(), "fleet")}
	shared.once.Do(func() {
		_, path, _ := strings.Cut(r.cloud.Env()[0], "=")
		config, err := os.ReadFile(path)
		require.NoError(t, err)
		path = filepath.Join(shared.dir, "terraformrc")
		require.NoError(t, os.WriteFile(path, config, 0o600))
		require.NoError(t, os.Setenv("TF_CLI_CONFIG_FILE", path)) // Parallel tests share it.
	})
	require.NoError(t, os.CopyFS(r.driver, os.DirFS("testdata/fleet")))
	home := filepath.Join(t.TempDir(), "a home")
	r.options = oneform.Options{Home: home, KeyFile: filepath.Join(home, "key"), Terraform: tool, Ansible: testrig.Ansibles(t)[0]}
	r.Engine = r.open(r.options)
	return r
}

func (r *rig) open(options oneform.Options) *oneform.Engine {
	engine, err := oneform.Open(options)
	require.NoError(r.t, err)
	r.t.Cleanup(func() { _ = engine.Close() })
	return engine
}

func (r *rig) write(file, content string) {
	path := filepath.Join(r.driver, file)
	require.NoError(r.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(r.t, os.WriteFile(path, []byte(content), 0o700))
}

func (r *rig) edit(file, old, replacement string) {
	content, err := os.ReadFile(filepath.Join(r.driver, file))
	require.NoError(r.t, err)
	require.Contains(r.t, string(content), old)
	r.write(file, strings.Replace(string(content), old, replacement, 1))
}

// vars reads k=v pairs.
func vars(pairs ...string) oneform.Inputs {
	var in oneform.Inputs
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		in.Values = append(in.Values, inputs.Text(key, value))
	}
	return in
}

func (r *rig) connection() []string {
	return []string{"endpoint=" + r.cloud.URL, "api_key=" + r.cloud.APIKey}
}

func (r *rig) request(pairs ...string) oneform.CreateRequest {
	return oneform.CreateRequest{Driver: r.driver, Name: name, Inputs: vars(append(r.connection(), pairs...)...)}
}

// must returns the provision of an operation that has to succeed.
func (r *rig) must(p *oneform.Provision, err error) *oneform.Provision {
	r.t.Helper()
	require.NoError(r.t, err)
	return p
}

func (r *rig) create(pairs ...string) *oneform.Provision {
	r.t.Helper()
	return r.must(r.Create(r.t.Context(), r.request(pairs...), quick))
}

func (r *rig) show() *oneform.Provision {
	r.t.Helper()
	return r.must(r.Provision(r.t.Context(), name, oneform.ShowOptions{}))
}

func instanceIDs(p *oneform.Provision) []string {
	ids := []string{}
	for _, host := range p.OneObjects.Hosts {
		ids = append(ids, host.ResourceID)
	}
	return ids
}

func (r *rig) serverIDs() []string {
	ids := []string{}
	for _, server := range r.cloud.Servers() {
		ids = append(ids, server.ID)
	}
	return ids
}

// requireTracked holds the provision against the cloud: so many hosts, exactly
// those that exist, each with its one disk.
func (r *rig) requireTracked(hosts int) {
	r.t.Helper()
	p := r.show()
	require.Len(r.t, p.OneObjects.Hosts, hosts)
	require.ElementsMatch(r.t, r.serverIDs(), instanceIDs(p))
	var attached []string
	for _, disk := range r.cloud.Disks() {
		attached = append(attached, disk.ServerID)
	}
	require.ElementsMatch(r.t, r.serverIDs(), attached)
}

// nextPlan returns what an update would change, and changes nothing.
func (r *rig) nextPlan() []oneform.Change {
	r.t.Helper()
	run := quick
	run.Hold, run.AllowReplace = true, true
	p := r.must(r.Update(r.t.Context(), name, oneform.Inputs{}, run))
	r.must(r.Cancel(r.t.Context(), name))
	return p.Plan.Changes
}

func (r *rig) log() string {
	var text strings.Builder
	require.NoError(r.t, r.Logs(r.t.Context(), name, oneform.LogOptions{}, func(event oneform.Event) error {
		fmt.Fprintln(&text, event.Level, event.Message)
		return nil
	}))
	return text.String()
}

// requireHidden fails if a secret is in any file of the home, or in any of the values.
func (r *rig) requireHidden(secret string, values ...any) {
	r.t.Helper()
	for _, value := range values {
		encoded, err := json.Marshal(value)
		require.NoError(r.t, err)
		require.NotContains(r.t, string(encoded)+fmt.Sprint(value), secret)
	}
	// Closing a descriptor of the database would drop the engine's locks on it. The engine reopens it when next used.
	require.NoError(r.t, r.Close())
	require.NoError(r.t, filepath.WalkDir(r.options.Home, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		require.False(r.t, bytes.Contains(content, []byte(secret)), "%s holds a secret", path)
		return err
	}))
}

// failOnce makes the nth call of an operation fail.
func (r *rig) failOnce(operation string, nth int) {
	var mu sync.Mutex
	r.cloud.Intercept(func(op string) error {
		mu.Lock()
		defer mu.Unlock()
		if op == operation {
			if nth--; nth == 0 {
				return errors.New("quota exceeded")
			}
		}
		return nil
	})
}

// block holds every call of an operation. It returns a channel that closes at the first, and the release.
func (r *rig) block(operation string) (<-chan struct{}, func()) {
	reached, released := make(chan struct{}), make(chan struct{})
	arrive, release := sync.OnceFunc(func() { close(reached) }), sync.OnceFunc(func() { close(released) })
	r.t.Cleanup(release)
	r.cloud.Intercept(func(op string) error {
		if op == operation {
			arrive()
			<-released
		}
		return nil
	})
	return reached, release
}

// stages collects the states that a run announces.
func stages(into *[]oneform.State) func(oneform.Event) {
	return func(event oneform.Event) {
		if event.Kind == "stage" {
			*into = append(*into, event.Stage)
		}
	}
}

func actions(changes []oneform.Change) []string {
	var all []string
	for _, change := range changes {
		all = append(all, change.Action+" "+change.Address)
	}
	slices.Sort(all)
	return all
}
