package main

import "github.com/spf13/cobra"

func (c *cli) agentCommands() []*cobra.Command { return nil }
