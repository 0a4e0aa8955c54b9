package lifecycle

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/oneform-go/oneform/pkg/internal/provision"
	"github.com/oneform-go/oneform/pkg/internal/store"
	"github.com/oneform-go/oneform/pkg/internal/terraform"
)

// prepare writes the driver, and the files that earlier runs generated, into the working directory.
func (r *run) prepare(ctx context.Context, spec provision.Spec, values provision.Inputs, files store.Blob) error {
	if err := r.load(ctx, &r.subject, spec, values); err != nil {
		return err
	}
	kept, err := r.Store.Blob(ctx, r.id, files)
	if err != nil {
		return err
	}
	if r.manifest, err = r.dir.Prepare(r.driver.Extract, kept, r.upgrading() && files == store.BlobFiles); err != nil {
		return err
	}
	ignored := []string{terraform.VariablesFile, terraform.StateFile + ".backup", "." + terraform.StateFile + ".lock.info"}
	if !r.driver.OwnsState() {
		ignored = append(ignored, terraform.StateFile, terraform.ErroredStateFile)
	}
	for _, name := range ignored {
		r.manifest.Ignored = append(r.manifest.Ignored, "terraform/"+name)
	}
	return nil
}

// prepareCommitted is prepare for the provision as it is, whose generated files are then kept.
func (r *run) prepareCommitted(ctx context.Context) error {
	if err := r.prepare(ctx, r.record.Spec, r.record.Private.Inputs, store.BlobFiles); err != nil {
		return err
	}
	return r.dir.Keep(r.manifest)
}

func (r *run) upgrading() bool { return r.spec.DriverDigest != r.record.Spec.DriverDigest }

// initialise makes the prepared directory ready for a plan. With upgrade,
// providers may take newer versions, unless the driver pins them itself.
func (r *run) initialise(ctx context.Context, upgrade bool) error {
	tool, err := terraform.Find(ctx, r.settings.Terraform, r.record.Tool)
	if err != nil {
		return err
	}
	r.module = terraform.Module{
		Tool: tool, Dir: filepath.Join(r.dir.Driver, "terraform"), DataDir: r.dir.Cache, Spool: r.dir.Scratch,
		OwnsState: r.driver.OwnsState(), Emit: r.emit,
	}
	if err := r.module.SetVariables(r.variables()); err != nil {
		return err
	}
	_, unpinned := fs.Stat(r.driver.FS(), "terraform/"+terraform.LockFile)
	return r.module.Init(ctx, upgrade && unpinned != nil)
}

// open brings the working directory to where Terraform can plan from the current state.
func (r *run) open(ctx context.Context, spec provision.Spec, values provision.Inputs) (err error) {
	if err := r.prepare(ctx, spec, values, store.BlobFiles); err != nil {
		return err
	}
	if err := r.initialise(ctx, r.upgrading()); err != nil {
		return err
	}
	if r.state, err = r.storedState(ctx, r.id); err != nil {
		return err
	}
	if r.module.OwnsState {
		return r.followBackend(ctx)
	}
	if r.state.Data == nil {
		return nil
	}
	return r.module.WriteState(ctx, r.state.Data, false)
}

// plan saves a plan under a name. It breaks a backend's lock only if an apply of
// ours took it and was cut off; anyone else's lock is named and left alone.
func (r *run) plan(ctx context.Context, name string, options terraform.PlanOptions) (*terraform.Plan, error) {
	options.File = filepath.Join(r.dir.Scratch, name+".tfplan")
	plan, err := r.module.Plan(ctx, options)
	id, who, created := terraform.Lock(err)
	taken, _ := time.Parse("2006-01-02 15:04:05.999999999 -0700 MST", created)
	host, _ := os.Hostname()
	if age := taken.Sub(r.record.CutOff); id == "" || r.record.CutOff.IsZero() || age < 0 || age > 30*time.Second || !strings.HasSuffix(who, "@"+host) {
		return plan, err
	}
	r.log(provision.LevelWarning, "Breaking the backend's lock %s, which an apply of this provision held when it was cut off", id)
	if err := r.module.Unlock(ctx, id); err != nil {
		return nil, err
	}
	return r.module.Plan(ctx, options)
}
