package elastic_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/internal/elastic"
	"github.com/oneform-go/oneform/pkg/internal/testrig"
)

const secret = `s3"cr#{3}t é`

func request() elastic.Request {
	return elastic.Request{
		IP: "10.0.0.5", ExternalIP: "127.0.9.9", HostID: 4,
		Range:     map[string]string{"IP": "10.0.0.4", "AWS_ALLOCATION_ID": "alloc-1", "GATEWAY": "10.0.0.1"},
		Host:      []byte(`{"instance_id": "i-1", "instance_ip": "127.1.1.1"}`),
		Provision: []byte(`{"id": 7, "tags": {"team": "edge"}}`),
		Provider:  []byte(`{"id": 2, "driver": "mine", "connection": {"key": "s3\"cr#{3}t é"}}`),
		Network:   []byte(`{"bridge": "br0", "gateway": "overridden", "ar": []}`),
	}
}

func driver(t *testing.T, files map[string]string) elastic.Driver {
	t.Helper()
	d := elastic.Driver{Dir: t.TempDir(), Spool: t.TempDir()}
	d.Env = []string{"PATH=" + filepath.Dir(testrig.Tool(t, "ruby")) + ":/usr/bin:/bin", "LC_ALL=C"}
	// Ruby starts several times faster without RubyGems.
	d.Env = append(d.Env, "RUBYOPT=--disable-gems")
	require.NoError(t, os.Mkdir(filepath.Join(d.Dir, "elastic"), 0o700))
	for name, text := range files {
		require.NoError(t, os.WriteFile(filepath.Join(d.Dir, "elastic", name), []byte(text), 0o700))
	}
	return d
}

func class(t *testing.T, body string) elastic.Driver {
	t.Helper()
	return driver(t, map[string]string{"mine.rb": "class Mine < GenericProvider\n" + body + "\nend\n"})
}

func read(t *testing.T, d elastic.Driver, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(d.Dir, name))
	require.NoError(t, err)
	return string(data)
}

func TestRubyClass(t *testing.T) {
	t.Parallel()
	d := driver(t, map[string]string{"._mine.rb": "\x00junk", "notes.rb": "NOTES = 'calls'", "mine.rb": `
require 'load_opennebula_paths'
require 'DriverLogger'
require_relative './notes'
class Mine < GenericProvider
  def initialize(provider, host)
    super(provider, host)
    File.write('key', @connection[:key])
    File.write('visible', File.read('/proc/self/cmdline') + File.read('/proc/self/environ'))
  end
  def assign(ip, external, opts = {})
    puts 'chatter'
    OpenNebula::DriverLogger.log_info('attaching')
    seen = [ip, external, opts[:alloc_id], @resource_id, @host.id, @host['NAME'], @host['TEMPLATE/ONEFORM/PROVISION_ID'],
            @host['TEMPLATE/ONEFORM/TEAM'], @host.has_elements?('TEMPLATE/NONE'), @provider[:driver], File.exist?(@provider[:path] + '/elastic')]
    File.write(NOTES, seen.join(' '))
    0
  end
  def unassign(ip, external, _opts = {})
    File.write(NOTES, "gone #{ip} #{external}")
  end
  def activate(cmds, nic)
    cmds.add :iptables, "-A X -s #{nic[:ip]}", "-d #{nic[:external_ip]}"
    cmds << "echo #{nic[:bridge]} #{nic[:gateway]}"
  end
  def deactivate(cmds, nic)
    cmds.add 'logger', nic[:ip]
  end
end`})
	d.Env = append(d.Env, "RUBYOPT=")
	var log []string
	d.Log = func(line string) { log = append(log, line) }
	require.True(t, elastic.Has(os.DirFS(d.Dir)))
	require.NoError(t, d.Check())
	assert.NoFileExists(t, filepath.Join(d.Dir, "key"))

	commands, err := d.Assign(t.Context(), request())
	require.NoError(t, err)
	assert.Equal(t, []string{"sudo -n iptables -w 3 -A X -s 10.0.0.5 -d 127.0.9.9", "echo br0 10.0.0.1"}, commands)
	assert.Equal(t, "10.0.0.5 127.0.9.9 alloc-1 i-1 4 127.1.1.1 7 edge false mine true", read(t, d, "calls"))
	assert.Equal(t, []string{"chatter", "INFO: attaching"}, log)
	assert.Equal(t, secret, read(t, d, "key"))
	assert.NotContains(t, read(t, d, "visible"), "cr#{3}t")

	commands, err = d.Deactivate(t.Context(), request())
	require.NoError(t, err)
	assert.Equal(t, []string{"logger 10.0.0.5"}, commands)
	require.NoError(t, d.Unassign(t.Context(), request()))
	assert.Equal(t, "gone 10.0.0.5 127.0.9.9", read(t, d, "calls"))
	left, _ := os.ReadDir(d.Spool)
	assert.Empty(t, left)
}

