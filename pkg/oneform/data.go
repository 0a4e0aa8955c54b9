package oneform

import (
	"context"
	"path/filepath"
	"time"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/lifecycle"
	"github.com/oneform-go/oneform/pkg/internal/store"
)

// stampLayout sorts by time and is safe in a file's name.
const stampLayout = "20060102-150405.000"

// States describes every stored version of a provision's Terraform state, oldest first.
func (e *Engine) States(ctx context.Context, id string) ([]StateVersion, error) {
	m, number, err := e.find(ctx, id)
	if err != nil {
		return nil, err
	}
	return m.Store.States(ctx, number)
}

// State returns one version of the Terraform state, or the current one for 0. Its secrets are in the clear.
func (e *Engine) State(ctx context.Context, id string, version int) ([]byte, error) {
	m, number, err := e.find(ctx, id)
	if err != nil {
		return nil, err
	}
	return m.State(ctx, number, version)
}

// RestoreState stores an earlier version again as the newest. Run.Confirm sees,
// as changes to forget, the resources that would no longer be tracked.
func (e *Engine) RestoreState(ctx context.Context, id string, version int, run Run) (*Provision, error) {
	return e.operate(ctx, id, func(m *lifecycle.Manager, id int) error {
		return m.RestoreState(ctx, id, version, lifecycle.Options(run))
	})
}

// Backup writes all data, as of one instant, to a new file. Runs may go on
// meanwhile. Secrets stay encrypted, and the key is not included.
func (e *Engine) Backup(ctx context.Context, file string) error {
	m, err := e.use(ctx)
	if err != nil {
		return err
	}
	return m.Store.Backup(ctx, file)
}

// Restore brings a backup into an empty home, or with replace into any. What it
// replaces is first saved as a backup of its own, whose path is the result.
// The key file must hold the key that the backup was made with.
func (e *Engine) Restore(ctx context.Context, file string, replace bool) (previous string, err error) {
	// The backup is checked first, so that a missing key is an error and not a new key.
	backup, err := store.OpenBackup(ctx, file, e.settings.KeyFile)
	if err != nil {
		return "", err
	}
	defer backup.Close()
	m, err := e.use(ctx)
	if err != nil {
		return "", err
	}
	empty, err := m.Store.IsEmpty(ctx)
	if err != nil {
		return "", err
	}
	if !empty {
		if !replace {
			return "", diag.Errorf("%s has providers or provisions, and whatever the backup lacks would no longer be tracked", e.settings.Home).
				Fix("restore into an empty ONEFORM_HOME, or give --replace")
		}
		previous = filepath.Join(e.settings.Home, "before-restore-"+time.Now().Format(stampLayout)+".db")
		if err := m.Store.Backup(ctx, previous); err != nil {
			return "", err
		}
	}
	if err := m.Store.Restore(ctx, backup); err != nil {
		return previous, err
	}
	m.Sweep(ctx)
	return previous, nil
}

// RotateKey encrypts everything again under a new key. Runs may go on meanwhile.
// The result is a file with the old key, which older backups need.
func (e *Engine) RotateKey(ctx context.Context) (retired string, err error) {
	m, err := e.use(ctx)
	if err != nil {
		return "", err
	}
	retired = e.settings.KeyFile + ".retired-" + time.Now().Format(stampLayout)
	return retired, m.Store.RotateKey(ctx, retired)
}
