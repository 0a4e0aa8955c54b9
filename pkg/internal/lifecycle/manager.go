// Package lifecycle runs a provision's stages in order and checkpoints each.
//
// Every operation records its intent, does its side effect and records the
// outcome, under the provision's lease, so that any process can go on from any
// point at which another died.
package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/oneform-go/oneform/pkg/diag"
	"github.com/oneform-go/oneform/pkg/driver"
	"github.com/oneform-go/oneform/pkg/internal/provision"
	"github.com/oneform-go/oneform/pkg/internal/settings"
	"github.com/oneform-go/oneform/pkg/internal/store"
	"github.com/oneform-go/oneform/pkg/internal/workspace"
)

const maxName = 128

// ErrDeclined is returned when Options.Confirm says no.
var ErrDeclined = errors.New("the plan was declined, and nothing was changed")

// Manager runs the operations of one installation. It is safe for concurrent use.
type Manager struct {
	Store    *store.Store
	settings settings.Settings
	root     workspace.Root
	// actor is user@host, for leases and the history.
	actor string
	// supervised says that our binary can be started again as a supervisor.
	supervised bool
}

// Options say how an operation is watched and approved. oneform.Run documents them.
type Options struct {
	Events        func(provision.Event)
	Confirm       func(context.Context, provision.Plan) (bool, error)
	Hold          bool
	AllowReplace  bool
	Force         bool
	SkipConfigure bool
}

func (o Options) operation(kind provision.Kind) provision.Operation {
	return provision.Operation{Kind: kind, Step: provision.StepPlan, Hold: o.Hold, SkipConfigure: o.SkipConfigure}
}

// set is the given texts, for looking them up.
func set(texts []string) map[string]bool {
	found := make(map[string]bool, len(texts))
	for _, text := range texts {
		found[text] = true
	}
	return found
}

// Open opens the store and the working directories.
func Open(ctx context.Context, s settings.Settings, supervised bool) (*Manager, error) {
	db, err := store.Open(ctx, s.Database(), s.KeyFile)
	if err != nil {
		return nil, err
	}
	root, err := workspace.Open(s.Home)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &Manager{Store: db, settings: s, root: root, actor: actor(), supervised: supervised}, nil
}

func actor() string {
	name := "uid " + strconv.Itoa(os.Getuid())
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	host, _ := os.Hostname()
	return name + "@" + host
}

// notFound is a diagnostic that is also store.ErrNotFound.
type notFound struct{ diag.Diagnostic }

func (e notFound) Is(target error) bool { return target == store.ErrNotFound }
func (e notFound) Unwrap() error        { return e.Diagnostic }

// Find returns the id of the provision with a number or a name.
func (m *Manager) Find(ctx context.Context, ref string) (int, error) {
	id, err := m.Store.ProvisionID(ctx, ref)
	if errors.Is(err, store.ErrNotFound) {
		err = notFound{diag.Errorf("there is no provision %q", ref).Fix("`oneform provision list --all` shows them")}
	}
	return id, err
}

// FindProvider returns the provider with a number or a name.
func (m *Manager) FindProvider(ctx context.Context, ref string) (*provision.Provider, error) {
	id, err := m.Store.ProviderID(ctx, ref)
	if errors.Is(err, store.ErrNotFound) {
		err = notFound{diag.Errorf("there is no provider %q", ref).Fix("`oneform provider list` shows them")}
	}
	if err != nil {
		return nil, err
	}
	return m.Store.Provider(ctx, id)
}

func (m *Manager) snapshot(ctx context.Context, digest string) (*driver.Driver, error) {
	archive, err := m.Store.Driver(ctx, digest)
	if err != nil {
		return nil, fmt.Errorf("read the driver's snapshot %s: %w", digest, err)
	}
	d, faults := driver.Unpack(archive)
	return d, faults.Err()
}

// checkName accepts the empty name, which stands for the default.
func checkName(name string) diag.List {
	var why string
	switch _, err := strconv.Atoi(name); {
	case err == nil:
		why = "a number would be taken for an id"
	case utf8.RuneCountInString(name) > maxName:
		name, why = string([]rune(name)[:20])+"…", fmt.Sprintf("it is over the limit of %d characters", maxName)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		why = "it holds a control character"
	case name != strings.TrimSpace(name) || strings.HasPrefix(name, "-"):
		why = "it starts with a dash, or starts or ends with a space"
	default:
		return nil
	}
	return diag.List{diag.Errorf("%q cannot be a name: %s", name, why).Fix("choose another --name")}
}

// freeName returns base, or the first of base-2, base-3 … that is not taken.
func freeName(base string, taken func(string) (bool, error)) (string, error) {
	for n, name := 2, base; ; n, name = n+1, base+"-"+strconv.Itoa(n) {
		if used, err := taken(name); err != nil || !used {
			return name, err
		}
	}
}
