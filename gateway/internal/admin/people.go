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
	after := store.PersonID(r.URL.Query().Get("cursor"))
	people, err := store.Get(r.Context(), s.desk.Store, func(tx *store.Tx) []store.Person { return tx.People(after, limit+1) })
	page := viewPeople(people[:min(len(people), limit)])
	if len(people) > limit {
		page.NextCursor = string(people[limit-1].ID)
	}
	return page, err
}

func (s server) listPairings(r *http.Request) (api.People, error) {
	people, err := store.Get(r.Context(), s.desk.Store, (*store.Tx).Applicants)
	return viewPeople(people), err
}

func (s server) pair(r *http.Request) (api.Person, error) {
	p, err := s.desk.Pair(r.Context(), Param(r, "code"))
	return viewPerson(p), err
}

func (s server) approve(r *http.Request) (api.Person, error) {
	p, err := s.desk.Approve(r.Context(), store.PersonID(Param(r, "id")))
	return viewPerson(p), err
}

func (s server) revoke(r *http.Request) (api.Person, error) {
	p, err := s.desk.Revoke(r.Context(), store.PersonID(Param(r, "id")))
	return viewPerson(p), err
}

func viewPeople(people []store.Person) api.People {
	page := api.People{People: []api.Person{}}
	for _, p := range people {
		page.People = append(page.People, viewPerson(p))
	}
	return page
}

func viewPerson(p store.Person) api.Person {
	return api.Person{ID: string(p.ID), Name: p.Name, Standing: string(p.Standing), Code: p.Code, CodeUntil: p.CodeUntil, SeenAt: p.SeenAt}
}
