// Command oneform turns a OneForm driver directory into configured hosts.
package main

import (
	"os"

	"github.com/oneform-go/oneform/pkg/cli"
	"github.com/oneform-go/oneform/pkg/oneform"
)

func main() {
	oneform.Supervise()
	os.Exit(cli.Main(os.Args[1:]))
}
