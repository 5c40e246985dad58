package main

import "github.com/spf13/cobra"

func (c *cli) commands() []*cobra.Command {
	return []*cobra.Command{c.serve(), c.check(), c.health(), c.pair(), versionCommand()}
}
