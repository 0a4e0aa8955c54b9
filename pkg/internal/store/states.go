package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/oneform-go/oneform/pkg/internal/provision"
)

// State is a Terraform state on its way in.
type State struct {
	Data []byte
	// Lineage is empty when Data could not be read as a state.
	Lineage   string
	Serial    int64
	Resources int
	Reason    string
	// Interim marks a state from the middle of an apply. The next one replaces it.
	Interim bool
	// Override lets a state of another lineage become current, for a restore.
	Override bool
}

const currentState = `FROM states WHERE provision_id = $1 AND status <> 'rejected' ORDER BY version DESC LIMIT 1`

// AddState stores a state as the newest version. A damaged, older or foreign
// state never becomes current: it is kept as a rejected version, and the result says why.
func (t *Tx) AddState(id int, state State) (rejection string, err error) {
	current, err := currentVersion(t.ctx, t.tx, id)
	switch {
	case err != nil:
		return "", err
	case state.Lineage == "":
		rejection = "it is damaged"
	case state.Override || current.Version == 0:
	case state.Lineage != current.Lineage && current.Resources > 0:
		rejection = fmt.Sprintf("its lineage is %s, and the stored state's is %s", state.Lineage, current.Lineage)
	case state.Lineage == current.Lineage && state.Serial < current.Serial:
		rejection = fmt.Sprintf("its serial is %d, and the stored state's is %d", state.Serial, current.Serial)
	}
	if rejection != "" {
		if state.Interim {
			return rejection, nil
		}
		return rejection, t.KeepState(id, state, rejection)
	}
	if err := t.exec(`DELETE FROM states WHERE provision_id = $1 AND status = 'interim'`, id); err != nil {
		return "", err
	}
	if state.Interim {
		return "", t.insertState(id, state, "interim")
	}
	return "", t.insertState(id, state, "good")
}

// KeepState stores a state for a person to inspect, without making it current.
func (t *Tx) KeepState(id int, state State, why string) error {
	state.Reason += "; rejected: " + why
	return t.insertState(id, state, "rejected")
}

// SettleState keeps the interim state of an apply that was cut off as a version of its own.
func (t *Tx) SettleState(id int) error {
	return t.exec(`UPDATE states SET status = 'good' WHERE provision_id = $1 AND status = 'interim'`, id)
}

func (t *Tx) insertState(id int, state State, status string) error {
	sealed, err := t.seal(state.Data)
	if err != nil {
		return err
	}
	return t.exec(`INSERT INTO states (provision_id, version, status, serial, lineage, resources, time, reason, sealed)
		SELECT $1, coalesce(max(version), 0) + 1, $2, $3, $4, $5, $6, $7, $8 FROM states WHERE provision_id = $1`,
		id, status, state.Serial, state.Lineage, state.Resources, time.Now().UnixMilli(), state.Reason, sealed)
}

// CurrentVersion describes the current state. Its Version is 0 when there is none.
func (s *Store) CurrentVersion(ctx context.Context, id int) (provision.StateVersion, error) {
	return currentVersion(ctx, s.db, id)
}

func currentVersion(ctx context.Context, q querier, id int) (provision.StateVersion, error) {
	var v provision.StateVersion
	err := scanOne(ctx, q, `SELECT version, serial, lineage, resources `+currentState, []any{id}, &v.Version, &v.Serial, &v.Lineage, &v.Resources)
	if errors.Is(err, ErrNotFound) {
		err = nil
	}
	return v, err
}

// State returns one version, or the current one for version 0.
func (s *Store) State(ctx context.Context, id, version int) ([]byte, error) {
	if version == 0 {
		return s.unseal(ctx, s.db, `SELECT sealed `+currentState, id)
	}
	return s.unseal(ctx, s.db, `SELECT sealed FROM states WHERE provision_id = $1 AND version = $2`, id, version)
}

// States describes every version, oldest first.
func (s *Store) States(ctx context.Context, id int) ([]provision.StateVersion, error) {
	return scanAll(ctx, s.db, `SELECT version, serial, lineage, resources, time / 1000, reason, status = 'rejected',
			version = coalesce((SELECT version `+currentState+`), 0)
		FROM states WHERE provision_id = $1 ORDER BY version`, []any{id},
		func(rows *sql.Rows, v *provision.StateVersion) error {
			return rows.Scan(&v.Version, &v.Serial, &v.Lineage, &v.Resources, &v.Time, &v.Reason, &v.Rejected, &v.Current)
		})
}
