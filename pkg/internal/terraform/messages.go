package terraform

import (
	"bytes"
	"encoding/json"
	"path"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/provision"
)

// message is one line of the tools' -json output.
type message struct {
	Type       string `json:"type"`
	Text       string `json:"@message"`
	Diagnostic struct {
		tfjson.Diagnostic
		Address string `json:"address"`
	} `json:"diagnostic"`
	Hook struct {
		Resource struct {
			Addr string `json:"addr"`
		} `json:"resource"`
		Elapsed float64 `json:"elapsed_seconds"`
	} `json:"hook"`
}

// messageReader turns output into events, and keeps the errors.
type messageReader struct {
	emit   func(provision.Event)
	faults diag.List
}

func (r *messageReader) send(event provision.Event) {
	if r.emit != nil {
		r.emit(event)
	}
}

func (r *messageReader) plain(line []byte) {
	if len(bytes.TrimSpace(line)) > 0 {
		r.send(provision.Event{Kind: provision.EventMessage, Level: provision.LevelDebug, Message: string(line)})
	}
}

func (r *messageReader) line(line []byte) {
	var m message
	if !bytes.HasPrefix(line, []byte("{")) {
		r.plain(line)
		return
	}
	// A line that was cut short could be the outputs, so it is dropped, not shown.
	if json.Unmarshal(line, &m) != nil {
		return
	}
	event := provision.Event{Kind: provision.EventMessage, Level: provision.LevelDebug, Message: m.Text, Resource: m.Hook.Resource.Addr}
	resource := func(status string) {
		event.Kind, event.Level, event.Status = provision.EventResource, provision.LevelInfo, status
		event.ElapsedMS = int64(m.Hook.Elapsed * 1000)
	}
	switch m.Type {
	case "outputs":
		return
	case "apply_start":
		resource("started")
	case "apply_complete":
		resource("done")
	case "apply_errored":
		resource("failed")
	case "apply_progress":
		event.Level = provision.LevelInfo
	case "diagnostic":
		d := convert(m.Diagnostic.Diagnostic, m.Diagnostic.Address)
		event.Message = d.Error()
		if d.Severity == diag.Error {
			r.faults = append(r.faults, d)
		} else if !aboutTargeting(m.Diagnostic.Summary) {
			event.Level = provision.LevelWarning
		}
	}
	r.send(event)
}

// aboutTargeting recognises the warnings that -target brings. We report what it left out ourselves.
func aboutTargeting(summary string) bool {
	return summary == "Resource targeting is in effect" || summary == "Applied changes may be incomplete"
}

// convert names files as the driver does, from its root.
func convert(d tfjson.Diagnostic, address string) diag.Diagnostic {
	out := diag.Diagnostic{Severity: diag.Warning, Summary: d.Summary}
	if d.Severity == tfjson.DiagnosticSeverityError {
		out.Severity = diag.Error
	}
	if address != "" {
		out.Summary = address + ": " + out.Summary
	}
	if detail := strings.TrimSpace(d.Detail); detail != "" {
		out.Summary += ": " + detail
	}
	if d.Range != nil && d.Range.Filename != VariablesFile {
		out = out.At(path.Join("terraform", d.Range.Filename), d.Range.Start.Line)
	}
	return out
}
