package main

import "github.com/spf13/cobra"

func (c *cli) snapshotCommands() []*cobra.Command { return nil }
