package oneform_test

import (
	"context"
	"fmt"
	"os"

	"github.com/oneform-go/oneform/pkg/inputs"
	"github.com/oneform-go/oneform/pkg/oneform"
)

// This provisions a real SSH host on loopback with the bundled local driver, runs
// a command there and tears it down. A program calls oneform.Supervise first in main.
func Example() {
	check := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	home, err := os.MkdirTemp("", "example-")
	check(err)
	defer func() { check(os.RemoveAll(home)) }()
	engine, err := oneform.Open(oneform.Options{Home: home})
	check(err)
	defer func() { check(engine.Close()) }()

	ctx := context.Background()
	p, err := engine.Create(ctx, oneform.CreateRequest{
		Driver: "local",
		Name:   "example",
		Inputs: oneform.Inputs{Values: []inputs.Value{inputs.Text("oneform_hosts", "1")}},
	}, oneform.Run{Events: func(event oneform.Event) {
		if event.Kind == "stage" {
			fmt.Println(event.Stage)
		}
	}})
	// A provision that failed is returned too, since it may have machines.
	if p != nil {
		defer func() {
			p, err := engine.Deprovision(ctx, p.Name, oneform.Run{})
			check(err)
			fmt.Println(p.State)
		}()
	}
	check(err)

	_, err = engine.SSH(ctx, p.Name, "", []string{"echo", "hello from the host"}, nil, os.Stdout, os.Stderr)
	check(err)
	// Output:
	// INIT
	// PLANNING
	// APPLYING
	// CONFIGURING_ONE
	// CONFIGURING_PROVISION
	// RUNNING
	// hello from the host
	// DONE
}
