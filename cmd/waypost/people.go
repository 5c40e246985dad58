package main

import (
	"cmp"
	"errors"
	"net/url"

	"github.com/spf13/cobra"

	"github.com/waypost-gateway/waypost/internal/api"
)

func (c *cli) people() *cobra.Command {
	list := &cobra.Command{Use: "list", Short: "List those who have written, with their usage", Args: cobra.NoArgs}
	return group("people", "List people, or erase a person's data", reporting(c, list, allPeople, showPeople), c.erase())
}

func allPeople(cmd *cobra.Command, admin api.Client, _ []string) (api.People, error) {
	all := api.People{People: []api.Person{}}
	for more := true; more; more = all.NextCursor != "" {
		page, err := api.Get[api.People](cmd.Context(), admin, "/people?limit=1000&cursor="+url.QueryEscape(all.NextCursor))
		if err != nil {
			return all, err
		}
		all.People, all.NextCursor = append(all.People, page.People...), page.NextCursor
	}
	return all, nil
}

func showPeople(s *sheet, list api.People) {
	s.row("PERSON", "ACCESS", "TOKENS TODAY", "IN 30 DAYS", "SEEN", "NAME")
	for _, p := range list.People {
		s.row(p.ID, cmp.Or(p.Standing, "by allow-list"), p.TokensToday, p.TokensMonth, ageOf(p.SeenAt), excerpt(p.Name, 40))
	}
}

func (c *cli) erase() *cobra.Command {
	cmd := &cobra.Command{Use: "erase CHANNEL:SENDER --yes", Short: "Erase a person's messages, sessions and files"}
	sure := cmd.Flags().Bool("yes", false, "confirm; it cannot be undone")
	cmd.Args = cobra.MatchAll(cobra.ExactArgs(1), func(*cobra.Command, []string) error {
		if !*sure {
			return errors.New("erasing cannot be undone; add --yes to do it")
		}
		return nil
	})
	return reporting(c, cmd, func(cmd *cobra.Command, admin api.Client, args []string) (api.Erased, error) {
		return api.Post[api.Erased](cmd.Context(), admin, "/people/"+url.PathEscape(args[0])+"/erase", nil)
	}, func(s *sheet, e api.Erased) { s.line("The data of %s is erased.", e.Erased) })
}
