// Package schemas_test holds our files and our output against the JSON Schemas.
package schemas_test

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gopkg.in/yaml.v3"

	"github.com/oneform-go/oneform/pkg/driver"
	"github.com/oneform-go/oneform/pkg/inventory"
)

func check(t *testing.T, schema string, value any) error {
	t.Helper()
	compiled, err := jsonschema.NewCompiler().Compile(schema + ".schema.json")
	require.NoError(t, err)
	encoded, err := json.Marshal(value)
	require.NoError(t, err)
	decoded, err := jsonschema.UnmarshalJSON(bytes.NewReader(encoded))
	require.NoError(t, err)
	return compiled.Validate(decoded)
}

func fromYAML(t *testing.T, text []byte) (value any) {
	t.Helper()
	require.NoError(t, yaml.Unmarshal(text, &value))
	return value
}

func TestDriversMatchTheSchemas(t *testing.T) {
	for _, dir := range []string{"../drivers/local", "../drivers/onprem", "../testdata/mycloud", "../pkg/internal/scaffold/driver"} {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			d, faults := driver.LoadDir(dir)
			require.NoError(t, faults.Err())
			body := d.Body()
			assert.NoError(t, check(t, "driver", body))
			assert.NoError(t, check(t, "provider", d.ProviderBody()))

			conf, err := fs.ReadFile(d.FS(), "driver.conf")
			require.NoError(t, err)
			assert.NoError(t, check(t, "driver-conf", fromYAML(t, conf)))
			for _, deployment := range body.DeploymentConfs {
				header, _, faults := inventory.Header(os.DirFS(filepath.Join(dir, "ansible/templates")), deployment.Inventory+".j2")
				require.Empty(t, faults)
				assert.NoError(t, check(t, "template-header", fromYAML(t, header)))
			}
		})
	}
	assert.NoError(t, check(t, "driver", driver.Body{Name: "broken", Driver: "broken", State: "ERROR", ErrorMsg: "a reason"}))
}

func TestSchemasRefuseMistakes(t *testing.T) {
	for _, c := range []struct{ schema, text string }{
		{"driver-conf", "version: 1"},
		{"driver-conf", "{name: a, fireedge: {operations: {add-host: ids}}}"},
		{"driver-conf", "{name: a, ansible: {incremental: maybe}}"},
		{"template-header", "user_inputs: [{type: string}]"},
		{"template-header", "user_inputs: [{name: a, initial: 1}]"},
		{"template-header", "user_inputs: [{name: a, match: {type: map, values: {}}}]"},
		{"provider", "{name: a, description: b, version: c, driver: d, cloud_provider: d, connection: [], user_inputs: []}"},
	} {
		assert.Error(t, check(t, c.schema, fromYAML(t, []byte(c.text))), c.text)
	}
	assert.Error(t, check(t, "driver", driver.Body{State: "ERROR"}), "no reason")
	assert.Error(t, check(t, "driver", driver.Body{State: "ENABLED"}), "no deployment")
}

// Each file stands alone, so that an editor needs only that one.
func TestSharedDefinitionsAgree(t *testing.T) {
	definitions := func(schema string) map[string]json.RawMessage {
		text, err := os.ReadFile(schema + ".schema.json")
		require.NoError(t, err)
		var file struct {
			Defs map[string]json.RawMessage `json:"$defs"`
		}
		require.NoError(t, json.Unmarshal(text, &file))
		return file.Defs
	}
	original := definitions("driver")
	assert.JSONEq(t, string(original["input"]), string(definitions("provider")["input"]))
	assert.JSONEq(t, string(original["match"]), string(definitions("provider")["match"]))
	assert.JSONEq(t, string(original["match"]), string(definitions("template-header")["match"]))
}
