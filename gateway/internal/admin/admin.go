// Package admin is the operators' HTTP API.
package admin

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strings"

	"github.com/go-chi/chi/v5"

	"github.com/waypost-gateway/waypost/gateway/internal/operate"
	"github.com/waypost-gateway/waypost/internal/api"
)

type server struct{ desk operate.Desk }

// Handler serves the API to those who have the token. Mounts add routes under its prefix.
func Handler(desk operate.Desk, token string, mounts ...func(chi.Router)) http.Handler {
	s := server{desk}
	r := chi.NewRouter()
	r.NotFound(func(w http.ResponseWriter, _ *http.Request) {
		writeProblem(w, http.StatusNotFound, "there is no such route")
	})
	r.MethodNotAllowed(func(w http.ResponseWriter, r *http.Request) {
		writeProblem(w, http.StatusMethodNotAllowed, "this route does not take "+r.Method)
	})
	r.Route(api.Prefix, func(r chi.Router) {
		r.Use(requireToken(token))
		r.Get("/openapi.json", JSON(serveDocument))
		r.Get("/turns", JSON(s.listTurns))
		r.Post("/turns/requeue", JSON(s.requeueAll))
		r.Post("/turns/cancel", JSON(s.cancelAll))
		r.Get("/turns/{id}", JSON(s.showTurn))
		r.Post("/turns/{id}/requeue", JSON(s.requeue))
		r.Post("/turns/{id}/cancel", JSON(s.cancel))

		r.Get("/people", JSON(s.listPeople))
		r.Post("/people/{id}/approve", JSON(s.approve))
		r.Post("/people/{id}/revoke", JSON(s.revoke))
		r.Get("/pairings", JSON(s.listPairings))
		r.Post("/pairings/{code}/approve", JSON(s.pair))
		for _, mount := range mounts {
			mount(r)
		}
	})
	return r
}

func requireToken(token string) func(http.Handler) http.Handler {
	want := sha256.Sum256([]byte(token))
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
			got := sha256.Sum256([]byte(strings.TrimSpace(given)))
			if !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare(got[:], want[:]) != 1 {
				w.Header().Set("WWW-Authenticate", "Bearer")
				writeProblem(w, http.StatusUnauthorized, "send the admin token as Authorization: Bearer TOKEN")
				return
			}
			next.ServeHTTP(w, r)
		})
	}
}
