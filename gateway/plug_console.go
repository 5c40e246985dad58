package gateway

import (
	"context"
	"net/http"

	"github.com/go-chi/chi/v5"

	"github.com/waypost-gateway/waypost/gateway/internal/admin"
	"github.com/waypost-gateway/waypost/gateway/internal/console"
	"github.com/waypost-gateway/waypost/gateway/internal/operate"
	"github.com/waypost-gateway/waypost/internal/api"
)

func (f *features) plugConsole() {
	meter := new(operate.Meter)
	f.desk.Logins = new(operate.Logins)
	for _, c := range f.channels {
		f.desk.BuiltIn = append(f.desk.BuiltIn, c.Settings.Name)
	}
	f.observers = append(f.observers, meter.Observe)
	f.loops = append(f.loops, f.desk.Logins.Run, func(ctx context.Context) { meter.Run(ctx, f.host) })
}

// AdminHandler serves the admin API, the metrics and the console to those who have the token.
func (g *Gateway) AdminHandler(token string) http.Handler {
	f, guard := g.features, admin.NewGuard(token)
	r := chi.NewRouter()
	r.Mount(api.Prefix, admin.Handler(f.desk, guard, f.routes...))
	r.Method(http.MethodGet, "/metrics", guard.Bearer(f.metrics))
	r.Mount("/", console.Handler(f.desk, f.local, guard))
	return r
}
