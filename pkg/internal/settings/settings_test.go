package settings

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/diag"
)

func load(t *testing.T, config string, chosen Settings) (Settings, error) {
	chosen.Home = t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(chosen.Home, "config.yaml"), []byte(config), 0o600))
	return Load(chosen)
}

func TestCallerWinsOverEnvironmentOverFile(t *testing.T) {
	t.Setenv("ONEFORM_TERRAFORM", "from-env")
	t.Setenv("ONEFORM_ANSIBLE", "from-env")
	s, err := load(t, "\ufeff---\r\nterraform: from-file\r\none_version: 7.10 # text\r\nssh_timeout: \"90\"\r\nfrontend_ip:\r\n", Settings{Ansible: "chosen"})
	require.NoError(t, err)
	require.Equal(t, []any{"from-env", "chosen", "7.10", 90 * time.Second, ""}, []any{s.Terraform, s.Ansible, s.OneVersion, s.SSHTimeout, s.FrontendIP})
}

func TestEveryFaultHasItsLine(t *testing.T) {
	_, err := load(t, "terafrom: x\nssh_timeout: soon\nansible: [a]\nfrontend_ip: a b\nfrontend_ip: a\n", Settings{})
	faults := diag.From(err)
	require.Len(t, faults, 5)
	for i, fault := range faults {
		require.Equal(t, i+1, fault.Line)
	}
}

func TestHomePathsAndTagLists(t *testing.T) {
	t.Setenv("HOME", "/home/user")
	t.Setenv("ONEFORM_TERRAFORM", "")
	s, err := load(t, "terraform: ~/bin/tofu\nonedeploy_tags: [a, b]\n", Settings{})
	require.NoError(t, err)
	require.Equal(t, []string{"/home/user/bin/tofu", "a,b"}, []string{s.Terraform, s.OnedeployTags})
}

func TestPastedTextNamesTheCause(t *testing.T) {
	for config, cause := range map[string]string{"\n```yaml\nansible: a\n```\n": "```", "\nansible:\u00a0a\nterraform: b\n": "non-breaking"} {
		_, err := load(t, config, Settings{})
		fault := diag.From(err)[0]
		require.Equal(t, 2, fault.Line)
		require.Contains(t, fault.Remedy, cause)
	}
}
