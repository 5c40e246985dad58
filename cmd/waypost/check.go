package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/waypost-gateway/waypost/internal/config"
	"github.com/waypost-gateway/waypost/internal/node"
)

func (c *cli) check() *cobra.Command {
	return &cobra.Command{
		Use: "check", Short: "Validate the configuration and print it as it takes effect, secrets hidden", Args: cobra.NoArgs,
		RunE: c.configured(func(cmd *cobra.Command, cfg *config.Config, _ []string) error {
			if err := cfg.RequireProvider(); err != nil {
				return err
			}
			for _, warning := range node.Warnings(cfg) {
				fmt.Fprintln(cmd.ErrOrStderr(), "warning:", warning)
			}
			_, err := cmd.OutOrStdout().Write(cfg.Redacted())
			return err
		}),
	}
}
