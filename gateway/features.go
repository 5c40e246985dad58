package gateway

import (
	"context"

	"github.com/waypost-gateway/waypost/gateway/internal/agent"
	"github.com/waypost-gateway/waypost/gateway/internal/command"
	"github.com/waypost-gateway/waypost/gateway/internal/turn"
	"github.com/waypost-gateway/waypost/relay"
	"github.com/waypost-gateway/waypost/store"
)

// features is where all that answers or watches turns is plugged into their life.
type features struct {
	agent    *agent.Agent
	commands *command.Set
	handlers map[store.Kind]turn.Handler
}

func newFeatures(host *turn.Host) *features {
	f := &features{agent: agent.New(), commands: command.New()}
	host.Attempted = func(relay.Attempt) {}
	f.handlers = map[store.Kind]turn.Handler{
		turn.Chat:    f.agent.Chat,
		turn.Command: f.commands.Run,
	}
	return f
}

func (f *features) configure(s Settings) {
	f.agent.Configure(s.Agent)
}

// run keeps the features' own loops going until ctx ends, and what turns need until working does.
func (f *features) run(ctx, working context.Context) {}

// observe hears of every turn that this node adds or takes to another state.
func (f *features) observe(t store.Turn) {}
