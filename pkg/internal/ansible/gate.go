package ansible

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/oneform-go/oneform/pkg/diag"
)

const (
	// parallelism bounds the ssh processes that run at once.
	parallelism = 64
	// privateKeyVar is the host variable that holds a private key as text.
	privateKeyVar = "oneform_ssh_private_key"
	// maxSocketDir leaves room for a host's number, ssh's 40-character hash and
	// its 17-character temporary suffix in the 104 bytes of a socket's path.
	maxSocketDir = 104 - 1 - len("/99999-") - 40 - 17
)

// gate decides how each host is reached, and lets plays start.
type gate struct {
	*workspace
	// sockets holds this run's shared connections; it is empty for none.
	sockets string
	opened  bool
	hosts   map[string]Host
	// numbers name the hosts' files, which their own names may not be fit to do.
	numbers map[string]int
}

// link is a route with what we add to it.
type link struct {
	route
	additions
	// where is the user, address and port that ssh arrives at.
	where string
	// pins is the file of the host's pinned keys; it is empty when they do not apply.
	pins string
}

func gateWithoutSockets(w *workspace) *gate {
	g := &gate{workspace: w, hosts: map[string]Host{}, numbers: map[string]int{}}
	for _, host := range w.job.Hosts {
		g.hosts[host.Name] = host
	}
	return g
}

func newGate(w *workspace) *gate {
	g := gateWithoutSockets(w)
	name := "oneform-ssh-" + rand.Text()[:12]
	g.sockets = filepath.Join("/tmp", name)
	for _, parent := range []string{os.TempDir(), w.job.Scratch} {
		if dir := filepath.Join(parent, name); filepath.IsAbs(dir) && len(dir) <= maxSocketDir {
			g.sockets = dir
		}
	}
	return g
}

// open creates the directory for shared connections. That is left until a play
// is admitted, since from then on the plugin removes it if we are killed.
func (g *gate) open() error {
	if g.opened {
		return nil
	}
	if err := os.Mkdir(g.sockets, 0o700); err != nil {
		return fmt.Errorf("create a directory for SSH connections: %w", err)
	}
	g.opened = true
	return nil
}

// close ends the shared connections, which would otherwise outlive the run.
func (g *gate) close(ctx context.Context) {
	if !g.opened {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, grace)
	defer cancel()
	entries, _ := os.ReadDir(g.sockets)
	var group errgroup.Group
	group.SetLimit(parallelism)
	for _, entry := range entries {
		group.Go(func() error {
			_, _, err := runSSH(ctx, g.sockets, "ssh", []string{"-F", os.DevNull, "-S", entry.Name(), "-O", "exit", "unused"})
			return err
		})
	}
	_ = group.Wait() // A connection that has already ended is as good.
	_ = os.RemoveAll(g.sockets)
}

// admit returns once the routes that must answer have done so, or cannot.
func (g *gate) admit(ctx context.Context, routes []route) (answer, diag.List) {
	links, errs := make([]link, len(routes)), make([]error, len(routes))
	var group errgroup.Group
	group.SetLimit(parallelism)
	for _, r := range routes {
		g.enrol(r.Name)
	}
	for i, r := range routes {
		group.Go(func() error {
			links[i], errs[i] = g.link(ctx, r)
			return nil
		})
	}
	_ = group.Wait()

	a := answer{Sockets: g.sockets, Hosts: map[string]additions{}, Others: additions{
		First: g.sharing("x"),
		// ssh records new keys in the first file only.
		Last: []string{"-o", "UpdateHostKeys=no", "-o", "UserKnownHostsFile=" + quotePath(g.path("others")) + " ~/.ssh/known_hosts"},
	}}
	var faults diag.List
	var awaited []link
	for i, l := range links {
		switch {
		case errs[i] == nil:
			a.Hosts[l.Name] = l.additions
			if l.Wait {
				awaited = append(awaited, l)
			}
		case routes[i].Wait:
			faults = append(faults, diag.From(errs[i])...)
		}
	}
	if len(faults) == 0 {
		faults = g.await(ctx, awaited)
	}
	if len(faults) == 0 {
		faults = diag.From(g.open())
	}
	a.Stop = len(faults) > 0 || ctx.Err() != nil
	return a, faults
}

func (g *gate) enrol(name string) {
	if _, ok := g.numbers[name]; !ok {
		g.numbers[name] = len(g.numbers)
	}
}

// sharing keeps shared connections in our directory, whatever else is configured,
// so that none from an earlier run can lead to the last owner of an address.
func (g *gate) sharing(prefix string) []string {
	if g.sockets == "" {
		return []string{"-o", "ControlPath=none"}
	}
	return []string{"-o", "ControlPath=" + strings.TrimSuffix(quotePath(g.sockets), `"`) + "/" + prefix + `-%C"`}
}

// link works out the additions for an enrolled host.
func (g *gate) link(ctx context.Context, r route) (link, error) {
	settings, err := r.settings(ctx, g.job.Dir)
	if err != nil {
		return link{}, diag.Errorf("cannot run %s for host %s: %v", r.Program, r.Name, err).
			Fix("install the OpenSSH client, and check the ssh arguments and your SSH configuration")
	}
	number := strconv.Itoa(g.numbers[r.Name])
	l := link{route: r, additions: additions{First: g.sharing(number)}}
	l.where = settings["user"] + "@" + net.JoinHostPort(settings["hostname"], settings["port"])
	if key, _ := g.hosts[r.Name].Vars[privateKeyVar].(string); strings.TrimSpace(key) != "" {
		// ssh refuses a key with carriage returns, or with no final newline.
		name := "keys/" + number
		if err := g.write(name, []byte(strings.TrimSpace(strings.ReplaceAll(key, "\r", ""))+"\n")); err != nil {
			return link{}, err
		}
		l.Last = append(l.Last, "-o", "IdentityFile="+quotePath(g.path(name)), "-o", "IdentitiesOnly=yes")
	}
	return l, g.pin(&l, settings["stricthostkeychecking"])
}

func (g *gate) identity(name string) string { return cmp.Or(g.hosts[name].InstanceID, name) }
