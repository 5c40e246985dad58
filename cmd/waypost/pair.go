package main

import (
	"fmt"
	"io"
	"net/url"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/waypost-gateway/waypost/internal/api"
	"github.com/waypost-gateway/waypost/internal/config"
	"github.com/waypost-gateway/waypost/internal/node"
)

// operating makes a command's RunE of a function that talks to the running gateway.
func (c *cli) operating(do func(cmd *cobra.Command, admin api.Client, args []string) error) func(*cobra.Command, []string) error {
	return c.configured(func(cmd *cobra.Command, cfg *config.Config, args []string) error {
		admin, err := node.AdminOf(cfg)
		if err != nil {
			return err
		}
		return do(cmd, admin, args)
	})
}

func (c *cli) pair() *cobra.Command {
	var revoke bool
	cmd := &cobra.Command{
		Use:   "pair [CODE | CHANNEL:SENDER]",
		Short: "Let a person in, or list those who have asked",
		Args: func(cmd *cobra.Command, args []string) error {
			if revoke && (len(args) != 1 || !strings.Contains(args[0], ":")) {
				return fmt.Errorf("--revoke takes a person as CHANNEL:SENDER")
			}
			return cobra.MaximumNArgs(1)(cmd, args)
		},
		RunE: c.operating(func(cmd *cobra.Command, admin api.Client, args []string) error {
			if len(args) == 0 {
				list, err := api.Get[api.People](cmd.Context(), admin, "/pairings")
				if err != nil {
					return err
				}
				return printApplicants(cmd.OutOrStdout(), list.People)
			}
			person, err := api.Post[api.Person](cmd.Context(), admin, pairPath(args[0], revoke), nil)
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "%s %q is %s.\n", person.ID, person.Name, person.Standing)
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&revoke, "revoke", false, "shut the person out instead, and cancel their open turns")
	return cmd
}

func pairPath(who string, revoke bool) string {
	switch {
	case revoke:
		return "/people/" + url.PathEscape(who) + "/revoke"
	case strings.Contains(who, ":"):
		return "/people/" + url.PathEscape(who) + "/approve"
	}
	return "/pairings/" + url.PathEscape(who) + "/approve"
}

func printApplicants(out io.Writer, people []api.Person) error {
	if len(people) == 0 {
		_, err := fmt.Fprintln(out, "Nobody is waiting. A stranger gets a code by writing to the bot.")
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "CODE\tPERSON\tEXPIRES IN\tNAME")
	for _, p := range people {
		fmt.Fprintf(table, "%s\t%s\t%s\t%q\n", p.Code, p.ID, time.Until(p.CodeUntil).Round(time.Minute), p.Name)
	}
	return table.Flush()
}
