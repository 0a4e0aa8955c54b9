package driver_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/driver"
	"github.com/oneform-go/oneform/pkg/internal/testrig"
)

func TestArchiveRoundTrip(t *testing.T) {
	changes := files{"tool": "#!/bin/sh\n", strings.Repeat("ñ/", 30) + strings.Repeat("long", 40): "\x00\xff"}
	d := changes.load(t)
	assert.Equal(t, d.Archive(), changes.load(t).Archive())
	unpacked, faults := driver.Unpack(d.Archive())
	require.Empty(t, faults)
	assert.Equal(t, "small", unpacked.Name())
	assert.Equal(t, d.Digest(), unpacked.Digest())
	assert.JSONEq(t, asJSON(t, d.Body()), asJSON(t, unpacked.Body()))
}

// Approvals that are already stored hold digests, so the method may never change.
func TestDigest(t *testing.T) {
	d := files{}.load(t)
	assert.Equal(t, "sha256:2f2efc310062c551c9e275a7231f1cf1302c28c4a50ec30811b42785f1497882", d.Digest())
	renamed, _ := driver.Load("other", d.FS())
	assert.NotEqual(t, d.Digest(), renamed.Digest())
	script := files{"tool": "#!/bin/sh\n"}
	assert.NotEqual(t, script.load(t).Digest(), loadDir(t, script.dir(t)).Digest(), "only the run bit differs")
}

