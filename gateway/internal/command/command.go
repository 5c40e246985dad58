// Package command answers the messages that the gateway deals with itself.
package command

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/waypost-gateway/waypost/channels"
	"github.com/waypost-gateway/waypost/gateway/internal/phrase"
	"github.com/waypost-gateway/waypost/gateway/internal/turn"
	"github.com/waypost-gateway/waypost/relay"
	"github.com/waypost-gateway/waypost/store"
)

var (
	usageIs   = phrase.New("command_usage", "Usage: {usage}\n{summary}", "用法：{usage}\n{summary}")
	adminOnly = phrase.New("admin_only", "Only an admin can use /{name}.", "只有管理员可以使用 /{name}。")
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

func (c Command) synopsis() string { return strings.TrimSpace("/" + c.Name + " " + c.Usage) }

func (c Command) usage(j *turn.Job) turn.Outcome {
	return turn.Answer(j.Say(usageIs, "usage", c.synopsis(), "summary", j.Say(c.Summary)))
}

// Misused is the outcome that [Command.Run] returns for a wrong argument. The user is shown the command's usage.
func Misused() turn.Outcome { return turn.Outcome{Event: turn.Answered, Reason: misused} }

const misused store.Reason = "misused"

// A Set is the commands that a gateway knows.
type Set struct {
	all        []Command
	background []Background
	config     atomic.Pointer[Config]
}

// Background is work that a chat has started, and that runs outside its line.
type Background interface {
	// Stop cancels the chat's work that began before the /stop turn, and returns how much
	// that was. It must leave alone what was started by a person for whom may is false.
	Stop(tx *store.Tx, stop store.Turn, may func(store.PersonID) bool) int
	// Status returns lines for /status, in the user's language. Tx is for reading.
	Status(tx *store.Tx, j *turn.Job) []string
}

// New returns the built-in commands.
func New() *Set {
	s := new(Set)
	s.Configure(Config{})
	s.Add(s.help(), start, s.status(), s.stop(), newSession, reset, title, sessions, resume, model, usage, s.link(), unlink)
	return s
}

// Add is for the start only.
func (s *Set) Add(commands ...Command) { s.all = append(s.all, commands...) }

// Cover extends /stop and /status to more work. It is for the start only.
func (s *Set) Cover(b Background) { s.background = append(s.background, b) }

// Configure applies to the commands that run after it.
func (s *Set) Configure(c Config) { s.config.Store(&c) }

// Find returns the command that answers a message, if one does.
func (s *Set) Find(m channels.Message) (Command, bool) {
	switch m.Event {
	case channels.Arrived:
		return start, true
	case channels.Unsupported:
		return unsupported, true
	default:
	}
	name, argument := parse(m.Text)
	if name == "" {
		return Command{}, false
	}
	if c, ok := s.named(name); ok {
		return c, true
	}
	// With more to it, it is a sentence that begins with a path.
	return unknown, argument == "" && m.Context == "" && len(m.Attachments) == 0
}

func (s *Set) named(name string) (Command, bool) {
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
		c = unknown // another version of the gateway took it in
	}
	if c.AdminOnly && !j.IsAdmin() {
		return turn.Answer(j.Say(adminOnly, "name", c.Name))
	}
	_, argument := parse(m.Text)
	o := c.Run(ctx, j, argument)
	if o.Reason == misused {
		return c.usage(j)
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

// look answers with a text that is made from one view of the store.
func look(ctx context.Context, j *turn.Job, read func(*store.Tx) string) turn.Outcome {
	text, err := turn.Get(ctx, j, read)
	if err != nil {
		return turn.OutcomeOf(err)
	}
	return turn.Answer(text)
}

// once makes a change and answers with the text that it returns. The two are
// recorded together, so a turn that is run again only repeats the text.
func once(ctx context.Context, j *turn.Job, change func(*store.Tx, *store.Conversation) string) turn.Outcome {
	if len(j.Steps) > 0 {
		return turn.Answer(j.Steps[0].Message.Text)
	}
	step, err := j.Record(ctx, func(tx *store.Tx, c *store.Conversation) store.Step {
		return store.Step{Message: relay.Message{Role: relay.Assistant, Text: change(tx, c)}}
	})
	if err != nil {
		return turn.OutcomeOf(err)
	}
	return turn.Answer(step.Message.Text)
}

func lines(all ...string) string { return strings.Join(all, "\n") }
