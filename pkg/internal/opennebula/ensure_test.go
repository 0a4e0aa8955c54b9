package opennebula

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/diag"
)

func TestVersion(t *testing.T) {
	contract(t, func(t *testing.T, r *rig) {
		version, err := r.Version(r.ctx)
		require.NoError(t, err)
		assert.Regexp(t, `^\d+\.\d+\.\d+`, version)

		stranger, err := New(r.endpoint, "oneform-nobody:wrong-password")
		require.NoError(t, err)
		_, err = stranger.Version(r.ctx)
		assert.ErrorContains(t, err, "does not accept the credentials")

		assert.True(t, refused(r.do(r.ctx, "system.nonsense")), "a fault is a refusal")
	})
}

func TestEnsureCreatesOnce(t *testing.T) {
	contract(t, func(t *testing.T, r *rig) {
		in := r.set()
		in.Mark.Tags = map[string]string{"team": "edge", "cost-center": "7", "provision_id": "1", "oneform_token": "x"}
		in.Networks[0].Template = json.RawMessage(`{"vn_mad": "vxlan", "phydev": "lo", "automatic_vlan_id": true, "name": "other", "guest_mtu": 1450, "dns": null,
			"security_groups": 0, "ar": [{"type": "ip4", "ip": "127.200.0.10", "size": "4"}, {"type": "IP4", "ip": "127.200.1.1", "size": 0}, {"ar_id": 3, "ip": "127.202.0.1"}]}`)
		out := r.ensure(in)
		assert.Equal(t, r.allNames(), r.names())
		assert.Equal(t, r.full("private"), out.Networks[0].Name)
		assert.Equal(t, "private", in.Networks[0].Name, "the argument is not changed")

		c := r.info(cluster, *out.Cluster.ID)
		assert.Equal(t, out.Cluster.Name, c.text("NAME"))
		assert.Equal(t, []int{*out.Hosts[0].ID, *out.Hosts[1].ID}, c.numbers("HOSTS/ID"))
		assert.Equal(t, []int{*out.Datastores[0].ID, *out.Datastores[1].ID}, c.numbers("DATASTORES/ID"))
		assert.Equal(t, []int{*out.Networks[0].ID}, c.numbers("VNETS/ID"))
		h := r.info(host, *out.Hosts[1].ID)
		assert.Equal(t, []string{"dummy", "dummy", "i-b"}, []string{h.text("IM_MAD"), h.text("VM_MAD"), h.text("TEMPLATE/ONEFORM/RESOURCE_ID")})
		vn := r.info(network, *out.Networks[0].ID)
		assert.Equal(t, "1450", vn.text("TEMPLATE/GUEST_MTU"))
		assert.Len(t, vn.all("AR_POOL/AR"), 1)
		assert.Equal(t, "127.200.0.13", vn.text("AR_POOL/AR/IP_END"))
		for _, o := range []node{c, h, vn, r.info(datastore, *out.Datastores[0].ID)} {
			assert.Subset(t, o.child("TEMPLATE/ONEFORM").values(), map[string]string{
				"PROVISION_ID": fmt.Sprint(r.mark.ProvisionID), "PROVIDER_ID": "2", "DRIVER": "local", "TEAM": "edge", "COST_CENTER": "7", "ONEFORM_TOKEN": r.mark.Token,
			})
		}

		reader := r.watched(func(method string) error {
			assert.True(t, strings.HasSuffix(method, ".info"), "a second run calls %s", method)
			return nil
		})
		for _, set := range []Set{in, out} {
			again, err := reader.Ensure(r.ctx, set)
			require.NoError(t, err)
			assert.Equal(t, out, again)
			require.NoError(t, reader.Prune(r.ctx, set, false))
		}
	})
}

