package main

import (
	"github.com/spf13/cobra"

	"github.com/waypost-gateway/waypost/internal/demo"
)

func (c *cli) demo() *cobra.Command {
	return &cobra.Command{
		Use: "demo", Short: "Run the gateway between built-in simulators, with no credentials", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return demo.Run(cmd.Context(), cmd.OutOrStdout()) },
	}
}
