package inputs_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/inputs"
)

func TestTextIsReadByType(t *testing.T) {
	for _, c := range []struct{ constraint, text, want string }{
		{"string", `["a"]`, `"[\"a\"]"`},
		{"string", "null", `"null"`},
		{"string", " 1.10\n", `" 1.10\n"`},
		{"number", " 3\n", `3`},
		{"number", "18446744073709551617", `18446744073709551617`},
		{"number", "1e-3", `0.001`},
		{"bool", "false", `false`},
		{"bool", "1", `true`},
		{"list(string)", "a, b c,", `["a","b c"]`},
		{"list(string)", "", `[]`},
		{"list(string)", "null", `null`},
		{"list(string)", `["a,b", "$${x}", "\/"]`, `["a,b","$${x}","/"]`},
		{"set(number)", "2,1,2", `[1,2]`},
		{"map(string)", `{"a": "${x} %{y} {{ z }}"}`, `{"a":"${x} %{y} {{ z }}"}`},
		{"map(string)", `{a = "${x} %{y} $${z}", 1 = -2 * 3}`, `{"1":"-6","a":"${x} %{y} ${z}"}`},
		{"object({size = optional(number, 10)})", `{}`, `{"size":10}`},
		{"any", "3", `3`},
		{"any", "2024-01-02", `"2024-01-02"`},
		{"any", "10.0.0.1", `"10.0.0.1"`},
		{"any", "true # really", `"true # really"`},
		{"any", `{a = [1, "x"]}`, `{"a":[1,"x"]}`},
		{"", "3", `"3"`},
		{"", "[1]", `"[1]"`},
	} {
		assert.Equal(t, `{"v":`+c.want+`}`, resolved(t, typed(t, c.constraint), inputs.Text("v", c.text)), c)
	}
	assert.JSONEq(t, `{"v":["a","b"]}`, resolved(t, typed(t, "", "default = []"), texts("v=a,b")...))
}

func TestStringsKeepTheirBytes(t *testing.T) {
	schema := module(t, "variable \"s\" { type = string }\nvariable \"m\" { type = map(any) }")
	for _, text := range []string{
		"-----BEGIN KEY-----\r\nAb+/=\n-----END KEY-----\n", `"a" 'b' \n \\`, "${x} $${x} %{if} {{ x }}", "caf\u00e9", "cafe\u0301 \u212b", "\x00\t 👍", "",
	} {
		values, faults := schema.Resolve([]inputs.Value{inputs.Text("s", text), inputs.Text("m", asJSON(t, map[string]string{text: text}))})
		require.Empty(t, faults)
		assert.Equal(t, asJSON(t, text), string(values["s"]))
		assert.Equal(t, asJSON(t, map[string]string{text: text}), string(values["m"]))
	}
}

func TestBadValues(t *testing.T) {
	for _, c := range []struct{ constraint, text, want string }{
		{"number", "3GB", `input v must be a number, but is "3GB"`},
		{"number", "Inf", "must be a number"},
		{"number", "", "must be a number"},
		{"number", "1e999999999", "past the limit"},
		{"number", "1e-401", "past the limit"},
		{"number", strings.Repeat("7", 129), "past the limit"},
		{"bool", "\x1b[2J", `must be a bool, but is "\x1b[2J"`},
		{"string", "caf\xe9", "not UTF-8"},
		{"string", strings.Repeat("a", 4<<20+1), "larger than the limit"},
		{"list(string)", "a,,b", "empty item"},
		{"list(string)", `"a","b"`, "quotes but no brackets"},
		{"list(string)", "[a, b]", "put text in double quotes"},
		{"list(string)", `["a"`, "HCL is not valid"},
		{"list(string)", `[["a"]]`, "input v[0] must be a string, but is a list"},
		{"list(string)", `[1e999999999]`, "past the limit"},
		{"list(string)", `[for a in [1] : a]`, "other code"},
		{"list(string)", strings.Repeat("a,", 200_001), "more items than the limit"},
		{"list(any)", `[1, []]`, "items of different types"},
		{"list(any)", "[" + strings.Repeat("{},", 1000) + "{}]", "limit of 1000"},
		{"any", strings.Repeat("[", 100_000), "deeper than the limit"},
		{"map(string)", "a=b", "must be a map"},
		{"map(string)", `{a = "1", a = "2"}`, "given twice"},
		{"map(string)", `{"\u00e9": "1", "e\u0301": "2"}`, "two Unicode spellings"},
		{"tuple([string, bool])", `["a"]`, "exactly 2 items"},
		{"object({size = number})", `{}`, "input v.size is missing"},
		{"object({size = optional(number, 10)})", `{szie = 5}`, `input v.szie is not an attribute that the type declares (did you mean "size"?)`},
		{"map(list(object({size = optional(any)})))", `{a = [{}, {szie = 5}]}`, `input v["a"][1].szie is not`},
	} {
		t.Run(c.want, func(t *testing.T) {
			assertFaults(t, refused(typed(t, c.constraint), inputs.Text("v", c.text)), c.want)
		})
	}
	assertFaults(t, refused(typed(t, "any"), inputs.JSON("v", nil)), "input v cannot be read")
	assertFaults(t, refused(inputs.Schema{{Name: "v", Type: "lst(string)"}}, texts("v=a")...), "invalid type")
}

