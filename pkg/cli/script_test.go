package cli

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/internal/testrig"
	"github.com/oneform-go/oneform/pkg/oneform"
)

const checkout = "../.."

// TestMain puts this test binary on PATH as oneform.
func TestMain(m *testing.M) {
	oneform.Supervise()
	testscript.Main(m, map[string]func(){"oneform": func() { os.Exit(Main(os.Args[1:])) }})
}

// environment returns the settings of a user who has the tools, and has work as home.
func environment(t *testing.T, work string) []string {
	t.Helper()
	own, err := exec.LookPath("oneform")
	require.NoError(t, err)
	path := []string{filepath.Dir(own)}
	for _, tool := range []string{"tofu", "ansible-playbook"} {
		path = append(path, filepath.Dir(testrig.Tool(t, tool)))
	}
	return []string{
		"PATH=" + strings.Join(append(path, os.Getenv("PATH")), string(os.PathListSeparator)),
		"WORK=" + work, "HOME=" + work, "ONEFORM_HOME=" + filepath.Join(work, "data"), "CHECKPOINT_DISABLE=1",
	}
}

func copyDriver(work, name string) error {
	return os.CopyFS(filepath.Join(work, name), os.DirFS(filepath.Join(checkout, "testdata", name)))
}

// TestScripts runs testdata/script. Each scenario starts with a copy of the driver ./pretend.
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join(checkout, "testdata", "script"),
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, environment(t, env.WorkDir)...)
			env.Values["t"] = env.T()
			return copyDriver(env.WorkDir, "pretend")
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": cmdExits, "json": cmdJSON, "capture": cmdCapture, "conforms": cmdConforms,
			"await": cmdAwait, "replace": cmdReplace, "cloud": cmdCloud, "finally": cmdFinally,
		},
	})
}

// exits CODE PROGRAM ARGS... runs the program and checks its exit code.
func cmdExits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("the exit code is %d, not %s", code, args[0])
	}
}

// field follows a path such as one_objects.hosts.0.id or hosts.length, into
// stdout, which must be exactly one JSON value. A string comes without quotes.
func field(ts *testscript.TestScript, path string) string {
	var value any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &value))
	for step := range strings.SplitSeq(path, ".") {
		found := false
		switch parent := value.(type) {
		case map[string]any:
			value, found = parent[step]
		case []any:
			if i, err := strconv.Atoi(step); err == nil && i < len(parent) {
				value, found = parent[i], true
			} else if step == "length" {
				value, found = len(parent), true
			}
		}
		if !found {
			return "(absent)"
		}
	}
	if text, ok := value.(string); ok {
		return text
	}
	text, err := json.Marshal(value)
	ts.Check(err)
	return string(text)
}

// [!] json PATH VALUE checks one field of stdout.
func cmdJSON(ts *testscript.TestScript, negated bool, args []string) {
	if got := field(ts, args[0]); (got == args[1]) == negated {
		ts.Fatalf("%s is %s", args[0], got)
	}
}

// capture NAME PATH sets a variable to one field of stdout.
func cmdCapture(ts *testscript.TestScript, _ bool, args []string) {
	got := field(ts, args[1])
	if got == "(absent)" {
		ts.Fatalf("there is no %s", args[1])
	}
	ts.Setenv(args[0], got)
}

// conforms NAME holds stdout against schemas/NAME.schema.json.
func cmdConforms(ts *testscript.TestScript, _ bool, args []string) {
	schema, err := jsonschema.NewCompiler().Compile(filepath.Join(checkout, "schemas", args[0]+".schema.json"))
	ts.Check(err)
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(ts.ReadFile("stdout")))
	ts.Check(err)
	ts.Check(schema.Validate(value))
}

// finally PROGRAM ARGS... runs when the scenario ends, so that a failure leaves no process behind.
func cmdFinally(ts *testscript.TestScript, _ bool, args []string) {
	ts.Defer(func() { _ = ts.Exec(args[0], args[1:]...) })
}

// await FILE waits until it exists.
func cmdAwait(ts *testscript.TestScript, _ bool, args []string) {
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if _, err := os.Stat(ts.MkAbs(args[0])); err == nil {
			return
		}
	}
	ts.Fatalf("%s never appeared", args[0])
}

// replace FILE OLD NEW edits a file.
func cmdReplace(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%s does not hold %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, args[1], args[2])), 0o600))
}

// cloud starts a cloud for the driver ./mycloud, and defines the command
// `vanish ID`, which deletes a server behind Terraform's back.
func cmdCloud(ts *testscript.TestScript, _ bool, _ []string) {
	cloud := testrig.NewCloud(ts.Value("t").(testing.TB))
	ts.Check(copyDriver(ts.Getenv("WORK"), "mycloud"))
	for _, setting := range append(cloud.Env(), "ONEFORM_VAR_endpoint="+cloud.URL, "ONEFORM_VAR_api_key="+cloud.APIKey) {
		name, value, _ := strings.Cut(setting, "=")
		ts.Setenv(name, value)
	}
	ts.SetCmd("vanish", func(_ *testscript.TestScript, _ bool, args []string) { cloud.DeleteServer(args[0]) })
}
