package terraform

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/diag"
)

// stateOf makes a state whose resource host.this has the given attributes at each index.
func stateOf(t *testing.T, hosts string, attributes ...string) State {
	var instances []string
	for i, text := range attributes {
		instances = append(instances, fmt.Sprintf(`{"index_key": %d, "attributes": %s}`, i, text))
	}
	if hosts != "" {
		hosts = `"provisioned_hosts": {"value": ` + hosts + `}`
	}
	state, err := ParseState([]byte(`{"version": 4, "serial": 1, "lineage": "l", "later_field": 12345678901234567890, "outputs": {` + hosts +
		`}, "resources": [{"mode": "managed", "type": "host", "name": "this", "instances": [` + strings.Join(instances, ",") + `]}]}`))
	require.NoError(t, err)
	return state
}

func TestEveryFaultOfTheHostsOutputIsNamed(t *testing.T) {
	for output, want := range map[string][]string{
		``:         {"no provisioned_hosts output"},
		`{"a": 1}`: {"not a list"},
		`null`:     {"not a list"},
		`["a", {"instance_id": ""}, {"instance_id": 1, "instance_ip": "a b"}]`:                   {"[0] is not an object", "no instance_id", "no instance_ip", "a b"},
		`[{"instance_id": 7, "instance_ip": "::1"}, {"instance_id": "7", "instance_ip": "::1"}]`: {"same instance_id", "same instance_ip"},
	} {
		_, err := stateOf(t, output).Hosts()
		require.Len(t, diag.From(err), len(want), output)
		for i, text := range want {
			require.Contains(t, diag.From(err)[i].Summary, text)
		}
	}
}

func TestMachinesAreFoundByEachKindOfEvidence(t *testing.T) {
	const hosts = `[{"instance_id": "vm-aaaa", "instance_ip": "10.0.0.1"}, {"instance_id": "vm-bbbb", "instance_ip": "10.0.0.2"}]`
	for _, attributes := range [][]string{
		{`{"id": "vm-bbbb", "peer": "vm-aaaa"}`, `{"id": "vm-aaaa"}`},
		{`{"triggers": {"name": "vm-bbbb"}}`, `{"triggers": {"name": "vm-aaaa"}}`},
		{`{"id": "bbbb"}`, `{"id": "aaaa"}`},
		{`{"ip": "10.0.0.2"}`, `{"ip": "10.0.0.1"}`},
	} {
		state := stateOf(t, hosts, attributes...)
		listed, err := state.Hosts()
		require.NoError(t, err)
		require.Equal(t, Machines{"host.this[0]": listed[1], "host.this[1]": listed[0]}, state.Machines(listed))
	}
	state := stateOf(t, hosts, `{}`, `{}`)
	listed, err := state.Hosts()
	require.NoError(t, err)
	require.Equal(t, Machines{"host.this[0]": listed[0], "host.this[1]": listed[1]}, state.Machines(listed))
}

func TestRenumberingLosesNothingAndDropsExactlyTheNamed(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		size, keepOrder := 1+random.IntN(14), random.IntN(2) == 0
		var attributes, named, survivors []string
		machines := Machines{}
		for i := range size {
			id := fmt.Sprint("vm", i)
			attributes, machines[fmt.Sprintf("host.this[%d]", i)] = append(attributes, `{"id": "`+id+`"}`), Host{ID: id}
			if random.IntN(3) == 0 {
				named = append(named, id)
			} else {
				survivors = append(survivors, id)
			}
		}
		probe := &Plan{kept: map[string]bool{}}
		for i := range survivors {
			probe.kept[fmt.Sprintf("host.this[%d]", i)] = true
		}
		before := stateOf(t, "", attributes...)
		moves := before.Renumbering(probe, machines, named, keepOrder)
		after, err := before.Renumber(moves)
		require.NoError(t, err)

		var kept []string
		for _, address := range slices.SortedFunc(maps.Keys(probe.kept), compareKeys) {
			kept = append(kept, after.id(address))
		}
		require.ElementsMatch(t, survivors, kept)
		if keepOrder {
			require.Equal(t, survivors, kept)
		}
		require.Empty(t, before.Untracks(after))
		require.Contains(t, string(after.Data), "12345678901234567890")
		undone, err := after.Renumber(Inverse(moves))
		require.NoError(t, err)
		require.Equal(t, before.Layout(), undone.Layout())
	}
}

func FuzzInstanceKey(f *testing.F) {
	f.Add(`a "b"] ${c} \`)
	f.Fuzz(func(t *testing.T, text string) {
		slots(text)
		key := formatKey(strings.ToValidUTF8(text, ""))
		require.Equal(t, []slot{{"module.a", key}, {"module.a" + key + ".b.c", "[1]"}}, slots("module.a"+key+".b.c[1]"))
		parsed, err := parseKey(key)
		require.NoError(t, err)
		require.Equal(t, key, formatKey(parsed))
	})
}

func TestEnvironmentCannotRedirectTheState(t *testing.T) {
	env := environment([]string{"TF_WORKSPACE=other", "TF_CLI_ARGS_apply=-state=x", "ONEFORM_VAR_key=secret", "TF_CLI_CONFIG_FILE=/etc/rc", "AWS_PROFILE=p"})
	require.Equal(t, []string{"TF_CLI_CONFIG_FILE=/etc/rc", "AWS_PROFILE=p"}, env[:2])
	require.NotContains(t, strings.Join(env, " "), "secret")
}
