package ipam_test

import (
	"encoding/base64"
	"encoding/xml"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/internal/ipam"
	"github.com/oneform-go/oneform/pkg/internal/testrig"
)

// scripts makes a driver whose five scripts record their call, print reply and then run tail.
func scripts(t *testing.T, reply, tail string) ipam.Scripts {
	t.Helper()
	s := ipam.Scripts{Dir: t.TempDir(), Spool: t.TempDir(), Env: []string{"REPLY_TEXT=" + reply}}
	require.NoError(t, os.Mkdir(filepath.Join(s.Dir, "ipam"), 0o700))
	for _, name := range []string{"register_address_range", "unregister_address_range", "get_address", "allocate_address", "free_address"} {
		text := "#!/bin/sh\ncat >\"${0##*/}.$1\"\necho my words >&2\nprintf %s \"$REPLY_TEXT\"\n" + tail
		require.NoError(t, os.WriteFile(filepath.Join(s.Dir, "ipam", name), []byte(text), 0o700))
	}
	return s
}

func request(t *testing.T, s ipam.Scripts, name string) string {
	t.Helper()
	encoded, err := os.ReadFile(filepath.Join(s.Dir, name))
	require.NoError(t, err)
	require.NotContains(t, string(encoded), "\n")
	decoded, err := base64.StdEncoding.DecodeString(string(encoded))
	require.NoError(t, err)
	return string(decoded)
}

func dualStack() ipam.Range {
	return ipam.Range{"TYPE": "IP4_6_STATIC", "IP": "10.0.0.1", "IP6": "fd00::1", "SIZE": "4"}
}

func TestTheFiveScripts(t *testing.T) {
	s := scripts(t, "\ufeff  AR = [ type=IP4_6_STATIC,\r\n IP=\"10.0.0.1\", IP6=fd00::1, SIZE=4 ]\r\nADDRESS = [ IP6 = FD00:0::2, SIZE = 1 ]\r\n", "")
	require.True(t, ipam.Has(os.DirFS(s.Dir)))
	require.False(t, ipam.Has(os.DirFS(s.Spool)))
	require.NoError(t, s.Check())

	ar, err := s.Register(t.Context(), "1", ipam.Range{"SIZE": "4"})
	require.NoError(t, err)
	require.Equal(t, dualStack(), ar)
	address, err := s.Get(t.Context(), "2", ar, nil)
	require.NoError(t, err)
	assert.Equal(t, "10.0.0.2", address)
	require.NoError(t, s.Allocate(t.Context(), "3", ar, "fd00::3"))
	require.NoError(t, s.Free(t.Context(), "4", ar, "10.9.9.9"))
	require.NoError(t, s.Unregister(t.Context(), "1", ar))

	const whole = "<AR><IP>10.0.0.1</IP><IP6>fd00::1</IP6><SIZE>4</SIZE><TYPE>IP4_6_STATIC</TYPE></AR>"
	const none = "<ADDRESS><IP></IP><IP6></IP6><IP6_GLOBAL></IP6_GLOBAL><IP6_ULA></IP6_ULA><MAC></MAC><SIZE></SIZE></ADDRESS>"
	for call, want := range map[string]string{
		"register_address_range.1":   "<AR><SIZE>4</SIZE></AR>" + none,
		"get_address.2":              whole + "<ADDRESS><SIZE>1</SIZE></ADDRESS>",
		"allocate_address.3":         whole + "<ADDRESS><IP>10.0.0.3</IP><IP6>fd00::3</IP6><MAC>02:00:0a:00:00:03</MAC><SIZE>1</SIZE></ADDRESS>",
		"free_address.4":             whole + "<ADDRESS><IP>10.9.9.9</IP><SIZE>1</SIZE></ADDRESS>",
		"unregister_address_range.1": whole + none,
	} {
		assert.Equal(t, "<IPAM_DRIVER_ACTION_DATA>"+want+"</IPAM_DRIVER_ACTION_DATA>", request(t, s, call))
	}

	recovered, ok := s.RecoverRange("1")
	assert.True(t, ok)
	assert.Equal(t, ar, recovered)
	address, ok = s.RecoverAddress("2")
	assert.True(t, ok)
	assert.Equal(t, "fd00::2", address)
	_, ok = s.RecoverRange("2")
	assert.False(t, ok)
}

func TestValuesStayText(t *testing.T) {
	s := scripts(t, "", "")
	const note = "</NOTE><SIZE>9</SIZE> ]]> &amp; \"q\" 'é' $(id)\r\n\tend\n"
	require.NoError(t, s.Unregister(t.Context(), "r", ipam.Range{"NOTE": note, "SIZE": "1"}))
	var got struct {
		Note  string   `xml:"AR>NOTE"`
		Sizes []string `xml:"AR>SIZE"`
	}
	require.NoError(t, xml.Unmarshal([]byte(request(t, s, "unregister_address_range.r")), &got))
	assert.Equal(t, note, got.Note)
	assert.Equal(t, []string{"1"}, got.Sizes)
}