func TestEnsureSurvivesACrashAfterEachCall(t *testing.T) {
	contract(t, func(t *testing.T, r *rig) {
		for n := 1; ; n++ {
			if _, err := r.crashing(n).Ensure(r.ctx, r.set()); err == nil {
				require.Greater(t, n, 10)
				return
			}
			// Either give up, which must leave nothing, or run again.
			r.clear()
			_, err := r.crashing(n).Ensure(r.ctx, r.set())
			require.ErrorContains(t, err, "crashed")
			out := r.ensure(r.set())
			require.Equal(t, r.allNames(), r.names(), "after %d calls", n)
			require.Len(t, r.ranges(*out.Networks[0].ID), 1)
			require.Equal(t, "dummy", r.info(host, *out.Hosts[1].ID).text("IM_MAD"))
			r.clear()
		}
	})
}

func TestEnsureAdoptsNothing(t *testing.T) {
	contract(t, func(t *testing.T, r *rig) {
		ids := map[string]int{
			cluster:   r.foreign(cluster, r.full("edge")),
			datastore: r.foreign(datastore, fmt.Sprintf("NAME = %q\nTYPE = SYSTEM_DS\nTM_MAD = dummy\n", r.full("system")), -1),
			// Another installation's provision with the same number.
			network: r.foreign(network, fmt.Sprintf("NAME = %q\nVN_MAD = dummy\nBRIDGE = br0\nONEFORM = [ PROVISION_ID = %d, ONEFORM_TOKEN = other, ONEFORM_KEY = %s ]\n",
				r.full("private"), r.mark.ProvisionID, digest("private")), -1),
			host: r.foreign(host, r.address(2), "dummy", "dummy", -1),
		}
		before := r.names()
		_, err := r.Ensure(r.ctx, r.set())
		assert.Len(t, diag.From(err), 4)
		assert.ErrorContains(t, err, fmt.Sprintf("host %d %q, which lacks this provision's mark", ids[host], r.address(2)))
		assert.Equal(t, err, r.CheckEnsure(r.ctx, r.set()))
		require.NoError(t, r.Prune(r.ctx, Set{Mark: r.mark}, true))
		assert.Equal(t, before, r.names())
		assert.Empty(t, r.info(host, ids[host]).all("TEMPLATE/ONEFORM"))
	})
}

func TestEnsureFollowsNamesAndAddresses(t *testing.T) {
	contract(t, func(t *testing.T, r *rig) {
		first := r.ensure(r.set())
		set := r.set()
		set.Cluster.Name = `new "edge": #2`
		for n := 1; ; n++ {
			set.Hosts[0].Address, set.Hosts[1].Address = set.Hosts[1].Address, set.Hosts[0].Address
			_, err := r.crashing(n).Ensure(r.ctx, set)
			out := r.ensure(set)
			require.Equal(t, []*int{first.Cluster.ID, first.Hosts[0].ID, first.Hosts[1].ID}, []*int{out.Cluster.ID, out.Hosts[0].ID, out.Hosts[1].ID})
			require.Equal(t, []string{r.full("new _edge__ _2"), r.full("system"), r.full("images"), r.full("private"), set.Hosts[0].Address, set.Hosts[1].Address}, r.names())
			if err == nil {
				break
			}
		}

		// A new instance takes over an address, and the old one stays until it is pruned.
		set.Hosts[0].ResourceID = "i-c"
		out := r.ensure(set)
		assert.NotEqual(t, first.Hosts[0].ID, out.Hosts[0].ID)
		assert.Contains(t, r.info(host, *first.Hosts[0].ID).text("NAME"), ".invalid")
		require.NoError(t, r.Prune(r.ctx, set, false))
		assert.Equal(t, []string{set.Hosts[1].Address, set.Hosts[0].Address}, r.names()[4:])
	})
}

