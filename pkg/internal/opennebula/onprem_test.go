package opennebula

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/drivers"
	"github.com/oneform-go/oneform/pkg/driver"
	"github.com/oneform-go/oneform/pkg/inputs"
	"github.com/oneform-go/oneform/pkg/internal/ansible"
	"github.com/oneform-go/oneform/pkg/internal/testrig"
	"github.com/oneform-go/oneform/pkg/inventory"
)

// oneDeploy renders the bundled deployment that hands hosts to OneDeploy.
func oneDeploy(t *testing.T, objects inventory.Objects) (*driver.Driver, inputs.Values, *inventory.Inventory) {
	t.Helper()
	files, _ := drivers.FS("onprem")
	d, faults := driver.Load("onprem", files)
	require.Empty(t, faults)
	values, faults := d.Schema("onedeploy").Resolve([]inputs.Value{
		inputs.Text("oneform_onprem_hosts", "127.0.0.2"), inputs.Text("vm_interface", "eth1"), inputs.Text("vm_first_ip", "127.200.0.10"),
		inputs.Text("vm_gateway", "127.200.0.1"), inputs.Text("vm_dns", "127.0.0.53,127.0.0.54"), inputs.Text("ssh_user", "admin"),
	})
	require.Empty(t, faults)
	rendered, faults := d.Render("onedeploy", inventory.Context{
		Body: json.RawMessage(`{"id": 1, "name": "rack"}`), Schema: d.Schema("onedeploy"), Values: values,
		Version: "7.4.0", FrontendIP: "127.0.0.3", Hosts: []inventory.Host{{ID: "a", Address: "127.0.0.2"}}, Objects: objects,
	})
	require.Empty(t, faults)
	return d, values, rendered
}

func TestOneDeployObjectsRegister(t *testing.T) {
	contract(t, func(t *testing.T, r *rig) {
		_, _, rendered := oneDeploy(t, inventory.Objects{})
		declared := rendered.Objects()
		set := r.ensure(Set{
			Mark: r.mark, Cluster: Object{Name: "rack"},
			Datastores: []Object{Object(declared.Datastores[0]), Object(declared.Datastores[1])}, Networks: []Object{Object(declared.Networks[0])},
		})
		vn := r.info(network, *set.Networks[0].ID)
		assert.Equal(t, []string{"eth1", "127.0.0.53 127.0.0.54", "127.200.0.59"}, []string{vn.text("TEMPLATE/PHYDEV"), vn.text("TEMPLATE/DNS"), vn.text("AR_POOL/AR/IP_END")})

		// OneDeploy finds objects by name, and would create one that it does not find.
		_, _, rendered = oneDeploy(t, inventory.Objects{
			Datastores: []inventory.Object{inventory.Object(set.Datastores[0]), inventory.Object(set.Datastores[1])},
			Networks:   []inventory.Object{inventory.Object(set.Networks[0])},
		})
		for _, name := range r.names()[1:] {
			assert.Contains(t, string(rendered.YAML()), name)
		}
	})
}

func TestOneDeployNeedsItsCollectionAndAFrontEnd(t *testing.T) {
	d, values, rendered := oneDeploy(t, inventory.Objects{})
	assert.True(t, d.NeedsFrontend("onedeploy"))
	assert.False(t, d.NeedsFrontend("ssh"))
	members := rendered.Members()
	require.Len(t, members, 2)
	assert.Subset(t, members[0].Vars, map[string]any{"ansible_host": "127.0.0.3", "ansible_user": "oneadmin"})
	assert.NotContains(t, members[0].Vars, "ansible_become")
	assert.Subset(t, members[1].Vars, map[string]any{"ansible_host": "127.0.0.2", "ansible_user": "admin", "ansible_become": true})

	dir, collections := filepath.Join(t.TempDir(), "onprem"), t.TempDir()
	require.NoError(t, d.Extract(dir))
	t.Setenv("ANSIBLE_COLLECTIONS_PATH", collections)
	t.Setenv("ANSIBLE_COLLECTIONS_SCAN_SYS_PATH", "false")
	tool, err := ansible.Find(testrig.Tool(t, "ansible-playbook"))
	require.NoError(t, err)
	job := ansible.Job{Dir: filepath.Join(dir, "ansible"), Scratch: t.TempDir(), Inventory: rendered.Ansible(), ExtraVars: map[string]any{"user_inputs": values}}
	assert.ErrorContains(t, tool.Check(t.Context(), job), "opennebula.deploy")

	playbooks := filepath.Join(collections, "ansible_collections", "opennebula", "deploy", "playbooks")
	require.NoError(t, os.MkdirAll(playbooks, 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(playbooks, "main.yml"), []byte("- hosts: node\n"), 0o644))
	assert.NoError(t, tool.Check(t.Context(), job))
}
