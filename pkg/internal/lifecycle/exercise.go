package lifecycle

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/driver"
	"github.com/oneform-go/oneform/pkg/internal/elastic"
	"github.com/oneform-go/oneform/pkg/internal/ipam"
	"github.com/oneform-go/oneform/pkg/internal/secret"
	"github.com/oneform-go/oneform/pkg/internal/settings"
)

// ExerciseScripts takes one real address through a driver's five IPAM scripts and
// gives it back, outside any provision. Elastic code needs a host, so it is only
// loaded. report gets each step's faults.
func ExerciseScripts(ctx context.Context, s settings.Settings, d *driver.Driver, request Given, report func(step string, faults diag.List)) error {
	if !ipam.Has(d.FS()) && !elastic.Has(d.FS()) {
		return diag.Errorf("the driver has no ipam/ or elastic/ code to exercise").Fix("leave --scripts out")
	}
	v, err := resolve(ctx, d.Schema(""), request)
	if err != nil {
		return err
	}
	work, err := os.MkdirTemp("", "oneform-test-")
	if err != nil {
		return fmt.Errorf("make a working directory: %w", err)
	}
	defer func() { _ = os.RemoveAll(work) }()
	scripts := ipam.Scripts{Dir: filepath.Join(work, "driver"), Spool: work, Timeout: s.ScriptTimeout}
	var c scriptContext
	c.Provision, _ = json.Marshal(map[string]any{
		"id": 0, "name": "driver-test", "tags": struct{}{}, "user_inputs_values": v.chosen(ofProvision), "hosts": []any{}, "outputs": struct{}{},
	})
	c.Provider, _ = json.Marshal(map[string]any{"id": 0, "name": "driver-test", "driver": d.Name(), "connection": v.chosen(ofConnection)})
	scripts.Env, err = c.write(work)
	if err = errors.Join(err, d.Extract(scripts.Dir)); err != nil {
		return err
	}
	redactor := &secret.Redactor{}
	redactor.Add(v.secrets()...)
	step := func(name string, err error) bool {
		report(name, redactor.Diagnostics(diag.From(err)))
		return err == nil
	}
	if elastic.Has(d.FS()) {
		step("elastic code loads", elasticCode(scripts).Check())
	}
	if ipam.Has(d.FS()) && step("ipam scripts can start", scripts.Check()) {
		exerciseIPAM(context.WithoutCancel(ctx), scripts, d.Name(), step)
	}
	return nil
}

func exerciseIPAM(ctx context.Context, scripts ipam.Scripts, driverName string, step func(string, error) bool) {
	token := newToken()
	ar := ipam.Range{"IPAM_MAD": driverName, "SIZE": "1", "PROVISION_ID": "0", tokenAttribute: token}
	reply, err := scripts.Register(ctx, token, ar)
	maps.Copy(ar, reply)
	if step("ipam/register_address_range", err) {
		address, err := scripts.Get(ctx, newToken(), ar, nil)
		got := step("ipam/get_address", err)
		if address != "" && step("ipam/free_address", scripts.Free(ctx, newToken(), ar, address)) && got &&
			step("ipam/allocate_address", scripts.Allocate(ctx, newToken(), ar, address)) {
			step("ipam/free_address, after allocate_address", scripts.Free(ctx, newToken(), ar, address))
		}
	}
	if err = scripts.Unregister(ctx, newToken(), ar); err != nil {
		err = errors.Join(err, diag.Errorf("the range %s (token %s) may still exist and cost money", ar.External(), token).Fix("remove it at the provider"))
	}
	step("ipam/unregister_address_range", err)
}