func TestBadRequestsRunNothing(t *testing.T) {
	s := scripts(t, "", "")
	assert.ErrorContains(t, s.Unregister(t.Context(), "r", ipam.Range{"A></AR": ""}), "not a valid attribute name")
	assert.ErrorContains(t, s.Unregister(t.Context(), "../r", nil), "not a request id")
	assert.ErrorContains(t, s.Allocate(t.Context(), "r", dualStack(), "10.0.0.5"), "not an address of the range")
	assert.ErrorContains(t, s.Free(t.Context(), "r", dualStack(), ""), "not an address")
	calls, _ := filepath.Glob(filepath.Join(s.Dir, "*.*"))
	assert.Empty(t, calls)
}

func TestABadRangeComesBackForUndoing(t *testing.T) {
	const good = `AR = [ ID = a1, TYPE = IP4, IP = 10.0.0.1, SIZE = 1`
	for _, c := range []struct{ reply, tail, want, id string }{
		{"", "", "printed no reply", ""},
		{`{"ip": "10.0.0.1"}`, "", `printed a reply that cannot be read (line 1: expected a name of letters, digits and _): {"ip"`, ""},
		{"IP = 10.0.0.1", "", "(it has no AR = [ … ])", ""},
		{"Allocating...\n" + good + "]", "", "cannot be read (line 1", "a1"},
		{"caf\xe9\n" + good + "]", "", "it is not UTF-8", "a1"},
		{good, "", "but the text ends", "a1"},
		{good + ", 1X = y ]", "", "not a valid attribute name", "a1"},
		{"AR = [ ID = a1, TYPE = IP4, IP = None, SIZE = 1 ]", "", "returned a bad range: IP is missing", "a1"},
		{good + `, EXTERNAL_IP = "; reboot" ]`, "", "EXTERNAL_IP is not an address", "a1"},
		{good + "]", "exit 255", "failed with exit code 255", "a1"},
		{good + "]", "yes", "printed more than 1 MiB", "a1"},
	} {
		s := scripts(t, c.reply, c.tail)
		ar, err := s.Register(t.Context(), "r", ipam.Range{"SIZE": "1"})
		require.ErrorContains(t, err, c.want)
		assert.Regexp(t, "(?s)^ipam/register_address_range .*; its stderr: my words", err.Error())
		assert.Equal(t, c.id, ar["ID"], c.want)
		recovered, _ := s.RecoverRange("r")
		assert.Equal(t, ar, recovered)
		assert.NoError(t, scripts(t, "", "").Unregister(t.Context(), "r", ar))
	}
}

func TestAScriptThatHangs(t *testing.T) {
	s := scripts(t, "", "sleep 60")
	s.Timeout = 50 * time.Millisecond
	assert.ErrorContains(t, s.Free(t.Context(), "r", dualStack(), "10.0.0.1"), "ipam/free_address did not finish within 50ms")
}

func TestRubyScriptsFindTheFilesInElastic(t *testing.T) {
	s := scripts(t, "", "")
	require.NoError(t, os.Mkdir(filepath.Join(s.Dir, "elastic"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(s.Dir, "elastic", "client.rb"), []byte("NEXT = '10.0.0.4'"), 0o600))
	text := "#!" + testrig.Tool(t, "ruby") + "\nrequire 'client'\nputs \"ADDRESS = [ IP = #{NEXT} ]\"\n"
	require.NoError(t, os.WriteFile(filepath.Join(s.Dir, "ipam", "get_address"), []byte(text), 0o700))
	require.NoError(t, s.Check())
	address, err := s.Get(t.Context(), "r", dualStack(), nil)
	require.NoError(t, err)
	assert.Equal(t, "10.0.0.4", address)
}

func TestABadAddressIsRefused(t *testing.T) {
	for _, c := range []struct{ reply, want, address string }{
		{"ADDRESS = [ IP = 10.0.0.5, SIZE = 1 ]", "returned 10.0.0.5, which is outside its range (size 4, from 10.0.0.1)", "10.0.0.5"},
		{"ADDRESS = [ IP = 10.0.0.3, SIZE = 1 ]", "returned 10.0.0.3, which is in use", "10.0.0.3"},
		{"ADDRESS = [ IP = ::ffff:10.0.0.3 ]", "returned 10.0.0.3, which is in use", "10.0.0.3"},
		{"ADDRESS = [ IP = none ]", "its IP is missing or is not an address", ""},
		{"10.0.0.2", "cannot be read", ""},
	} {
		address, err := scripts(t, c.reply, "").Get(t.Context(), "r", dualStack(), func(a string) bool { return a == "fd00::3" })
		require.ErrorContains(t, err, c.want)
		assert.Regexp(t, "^ipam/get_address .*; its stderr: my words", err.Error())
		assert.Equal(t, c.address, address)
	}
}
