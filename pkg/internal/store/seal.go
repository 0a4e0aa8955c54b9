package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/oneform-go/oneform/pkg/internal/secret"
)

func recipient(ctx context.Context, q querier) (string, error) {
	var value string
	err := scanOne(ctx, q, `SELECT value FROM meta WHERE name = 'recipient'`, nil, &value)
	return value, err
}

func (s *Store) loadKey(ctx context.Context, keyFile string) error {
	to, err := recipient(ctx, s.db)
	if errors.Is(err, ErrNotFound) {
		err = s.Write(ctx, func(t *Tx) error {
			if to, err = recipient(ctx, t.tx); !errors.Is(err, ErrNotFound) {
				return err
			}
			key, err := secret.LoadOrCreate(keyFile)
			if err != nil {
				return err
			}
			to = key.Recipient()
			return t.exec(`INSERT INTO meta (name, value) VALUES ('recipient', $1)`, to)
		})
	}
	if err == nil {
		s.key, err = secret.Load(keyFile, to)
	}
	return err
}

// seal reads the recipient inside the transaction, so a run that is under way
// during a rotation goes on with the new key.
func (t *Tx) seal(data []byte) ([]byte, error) {
	to, err := recipient(t.ctx, t.tx)
	if err != nil {
		return nil, err
	}
	return secret.Seal(to, data)
}

// encode returns a record's JSON and its private part's ciphertext.
func (t *Tx) encode(record, private any) (string, []byte, error) {
	plain, err := json.Marshal(record)
	if err != nil {
		return "", nil, fmt.Errorf("encode a record: %w", err)
	}
	hidden, err := json.Marshal(private)
	if err != nil {
		return "", nil, fmt.Errorf("encode a record: %w", err)
	}
	sealed, err := t.seal(hidden)
	return string(plain), sealed, err
}

// decode reads the row that query finds, the inverse of encode.
func (s *Store) decode(ctx context.Context, q querier, query string, arg, record, private any) error {
	var plain, sealed []byte
	if err := scanOne(ctx, q, query, []any{arg}, &plain, &sealed); err != nil {
		return err
	}
	hidden, err := s.key.Open(sealed)
	if err != nil {
		return err
	}
	if err := errors.Join(json.Unmarshal(plain, record), json.Unmarshal(hidden, private)); err != nil {
		return fmt.Errorf("decode a record: %w", err)
	}
	return nil
}

func (s *Store) unseal(ctx context.Context, q querier, query string, args ...any) ([]byte, error) {
	var sealed []byte
	if err := scanOne(ctx, q, query, args, &sealed); err != nil {
		return nil, err
	}
	return s.key.Open(sealed)
}

// RotateKey encrypts everything again under a new key, in one transaction, and
// saves the old key as retired.
func (s *Store) RotateKey(ctx context.Context, retired string) error {
	err := s.exclusively(func() error {
		return s.key.Rotate(retired, func(to string) error {
			return s.Write(ctx, func(t *Tx) error {
				if err := t.exec(`UPDATE meta SET value = $1 WHERE name = 'recipient'`, to); err != nil {
					return err
				}
				return t.resealAll()
			})
		})
	})
	if err != nil {
		return err
	}
	// The write-ahead log still holds what the old key opens.
	_, err = s.db.ExecContext(ctx, "PRAGMA wal_checkpoint(truncate)")
	return err
}

func (t *Tx) resealAll() error {
	tables, err := scanAll(t.ctx, t.tx, `SELECT t.name FROM sqlite_schema t, pragma_table_info(t.name) c
		WHERE t.type = 'table' AND c.name = 'sealed'`, nil, scanValue[string])
	if err != nil {
		return err
	}
	for _, table := range tables {
		rows, err := scanAll(t.ctx, t.tx, "SELECT rowid FROM "+table, nil, scanValue[int64])
		if err != nil {
			return err
		}
		for _, row := range rows {
			data, err := t.store.unseal(t.ctx, t.tx, "SELECT sealed FROM "+table+" WHERE rowid = $1", row)
			if err == nil {
				data, err = t.seal(data)
			}
			if err == nil {
				err = t.exec("UPDATE "+table+" SET sealed = $1 WHERE rowid = $2", data, row)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
