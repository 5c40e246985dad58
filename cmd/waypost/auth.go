package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/waypost-gateway/waypost/internal/config"
	"github.com/waypost-gateway/waypost/internal/node"
	"github.com/waypost-gateway/waypost/relay"
)

func (c *cli) auth() *cobra.Command {
	return group("auth", "Manage the providers that use OAuth", &cobra.Command{
		Use: "login NAME", Short: "Sign in to a provider with a device code", Args: cobra.ExactArgs(1),
		RunE: c.configured(func(cmd *cobra.Command, cfg *config.Config, args []string) error {
			provider, err := named(cfg.Providers, func(p relay.Provider) string { return p.Name }, "provider", args[0])
			if err != nil {
				return err
			}
			db, err := node.OpenStore(cmd.Context(), cfg)
			if err != nil {
				return err
			}
			defer db.Close()
			out := cmd.OutOrStdout()
			err = relay.Login(cmd.Context(), provider, db.RelayVault(), func(url, code string) {
				fmt.Fprintf(out, "Open %s and enter the code %s\n", url, code)
			})
			record(cmd, cfg, "auth/login", provider.Name, err)
			if err == nil {
				fmt.Fprintf(out, "Signed in to %s. Requeue the turns that are stuck for auth, if there are any.\n", provider.Name)
			}
			return err
		}),
	})
}
