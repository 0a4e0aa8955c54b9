// Package elastic attaches a public address to a host through a driver's own
// code: the programs elastic/assign and elastic/unassign, or else a Ruby class
// written for OpenNebula.
package elastic

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/script"
)

const (
	assign     = "assign"
	unassign   = "unassign"
	deactivate = "deactivate"
	check      = "check"

	rubyFiles = "elastic/*.rb"
)

//go:embed host.rb
var rubyHost string

// Driver is the elastic code of an extracted driver.
//
// Code that has started is stopped by its timeout and its output limit only: not
// by a cancelled context, and not by our death. proc.Busy(Spool) is true while it
// runs. Errors and Log quote what it printed, so the caller must redact them.
type Driver struct {
	// Dir is the driver's root, and Spool an existing private directory.
	Dir, Spool string
	// Env is added to our environment.
	Env []string
	// Timeout is for each call. Zero is script.DefaultTimeout.
	Timeout time.Duration
	// Log gets each line of standard error, and may be nil.
	Log func(string)
}

// Request is one address on one host. It reaches the driver on standard input only.
type Request struct {
	// IP is the leased address, and ExternalIP the public one; empty means IP.
	IP         string            `json:"ip"`
	ExternalIP string            `json:"external_ip"`
	Range      map[string]string `json:"range"`
	// Host is its entry in provisioned_hosts.
	Host      json.RawMessage `json:"host"`
	Provision json.RawMessage `json:"provision"`
	Provider  json.RawMessage `json:"provider"`
	HostID    int             `json:"host_id"`
	// Network is the network's template.
	Network json.RawMessage `json:"network"`
}

// Has reports whether a driver has elastic code.
func Has(driver fs.FS) bool { return hasPrograms(driver) || len(classFiles(driver)) > 0 }

func hasPrograms(driver fs.FS) bool {
	return slices.ContainsFunc([]string{assign, unassign}, func(name string) bool {
		_, err := fs.Stat(driver, "elastic/"+name)
		return err == nil
	})
}

// classFiles leaves out hidden files, as Ruby's glob does: macOS and editors make them.
func classFiles(driver fs.FS) []string {
	files, _ := fs.Glob(driver, rubyFiles)
	return slices.DeleteFunc(files, func(name string) bool { return path.Base(name)[0] == '.' })
}

// Check names a missing program, interpreter, gem or class. It loads Ruby files
// but makes no object of their class, runs no program and needs no Spool.
func (d Driver) Check() error {
	if hasPrograms(os.DirFS(d.Dir)) {
		return script.Check(d.Dir, []string{"elastic/" + assign, "elastic/" + unassign}, d.Env)
	}
	job, err := d.rubyJob(check, Request{})
	if err == nil {
		_, err = commands(script.Probe(job))
	}
	return err
}

// Assign attaches the address, and returns the shell lines that a Ruby class's
// activate queued, to be run on the host. After an error the address may be
// attached all the same, so the caller must Unassign.
func (d Driver) Assign(ctx context.Context, r Request) ([]string, error) {
	return d.run(ctx, assign, r)
}

// Deactivate returns the shell lines that undo those of Assign. It changes nothing itself.
func (d Driver) Deactivate(ctx context.Context, r Request) ([]string, error) {
	if hasPrograms(os.DirFS(d.Dir)) {
		return nil, nil
	}
	return d.run(ctx, deactivate, r)
}

// Unassign detaches the address.
func (d Driver) Unassign(ctx context.Context, r Request) error {
	_, err := d.run(ctx, unassign, r)
	return err
}

func (d Driver) run(ctx context.Context, action string, r Request) ([]string, error) {
	r.ExternalIP = cmp.Or(r.ExternalIP, r.IP)
	// Classes put both into shell lines as they are.
	for _, address := range []string{r.IP, r.ExternalIP} {
		_, notPrefix := netip.ParsePrefix(address)
		if ip, err := netip.ParseAddr(address); notPrefix != nil && (err != nil || ip.Zone() != "") {
			return nil, fmt.Errorf("%s %.60q: it is not an IP address", action, address)
		}
	}
	if !hasPrograms(os.DirFS(d.Dir)) {
		job, err := d.rubyJob(action, r)
		if err != nil {
			return nil, err
		}
		return commands(script.Run(ctx, job))
	}
	program, err := script.Find(d.Dir, "elastic/"+action, d.Env)
	if err != nil {
		return nil, err
	}
	input, err := json.Marshal(r)
	if err != nil {
		return nil, fmt.Errorf("write the request for %s: %w", program.Name, err)
	}
	_, err = script.Run(ctx, d.job(program.Name, append(input, '\n'), program.Path))
	return nil, err
}

func (d Driver) job(name string, stdin []byte, command ...string) script.Job {
	return script.Job{Name: name, Command: command, Stdin: stdin, Dir: d.Dir, Env: d.Env, Spool: d.Spool, Timeout: d.Timeout, Log: d.Log}
}

// rubyJob gives Ruby the host on standard input, with the request as its DATA.
func (d Driver) rubyJob(action string, r Request) (script.Job, error) {
	files := classFiles(os.DirFS(d.Dir))
	if len(files) == 0 {
		return script.Job{}, diag.Errorf("the driver has no elastic code").Fix("add elastic/assign and elastic/unassign, or a Ruby class in %s", rubyFiles)
	}
	name := rubyFiles
	if len(files) == 1 {
		name = files[0]
	}
	ruby, err := script.Interpreter("ruby", name, d.Env)
	if err != nil {
		return script.Job{}, err
	}
	root, err := filepath.Abs(d.Dir)
	if err != nil {
		return script.Job{}, fmt.Errorf("find %s: %w", name, err)
	}
	input, err := json.Marshal(map[string]any{"action": action, "root": root, "files": files, "request": r})
	if err != nil {
		return script.Job{}, fmt.Errorf("write the request for %s: %w", name, err)
	}
	if action != check {
		name += " (" + action + ")"
	}
	return d.job(name, append([]byte(rubyHost+"__END__\n"), input...), ruby, "-E", "UTF-8", "-"), nil
}

// commands reads the host's reply, which is its last act.
func commands(result script.Result, err error) ([]string, error) {
	if err != nil {
		return nil, err
	}
	var lines []string
	if json.Unmarshal(result.Stdout, &lines) != nil {
		return nil, result.Fault("exited before it had finished").Fix("make the method return, and not call exit")
	}
	return lines, nil
}
