package driver_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/driver"
	"github.com/oneform-go/oneform/pkg/inputs"
)

func names(schema inputs.Schema) (all []string) {
	for _, in := range schema {
		all = append(all, in.Name)
	}
	return all
}

func TestLoadDir(t *testing.T) {
	d := loadDir(t, mycloud+"/")
	assert.Equal(t, "mycloud", d.Name())
	assert.Equal(t, "1.10", d.Version())
	assert.True(t, filepath.IsAbs(d.Path()))
	assert.True(t, d.Incremental())
	assert.False(t, d.OwnsState())
	assert.Equal(t, []string{"endpoint", "api_key", "region"}, names(d.Connection()))
	assert.Equal(t, []string{
		"endpoint", "api_key", "region", "oneform_hosts", "zone", "instance_name",
		"instance_user_data", "oneform_tags", "oneform_public_ips",
	}, names(d.Schema("")))
	assert.True(t, d.Declares("api_key"))
	assert.False(t, d.Declares("oneform_public_ips"), "a header's input")
	assert.False(t, d.Declares("amount"), "a nested module's variable")
	assert.NoError(t, fstest.TestFS(d.FS(), "driver.conf", "terraform/host/main.tf"))
}

func TestNotADriver(t *testing.T) {
	for dir, want := range map[string]string{
		"no-such-directory":      "there is no such directory",
		mycloud + "/driver.conf": "not a directory",
		"../../testdata":         "this is not a driver",
	} {
		d, faults := driver.LoadDir(dir)
		assert.Nil(t, d)
		assert.ErrorContains(t, faults.Err(), want)
		assert.Equal(t, faults, driver.Validate(dir))
	}
	_, faults := driver.Load("../up", files{}.fs())
	assert.ErrorContains(t, faults.Err(), "cannot be the name of a driver")
}

func TestSnapshotIgnoresLaterChanges(t *testing.T) {
	dir := files{}.dir(t)
	d := loadDir(t, dir)
	require.NoError(t, os.RemoveAll(dir))
	d.Schema("")[0].Name = "changed"
	assert.Equal(t, files{}.load(t).Digest(), d.Digest())
	rendered, faults := d.Preview("", nil, nil)
	require.Empty(t, faults)
	assert.JSONEq(t, `{"all": {"vars": {"size": 2}}}`, asJSON(t, rendered))
}

func TestWorkingCopyIsLeftOut(t *testing.T) {
	dir := files{
		".git/HEAD": "x", "terraform/.terraform/providers/p": "x", "terraform/terraform.tfstate": "x",
		"terraform/terraform.tfstate.backup": "x", "terraform/terraform.tfstate.d/a/b": "x", "terraform/a.tfplan": "x",
		"terraform/saved": "PK\x03\x04" + strings.Repeat("\x00", 26) + "tfplan", "terraform/prod.tfvars": "x",
		"terraform/terraform.tfvars": "x", "terraform/a.auto.tfvars.json": "x", "terraform/main.tf~": "x",
		"ansible/templates/._small.j2": "\x00\x05", "terraform/.terraform.lock.hcl": "# lock\n",
	}.dir(t)
	d, faults := driver.LoadDir(dir)
	require.Len(t, faults, 2)
	assert.Equal(t, filepath.Join(dir, "terraform/a.auto.tfvars.json"), faults[0].File)
	assert.Equal(t, filepath.Join(dir, "terraform/terraform.tfvars"), faults[1].File)
	assert.Equal(t, []driver.Difference{{
		Path: "terraform/.terraform.lock.hcl", Change: "added",
		Patch: "--- old/terraform/.terraform.lock.hcl\n+++ new/terraform/.terraform.lock.hcl\n@@ -0,0 +1,1 @@\n+# lock\n",
	}}, driver.Diff(files{}.load(t), d))
}

func TestLinksAndSpecialFiles(t *testing.T) {
	dir := files{"../shared/tool": "text"}.dir(t)
	for link, target := range map[string]string{"tools": "../shared", "ansible/up": "..", "self": "self", "broken": "nowhere"} {
		require.NoError(t, os.Symlink(target, filepath.Join(dir, link)))
	}
	require.NoError(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600))
	d, faults := driver.LoadDir(dir)
	require.NotNil(t, d, "%v", faults)
	assert.Len(t, faults, 4)
	differences := driver.Diff(files{}.load(t), d)
	require.Len(t, differences, 1)
	assert.Equal(t, "tools/tool", differences[0].Path)
}

func TestLimits(t *testing.T) {
	large := files{"image": ""}.dir(t)
	require.NoError(t, os.Truncate(filepath.Join(large, "image"), 1<<30))
	_, faults := driver.LoadDir(large)
	assert.ErrorContains(t, faults.Err(), "image: the driver is larger than 128 MiB")

	// Each level links to the next 40 times, which makes 64,000 paths.
	many := files{}.dir(t)
	level := many
	for range 3 {
		next := t.TempDir()
		for i := range 40 {
			require.NoError(t, os.Symlink(next, filepath.Join(level, strconv.Itoa(i))))
		}
		level = next
	}
	_, faults = driver.LoadDir(many)
	assert.ErrorContains(t, faults.Err(), "more than 20000 files")

	aliases := "a0: &a0 [x, x]\n"
	for _, n := range "123456789" {
		aliases += "a" + string(n) + ": &a" + string(n) + " [" + strings.Repeat("*a"+string(n-1)+",", 9) + "]\n"
	}
	for want, changes := range map[string]files{
		"nested more than 40 deep":  {strings.Repeat("d/", 50) + "f": ""},
		"past 200000 values":        {"driver.conf": aliases},
		"none inside its own":       {"driver.conf": "a: &a [*a]\n"},
		"file is larger than 4 MiB": {"driver.conf": strings.Repeat("#", 5<<20)},
		"nested too deeply": {
			"terraform/main.tf":   `module "m" { source = "./m" }`,
			"terraform/m/main.tf": "module \"n\" { a = " + strings.Repeat("[", 20_000),
		},
	} {
		_, faults := driver.Load("small", changes.fs())
		assert.ErrorContains(t, faults.Err(), want)
	}
}

