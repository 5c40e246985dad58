package main

import (
	"github.com/spf13/cobra"

	"github.com/waypost-gateway/waypost/internal/demo"
)

func (c *cli) demo() *cobra.Command {
	var exit bool
	cmd := &cobra.Command{
		Use: "demo", Short: "Run the gateway between built-in simulators, with no credentials", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return demo.Run(cmd.Context(), cmd.OutOrStdout(), !exit) },
	}
	cmd.Flags().BoolVar(&exit, "exit", false, "exit after the story, instead of serving the console")
	return cmd
}
