package view

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/provision"
	"github.com/oneform-go/oneform/pkg/oneform"
)

func printed(show func(*Printer)) string {
	var b strings.Builder
	show(NewPrinter(&b))
	return b.String()
}

func TestClean(t *testing.T) {
	for text, want := range map[string]string{
		"\x1b[1;31mred\x1b[0m": "red", "a\r\nb\tc": "a\nb\tc", "é\u009b\u202e\x00\a": "é", "cut \x1b[": "cut ", "\xff": "\ufffd",
	} {
		assert.Equal(t, want, Clean(text))
	}
}

func FuzzClean(f *testing.F) {
	f.Add("\x1b[\x1b[2J\x1b]0;title\a")
	f.Fuzz(func(t *testing.T, text string) {
		assert.False(t, strings.ContainsFunc(OneLine(text), unicode.IsControl))
	})
}

func TestViewsPrintNoControlCharacters(t *testing.T) {
	const text = "a\x1b[2J\r\x07b"
	changes := []oneform.Change{{Address: text, Action: text, Host: text, Attributes: []string{text}}}
	p := &oneform.Provision{
		Name: text, Description: text, Driver: text, Holder: text, Next: text, InDoubt: []string{text}, Pending: changes,
		Failure:    &oneform.Failure{Diagnostics: diag.List{{File: text, Summary: text + "\n" + text, Remedy: text, Excerpt: text}}},
		OneObjects: oneform.Objects{Hosts: []oneform.Host{{Name: text, ResourceID: text}}, Networks: []oneform.Object{{Name: text}}},
		Historic:   []oneform.Entry{{Action: text, By: text, Description: text}},
		Plan:       &oneform.Plan{Changes: changes, Driver: []oneform.FileChange{{Path: text, Patch: text}}},
	}
	out := printed(func(out *Printer) {
		out.Provision(p)
		out.Provisions([]*oneform.Provision{p})
		out.Event(oneform.Event{Message: text})
	})
	assert.Contains(t, out, "Provision ab")
	assert.False(t, strings.ContainsAny(out, "\x1b\r\x07"), out)
}

func TestPlan(t *testing.T) {
	secret := json.RawMessage(`"__redacted__"`)
	assert.Equal(t, `
Inputs
  size   "small" → "large"
  token  (changed, sensitive)

Renumbered in the state; the machines are untouched
  vm.host[2] → vm.host[1]

Pending, and left out of this plan
  ~ update  net.main  (mtu)

Resources
  + create   vm.disk[0]
  ± replace  vm.host[0]  host 192.0.2.1 (image)
  - destroy  vm.host[2]  host 192.0.2.2

Plan: 1 to create, 1 to replace, 1 to destroy.
1 host will be replaced: 192.0.2.1
1 host will be destroyed: 192.0.2.2

`, printed(func(out *Printer) {
		out.Plan(oneform.Plan{
			Inputs:  []oneform.InputChange{{Name: "size", Old: []byte(`"small"`), New: []byte(`"large"`)}, {Name: "token", Old: secret, New: secret}},
			Moves:   []oneform.Move{{From: "vm.host[2]", To: "vm.host[1]"}},
			Pending: []oneform.Change{{Address: "net.main", Action: "update", Attributes: []string{"mtu"}}},
			Changes: []oneform.Change{
				{Address: "vm.disk[0]", Action: "create"},
				{Address: "vm.host[0]", Action: "replace", Host: "192.0.2.1", Attributes: []string{"image"}},
				{Address: "vm.host[2]", Action: "delete", Host: "192.0.2.2"},
			},
		})
	}))
}

func TestLiveBlockStaysSmallWithManyHosts(t *testing.T) {
	var screen strings.Builder
	l, now := &live{p: NewPrinter(&screen)}, time.Now()
	l.event(oneform.Event{Kind: provision.EventStage, Stage: provision.Configuring}, now)
	each := func(e oneform.Event) []Text {
		for i := range 100 {
			e.Host = fmt.Sprint("n", i)
			e.Message = "Waiting for " + e.Host
			l.event(e, now)
		}
		return l.frame(now.Add(2*time.Second), liveRows)
	}

	block := each(oneform.Event{Kind: provision.EventHost, Status: "waiting"})
	require.Len(t, block, liveRows)
	assert.Equal(t, Text("  Waiting for n0 2.0s"), block[1])
	assert.Equal(t, Text("  … and 92 more"), block[liveRows-1])
	assert.Len(t, each(oneform.Event{Kind: provision.EventHost, Status: "ready"}), 1)

	l.event(oneform.Event{Kind: provision.EventTask, Task: "Install", Status: "started"}, now)
	block = each(oneform.Event{Kind: provision.EventTask, Task: "Install", Status: "changed"})
	require.Len(t, block, liveRows)
	assert.Equal(t, Text("  Install 100 changed, 2.0s"), block[1])
	assert.Equal(t, Text("    n99 changed"), block[liveRows-1])

	l.event(oneform.Event{Kind: provision.EventStage, Stage: provision.Running}, now.Add(3*time.Second))
	assert.Equal(t, "✓ Configuring hosts 1 task on 100 hosts, 3.0s\n", screen.String())
}

func TestProse(t *testing.T) {
	assert.Equal(t, "Needs SSH & Python. One Two", Prose("<p>Needs <b>SSH</b> &amp; Python.</p>\n<ul><li>One</li><li>Two</li></ul>"))
	assert.Equal(t, "size < 5 and <name>", Prose("size < 5\nand <name>"))
}
