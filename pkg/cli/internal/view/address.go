package view

import (
	"strconv"
	"strings"

	"github.com/oneform-go/oneform/pkg/oneform"
)

// Leased prints a new lease.
func (p *Printer) Leased(lease *oneform.Lease) {
	address, host := lease.Address, ""
	if lease.ExternalIP != "" && lease.ExternalIP != lease.Address {
		address = lease.ExternalIP + " (" + lease.Address + ")"
	}
	if lease.HostID != nil {
		host = ", assigned to host " + strconv.Itoa(*lease.HostID)
	}
	p.Successf("Leased %s on %s%s", address, lease.Network, host)
}

func (p *Printer) publicIPs(pr *oneform.Provision) {
	if len(pr.PublicIPs) == 0 {
		return
	}
	p.heading("Public addresses")
	t := p.newTable("  ", "ID", "EXTERNAL", "INTERNAL", "STATUS")
	for _, ip := range pr.PublicIPs {
		t.add(ip.ID, ip.ExternalIP, ip.Address, p.allocation(ip.Status, ip.Error))
	}
	p.table(t)
}

func (p *Printer) leases(pr *oneform.Provision) {
	if len(pr.Leases) == 0 {
		return
	}
	p.heading("Leases")
	t := p.newTable("  ", "NETWORK", "ADDRESS", "EXTERNAL", "HOST", "STATUS")
	for _, lease := range pr.Leases {
		host := ""
		if lease.HostID != nil {
			host = strconv.Itoa(*lease.HostID)
		}
		t.add(lease.Network, lease.Address, lease.ExternalIP, host, p.allocation(lease.Status, lease.Error))
	}
	p.table(t)
}

func (p *Printer) allocation(status, failure string) Text {
	if status == "active" {
		return p.Good(status)
	}
	return p.Bad(strings.TrimSuffix(status+": "+failure, ": "))
}
