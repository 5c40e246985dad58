package gateway

import (
	"net/http"

	"github.com/waypost-gateway/waypost/gateway/internal/alert"
	"github.com/waypost-gateway/waypost/gateway/internal/metrics"
)

type watchSettings struct {
	Alerts alert.Config `yaml:"alerts"`
}

func (f *features) plugWatch(o Options) {
	m := metrics.New(f.host, o.Queue, o.DataDir)
	f.metrics, f.host.Attempted = m.Handler(), m.Attempted
	f.observers = append(f.observers, m.Observe)

	watcher := alert.NewWatcher(f.host, o.Node, m.Read, http.DefaultTransport)
	f.configurers = append(f.configurers, func(s Settings) { watcher.Configure(s.Watch.Alerts) })
	f.loops = append(f.loops, watcher.Run)
}
