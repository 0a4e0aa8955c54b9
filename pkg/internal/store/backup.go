package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/durable"
	"github.com/oneform-go/oneform/pkg/internal/secret"
)

// Backup writes the database, as of one instant, to a new file. Runs go on meanwhile.
func (s *Store) Backup(ctx context.Context, path string) error {
	err := durable.CreateWith(path, func(temp string) error {
		// SQLite would read a relative name that starts with "file:" as a URI.
		temp, err := filepath.Abs(temp)
		if err == nil {
			_, err = s.db.ExecContext(ctx, `VACUUM INTO $1`, temp)
		}
		return err
	})
	if errors.Is(err, fs.ErrExist) {
		return diag.Errorf("the file exists, and a backup overwrites nothing").At(path, 0).Fix("choose another name")
	}
	return err
}

// Backup is a checked copy of a backup file, in today's format.
type Backup struct {
	source *Store
	dir    string
}

// OpenBackup checks that the file is a whole backup which the key opens. It
// works on a copy, so the file is never changed.
func OpenBackup(ctx context.Context, path, keyFile string) (_ *Backup, err error) {
	b := &Backup{}
	if b.dir, err = os.MkdirTemp("", "oneform-restore-"); err != nil {
		return nil, fmt.Errorf("make room for the backup: %w", err)
	}
	defer func() {
		if err != nil {
			b.Close()
		}
	}()
	copied := filepath.Join(b.dir, "backup.db")
	if err := copyFile(path, copied); err != nil {
		return nil, diag.Errorf("the backup cannot be read: %v", err).Fix("give a file that `oneform backup` wrote; nothing was changed")
	}
	if b.source, err = connect(copied); err != nil {
		return nil, err
	}
	var verdict string
	version, err := b.source.version(ctx)
	if err != nil || version == 0 || scanOne(ctx, b.source.db, `PRAGMA integrity_check(1)`, nil, &verdict) != nil || verdict != "ok" {
		return nil, diag.Errorf("the file is not a oneform backup, or it is damaged").At(path, 0).
			Fix("give a file that `oneform backup` wrote; nothing was changed")
	}
	if err := b.source.migrate(ctx); err != nil {
		return nil, diag.From(err)[0].At(path, 0)
	}
	to, err := recipient(ctx, b.source.db)
	if err != nil {
		return nil, err
	}
	b.source.key, err = secret.Load(keyFile, to)
	return b, err
}

// Close removes the copy.
func (b *Backup) Close() {
	if b.source != nil {
		_ = b.source.Close()
	}
	_ = os.RemoveAll(b.dir)
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

// IsEmpty reports whether the store has no provider and no provision.
func (s *Store) IsEmpty(ctx context.Context) (bool, error) {
	var rows int
	err := scanOne(ctx, s.db, `SELECT (SELECT count(*) FROM providers) + (SELECT count(*) FROM provisions)`, nil, &rows)
	return rows == 0, err
}

// Restore replaces the content with a backup's, in one transaction, encrypting
// it for this store's key. It refuses while anyone holds a lease. A run that was
// under way in the backup comes back with an expired lease, as after a crash.
func (s *Store) Restore(ctx context.Context, b *Backup) error {
	return s.Write(ctx, func(t *Tx) error {
		held, err := leases(ctx, t.tx, 0)
		if err != nil {
			return err
		}
		if len(held) > 0 {
			return diag.Errorf("%v", &HeldError{held[0]}).Fix("restore when no run is going on")
		}
		// Parents come before the rows that refer to them.
		for _, table := range []string{"drivers", "providers", "provisions", "states", "blobs", "history", "events", "leases"} {
			if err := errors.Join(t.exec("DELETE FROM "+table), t.copyTable(b.source, table, "")); err != nil {
				return err
			}
		}
		return errors.Join(
			t.copyTable(b.source, "sequences", " ON CONFLICT (name) DO UPDATE SET value = max(value, excluded.value)"),
			t.exec(`UPDATE leases SET expires = 0, node = ''`))
	})
}

func (t *Tx) copyTable(source *Store, table, onConflict string) error {
	_, err := scanAll(t.ctx, source.db, "SELECT * FROM "+table, nil, func(rows *sql.Rows, _ *struct{}) error {
		columns, err := rows.Columns()
		if err != nil {
			return err
		}
		values, targets, marks := make([]any, len(columns)), make([]any, len(columns)), make([]string, len(columns))
		for i := range values {
			targets[i], marks[i] = &values[i], fmt.Sprintf("$%d", i+1)
		}
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		for i, column := range columns {
			if sealed, ok := values[i].([]byte); ok && column == "sealed" {
				data, err := source.key.Open(sealed)
				if err != nil {
					return err
				}
				if values[i], err = t.seal(data); err != nil {
					return err
				}
			}
		}
		return t.exec("INSERT INTO "+table+" VALUES ("+strings.Join(marks, ", ")+")"+onConflict, values...)
	})
	return err
}
