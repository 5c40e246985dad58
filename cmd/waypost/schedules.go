package main

import "github.com/spf13/cobra"

func (c *cli) jobCommands() []*cobra.Command { return nil }
