package gateway

import "github.com/waypost-gateway/waypost/gateway/internal/localchat"

type sessionSettings struct{}

func (f *features) plugSessions() {
	f.local = localchat.New(f.host)
	f.observers = append(f.observers, f.local.Observe)
	for _, name := range []string{localchat.Web, localchat.Terminal} {
		settings := ChannelSettings{Name: name, Admins: []string{localchat.Operator}}
		f.channels = append(f.channels, Channel{Settings: settings, Adapter: f.local.Adapter(name)})
	}
}
