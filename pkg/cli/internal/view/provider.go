package view

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/oneform-go/oneform/pkg/oneform"
)

// Providers prints a table of them.
func (p *Printer) Providers(list []*oneform.Provider) {
	t := p.newTable("", "ID", "NAME", "DRIVER", "PROVISIONS", "CREATED")
	for _, pr := range list {
		t.add(pr.ID, pr.Name, pr.Driver, numbers(pr.ProvisionIDs), relative(pr.RegistrationTime))
	}
	p.table(t)
}

// Provider prints all about one.
func (p *Printer) Provider(pr *oneform.Provider) {
	p.Linef("%s", p.Bold(fmt.Sprintf("Provider %s (ID %d)", pr.Name, pr.ID)))
	p.paragraph("", pr.Description)
	p.Blank()
	t := p.newTable("")
	t.add(p.Faint("Driver"), pr.Driver+" "+pr.Version)
	t.add(p.Faint("Provisions"), numbers(pr.ProvisionIDs))
	t.add(p.Faint("Created"), moment(pr.RegistrationTime))
	p.table(t)
	p.values("Connection", pr.Connection)
}

func numbers(ids []int) string {
	texts := make([]string, len(ids))
	for i, id := range ids {
		texts[i] = strconv.Itoa(id)
	}
	return cmp.Or(strings.Join(texts, ","), "none")
}
