// Package command answers the messages that the gateway deals with itself.
package command

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/waypost-gateway/waypost/channels"
	"github.com/waypost-gateway/waypost/gateway/internal/phrase"
	"github.com/waypost-gateway/waypost/gateway/internal/turn"
	"github.com/waypost-gateway/waypost/store"
)

// A Command is something that a user can ask of the gateway with a slash.
type Command struct {
	// Name is in lower case, without the slash.
	Name string
	// Summary describes it in the menu and in /help.
	Summary phrase.Phrase
	// Usage shows the argument, as in "[here N | focus TOPIC]". It is empty for a command that takes none.
	Usage string
	// AdminOnly commands are refused to others, and left out of their /help and of the menu.
	AdminOnly bool
	// SkipsLine commands run at once, beside the conversation's other turns and without its session.
	SkipsLine bool
	// NeedsModel commands wait behind a wall.
	NeedsModel bool
	// Run gets what follows the name, trimmed.
	Run func(ctx context.Context, j *turn.Job, argument string) turn.Outcome
}

var (
	usageIs   = phrase.New("command_usage", "Usage: {usage}\n{summary}", "用法：{usage}\n{summary}")
	adminOnly = phrase.New("admin_only", "Only an admin can use /{name}.", "只有管理员可以使用 /{name}。")
)

// Misused is the outcome that [Command.Run] returns for a wrong argument. The user is shown the command's usage.
func Misused() turn.Outcome { return turn.Outcome{Event: turn.Answered, Reason: misused} }

const misused store.Reason = "misused"

func (c Command) synopsis() string { return strings.TrimSpace("/" + c.Name + " " + c.Usage) }

// A Set is the commands that a gateway knows.
type Set struct{ all []Command }

// New returns the built-in commands.
func New() *Set { return &Set{all: []Command{start}} }

// Add is for the start only.
func (s *Set) Add(commands ...Command) { s.all = append(s.all, commands...) }

// Find returns the command that answers a message, if one does.
func (s *Set) Find(m channels.Message) (Command, bool) {
	switch m.Event {
	case channels.Arrived:
		return start, true
	case channels.Unsupported:
		return unsupported, true
	default:
	}
	name, _ := parse(m.Text)
	i := slices.IndexFunc(s.all, func(c Command) bool { return c.Name == name })
	if i < 0 {
		return Command{}, false
	}
	return s.all[i], true
}

// Run is the handler of command turns.
func (s *Set) Run(ctx context.Context, j *turn.Job) turn.Outcome {
	m := j.Lead().Message
	c, ok := s.Find(m)
	if !ok {
		c = unsupported
	}
	_, argument := parse(m.Text)
	if c.AdminOnly && !j.IsAdmin() {
		return turn.Answer(j.Say(adminOnly, "name", c.Name))
	}
	o := c.Run(ctx, j, argument)
	if o.Reason == misused {
		return turn.Answer(j.Say(usageIs, "usage", c.synopsis(), "summary", j.Say(c.Summary)))
	}
	return o
}

// Menu lists the commands for a platform's menu.
func (s *Set) Menu(p *turn.Profile, l phrase.Language) []channels.MenuItem {
	var menu []channels.MenuItem
	for _, c := range s.all {
		if !c.AdminOnly {
			menu = append(menu, channels.MenuItem{Command: c.Name, Description: p.Phrases.Say(l, c.Summary)})
		}
	}
	return menu
}

// parse takes a slash or a space of either width, and a name in any case.
func parse(text string) (name, argument string) {
	text = strings.TrimSpace(text)
	rest, ok := strings.CutPrefix(text, "/")
	if !ok {
		if rest, ok = strings.CutPrefix(text, "／"); !ok {
			return "", ""
		}
	}
	if i := strings.IndexFunc(rest, unicode.IsSpace); i >= 0 {
		rest, argument = rest[:i], strings.TrimSpace(rest[i:])
	}
	return strings.ToLower(rest), argument
}