func TestEnsureAppliesChangedTemplates(t *testing.T) {
	contract(t, func(t *testing.T, r *rig) {
		set := r.set()
		set.Mark.Tags = map[string]string{"team": "a", "old": "x"}
		set.HostTemplate = json.RawMessage(`{"im_mad": "dummy", "vm_mad": "dummy", "rack": "r1", "row": 1}`)
		set.Networks[0].Template = networkWith(`"dns": "127.0.0.53", "note": "x", "ar": [
			{"type": "IP4", "ip": "127.200.0.10", "size": 4, "gateway": "127.200.0.1"}, {"type": "IP4", "ip": "127.200.1.10", "size": 2}]`)
		first := r.ensure(set)
		vn, h := *first.Networks[0].ID, *first.Hosts[0].ID
		r.must("vn.update", vn, "THEIRS = [ A = 1, B = 2 ]\n", merge)
		r.must("host.update", h, "THEIRS = kept\n", merge)
		r.must("cluster.delhost", *first.Cluster.ID, h)
		require.NoError(t, r.Hold(r.ctx, vn, "127.200.0.11"))

		set.Mark.Tags = map[string]string{"team": "b"}
		set.HostTemplate = json.RawMessage(`{"im_mad": "dummy", "vm_mad": "dummy", "rack": "r2"}`)
		set.Datastores[1].Template = json.RawMessage(`{"type": "IMAGE_DS", "ds_mad": "dummy", "tm_mad": "dummy", "labels": ["a", "b"]}`)
		set.Networks[0].Template = networkWith(`"dns": "", "ar": [{"type": "IP4", "ip": "127.200.2.10", "size": 1}, {"type": "IP4", "ip": "127.200.0.10", "size": 8}]`)
		_, err := r.Ensure(r.ctx, set)
		require.ErrorContains(t, err, "addresses on hold (127.200.0.11)")
		require.NoError(t, r.Release(r.ctx, vn, "127.200.0.11"))
		r.addVM("web", nic(&vn))
		assert.Equal(t, first.Networks[0].ID, r.ensure(set).Networks[0].ID)
		require.NoError(t, r.Hold(r.ctx, vn, "127.200.0.17"))
		set.Networks[0].Template = bytes.Replace(set.Networks[0].Template, []byte(`"size": 8`), []byte(`"size": 9`), 1)
		r.ensure(set)

		got := r.info(host, h)
		assert.Equal(t, *first.Cluster.ID, got.number("CLUSTER_ID"))
		assert.Subset(t, got.child("TEMPLATE").values(), map[string]string{"RACK": "r2", "THEIRS": "kept"})
		assert.Empty(t, append(got.all("TEMPLATE/ROW"), got.all("TEMPLATE/ONEFORM/OLD")...))
		assert.Equal(t, "b", got.text("TEMPLATE/ONEFORM/TEAM"))
		assert.Len(t, r.info(datastore, *first.Datastores[1].ID).all("TEMPLATE/LABELS"), 2)
		got = r.info(network, vn)
		assert.Equal(t, map[string]string{"A": "1", "B": "2"}, got.child("TEMPLATE/THEIRS").values())
		assert.Empty(t, got.text("TEMPLATE/DNS"))
		assert.Empty(t, got.all("TEMPLATE/NOTE"))
		assert.Len(t, r.ranges(vn), 3, "Ensure removes no range")

		require.NoError(t, r.Prune(r.ctx, set, false))
		ranges := r.ranges(vn)
		require.Len(t, ranges, 2)
		assert.Equal(t, "127.200.0.18", ranges[0].Attributes["IP_END"])
		assert.NotContains(t, ranges[0].Attributes, "GATEWAY")
		assert.Equal(t, []string{"127.200.0.17"}, ranges[0].Held)
		assert.Equal(t, "127.200.2.10", ranges[1].Attributes["IP"])
	})
}

