// Package agent answers a turn with a model and the conversation's history.
package agent

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/waypost-gateway/waypost/gateway/internal/phrase"
	"github.com/waypost-gateway/waypost/gateway/internal/tool"
	"github.com/waypost-gateway/waypost/gateway/internal/turn"
	"github.com/waypost-gateway/waypost/relay"
	"github.com/waypost-gateway/waypost/store"
)

var (
	blocked = phrase.New("blocked",
		"The model's content filter refused this. Please rephrase it, or start afresh with /new.",
		"这条消息被模型的内容审核拒绝了。请换个说法，或用 /new 开始新的对话。")
	truncated = phrase.New("truncated",
		"(The answer is cut off here. Ask me to go on.)",
		"（回答在此中断，可以让我继续。）")
)

// Config is the agent's part of the configuration.
type Config struct{}

// Default sets the values that hold where the configuration is silent.
func (c *Config) Default() {}

// An Agent is safe for concurrent use.
type Agent struct {
	config atomic.Pointer[Config]
	tools  []tool.Tool
}

// AddTools adds built-in tools. It is for the start only.
func (a *Agent) AddTools(tools ...tool.Tool) { a.tools = append(a.tools, tools...) }

// New returns an agent that must be configured before its first turn.
func New() *Agent { return new(Agent) }

// Configure applies to the turns that start after it.
func (a *Agent) Configure(c Config) { a.config.Store(&c) }

// Chat is the handler of chat turns.
func (a *Agent) Chat(ctx context.Context, j *turn.Job) turn.Outcome {
	in, err := readInput(ctx, j)
	if err != nil {
		return turn.OutcomeOf(err)
	}
	if in.empty() {
		return turn.Answer(in.apology)
	}
	history, err := loadHistory(ctx, j)
	if err != nil {
		return turn.OutcomeOf(err)
	}
	messages, err := withImages(ctx, j, slices.Concat(history, []relay.Message{in.message}))
	if err != nil {
		return turn.OutcomeOf(err)
	}
	response, err := j.Complete(ctx, relay.Request{System: j.Profile.Prompt, Messages: messages, OnText: j.ShowText})
	if f, ok := errors.AsType[*relay.Failure](err); ok && f.Outcome == relay.Blocked {
		o := turn.Answer(j.Say(blocked))
		o.Reason = store.Reason(f.Reason)
		return o
	} else if err != nil {
		return turn.OutcomeOf(err)
	}

	reply := turn.Reply{Markdown: response.Message.Text, Text: in.apology}
	if response.Truncated {
		reply.Markdown += "\n\n" + j.Say(truncated)
	}
	return turn.Outcome{Event: turn.Answered, Reply: reply, Commit: func(tx *store.Tx, c *store.Conversation) {
		session := j.Session
		session.Owner, c.Session = store.Owner(j.Lead().Person), session.ID
		tx.AddExchange(session, store.Exchange{Turn: j.Lead().ID, Messages: []relay.Message{in.message, response.Message}})
	}}
}

func loadHistory(ctx context.Context, j *turn.Job) (history []relay.Message, err error) {
	if j.Session.Exchanges == 0 {
		return nil, nil
	}
	exchanges, err := store.Get(ctx, j.Host.Store, func(tx *store.Tx) []store.Exchange { return tx.History(j.Session.ID, 0) })
	for _, e := range exchanges {
		history = append(history, e.Messages...)
	}
	return history, err
}
