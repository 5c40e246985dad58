package gateway

import (
	"github.com/waypost-gateway/waypost/gateway/internal/agent"
	"github.com/waypost-gateway/waypost/gateway/internal/turn"
)

type agentSettings = agent.Config

func (f *features) plugAgent() {
	f.agent = agent.New()
	f.handlers[turn.Chat] = f.agent.Chat
	f.configurers = append(f.configurers, func(s Settings) { f.agent.Configure(s.Agent) })
}
