package main

import (
	"github.com/spf13/cobra"

	"github.com/waypost-gateway/waypost/internal/config"
	"github.com/waypost-gateway/waypost/internal/node"
	"github.com/waypost-gateway/waypost/store"
)

// record is for the commands that change something without the admin API.
func record(cmd *cobra.Command, cfg *config.Config, verb, target string, failure error) {
	action := store.ActionDetails{Via: "cli", Verb: verb, Target: target}
	node.Record(cmd.Context(), cfg, node.NewLog(cmd.ErrOrStderr(), cfg), action, failure)
}
