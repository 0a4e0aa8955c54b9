package inputs_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/inputs"
)

func conditional(t *testing.T, condition, message string) inputs.Schema {
	t.Helper()
	return module(t, fmt.Sprintf(`
		variable "v" {
		  type = string
		  validation {
		    condition     = %s
		    error_message = %s
		  }
		}
		variable "other" { default = "b" }
		locals {
		  allowed = [var.other, "c"]
		  remote  = data.cloud_zones.all.names
		  loop    = [local.loop]
		  broken  = {}.absent
		}`, condition, message))
}

func TestConditionsAreEvaluated(t *testing.T) {
	for _, c := range []struct{ condition, good, bad string }{
		{`can(regex("^a", var.v))`, "ab", "ba"},
		{`can(cidrhost(var.v, 0))`, "10.0.0.0/8", "10.0.0.0"},
		{`var.v != var.other`, "a", "b"},
		{`contains(local.allowed, var.v)`, "b", "a"},
		{`alltrue([for part in split(",", var.v) : startswith(part, "a")])`, "a,ab", "a,b"},
		{`try(tonumber(var.v) > 1, false)`, "2", "x"},
		{`length(var["v"]) == 1`, "é", "ab"},
		{`var.v`, "true", "false"},
	} {
		schema := conditional(t, c.condition, `"Wrong:\n${var.v}."`)
		assert.Empty(t, refused(schema, inputs.Text("v", c.good)), c.condition)
		assertFaults(t, refused(schema, inputs.Text("v", c.bad)), "input v is invalid: Wrong: "+c.bad+". (give a value that meets the condition at terraform/variables.tf:5)")
	}
}

func TestWhatCannotBeEvaluatedIsLeftToTerraform(t *testing.T) {
	for _, condition := range []string{
		`fileexists(var.v)`,
		`can(yamldecode(var.v))`,
		`can(yamldecode(var.v).a[0])`,
		`!can(provider::cloud::parse(var.v))`,
		`try(length(file(var.v)) > 0, false)`,
		`can(index(local.remote, var.v))`,
		`can(lookup(local.absent, var.v))`,
		`try(contains([local.remote], var.v), false)`,
		`alltrue([for x in [var.v] : can(newfunction(x, null))])`,
		`can(var.absent.name) && var.v != ""`,
		`can("${path.module}/${terraform.workspace}/${var.v}")`,
		`can(module.network.zones[var.v])`,
		`can(local.loop[0][var.v])`,
		`can(local.broken[var.v])`,
		`var.v > 1`,
		`[var.v]`,
		`var.v == "" ? false : null`,
	} {
		assert.Empty(t, refused(conditional(t, condition, `"No."`), texts("v=a")...), condition)
	}
	assert.Empty(t, refused(conditional(t, `floor(var.v) < 0`, `"No."`), texts("v=1e99999999")...))

	schema, faults := load("a.tf.json", `{"variable": {"v": {"validation": {"condition": "${can(yamldecode(var.v))}", "error_message": "No."}}}}`)
	require.Empty(t, faults)
	assert.Empty(t, refused(schema, texts("v=a")...))
}

func TestConditionOnAnInputOutsideTheSchemaWaits(t *testing.T) {
	schema := conditional(t, `try(var.v != var.other, false)`, `"Same."`)
	assert.Empty(t, refused(schema[:1], texts("v=b")...))
	assertFaults(t, refused(schema, texts("v=b")...), "Same.")
}

func TestMessageThatCannotBeEvaluated(t *testing.T) {
	assertFaults(t, refused(conditional(t, `var.v == ""`, `file("message")`), texts("v=a")...), "input v fails its validation")
	assertFaults(t, refused(conditional(t, `var.v == ""`, `"Not in ${local.remote}."`), texts("v=a")...), "Not in ….")
}
