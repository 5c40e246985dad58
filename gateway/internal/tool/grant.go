package tool

import (
	"fmt"
	"path"
	"slices"
)

// builtIn stands for all tools that come from no MCP server.
const builtIn = "builtin"

// Patterns name tools: "builtin", an MCP server, or a tool's name, which may hold * as a wildcard.
type Patterns []string

// Match reports whether one of the patterns names t.
func (ps Patterns) Match(t *Tool) bool {
	return slices.ContainsFunc(ps, func(p string) bool {
		if p == builtIn || p == t.Server {
			return (p == builtIn) == (t.Server == "")
		}
		matches, _ := path.Match(p, t.Name)
		return matches
	})
}

// Problem says what is wrong with the patterns, if anything.
func (ps Patterns) Problem() string {
	for _, p := range ps {
		if _, err := path.Match(p, ""); err != nil || p == "" {
			return fmt.Sprintf(`has %q; write builtin, an MCP server's name, or a tool's name such as "read_*"`, p)
		}
	}
	return ""
}

// A Grant is the tools of each role. Admins also get those of users.
type Grant struct {
	Users  Patterns `yaml:"users"`
	Admins Patterns `yaml:"admins"`
}

// Check reports each key whose value cannot work.
func (g *Grant) Check(report func(key, problem string)) {
	for key, patterns := range map[string]Patterns{"users": g.Users, "admins": g.Admins} {
		if problem := patterns.Problem(); problem != "" {
			report(key, problem)
		}
	}
}

// Allows reports whether a role gets t.
func (g Grant) Allows(t *Tool, admin bool) bool {
	return g.Users.Match(t) || admin && g.Admins.Match(t)
}

// Grants is the general grant, and what channels have in its place.
type Grants struct {
	General  Grant            `yaml:",inline"`
	Channels map[string]Grant `yaml:"channels" names:"channel"`
}

// Default sets the values that hold where the configuration is silent.
func (g *Grants) Default() { g.General = Grant{Users: Patterns{builtIn}, Admins: Patterns{"*"}} }

// For returns a channel's grant. A role that it leaves out has the general one.
func (g *Grants) For(channel string) Grant {
	own := g.Channels[channel]
	if own.Users == nil {
		own.Users = g.General.Users
	}
	if own.Admins == nil {
		own.Admins = g.General.Admins
	}
	return own
}

// BeyondBuiltIn reports whether a role may get a tool of an MCP server.
func (g Grant) BeyondBuiltIn(admin bool) bool {
	other := func(p string) bool { return p != builtIn }
	return slices.ContainsFunc(g.Users, other) || admin && slices.ContainsFunc(g.Admins, other)
}
