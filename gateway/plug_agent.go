package gateway

import (
	"github.com/waypost-gateway/waypost/gateway/internal/agent"
	"github.com/waypost-gateway/waypost/gateway/internal/turn"
)

type agentSettings = agent.Config

func (f *features) plugAgent() {
	f.agent = agent.New(f.host)
	f.handlers[turn.Chat] = f.agent.Chat
	f.commands.Add(f.agent.Commands()...)
	f.configurers = append(f.configurers, func(s Settings) { f.agent.Configure(s.Agent) })
	f.loops = append(f.loops, f.agent.Run)
}
