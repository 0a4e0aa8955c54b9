package oneform

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/driver"
	"github.com/oneform-go/oneform/pkg/internal/ansible"
	"github.com/oneform-go/oneform/pkg/internal/lifecycle"
	"github.com/oneform-go/oneform/pkg/internal/terraform"
	"github.com/oneform-go/oneform/pkg/inventory"
)

// TestDriver checks a driver as far as that goes without creating anything: its
// files, `terraform validate`, a render of every deployment for 0, 1 and 3 hosts,
// and Ansible's syntax check. in gives values for the templates; no reference is read.
// A fault in the driver is a check that failed, not an error.
func (e *Engine) TestDriver(ctx context.Context, ref string, in Inputs) ([]Check, error) {
	d, err := e.Driver(ref)
	if err != nil {
		return []Check{verdict("validate", diag.From(err))}, nil
	}
	work, err := os.MkdirTemp("", "oneform-test-")
	if err != nil {
		return nil, fmt.Errorf("make a working directory: %w", err)
	}
	defer func() { _ = os.RemoveAll(work) }()
	dir, scratch := filepath.Join(work, d.Name()), filepath.Join(work, ".scratch")
	if err := errors.Join(d.Extract(dir), os.Mkdir(scratch, 0o700)); err != nil {
		return nil, err
	}
	source := d.Path()
	if source == "" {
		source = dir
	}
	checks := []Check{verdict("validate", driver.Validate(source)), verdict("terraform validate", e.validateModule(ctx, dir, scratch))}
	for _, deployment := range d.Body().DeploymentConfs {
		var rendered *inventory.Inventory
		for _, addresses := range [][]string{{}, {"192.0.2.1"}, {"192.0.2.1", "192.0.2.2", "192.0.2.3"}} {
			var faults diag.List
			rendered, faults = d.Preview(deployment.Inventory, in.Values, addresses)
			checks = append(checks, verdict(fmt.Sprintf("render %s, hosts: %d", deployment.Inventory, len(addresses)), faults))
		}
		checks = append(checks, verdict("ansible syntax check of "+deployment.Inventory, e.checkPlaybook(ctx, dir, scratch, rendered)))
	}
	return checks, context.Cause(ctx)
}

func (e *Engine) validateModule(ctx context.Context, dir, scratch string) diag.List {
	tool, err := terraform.Find(ctx, e.settings.Terraform, "")
	if err != nil {
		return diag.From(err)
	}
	return terraform.Module{Tool: tool, Dir: filepath.Join(dir, "terraform"), DataDir: filepath.Join(scratch, "data"), Spool: scratch}.Validate(ctx)
}

func (e *Engine) checkPlaybook(ctx context.Context, dir, scratch string, rendered *inventory.Inventory) diag.List {
	tool, err := ansible.Find(e.settings.Ansible)
	if err != nil {
		return diag.From(err)
	}
	job := ansible.Job{Dir: filepath.Join(dir, "ansible"), Scratch: scratch, Inventory: []byte("all: {}\n")}
	if rendered != nil {
		job.Inventory = rendered.Ansible()
	}
	return diag.From(tool.Check(ctx, job))
}

func verdict(name string, faults diag.List) Check {
	check := Check{Name: name, OK: !faults.HasErrors(), Detail: "passed", Diagnostics: faults}
	if !check.OK {
		check.Detail = "failed"
	}
	return check
}

// TestScripts takes one address through a driver's five IPAM scripts and gives it
// back, and loads its elastic code. The scripts run for real with the connection
// values in in, so this may spend money.
func (e *Engine) TestScripts(ctx context.Context, ref string, in Inputs) ([]Check, error) {
	d, err := e.Driver(ref)
	if err != nil {
		return nil, err
	}
	var checks []Check
	err = lifecycle.ExerciseScripts(ctx, e.settings, d, lifecycle.Given(in), func(step string, faults diag.List) {
		checks = append(checks, verdict(step, faults))
	})
	return checks, err
}
