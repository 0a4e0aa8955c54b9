package inputs_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/inputs"
)

func TestHeader(t *testing.T) {
	schema, faults := header(t, `
- name: addresses
  description: How many
  type: Number
  default: "0"
  mandatory: false
  match: {type: number, values: {min: 0, max: 5}}
- {name: release, type: string, default: 24.10}
- {name: password, type: string, sensitive: yes}
- {name: extra, type: map, default: {a: 1, b: no}}
- {name: nic, type: string, mandatory: false, match: {type: list, values: [eth0]}}
`)
	require.Empty(t, faults)
	assert.JSONEq(t, `[
		{"name": "addresses", "description": "How many", "type": "number", "default": 0, "mandatory": false, "sensitive": false,
		 "match": {"type": "number", "values": {"min": 0, "max": 5}}},
		{"name": "release", "type": "string", "default": "24.10", "mandatory": false, "sensitive": false},
		{"name": "password", "type": "string", "mandatory": true, "sensitive": true},
		{"name": "extra", "type": "map", "default": {"a": 1, "b": "no"}, "mandatory": false, "sensitive": false},
		{"name": "nic", "type": "string", "default": null, "mandatory": false, "sensitive": false, "match": {"type": "list", "values": ["eth0"]}}
	]`, asJSON(t, schema))
	assert.Equal(t, 17, schema[1].Line)

	assert.JSONEq(t, `{"addresses": 0, "release": "24.10", "password": "p", "extra": {"a": 1, "b": "no"}, "nic": null}`,
		resolved(t, schema, inputs.Text("password", "p"), inputs.JSON("release", []byte("null"))))
	assertFaults(t, refused(schema, inputs.JSON("password", []byte("null")), inputs.Text("extra", "[]")), "must not be null", "must be a map")

	schema, faults = inputs.FromHeader("t.j2", 1, nil)
	assert.Empty(t, schema)
	assert.Empty(t, faults)
}

func TestHeaderFaults(t *testing.T) {
	for text, want := range map[string]string{
		"name: v":                    "t.j2:10: user_inputs is not a list",
		"- v":                        "has no name",
		"- name: a b":                "not a valid input name",
		"- name: v\n- name: v":       "t.j2:11: input v is declared twice",
		"- name: v\n  name: w":       "t.j2:11: a key is given twice",
		"- name: v\n  type: integer": `t.j2:11: input "v" has the invalid type "integer"`,
		"- name: v\n  dfault: 1":     `warning t.j2:11: input v has the unknown key "dfault" (did you mean "default"?)`,
		"- name: v\n  type: number\n  default: x":  "t.j2:12: the default of input v must be a number",
		"- name: v\n  sensitive: very":             "t.j2:11: sensitive of input v is not a bool",
		"- name: v\n  description: [a]":            "is not text",
		"- {name: v, default: 1, mandatory: true}": "warning t.j2:10: input v has a default",
		"- name: v\n  match: {type: list}":         "t.j2:11: the validator of \"v\" has no list",
	} {
		_, faults := header(t, text)
		assertFaults(t, faults, want)
	}
}
