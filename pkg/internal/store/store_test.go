package store

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/internal/provision"
)

func open(t *testing.T, dir string) *Store {
	s, err := Open(t.Context(), filepath.Join(dir, "o?n#e.db"), filepath.Join(dir, "key"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func write(t *testing.T, s *Store, change func(*Tx) error) {
	t.Helper()
	require.NoError(t, s.Write(t.Context(), change))
}

func record(id int, name string, state provision.State) *provision.Record {
	return &provision.Record{ID: id, Name: name, Status: provision.Status{State: state}, Private: &provision.Private{Binding: "hidden text"}}
}

func withProvision(t *testing.T) (*Store, string) {
	dir := t.TempDir()
	s := open(t, dir)
	write(t, s, func(tx *Tx) error { return tx.SaveProvision(record(1, "edge", provision.Running)) })
	return s, dir
}

func acquire(t *testing.T, s *Store, owner, node string) (lease provision.Lease, err error) {
	err = s.Write(t.Context(), func(tx *Tx) error { lease, err = tx.Acquire(1, owner, node); return err })
	return lease, err
}

func addState(t *testing.T, s *Store, state State) (rejection string, err error) {
	err = s.Write(t.Context(), func(tx *Tx) error { rejection, err = tx.AddState(1, state); return err })
	return rejection, err
}

func TestFirstOpensAtOnceShareOneKey(t *testing.T) {
	dir := t.TempDir()
	var openers sync.WaitGroup
	for id := 1; id <= 6; id++ {
		openers.Go(func() {
			s, err := Open(t.Context(), filepath.Join(dir, "o?n#e.db"), filepath.Join(dir, "key"))
			if assert.NoError(t, err) {
				assert.NoError(t, s.Write(t.Context(), func(tx *Tx) error { return tx.SaveProvision(record(id, strings.Repeat("x", id), provision.Running)) }))
				assert.NoError(t, s.Close())
			}
		})
	}
	openers.Wait()
	s := open(t, dir)
	for id := 1; id <= 6; id++ {
		r, err := s.Provision(t.Context(), id)
		require.NoError(t, err)
		require.Equal(t, "hidden text", r.Private.Binding)
	}
	for _, path := range []string{s.path, filepath.Join(dir, "key")} {
		info, err := os.Stat(path)
		require.NoError(t, err)
		require.Equal(t, os.FileMode(0o600), info.Mode())
	}
}

func TestMissingOrWrongKeyIsNeverReplaced(t *testing.T) {
	s, dir := withProvision(t)
	missing := filepath.Join(dir, "missing")
	_, err := Open(t.Context(), s.path, missing)
	require.ErrorContains(t, err, "key is missing")
	require.NoFileExists(t, missing)

	other := t.TempDir()
	open(t, other)
	_, err = Open(t.Context(), s.path, filepath.Join(other, "key"))
	require.ErrorContains(t, err, "wrong encryption key")
}

func TestNewerDatabaseIsRefusedUntouched(t *testing.T) {
	s, dir := withProvision(t)
	write(t, s, func(tx *Tx) error {
		return tx.exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, 1)`)
	})
	require.NoError(t, s.Close())
	before, err := os.ReadFile(s.path)
	require.NoError(t, err)

	_, err = Open(t.Context(), s.path, filepath.Join(dir, "key"))
	require.ErrorContains(t, err, "newer oneform")
	_, err = OpenBackup(t.Context(), s.path, filepath.Join(dir, "key"))
	require.ErrorContains(t, err, "newer oneform")
	after, err := os.ReadFile(s.path)
	require.NoError(t, err)
	require.Equal(t, before, after)
}

func TestDamagedBackupIsRefused(t *testing.T) {
	s, dir := withProvision(t)
	backup := filepath.Join(dir, "backup")
	require.NoError(t, s.Backup(t.Context(), backup))
	whole, err := os.ReadFile(backup)
	require.NoError(t, err)
	for _, content := range [][]byte{nil, []byte("text"), whole[:len(whole)/2]} {
		require.NoError(t, os.WriteFile(backup, content, 0o600))
		_, err := OpenBackup(t.Context(), backup, filepath.Join(dir, "key"))
		require.ErrorContains(t, err, "damaged")
	}
}

func TestNameIsFreeAgainOnceDone(t *testing.T) {
	s, _ := withProvision(t)
	second := record(2, "edge", provision.Pending)
	require.ErrorContains(t, s.Write(t.Context(), func(tx *Tx) error { return tx.SaveProvision(second) }), "exists")
	write(t, s, func(tx *Tx) error { return tx.SaveProvision(record(1, "edge", provision.Done)) })
	write(t, s, func(tx *Tx) error { return tx.SaveProvision(second) })
	for ref, want := range map[string]int{"edge": 2, "1": 1} {
		id, err := s.ProvisionID(t.Context(), ref)
		require.NoError(t, err)
		require.Equal(t, want, id)
	}
}

func TestLeaseFencesAnEarlierHolder(t *testing.T) {
	s, _ := withProvision(t)
	first, err := acquire(t, s, "first", "here")
	require.NoError(t, err)
	stopped := make(chan error, 100)
	keeper := s.Keep(t.Context(), first, func(err error) { stopped <- err })

	_, err = acquire(t, s, "second", "there")
	require.ErrorContains(t, err, "held by first")
	write(t, s, func(tx *Tx) error { return tx.exec(`UPDATE leases SET expires = $1`, time.Now().UnixMilli()-1) })
	second, err := acquire(t, s, "second", "there")
	require.NoError(t, err)
	require.Greater(t, second.Generation, first.Generation)

	require.ErrorIs(t, <-stopped, ErrLeaseLost)
	require.ErrorIs(t, keeper.Write(t.Context(), func(*Tx) error { return nil }), ErrLeaseLost)
	require.ErrorIs(t, keeper.Close(t.Context(), true), ErrLeaseLost)
	held, err := s.Lease(t.Context(), 1)
	require.NoError(t, err)
	require.Equal(t, "second", held.Owner)
}

func TestCancellationRefusesOnlyThePointOfNoReturn(t *testing.T) {
	s, _ := withProvision(t)
	lease, err := acquire(t, s, "first", "here")
	require.NoError(t, err)
	keeper := s.Keep(t.Context(), lease, func(error) {})
	write(t, s, func(tx *Tx) error { return tx.RequestCancel(1, "another") })
	keeper.Log(provision.Event{Message: "kept"})
	require.ErrorContains(t, keeper.WriteUnlessCancelled(t.Context(), func(*Tx) error { return nil }), "cancelled by another")
	require.NoError(t, keeper.Close(t.Context(), true))
	events, err := s.Events(t.Context(), 1, 0, 10)
	require.NoError(t, err)
	require.Equal(t, []provision.Event{{Seq: 1, Message: "kept"}}, events)
}

func TestBadStateNeverReplacesAGoodOne(t *testing.T) {
	s, _ := withProvision(t)
	for _, step := range []struct {
		state     State
		rejection string
	}{
		{State{Data: []byte("interim"), Lineage: "a", Serial: 4, Resources: 1, Interim: true}, ""},
		{State{Data: []byte("good"), Lineage: "a", Serial: 5, Resources: 2}, ""},
		{State{Data: []byte("{")}, "damaged"},
		{State{Data: []byte("older"), Lineage: "a", Serial: 4}, "serial"},
		{State{Data: []byte("foreign"), Lineage: "b", Serial: 9}, "lineage"},
	} {
		rejection, err := addState(t, s, step.state)
		require.NoError(t, err)
		require.Contains(t, rejection, step.rejection)
		require.Equal(t, step.rejection == "", rejection == "")
	}
	current, err := s.State(t.Context(), 1, 0)
	require.NoError(t, err)
	require.Equal(t, "good", string(current))
	versions, err := s.States(t.Context(), 1)
	require.NoError(t, err)
	require.Len(t, versions, 4)
	require.True(t, versions[0].Current)
}

func TestFullDiskLosesNoEarlierVersion(t *testing.T) {
	s, _ := withProvision(t)
	_, err := addState(t, s, State{Data: []byte("earlier"), Lineage: "a", Serial: 1, Interim: true})
	require.NoError(t, err)
	// SQLite fails at this limit as it does on a full disk.
	s.db.SetMaxOpenConns(1)
	_, err = s.db.ExecContext(t.Context(), "PRAGMA max_page_count = 1")
	require.NoError(t, err)

	_, err = addState(t, s, State{Data: make([]byte, 1<<20), Lineage: "a", Serial: 2})
	require.ErrorContains(t, err, "full")
	current, err := s.State(t.Context(), 1, 0)
	require.NoError(t, err)
	require.Equal(t, "earlier", string(current))
}

func TestRotationLeavesNothingForTheOldKey(t *testing.T) {
	s, dir := withProvision(t)
	running := open(t, dir)
	write(t, s, func(tx *Tx) error { return tx.PutBlob(1, BlobPlan, []byte("plan")) })
	retired := filepath.Join(dir, "retired")
	require.NoError(t, s.RotateKey(t.Context(), retired))

	plan, err := running.Blob(t.Context(), 1, BlobPlan)
	require.NoError(t, err)
	require.Equal(t, "plan", string(plan))
	r, err := open(t, dir).Provision(t.Context(), 1)
	require.NoError(t, err)
	require.Equal(t, "hidden text", r.Private.Binding)
	_, err = Open(t.Context(), s.path, retired)
	require.ErrorContains(t, err, "wrong encryption key")
}
