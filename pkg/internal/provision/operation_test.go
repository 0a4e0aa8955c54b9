package provision

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestTransitions(t *testing.T) {
	for _, allowed := range [][2]State{{Applying, "APPLYING_FAILURE"}, {Pending, "INIT_FAILURE"}, {"SCALING_FAILURE", Init}, {WaitingApproval, Scaling}} {
		require.NoError(t, CheckTransition(allowed[0], allowed[1]))
	}
	for _, refused := range [][2]State{{Done, Init}, {Init, Applying}, {"APPLYING_FAILURE", Running}, {Running, "RUNNING_FAILURE"}, {Running, Done}} {
		require.Error(t, CheckTransition(refused[0], refused[1]))
	}
}

func TestOnlyAnUncommittedOperationCanBeAbandoned(t *testing.T) {
	failed := Status{State: "SCALING_FAILURE", Operation: &Operation{Kind: DelHost, Committed: true, Remove: []string{"b"}}}
	r := Record{Status: failed, Spec: Spec{DriverDigest: "old"}, Private: &Private{}}
	begin := func() {
		r.Begin(Operation{Kind: Upgrade, Proposed: &Spec{DriverDigest: "new"}}, &Inputs{Given: []string{"size"}})
		require.NoError(t, r.Enter(Init, time.Now()))
	}
	begin()
	require.Equal(t, []string{"b"}, r.Operation.Remove)
	require.True(t, r.Abandon())
	require.Equal(t, Record{Status: failed, Spec: Spec{DriverDigest: "old"}, Private: &Private{}}, r)

	begin()
	r.Commit()
	require.False(t, r.Abandon())
	require.Equal(t, "new", r.Spec.DriverDigest)
	require.Equal(t, []string{"size"}, r.Private.Inputs.Given)
}
