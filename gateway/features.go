package gateway

import (
	"context"
	"net/http"

	"github.com/go-chi/chi/v5"

	"github.com/waypost-gateway/waypost/gateway/internal/agent"
	"github.com/waypost-gateway/waypost/gateway/internal/command"
	"github.com/waypost-gateway/waypost/gateway/internal/localchat"
	"github.com/waypost-gateway/waypost/gateway/internal/operate"
	"github.com/waypost-gateway/waypost/gateway/internal/turn"
	"github.com/waypost-gateway/waypost/relay"
	"github.com/waypost-gateway/waypost/store"
)

// features is where all that answers or watches turns is plugged into their life.
type features struct {
	host  *turn.Host
	desk  operate.Desk
	agent *agent.Agent

	handlers map[store.Kind]turn.Handler
	commands *command.Set
	// channels are built in, and local is what the console and the terminal talk to them through.
	channels []Channel
	local    *localchat.Hub
	// routes are mounted in the admin API.
	routes []func(chi.Router)
	// metrics is served on the admin listener.
	metrics http.Handler
	// configurers run at the start and on each reload.
	configurers []func(Settings)
	// loops run for as long as turns do.
	loops []func(context.Context)
	// observers hear of every turn that this node adds or takes to another state.
	observers []func(store.Turn)
}

func newFeatures(host *turn.Host, o Options) *features {
	host.Attempted = func(relay.Attempt) {}
	f := &features{host: host, desk: operate.Desk{Host: host}, commands: command.New()}
	f.handlers = map[store.Kind]turn.Handler{turn.Command: f.commands.Run}
	f.plugAgent()
	f.plugSessions()
	f.plugJobs()
	f.plugUpkeep(o)
	f.plugWatch(o)
	f.plugConsole()
	return f
}
