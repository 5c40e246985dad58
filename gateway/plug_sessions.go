package gateway

import (
	"github.com/waypost-gateway/waypost/gateway/internal/command"
	"github.com/waypost-gateway/waypost/gateway/internal/localchat"
)

type sessionSettings = command.Config

func (f *features) plugSessions() {
	f.configurers = append(f.configurers, f.configureCommands)

	f.local = localchat.New(f.host)
	f.observers = append(f.observers, f.local.Observe)
	f.routes = append(f.routes, f.local.Mount)
	for _, name := range []string{localchat.Web, localchat.Terminal} {
		settings := ChannelSettings{Name: name, Admins: []string{localchat.Operator}}
		f.channels = append(f.channels, Channel{Settings: settings, Adapter: f.local.Adapter(name)})
	}
}

func (f *features) configureCommands(s Settings) {
	f.commands.Configure(s.Sessions)
	for _, name := range s.Sessions.LinkChannels {
		if _, ok := f.host.Profile(name); !ok {
			f.host.Log.Warn("link_channels names a channel that is not configured", "channel", name)
		}
	}
}