func TestRunBits(t *testing.T) {
	changes := files{"tool": "#!/bin/sh\n", "note": "text"}
	mode := func(d *driver.Driver, name string) fs.FileMode {
		info, err := fs.Stat(d.FS(), name)
		require.NoError(t, err)
		return info.Mode()
	}
	assert.EqualValues(t, 0o755, mode(changes.load(t), "tool"), "the file system has no modes")
	assert.EqualValues(t, 0o644, mode(changes.load(t), "note"))
	onDisk := loadDir(t, changes.dir(t))
	assert.EqualValues(t, 0o644, mode(onDisk, "tool"))
	again, _ := driver.Load("small", onDisk.FS())
	assert.Equal(t, onDisk.Digest(), again.Digest())
}

func TestOwnsState(t *testing.T) {
	for want, cases := range map[bool][]files{
		true: {
			{"terraform/main.tf": "terraform {\n  backend \"local\" {}\n}\n"},
			{"terraform/provider.tf": "terraform {\n  cloud {}\n}\n"},
			{"terraform/state.tofu": "terraform {\n  encryption {}\n}\n"},
			{"terraform/state.tf.json": `{"terraform": {"backend": {"s3": {}}}}`},
		},
		false: {
			{"terraform/main.tf": "# terraform { backend \"s3\" {} }\nlocals {\n  backend = 1\n}\n"},
			{"terraform/main.tf": `module "m" { source = "../m" }`, "m/main.tf": "terraform {\n  backend \"local\" {}\n}\n"},
		},
	} {
		for _, changes := range cases {
			assert.Equal(t, want, changes.load(t).OwnsState(), "%v", changes)
		}
	}
}

func TestDeployments(t *testing.T) {
	d := files{
		"ansible/templates/big.j2":     "{#-\nname: Large one\nonedeploy_tags: [a, 'b, c']\ndescription: |\n  Text\n-#}\n{% include 'part.j2' %}",
		"ansible/templates/part.j2":    "all: {}\n",
		"ansible/templates/licence.j2": "{# Shared by both. Set: size, name: any #}\n",
	}.load(t)
	for _, name := range []string{"big", "big.j2", "Large one"} {
		p, err := d.Deployment(name)
		require.NoError(t, err)
		assert.Equal(t, "big", p.Inventory)
		assert.Equal(t, "Text", p.Description)
		assert.Equal(t, "a,b,c", p.OnedeployTags)
	}
	for _, name := range []string{"", "part", "licence"} {
		_, err := d.Deployment(name)
		require.Error(t, err)
		assert.Equal(t, "choose one with --deployment: big, small", diag.From(err)[0].Remedy)
	}
}

func TestHeaderCompletesAVariable(t *testing.T) {
	d := files{
		"terraform/variables.tf": "variable \"size\" {\n  type = number\n}\nlocals {\n  validators = { size = { type = \"number\", values = { min = 2 } } }\n}\n",
		template:                 "{#\nuser_inputs:\n- {name: size, type: number, default: 4, match: {type: number, values: {max: 5}}}\n#}\nall: {}\n",
	}.load(t)
	values, faults := d.Schema("").Resolve(nil)
	require.Empty(t, faults)
	assert.JSONEq(t, `{"size": 4}`, asJSON(t, values))
	for _, outside := range []string{"1", "6"} {
		_, faults = d.Schema("").Resolve([]inputs.Value{inputs.Text("size", outside)})
		assert.Error(t, faults.Err(), outside)
	}
}

func FuzzLoad(f *testing.F) {
	base := files{}.all()
	f.Add(base["driver.conf"], base["terraform/outputs.tf"], base[template], base[playbook])
	f.Add("a: &x {b: 1}\nfireedge: {<<: *x, color: 001122}\n", `module "m" { source = "./" }`,
		"{# user_inputs: [{name: a, type: 'tuple([bool])'}] #}\nall: {vars: {a: {{ user_inputs.a }}}}", "- import_playbook: site.yaml")
	dir := files{}.dir(f)
	f.Fuzz(func(t *testing.T, conf, terraform, inventory, plays string) {
		changes := files{"driver.conf": conf, "terraform/outputs.tf": terraform, template: inventory, playbook: plays}
		for name, text := range changes {
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
		}
		d, faults := driver.LoadDir(dir)
		require.Equal(t, d == nil, faults.HasErrors())
		if checked := driver.Validate(dir); d == nil {
			require.Error(t, checked.Err())
			return
		}
		unpacked, _ := driver.Unpack(d.Archive())
		require.NotNil(t, unpacked)
		require.Equal(t, d.Digest(), unpacked.Digest())
		require.Equal(t, asJSON(t, d.ProviderBody()), asJSON(t, unpacked.ProviderBody()))
		require.NotEmpty(t, asJSON(t, d.Body()))
	})
}

func BenchmarkLoadDir(b *testing.B) {
	for b.Loop() {
		loadDir(b, mycloud)
	}
}

func BenchmarkValidate(b *testing.B) {
	for b.Loop() {
		require.Empty(b, driver.Validate(mycloud))
	}
}
