package gateway

import (
	"github.com/waypost-gateway/waypost/gateway/internal/command"
	"github.com/waypost-gateway/waypost/gateway/internal/localchat"
)

type sessionSettings = command.Config

func (f *features) plugSessions() {
	f.configurers = append(f.configurers, func(s Settings) { f.commands.Configure(s.Sessions) })

	f.local = localchat.New(f.host)
	f.observers = append(f.observers, f.local.Observe)
	f.routes = append(f.routes, f.local.Mount)
	for _, name := range []string{localchat.Web, localchat.Terminal} {
		settings := ChannelSettings{Name: name, Admins: []string{localchat.Operator}}
		f.channels = append(f.channels, Channel{Settings: settings, Adapter: f.local.Adapter(name)})
	}
}
