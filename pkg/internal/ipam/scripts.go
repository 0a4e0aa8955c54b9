package ipam

import (
	"context"
	"fmt"
	"io/fs"
	"net/netip"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/internal/script"
)

const (
	register   = "register_address_range"
	unregister = "unregister_address_range"
	get        = "get_address"
	allocate   = "allocate_address"
	free       = "free_address"
)

// Scripts are the ipam/ scripts of an extracted driver.
//
// A script that has started is stopped by its timeout and its output limit only:
// not by a cancelled context, and not by our death. proc.Busy(Spool) is true
// while it runs. Each call takes a request id of letters, digits, - and _, which
// is the script's argument and names its reply in Spool.
//
// Errors and Log quote what a script printed, so the caller must redact them.
type Scripts struct {
	// Dir is the driver's root, and Spool an existing private directory.
	Dir, Spool string
	// Env is added to our environment.
	Env []string
	// Timeout is for each script. Zero is script.DefaultTimeout.
	Timeout time.Duration
	// Log gets each line of a script's standard error, and may be nil.
	Log func(line string)
}

// Has reports whether a driver has IPAM scripts.
func Has(driver fs.FS) bool {
	_, err := fs.Stat(driver, "ipam/"+register)
	return err == nil
}

// Check names each missing script, interpreter and Ruby library. It runs no script and needs no Spool.
func (s Scripts) Check() error {
	return script.Check(s.Dir, []string{"ipam/" + register, "ipam/" + unregister, "ipam/" + get, "ipam/" + allocate, "ipam/" + free}, s.env())
}

// Register asks for a range, and returns the attributes of the reply. With an
// error it returns those that it could read, for Unregister.
func (s Scripts) Register(ctx context.Context, request string, ar Range) (Range, error) {
	result, err := s.run(ctx, register, request, ar, noAddress())
	reply, unreadable := decodeRange(result.Stdout)
	if err != nil {
		return reply, err
	}
	if unreadable != nil {
		return reply, nonsense(result, unreadable, `AR = [ TYPE = "IP4", IP = "192.0.2.10", SIZE = "1" ]`)
	}
	_, faults := reply.layout()
	if external := reply["EXTERNAL_IP"]; external != "" {
		// Some clouds name an address with its prefix length, and want it back so.
		_, notPrefix := netip.ParsePrefix(external)
		if _, ok := parseIP(external); !ok && notPrefix != nil {
			faults = append(faults, diag.Errorf("EXTERNAL_IP is not an address").Fix("write it like 192.0.2.10"))
		}
	}
	for i, fault := range faults {
		faults[i] = result.Fault("returned a bad range: %s", fault.Summary).Fix("%s", fault.Remedy)
	}
	return reply, faults.Err()
}

// Unregister gives a range back.
func (s Scripts) Unregister(ctx context.Context, request string, ar Range) error {
	_, err := s.run(ctx, unregister, request, ar, noAddress())
	return err
}

// Get asks for any free address of ar. An address that is refused comes back
// with the error, for Free; but one that used reports belongs to another lease,
// and must not be freed.
func (s Scripts) Get(ctx context.Context, request string, ar Range, used func(string) bool) (string, error) {
	result, err := s.run(ctx, get, request, ar, map[string]string{"SIZE": "1"})
	address, unreadable := decodeAddress(result.Stdout)
	together := ar.Addresses(address)
	if together != nil {
		address = together[0]
	}
	switch {
	case err != nil:
		return address, err
	case unreadable != nil:
		return address, nonsense(result, unreadable, `ADDRESS = [ IP = "192.0.2.10", SIZE = "1" ]`)
	case together == nil:
		first, _ := FirstFree(ar, nil)
		return address, result.Fault("returned %s, which is outside its range (size %s, from %s)", address, ar["SIZE"], first).
			Fix("make it choose from the AR that it is given")
	case used != nil && slices.ContainsFunc(together, used):
		return address, result.Fault("returned %s, which is in use", address).Fix("make it keep track of the addresses that it has given")
	}
	return address, nil
}

// Allocate takes the named address of ar. The caller must know that it is free.
func (s Scripts) Allocate(ctx context.Context, request string, ar Range, address string) error {
	if !ar.Contains(address) {
		return diag.Errorf("%.60q is not an address of the range", address).Fix("name one of the network's addresses")
	}
	_, err := s.run(ctx, allocate, request, ar, describe(ar, address))
	return err
}

// Free gives an address back, also one outside ar.
func (s Scripts) Free(ctx context.Context, request string, ar Range, address string) error {
	address, err := Canonical(address)
	if err == nil {
		_, err = s.run(ctx, free, request, ar, describe(ar, address))
	}
	return err
}

// RecoverRange returns what Register's script printed for that request, once
// proc.Busy(Spool) is false. It is unchecked and may be partial: it serves to undo.
func (s Scripts) RecoverRange(request string) (Range, bool) {
	reply, _ := decodeRange(script.ReadReply(s.Spool, replyFile(register, request)))
	return reply, len(reply) > 0
}

// RecoverAddress does the same for Get. The address may belong to another lease.
func (s Scripts) RecoverAddress(request string) (string, bool) {
	address, _ := decodeAddress(script.ReadReply(s.Spool, replyFile(get, request)))
	return address, address != ""
}

func (s Scripts) run(ctx context.Context, action, request string, ar Range, address map[string]string) (script.Result, error) {
	if !regexp.MustCompile(`^\w[\w.-]{0,127}$`).MatchString(request) {
		return script.Result{}, fmt.Errorf("run ipam/%s: %q is not a request id", action, request)
	}
	if faults := ar.checkText(); faults != nil {
		return script.Result{}, faults
	}
	program, err := script.Find(s.Dir, "ipam/"+action, s.Env)
	if err != nil {
		return script.Result{}, err
	}
	return script.Run(ctx, script.Job{
		Name: program.Name, Command: []string{program.Path, request}, Dir: s.Dir, Env: s.env(), Stdin: encode(ar, address),
		Spool: s.Spool, Reply: replyFile(action, request), Timeout: s.Timeout, Log: s.Log,
	})
}

// env lets Ruby scripts load the files in elastic/. Published ones share their
// API client that way, and look for it only where OneForm installs drivers.
func (s Scripts) env() []string {
	shared, err := filepath.Abs(filepath.Join(s.Dir, "elastic"))
	if err != nil {
		return s.Env
	}
	if others := script.Getenv(s.Env, "RUBYLIB"); others != "" {
		shared = others + ":" + shared
	}
	return append(slices.Clip(s.Env), "RUBYLIB="+shared)
}

// replyFile is empty for the scripts that have no reply.
func replyFile(action, request string) string {
	if action != register && action != get {
		return ""
	}
	return action + "." + request + ".reply"
}

func nonsense(result script.Result, why error, example string) error {
	fault := result.Fault("printed no reply")
	if said := script.Excerpt(string(result.Stdout)); said != "" {
		fault = result.Fault("printed a reply that cannot be read (%s): %s", why, said)
	}
	return fault.Fix("it must print only a reply like %s, and send messages to stderr", example)
}
