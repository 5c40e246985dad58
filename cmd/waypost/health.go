package main

import (
	"fmt"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/waypost-gateway/waypost/internal/config"
	"github.com/waypost-gateway/waypost/internal/node"
)

func (c *cli) health() *cobra.Command {
	var ofRelay bool
	cmd := &cobra.Command{
		Use: "health", Short: "Exit 0 if the running gateway is ready; for containers", Args: cobra.NoArgs,
		RunE: c.configured(func(cmd *cobra.Command, cfg *config.Config, _ []string) error {
			address := cfg.Listen
			if ofRelay {
				address = cfg.Relay.Listen
			}
			req, err := http.NewRequestWithContext(cmd.Context(), http.MethodGet, node.Origin(address)+"/readyz", nil)
			if err != nil {
				return err
			}
			direct := http.Client{Timeout: 4 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
			resp, err := direct.Do(req)
			if err != nil {
				return err
			}
			defer resp.Body.Close()
			if resp.StatusCode != http.StatusOK {
				return fmt.Errorf("%s: %s", req.URL, resp.Status)
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&ofRelay, "relay", false, "ask the standalone relay instead")
	return cmd
}
