package main

import "github.com/spf13/cobra"

func (c *cli) operatorCommands() []*cobra.Command { return nil }