func pack(t *testing.T, f files) []byte {
	t.Helper()
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	for name, text := range f.all() {
		require.NoError(t, archive.WriteHeader(&tar.Header{Name: "small/" + name, Mode: 0o644, Size: int64(len(text))}))
		_, err := archive.Write([]byte(text))
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	require.NoError(t, zipped.Close())
	return packed.Bytes()
}

func TestUnpackOpensWhatLoadWouldRefuse(t *testing.T) {
	d, faults := driver.Unpack(pack(t, files{
		playbook: gone, "driver.conf": "[", template: "{# name: [ #}",
		"terraform/validators.tf": `locals { validators = { size = { type = "unheard-of" } } }`,
	}))
	require.NotNil(t, d, "%v", faults)
	assert.True(t, d.Declares("size"))
	assert.Len(t, faults, 3)
	for _, fault := range faults {
		assert.Equal(t, diag.Warning, fault.Severity)
	}
}

func TestUnpackRefusals(t *testing.T) {
	good := files{}.load(t).Archive()
	flipped := bytes.Clone(good)
	flipped[len(flipped)-6] ^= 1
	for name, archive := range map[string][]byte{
		"empty": nil, "cut short": good[:len(good)/2], "bad checksum": flipped,
		"outside":       pack(t, files{"../x": ""}),
		"lost variable": pack(t, files{"terraform/provider.tf": `variable "region" {`}),
	} {
		d, faults := driver.Unpack(archive)
		assert.Nil(t, d, name)
		assert.Error(t, faults.Err(), name)
	}
}

func TestExtract(t *testing.T) {
	source := files{"tool": "#!/bin/sh\n"}.dir(t)
	require.NoError(t, os.Chmod(filepath.Join(source, "tool"), 0o755))
	require.NoError(t, os.Mkdir(filepath.Join(source, "terraform/out"), 0o755))
	d, _ := driver.Unpack(loadDir(t, source).Archive())
	dir := filepath.Join(t.TempDir(), "new", "small")
	require.NoError(t, d.Extract(dir))
	require.NoError(t, os.Chmod(filepath.Join(dir, "tool"), 0o644))
	require.NoError(t, d.Extract(dir))
	for name, want := range map[string]fs.FileMode{".": 0o700, "terraform/out": 0o700, "tool": 0o700, "driver.conf": 0o600} {
		info, err := os.Stat(filepath.Join(dir, name))
		require.NoError(t, err)
		assert.Equal(t, want, info.Mode().Perm(), name)
	}
	assert.Equal(t, d.Digest(), loadDir(t, dir).Digest())

	linked := t.TempDir()
	require.NoError(t, os.Symlink(t.TempDir(), filepath.Join(linked, "terraform")))
	assert.Error(t, d.Extract(linked))
}

func toUTF16(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestFilesAsWindowsSavesThem(t *testing.T) {
	t.Parallel()
	clean := files{
		"terraform/main.tf":          "module \"m\" {\n  source = \"./m\"\n}\n",
		"terraform/m/main.tf":        "resource \"terraform_data\" \"a\" {\n  provisioner \"local-exec\" {\n    command = <<-EOT\n      ./tool\n    EOT\n  }\n}\n",
		"terraform/tool":             "#!/bin/sh\necho tool-ran-é\n",
		"ansible/group_vars/all.yml": "a: 1\n",
	}.all()
	crlf := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	var d *driver.Driver
	for name, save := range map[string]func(string) string{
		"CRLF":     crlf,
		"BOM":      func(text string) string { return "\ufeff" + text },
		"UTF-16LE": func(text string) string { return toUTF16(crlf(text), binary.LittleEndian) },
		"UTF-16BE": func(text string) string { return toUTF16(text, binary.BigEndian) },
	} {
		saved := files{}
		for file, text := range clean {
			saved[file] = save(text)
		}
		d = saved.load(t)
		assert.Empty(t, driver.Diff(clean.load(t), d), name)
	}

	dir := t.TempDir()
	require.NoError(t, d.Extract(dir))
	run := func(in, tool string, args ...string) string {
		cmd := exec.CommandContext(t.Context(), testrig.Tool(t, tool), args...)
		cmd.Dir = filepath.Join(dir, in)
		cmd.Env = append(os.Environ(), "ANSIBLE_HOME="+dir, "ANSIBLE_LOCAL_TEMP="+dir, "LC_ALL=C.UTF-8")
		output, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", output)
		return string(output)
	}
	run("terraform", "tofu", "init")
	assert.Contains(t, run("terraform", "tofu", "apply", "-auto-approve"), "tool-ran-é")
	assert.Contains(t, run("ansible", "ansible-playbook", "-i", "localhost,", "-c", "local", "site.yaml"), "configured")
}

func TestPayloadsKeepTheirBytes(t *testing.T) {
	payloads := files{
		"ansible/files/setup.bat":            "\ufeffecho\r\n",
		"ansible/roles/r/files/settings.yml": "a: 1\r\n",
		"terraform/user-data.txt":            "a\r\n",
		"terraform/installer":                "#!/bin/sh\nprintf 'a\r\n'\n",
	}
	d := payloads.load(t)
	for name, want := range payloads {
		got, err := fs.ReadFile(d.FS(), name)
		require.NoError(t, err)
		assert.Equal(t, want, string(got))
	}
}

func TestDiff(t *testing.T) {
	secret := func(value string) string {
		return "variable \"key\" {\n  default = \"" + value + "\"\n  sensitive = true\n}\n"
	}
	old := files{"blob": "\x00a", "old.txt": "a\n", "tool": "#!/bin/sh\n", "terraform/provider.tf": secret("first")}.load(t)
	updated := loadDir(t, files{
		"blob": "\x00b", "tool": "#!/bin/sh\n", "terraform/provider.tf": secret("second"), "driver.conf": "name: Small\nversion: 2\n",
	}.dir(t))
	assert.Equal(t, []driver.Difference{
		{Path: "blob", Change: "changed"},
		{Path: "driver.conf", Change: "changed", Patch: lines("--- old/driver.conf", "+++ new/driver.conf", "@@ -1,2 +1,2 @@", " name: Small", "-version: 1.10", "+version: 2")},
		{Path: "old.txt", Change: "removed", Patch: lines("--- old/old.txt", "+++ new/old.txt", "@@ -1,1 +0,0 @@", "-a")},
		{Path: "terraform/provider.tf", Change: "changed"},
		{Path: "tool", Change: "changed", Patch: "old mode -rwxr-xr-x\nnew mode -rw-r--r--\n"},
	}, driver.Diff(old, updated))
}
