package oneform

import (
	"os"
	"path/filepath"

	"github.com/oneform-go/oneform/drivers"
	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/ipam"
	"github.com/oneform-go/oneform/pkg/internal/opennebula"
)

// SyncReport says what SyncDrivers did, in the shape of OneForm's reply.
type SyncReport struct {
	Success []string      `json:"success"`
	Failed  []SyncFailure `json:"failed"`
	// Linked are the links that were made.
	Linked []string `json:"linked"`
}

// SyncFailure is a driver that could not be synced.
type SyncFailure struct {
	Name  string `json:"name"`
	Error string `json:"error"`
}

// SyncDrivers checks that drivers load, all named ones by default. When OpenNebula
// is configured it links their IPAM scripts where that looks for them, and
// overwrites nothing. One driver's failure does not stop the others.
func (e *Engine) SyncDrivers(refs ...string) (SyncReport, error) {
	if len(refs) == 0 {
		refs = drivers.Names()
	}
	report := SyncReport{Success: []string{}, Failed: []SyncFailure{}, Linked: []string{}}
	var faults diag.List
	for _, ref := range refs {
		linked, err := e.syncDriver(ref)
		if err != nil {
			report.Failed, faults = append(report.Failed, SyncFailure{Name: ref, Error: err.Error()}), append(faults, diag.From(err)...)
			continue
		}
		report.Success, report.Linked = append(report.Success, ref), append(report.Linked, linked...)
	}
	return report, faults.Err()
}

func (e *Engine) syncDriver(ref string) ([]string, error) {
	d, err := e.Driver(ref)
	if err != nil || e.settings.OneXMLRPC == "" || !ipam.Has(d.FS()) {
		return nil, err
	}
	if _, err := os.Stat(e.settings.OneRemotes); err != nil {
		return nil, diag.Errorf("OpenNebula's scripts directory cannot be used: %v", err).Fix("run this on the front end, and set one_remotes in config.yaml if it is elsewhere")
	}
	dir := d.Path()
	if dir == "" {
		// A bundled driver has no directory to link to until it is given one.
		dir = filepath.Join(e.settings.Home, "linked", d.Name())
		if err := d.Extract(dir); err != nil {
			return nil, err
		}
	}
	return opennebula.LinkScripts(e.settings.OneRemotes, d.Name(), filepath.Join(dir, "ipam"))
}