func TestAssignFailures(t *testing.T) {
	t.Parallel()
	for body, want := range map[string]string{
		`def assign(*) OpenNebula::DriverLogger.log_error('no quota'); 1 end`: "ERROR: no quota\nassign returned 1, and success is 0",
		`def assign(*) end`:                         "assign returned NilClass",
		`def assign(*) raise 'refused' end`:         "elastic/mine.rb:2: refused (RuntimeError)",
		`def assign(*) exit 0 end`:                  "exited before it had finished",
		`def assign(*) typo end`:                    "typo",
		`def assign(*) @connection.typo end`:        "typo",
		`def assign(*) require 'absent' end`:        "needs the Ruby library absent",
		`def assign(*) loop { puts 'x' * 999 } end`: "printed more than 1 MiB",
		``: "Mine does not define assign",
		`def assign(*) 0 end; def activate(*) raise 'late' end`: "late",
	} {
		_, err := class(t, body).Assign(t.Context(), request())
		require.ErrorContains(t, err, want, body)
		assert.Regexp(t, `^elastic/mine.rb \(assign\) `, err.Error())
		assert.NotContains(t, err.Error(), "s3")
	}
}

func TestUnassignFailsOnlyWhenItSaysSo(t *testing.T) {
	t.Parallel()
	for body, fails := range map[string]bool{
		`1`:                         false,
		`warn 'already gone'; 0`:    false,
		`STDERR.puts 'HTTP 500'; 1`: true,
		`OpenNebula::DriverLogger.log_error('HTTP 500')`: true,
		`raise 'HTTP 500'`: true,
	} {
		err := class(t, "def unassign(*) "+body+" end").Unassign(t.Context(), request())
		if fails {
			assert.ErrorContains(t, err, "HTTP 500", body)
		} else {
			assert.NoError(t, err, body)
		}
	}
}

func TestCheck(t *testing.T) {
	t.Parallel()
	for want, files := range map[string]map[string]string{
		"the driver has no elastic code":                   {"README": ""},
		"the driver has no elastic/unassign":               {"assign": "#!/bin/sh"},
		"elastic/a.rb needs the Ruby library absent-sdk":   {"a.rb": "require 'absent-sdk'"},
		"subclass of GenericProvider, and define none":     {"a.rb": ""},
		"subclass of GenericProvider, and define One, Two": {"a.rb": "class One < GenericProvider; end", "b.rb": "class Two < GenericProvider; end"},
		"elastic/a.rb:2: syntax error":                     {"a.rb": "\nend"},
	} {
		assert.ErrorContains(t, driver(t, files).Check(), want)
	}
	d := class(t, "")
	d.Env = []string{"PATH=" + t.TempDir()}
	assert.ErrorContains(t, d.Check(), "elastic/mine.rb needs ruby, which is not installed")
	assert.False(t, elastic.Has(os.DirFS(d.Spool)))
}

func TestPrograms(t *testing.T) {
	t.Parallel()
	d := driver(t, map[string]string{"assign": "#!/bin/sh\ncat >input; echo $# >count", "unassign": "#!/bin/sh\nsleep 60", "a.rb": "raise"})
	require.NoError(t, d.Check())
	r := request()
	r.ExternalIP = ""
	commands, err := d.Assign(t.Context(), r)
	require.NoError(t, err)
	assert.Empty(t, commands)
	assert.Equal(t, "0\n", read(t, d, "count"))
	assert.JSONEq(t, `{"ip": "10.0.0.5", "external_ip": "10.0.0.5", "host_id": 4,
		"range": {"IP": "10.0.0.4", "AWS_ALLOCATION_ID": "alloc-1", "GATEWAY": "10.0.0.1"}, "host": `+string(r.Host)+`,
		"provision": `+string(r.Provision)+`, "provider": `+string(r.Provider)+`, "network": `+string(r.Network)+`}`, read(t, d, "input"))

	commands, err = d.Deactivate(t.Context(), r)
	require.NoError(t, err)
	assert.Empty(t, commands)
	d.Timeout = 50 * time.Millisecond
	assert.ErrorContains(t, d.Unassign(t.Context(), r), "elastic/unassign did not finish within 50ms")

	r.ExternalIP = "fe80::1%; reboot"
	_, err = d.Assign(t.Context(), r)
	assert.ErrorContains(t, err, "not an IP address")
}
