// Package oneform is the engine that turns a driver directory into configured hosts.
//
// The command line is a thin layer over it, and both can work on the same home at
// once. A provision or a provider is named by its number or its name. Errors carry
// diagnostics, which diag.From returns. An operation returns the provision as it
// stands, also with an error, for as long as the provision exists.
package oneform

import (
	"context"
	"os"
	"sync"
	"sync/atomic"

	"github.com/oneform-go/oneform/pkg/internal/lifecycle"
	"github.com/oneform-go/oneform/pkg/internal/settings"
	"github.com/oneform-go/oneform/pkg/internal/supervisor"
)

// supervised is a fact about the process, not about an engine.
var supervised atomic.Bool

// Supervise must be the first call in main. It lets the engine start this program
// again as the supervisor of an apply, which stops Terraform and stores its state
// if the program is killed. In that second process Supervise never returns.
//
// Without it, a killed program's Terraform runs on to the end of its plan, and
// the next use of the home stores the state.
func Supervise() {
	if len(os.Args) == 2 && os.Args[1] == supervisor.Argument {
		os.Exit(supervisor.Main())
	}
	supervised.Store(true)
}

// Options choose an installation. An empty field comes from the environment
// variable named beside it, then from config.yaml in the home.
type Options struct {
	// Home holds the data (ONEFORM_HOME). The default is oneform under the XDG data directory.
	Home string
	// KeyFile encrypts secrets and state (ONEFORM_KEY_FILE). The default is in Home.
	KeyFile string
	// Terraform is the binary (ONEFORM_TERRAFORM). The default is tofu, else terraform, on PATH.
	Terraform string
	// Ansible is ansible-playbook or its directory (ONEFORM_ANSIBLE). The default is on PATH.
	Ansible string
}

// Engine is safe for concurrent use.
type Engine struct {
	settings settings.Settings

	mu      sync.Mutex
	manager *lifecycle.Manager
}

// Open reads the settings. The home and its key are created when first needed.
func Open(options Options) (*Engine, error) {
	s, err := settings.Load(settings.Settings{Home: options.Home, KeyFile: options.KeyFile, Terraform: options.Terraform, Ansible: options.Ansible})
	if err != nil {
		return nil, err
	}
	return &Engine{settings: s}, nil
}

// Close closes the store. No operation may be under way.
func (e *Engine) Close() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	m := e.manager
	if e.manager = nil; m == nil {
		return nil
	}
	return m.Store.Close()
}

// use opens the store if need be, and sweeps up after any process that has died since.
func (e *Engine) use(ctx context.Context) (m *lifecycle.Manager, err error) {
	e.mu.Lock()
	if e.manager == nil {
		e.manager, err = lifecycle.Open(ctx, e.settings, supervised.Load())
	}
	m = e.manager
	e.mu.Unlock()
	if err == nil {
		m.Sweep(ctx)
	}
	return m, err
}

func (e *Engine) find(ctx context.Context, ref string) (*lifecycle.Manager, int, error) {
	m, err := e.use(ctx)
	if err != nil {
		return nil, 0, err
	}
	id, err := m.Find(ctx, ref)
	return m, id, err
}
