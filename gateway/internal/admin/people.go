package admin

import (
	"net/http"

	"github.com/waypost-gateway/waypost/internal/api"
	"github.com/waypost-gateway/waypost/store"
)

func (s server) listPeople(r *http.Request) (api.People, error) {
	limit, err := PageSize(r)
	if err != nil {
		return api.People{}, err
	}
	return s.desk.People(r.Context(), r.URL.Query().Get("cursor"), limit)
}

func (s server) listPairings(r *http.Request) (api.People, error) {
	return s.desk.Applicants(r.Context())
}

func (s server) pair(r *http.Request) (api.Person, error) {
	return s.desk.Pair(r.Context(), Param(r, "code"))
}

func (s server) approve(r *http.Request) (api.Person, error) {
	return s.desk.Approve(r.Context(), store.PersonID(Param(r, "id")))
}

func (s server) revoke(r *http.Request) (api.Person, error) {
	return s.desk.Revoke(r.Context(), store.PersonID(Param(r, "id")))
}
