package lifecycle

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/elastic"
	"github.com/oneform-go/oneform/pkg/internal/ipam"
	"github.com/oneform-go/oneform/pkg/internal/provision"
)

// scriptContext is what a driver's scripts are told of the provision, secrets included.
type scriptContext struct {
	Provision json.RawMessage `json:"provision"`
	Provider  json.RawMessage `json:"provider"`
}

// scripts writes the context into the prepared directory, and returns the driver's IPAM scripts.
func (r *run) scripts(ctx context.Context) (ipam.Scripts, scriptContext, error) {
	var c scriptContext
	if r.connectionChanged() && !r.opts.Force {
		// In another region or account a script finds nothing to give back, and succeeds.
		return ipam.Scripts{}, c, diag.Errorf("the connection values have changed since the last apply, so the scripts might not reach the same addresses").
			Fix("run `oneform provision update %d`, which checks that they reach the same resources", r.id)
	}
	provider, err := r.provider(ctx, r.record)
	if err != nil {
		return ipam.Scripts{}, c, err
	}
	state, err := r.storedState(ctx, r.id)
	if err != nil {
		return ipam.Scripts{}, c, err
	}
	hosts := make([]json.RawMessage, len(r.record.Hosts))
	for i, host := range r.record.Hosts {
		hosts[i] = r.record.Private.Attributes[host.InstanceID]
	}
	values := r.values(ofProvision)
	// These hold only strings, numbers and JSON that was checked, so they encode.
	c.Provision, _ = json.Marshal(map[string]any{
		"id": r.id, "name": r.record.Name, "tags": Tags(r.record, values), "user_inputs_values": values, "hosts": hosts, "outputs": state.Outputs(),
	})
	c.Provider, _ = json.Marshal(map[string]any{"id": provider.ID, "name": provider.Name, "driver": provider.Spec.Driver, "connection": r.values(ofConnection)})
	scripts := ipam.Scripts{
		Dir: r.dir.Driver, Spool: r.dir.Scratch, Timeout: r.settings.ScriptTimeout,
		Log: func(line string) { r.log(provision.LevelDebug, "%s", line) },
	}
	scripts.Env, err = c.write(r.dir.Scratch)
	return scripts, c, err
}

// write puts the context in a file in dir, and returns the environment that names it.
func (c scriptContext) write(dir string) ([]string, error) {
	path := filepath.Join(dir, "script-context.json")
	data, err := json.Marshal(c)
	if err == nil {
		err = os.WriteFile(path, data, 0o600)
	}
	if err != nil {
		return nil, fmt.Errorf("write the scripts' context: %w", err)
	}
	// A script written for OneForm would ask the server on this machine about a
	// provision with our number, and then act on someone else's.
	return []string{"ONEFORM_CONTEXT=" + path, "ONEFORM_URL=" + cmp.Or(os.Getenv("ONEFORM_URL"), "http://127.0.0.1:0")}, nil
}

func elasticCode(scripts ipam.Scripts) elastic.Driver {
	return elastic.Driver{Dir: scripts.Dir, Spool: scripts.Spool, Env: scripts.Env, Timeout: scripts.Timeout, Log: scripts.Log}
}