func TestValuesStayText(t *testing.T) {
	contract(t, func(t *testing.T, r *rig) {
		set := r.set()
		for _, text := range []string{
			`say "hi"`, `C:\dir\`, `\"`, "one\ntwo\n\n\tthree", "x\"\nVN_MAD = \"fw", `a" ], B = [ c = "d`, "<A>&amp;</A> <![CDATA[ ]] >", "# $HOME ${x} 'q' %s", "é 日本 ✓",
		} {
			quoted, err := json.Marshal(text)
			require.NoError(t, err)
			set.Mark.Tags = map[string]string{"note": text}
			set.Networks[0].Template = networkWith(fmt.Sprintf(`"note": %s, "ar": {"type": "IP4", "ip": "127.200.0.10", "size": 1, "note": %[1]s}`, quoted))
			set = r.ensure(set)
			vn := r.info(network, *set.Networks[0].ID)
			for _, path := range []string{"TEMPLATE/NOTE", "TEMPLATE/ONEFORM/NOTE", "AR_POOL/AR/NOTE"} {
				assert.Equal(t, text, vn.text(path), path)
			}
			assert.Equal(t, "dummy", vn.text("TEMPLATE/VN_MAD"))
			assert.Equal(t, text, r.info(host, *set.Hosts[0].ID).text("TEMPLATE/ONEFORM/NOTE"))
		}
		// Why Check refuses emoji, and why values are compared trimmed.
		assert.ErrorContains(t, r.do(r.ctx, "cluster.update", *set.Cluster.ID, document(single("NOTE", "🙂")), merge), "Basic Multilingual Plane")
		r.must("cluster.update", *set.Cluster.ID, document(single("NOTE", " a\n")), merge)
		assert.Equal(t, "a", r.info(cluster, *set.Cluster.ID).text("TEMPLATE/NOTE"))
	})
}

func TestEnsureReportsTheDaemonsRefusal(t *testing.T) {
	contract(t, func(t *testing.T, r *rig) {
		set := r.set()
		set.Networks[0].Template = networkWith(`"ar": {"type": "IP4", "ip": "nonsense", "size": 1}`)
		out, err := r.Ensure(r.ctx, set)
		assert.ErrorContains(t, err, fmt.Sprintf("registering network %q", r.full("private")))
		assert.ErrorContains(t, err, "Wrong or empty IP attribute")
		assert.NotNil(t, out.Networks[0].ID)
		assert.Nil(t, out.Hosts[0].ID)
		assert.Equal(t, out.Networks[0].ID, r.ensure(r.set()).Networks[0].ID, "a corrected template carries on")
	})
}

func TestCheckReportsEveryFaultWithoutValues(t *testing.T) {
	set := Set{
		Mark:       Mark{Token: "t", Tags: map[string]string{"a": "secret]]>", "b": "secret\x00", "c": "secret🙂"}},
		Datastores: []Object{{Name: "a/b"}, {Name: "x"}, {Name: "x", Template: json.RawMessage(`[]`)}},
		Networks:   []Object{{Name: "n", Template: json.RawMessage(`{"my-key": 1, "oneform": "secret", "conf": {"a": {"b": "secret"}}, "ar": [{"size": "secret"}, 5]}`)}},
		Hosts:      []Host{{Address: "::1", ResourceID: "a"}, {Address: "127.0.0.2"}},
	}
	err := set.Check()
	for _, want := range []string{
		`"tag a" holds "]]>"`, `"tag b" holds a character`, `"tag c" holds a character`, `name of datastore "a/b"`, `"template" is not a mapping`, "is there twice", `"my-key" cannot name`,
		`"oneform" is reserved`, `"conf.a" is nested`, `"vn_mad" is missing`, `"ar.size" is not a whole number`, `"ar" is not a mapping`, `a host "::1"`, "no instance id",
	} {
		assert.ErrorContains(t, err, want)
	}
	assert.NotContains(t, err.Error(), "secret")
	assert.ErrorContains(t, Set{}.Check(), "no usable token")
}

func TestDefaults(t *testing.T) {
	specs, err := Set{
		Mark:    Mark{ProvisionID: 7, Token: "t", Tags: map[string]string{"a-b": "1", "a_b": "2", "9": "3"}},
		Cluster: Object{Name: strings.Repeat("é", 100)},
		Hosts:   []Host{{Address: "127.0.0.2", ResourceID: "a"}},
	}.specs()
	require.NoError(t, err)
	assert.Equal(t, strings.Repeat("é", 57)+" (provision_7)", specs[0].name)
	template := parent("", specs[1].attributes...)
	assert.Equal(t, map[string]string{"IM_MAD": "kvm", "VM_MAD": "kvm"}, template.values())
	assert.Subset(t, template.child(markKey).values(), map[string]string{"A_B": "1", "A_B_": "2", "_9": "3"})
}
