package main

import (
	"slices"

	"github.com/spf13/cobra"
)

func (c *cli) commands() []*cobra.Command {
	return slices.Concat(
		[]*cobra.Command{c.serve(), c.demo(), c.check(), c.doctor(), c.health(), c.relay(), c.auth(), c.login(), c.pair(), versionCommand()},
		c.agentCommands(), c.chatCommands(), c.operatorCommands(), c.snapshotCommands(), c.jobCommands(),
	)
}
