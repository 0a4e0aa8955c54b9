// Package store keeps providers, provisions, Terraform states, logs and leases in SQLite.
//
// Whatever may hold a secret is encrypted on its way in. A provision is changed
// only through the Keeper of its lease.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"

	_ "modernc.org/sqlite" // The database/sql driver.

	"github.com/oneform-go/oneform/pkg/internal/proc"
	"github.com/oneform-go/oneform/pkg/internal/secret"
)

// ErrNotFound says that nothing is stored under a number or a name.
var ErrNotFound = errors.New("not found")

// Store is safe for concurrent use, by goroutines and by processes.
type Store struct {
	db   *sql.DB
	path string
	key  *secret.Key
}

// Open opens the database at path, creating or migrating it as needed. A new
// database gets a new key unless keyFile exists; an existing one never does.
func Open(ctx context.Context, path, keyFile string) (*Store, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, fmt.Errorf("make the data directory: %w", err)
	}
	s, err := connect(path)
	if err != nil {
		return nil, err
	}
	if err = s.migrate(ctx); err == nil {
		err = s.loadKey(ctx, keyFile)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func connect(path string) (*Store, error) {
	// SQLite would create the file readable by all, and gives its log the same mode.
	// An existing file is never opened here: closing it would drop this process's locks on it.
	if file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = file.Close()
	}
	options := url.Values{
		"_txlock": {"immediate"},
		"_pragma": {"busy_timeout(60000)", "foreign_keys(on)", "synchronous(full)", "secure_delete(on)"},
	}
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: options.Encode()}).String())
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	return &Store{db: db, path: path}, nil
}

// Close closes the database.
func (s *Store) Close() error { return s.db.Close() }

// exclusively runs work that SQLite's own locks cannot order, one process at a time.
func (s *Store) exclusively(work func() error) error {
	lock, err := proc.Lock(s.path+".lock", time.Minute)
	if err != nil {
		return fmt.Errorf("lock %s: %w", s.path, err)
	}
	defer func() { _ = lock.Close() }()
	return work()
}

// Tx is one write transaction.
type Tx struct {
	ctx   context.Context // A transaction lives within one call.
	tx    *sql.Tx
	store *Store
}

// Write runs change in a transaction, which a cancelled context does not cut
// short: a cancellation is when the outcome most needs recording.
func (s *Store) Write(ctx context.Context, change func(*Tx) error) error {
	ctx = context.WithoutCancel(ctx)
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return fmt.Errorf("write to %s: %w", s.path, err)
	}
	defer func() { _ = tx.Rollback() }()
	if err := change(&Tx{ctx: ctx, tx: tx, store: s}); err != nil {
		return err
	}
	if err := tx.Commit(); err != nil {
		return fmt.Errorf("write to %s: %w", s.path, err)
	}
	return nil
}

func (t *Tx) exec(query string, args ...any) error {
	if _, err := t.tx.ExecContext(t.ctx, query, args...); err != nil {
		return fmt.Errorf("write to %s: %w", t.store.path, err)
	}
	return nil
}

// NextID returns a number, from 1, that the named sequence has never given before.
func (t *Tx) NextID(sequence string) (int, error) {
	var id int
	err := scanOne(t.ctx, t.tx, `INSERT INTO sequences (name, value) VALUES ($1, 1)
		ON CONFLICT (name) DO UPDATE SET value = sequences.value + 1 RETURNING value`, []any{sequence}, &id)
	return id, err
}

type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// scanOne reads one row, or returns ErrNotFound. Like a write, it ignores cancellation.
func scanOne(ctx context.Context, q querier, query string, args []any, into ...any) error {
	err := q.QueryRowContext(context.WithoutCancel(ctx), query, args...).Scan(into...)
	if errors.Is(err, sql.ErrNoRows) {
		return ErrNotFound
	}
	if err != nil {
		return fmt.Errorf("query the database: %w", err)
	}
	return nil
}

// scanAll reads every row through read.
func scanAll[T any](ctx context.Context, q querier, query string, args []any, read func(*sql.Rows, *T) error) ([]T, error) {
	rows, err := q.QueryContext(context.WithoutCancel(ctx), query, args...)
	if err != nil {
		return nil, fmt.Errorf("query the database: %w", err)
	}
	defer func() { _ = rows.Close() }()
	all := []T{}
	for rows.Next() {
		var item T
		if err := read(rows, &item); err != nil {
			return nil, fmt.Errorf("read the database: %w", err)
		}
		all = append(all, item)
	}
	return all, rows.Err()
}

func scanValue[T any](rows *sql.Rows, into *T) error { return rows.Scan(into) }
