package view

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/oneform-go/oneform/pkg/driver"
	"github.com/oneform-go/oneform/pkg/inputs"
)

// Drivers prints a table of them.
func (p *Printer) Drivers(bodies []driver.Body) {
	t := p.newTable("", "NAME", "VERSION", "DESCRIPTION")
	for _, body := range bodies {
		t.add(body.Driver, body.Version, brief(Prose(body.Description), 100))
	}
	p.table(t)
}

// Driver prints what a driver is and what it asks for.
func (p *Printer) Driver(body driver.Body) {
	p.Linef("%s %s", p.Bold(body.Name), p.Faint("("+strings.TrimSpace(body.Driver+" "+body.Version)+")"))
	p.paragraph("", body.Description)
	if len(body.Connection) > 0 {
		p.heading("Connection inputs")
		p.schema(body.Connection)
	}
	if len(body.UserInputs) > 0 {
		p.heading("Inputs")
		p.schema(body.UserInputs)
	}
	for _, deployment := range body.DeploymentConfs {
		p.heading("Deployment " + deployment.Inventory + ": " + deployment.Name)
		p.paragraph("  ", deployment.Description)
		if len(deployment.UserInputs) > 0 {
			p.Blank()
			p.schema(deployment.UserInputs)
		}
	}
}

func (p *Printer) schema(schema inputs.Schema) {
	for _, in := range schema {
		facts := []string{strings.Join(strings.Fields(in.Type), " ")}
		if in.Mandatory {
			facts = append(facts, "required")
		}
		if in.Sensitive {
			facts = append(facts, "sensitive")
		} else if in.Default != nil {
			facts = append(facts, "default "+brief(value(in.Default), 60))
		}
		p.Linef("  %s  %s", p.Accent(in.Name), p.Faint(strings.Join(facts, ", ")))
		p.paragraph("      ", in.Description)
		if in.Match != nil {
			p.paragraph("      ", allowed(in))
		}
	}
}

// allowed words an input's validator.
func allowed(in inputs.Input) string {
	var limits struct {
		Min, Max json.Number
		Regex    string
	}
	_ = json.Unmarshal(in.Match.Values, &limits) // The other kinds have none.
	switch choices := in.Choices(nil); {
	case in.Match.GroupedBy != "":
		return "Allowed, by " + in.Match.GroupedBy + ": " + value(in.Match.Values)
	case choices != nil:
		return "Allowed: " + strings.Join(choices, ", ")
	case limits.Regex != "":
		return "Must match " + limits.Regex
	case limits.Min != "" && limits.Max != "":
		return fmt.Sprintf("Allowed: %s to %s", limits.Min, limits.Max)
	case limits.Min != "":
		return "Allowed: at least " + limits.Min.String()
	case limits.Max != "":
		return "Allowed: at most " + limits.Max.String()
	}
	return ""
}
