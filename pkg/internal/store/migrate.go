package store

import (
	"context"
	"embed"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"

	"github.com/oneform-go/oneform/pkg/diag"
)

// A released migration is never edited: the next change gets the next number.
//
//go:embed migrations/*.sql
var migrationFiles embed.FS

func (s *Store) migrate(ctx context.Context) error {
	migrations, err := fs.Sub(migrationFiles, "migrations")
	if err != nil {
		return err
	}
	files, err := fs.ReadDir(migrations, ".")
	if err != nil {
		return err
	}
	version, err := s.version(ctx)
	switch {
	case err != nil:
		return diag.Errorf("the database cannot be read: %v", err).At(s.path, 0).
			Fix("check the file and its permissions; if it is damaged, move it aside and run `oneform restore` with a backup")
	case version > len(files):
		return diag.Errorf("the database is from a newer oneform: its format is %d, and this release knows up to %d", version, len(files)).
			At(s.path, 0).Fix("use the newer oneform; nothing was changed")
	case version == len(files):
		return nil
	}
	return s.exclusively(func() error {
		if _, err := s.db.ExecContext(ctx, "PRAGMA journal_mode = WAL"); err != nil {
			return fmt.Errorf("prepare %s: %w", s.path, err)
		}
		provider, err := goose.NewProvider(goose.DialectSQLite3, s.db, migrations, goose.WithDisableGlobalRegistry(true))
		if err == nil {
			_, err = provider.Up(ctx)
		}
		if err != nil {
			return fmt.Errorf("migrate %s: %w", s.path, err)
		}
		return nil
	})
}

// version is the number of the last migration applied. Reading it writes nothing.
func (s *Store) version(ctx context.Context) (int, error) {
	var version int
	err := scanOne(ctx, s.db, `SELECT count(*) FROM sqlite_schema WHERE name = 'goose_db_version'`, nil, &version)
	if err == nil && version > 0 {
		err = scanOne(ctx, s.db, `SELECT coalesce(max(version_id), 0) FROM goose_db_version`, nil, &version)
	}
	return version, err
}
