package gateway

import (
	"net/http"

	"github.com/waypost-gateway/waypost/gateway/internal/admin"
)

func (f *features) plugConsole() {}

// AdminHandler serves the admin API to those who have the token.
func (g *Gateway) AdminHandler(token string) http.Handler {
	return admin.Handler(g.features.desk, token, g.features.routes...)
}