func TestSetOfNumbersThatHashAlikeIsRefused(t *testing.T) {
	schema, text := typed(t, "set(number)"), ""
	for i := range 101 {
		text += fmt.Sprintf("1.%015d,", i)
	}
	assertFaults(t, refused(schema, inputs.Text("v", text)), "agree in the first ten digits")
	assert.JSONEq(t, `{"v":[1]}`, resolved(t, schema, inputs.Text("v", strings.Repeat("1,", 200))))
}

func TestEveryFaultAtOnce(t *testing.T) {
	values, faults := sample(t).Resolve(texts("regoin=south", "zone=south-1", "oneform_hosts=9", "label=A", "backups=false", `disks=[{}, {mount = "/", size = "x"}]`, "image=x", "qqq=1"))
	assertFaults(t, faults,
		`unknown input "regoin" (did you mean "region"?)`,
		`unknown input "qqq" (the inputs are token, region, zone,`,
		"input token is mandatory and is missing (give it with ONEFORM_VAR_token",
		`input zone is "south-1", which is not allowed when region is "north" (choose from: north-1, north-2)`,
		"input oneform_hosts is 9, which is out of range (give a number from 1 to 8)",
		`input label is "A", which does not match the regex \A[a-z]+\z`,
		"input disks[0].mount is missing",
		"input disks[1].size must be a number",
		"input image is invalid: An image starts with img-.",
	)
	assert.JSONEq(t, `{"backups":false,"region":"north","tags":{"note":"${kept}"}}`, asJSON(t, values))
}

func TestLaterValueWins(t *testing.T) {
	assert.Equal(t, `{"v":2}`, resolved(t, typed(t, "number"), texts("v=bad", "v=2")...))
}

func TestNull(t *testing.T) {
	null := inputs.JSON("v", json.RawMessage("null"))
	assert.Equal(t, `{"v":null}`, resolved(t, typed(t, "string", `default = "a"`), null))
	assert.Equal(t, `{"v":null}`, resolved(t, typed(t, "string"), null))
	assert.JSONEq(t, `{"v":"a"}`, resolved(t, typed(t, "string", `default = "a"`, "nullable = false"), null))
	assertFaults(t, refused(typed(t, "string", "nullable = false"), null), "must not be null")
}

func TestSensitiveValuesAreInNoFault(t *testing.T) {
	schema, faults := load("variables.tf", `
		variable "listed" { type = string }
		variable "child" { type = string }
		variable "pattern" { type = string }
		variable "amount" { type = number }
		variable "flag" { type = bool }
		variable "deep" { type = map(object({ n = number })) }
		variable "mixed" { type = map(any) }
		variable "broken" { type = map(string) }
		variable "parent" {
		  validation {
		    condition     = var.parent == ""
		    error_message = "Not ${var.parent}, nor ${local.derived}."
		  }
		  validation {
		    condition     = var.parent == ""
		    error_message = format("Not %s.", nonsensitive(var.parent))
		  }
		}
		locals {
		  derived = upper(var.parent)
		  validators = {
		    listed  = { type = "list", values = ["a"] }
		    child   = { type = "map", grouped_by = "parent", values = { hush = ["hush-1"] } }
		    pattern = { type = "string", values = { regex = "^a" } }
		    amount  = { type = "number", values = { max = 5 } }
		  }
		}`)
	require.Empty(t, faults)
	given := texts("listed=hush", "child=hush", "pattern=hush", "amount=7777", "flag=hush", `deep={hush = {n = "hush", hush = 1}}`,
		`mixed={hush = [], a = "hush"}`, `broken={hush = "\hush"}`, "parent=hush")
	assert.Contains(t, refused(schema, given...).Error(), "HUSH")

	for i := range schema {
		schema[i].Sensitive = true
	}
	faults = refused(schema, given...)
	assert.Len(t, faults, 11)
	assert.NotRegexp(t, "(?i)hush|7777", faults.Error())
	assert.Contains(t, faults.Error(), "Not (sensitive value), nor (sensitive value).")
}

func TestObject(t *testing.T) {
	fromFile, _ := inputs.ParseFile("v.yaml", []byte("v:\n  from_env: TOKEN"))
	for _, v := range append(fromFile, inputs.Text("v", ` {"from_env": "TOKEN"}`), inputs.Text("v", `{from_env = "TOKEN"}`), inputs.JSON("v", []byte(`{"from_env":"TOKEN"}`))) {
		raw, ok := v.Object()
		assert.True(t, ok)
		assert.JSONEq(t, `{"from_env":"TOKEN"}`, string(raw))
	}
	for _, v := range []inputs.Value{{}, inputs.Text("v", "{{ x }}"), inputs.Text("v", "[]"), inputs.JSON("v", []byte(`"{}"`))} {
		_, ok := v.Object()
		assert.False(t, ok)
	}
}

func TestNameDeclaredTwice(t *testing.T) {
	extra, faults := header(t, "- {name: v, type: number, default: 2, sensitive: true, match: {type: number, values: {max: 3}}}")
	require.Empty(t, faults)
	schema := append(typed(t, "number"), extra...)
	assert.Equal(t, `{"v":2}`, resolved(t, schema))
	assertFaults(t, refused(schema, texts("v=4")...), "is a sensitive value, which is out of range")
	assertFaults(t, schema.Check(), "warning t.j2:10: input v is also declared at terraform/variables.tf:1")
}
