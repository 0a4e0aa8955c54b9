package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"

	"github.com/oneform-go/oneform/pkg/internal/provision"
)

// AddHistory appends to a provision's history.
func (t *Tx) AddHistory(id int, entry provision.Entry) error { return t.appendTo("history", id, entry) }

func (t *Tx) appendTo(table string, id int, entry any) error {
	text, err := json.Marshal(entry)
	if err != nil {
		return fmt.Errorf("encode for %s: %w", table, err)
	}
	return t.exec(`INSERT INTO `+table+` (provision_id, seq, entry)
		SELECT $1, coalesce(max(seq), 0) + 1, $2 FROM `+table+` WHERE provision_id = $1`, id, string(text))
}

// History returns who did what to a provision, oldest first.
func (s *Store) History(ctx context.Context, id int) ([]provision.Entry, error) {
	return scanAll(ctx, s.db, `SELECT entry FROM history WHERE provision_id = $1 ORDER BY seq`, []any{id}, scanJSON[provision.Entry])
}

// Events returns at most limit of the events that follow number after. Their
// numbers have no gaps, and are committed in order.
func (s *Store) Events(ctx context.Context, id, after, limit int) ([]provision.Event, error) {
	return scanAll(ctx, s.db, `SELECT seq, entry FROM events WHERE provision_id = $1 AND seq > $2 ORDER BY seq LIMIT $3`,
		[]any{id, after, limit}, func(rows *sql.Rows, event *provision.Event) error {
			var text []byte
			if err := rows.Scan(&event.Seq, &text); err != nil {
				return err
			}
			return json.Unmarshal(text, event)
		})
}

func scanJSON[T any](rows *sql.Rows, into *T) error {
	var plain []byte
	if err := rows.Scan(&plain); err != nil {
		return err
	}
	return json.Unmarshal(plain, into)
}
