package cli

import (
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/oneform-go/oneform/pkg/inputs"
)

func (a *app) provisionCommand() *cobra.Command {
	cmd := group("provision", "Create, change, inspect and tear down hosts", `
oneform provision create local --name edge
oneform provision add-host edge --amount 2
oneform provision deprovision edge`)
	section(cmd, "Create and change",
		a.createCommand(), a.planCommand(), a.approveCommand(), a.updateCommand(), a.upgradeCommand(),
		a.addHostCommand(), a.delHostCommand(), a.configureCommand())
	section(cmd, "Addresses", a.addIPCommand(), a.delIPCommand(), a.leaseCommand(), a.releaseCommand())
	section(cmd, "Inspect",
		a.listCommand(), a.showCommand(), a.logsCommand(), a.inventoryCommand(), a.sshCommand(), a.driftCommand())
	section(cmd, "Recover", a.retryCommand(), a.cancelCommand(), a.stateCommand())
	section(cmd, "Tear down", a.deprovisionCommand(), a.deleteCommand())
	return cmd
}

// onProvision gives a command its one argument, a provision's number or name.
func (a *app) onProvision(cmd *cobra.Command) *cobra.Command {
	cmd.Args, cmd.ValidArgsFunction = arguments(1, 1), firstArgument(a.provisionNames)
	return cmd
}

// storedSchema reads a body's user_inputs.
func storedSchema(userInputs json.RawMessage) (inputs.Schema, error) {
	var schema inputs.Schema
	if len(userInputs) == 0 {
		return nil, nil
	}
	if err := json.Unmarshal(userInputs, &schema); err != nil {
		return nil, fmt.Errorf("read the stored inputs: %w", err)
	}
	return schema, nil
}
