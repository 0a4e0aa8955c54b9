package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/oneform"
)

func TestTTL(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"90m": 90 * time.Minute, "8h": 8 * time.Hour, "2d": 48 * time.Hour, "1.5d": 36 * time.Hour,
		"2d12h30m": 60*time.Hour + 30*time.Minute, "0": 0, "never": 0,
	} {
		got := ttlValue(1)
		require.NoError(t, got.Set(text), text)
		assert.Equal(t, want, time.Duration(got), text)
	}
	for _, text := range []string{"", "8", "d", "-1h", "1d-1h", "1h2d", "2days", "1w", "1d2d", "999999d", "106751d999999h"} {
		assert.Error(t, new(ttlValue).Set(text), text)
	}
}

func TestIDs(t *testing.T) {
	var ids idsValue
	require.NoError(t, ids.Set("7, 4..6,0"))
	require.NoError(t, ids.Set("5,9"))
	assert.Equal(t, idsValue{0, 4, 5, 6, 7, 9}, ids)
	for _, text := range []string{"", "1,", "a", "-1", "6..4", "1..", "1..2..3", "1-3", "0..10000", "0..99999999999999999999"} {
		assert.Error(t, new(idsValue).Set(text), text)
	}
}

func FuzzFlagValues(f *testing.F) {
	for _, seed := range []string{"2d12h", "1,4..6", "1.5d", "0..9999"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var ttl ttlValue
		if ttl.Set(text) == nil {
			assert.GreaterOrEqual(t, ttl, ttlValue(0))
		}
		var ids idsValue
		if ids.Set(text) == nil {
			assert.NotEmpty(t, ids)
			assert.LessOrEqual(t, len(ids), maxHosts)
		}
	})
}

func eachCommand(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, child := range cmd.Commands() {
		eachCommand(child, visit)
	}
}

func TestEveryCommandHasExamplesAndIsInTheReference(t *testing.T) {
	reference, err := os.ReadFile(filepath.Join(checkout, "docs", "commands.md"))
	require.NoError(t, err)
	eachCommand(newApp().rootCommand(), func(cmd *cobra.Command) {
		assert.NotEmpty(t, cmd.Short, cmd.CommandPath())
		assert.Contains(t, cmd.Example, cmd.CommandPath(), cmd.CommandPath())
		if !cmd.HasSubCommands() {
			assert.Contains(t, string(reference), "| `"+strings.TrimPrefix(cmd.CommandPath(), "oneform "))
		}
	})
}

func TestTheProvisionSchemaDescribesEveryField(t *testing.T) {
	type file struct {
		Properties map[string]json.RawMessage `json:"properties"`
		Defs       map[string]json.RawMessage `json:"$defs"`
	}
	read := func(name string) (schema file) {
		text, err := os.ReadFile(filepath.Join(checkout, "schemas", name+".schema.json"))
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(text, &schema))
		return schema
	}
	schema := read("provision")
	for field := range reflect.TypeFor[oneform.Provision]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		assert.NotNil(t, schema.Properties[name], name)
	}
	for _, shared := range []string{"input", "match"} {
		assert.JSONEq(t, string(read("driver").Defs[shared]), string(schema.Defs[shared]))
	}
}
