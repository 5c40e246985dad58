package admin

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"

	"github.com/waypost-gateway/waypost/gateway/internal/operate"
	"github.com/waypost-gateway/waypost/internal/api"
	"github.com/waypost-gateway/waypost/store"
)

func filterOf(s api.Selection) (store.TurnFilter, error) {
	f := store.TurnFilter{
		State: store.State(s.State), Reason: store.Reason(s.Reason),
		Channel: s.Channel, Conversation: store.ConversationID(s.Conversation),
	}
	if f.State != "" && !slices.Contains(store.States(), f.State) {
		return f, operate.Refuse(operate.Invalid, "there is no state %q; the states are %v", s.State, store.States())
	}
	return f, nil
}

func (s server) listTurns(r *http.Request) (api.TurnPage, error) {
	page, q := api.TurnPage{Turns: []api.Turn{}}, r.URL.Query()
	f, err := filterOf(api.Selection{State: q.Get("state"), Reason: q.Get("reason"), Channel: q.Get("channel"), Conversation: q.Get("conversation")})
	if err != nil {
		return page, err
	}
	if f.Before, err = strconv.ParseInt(cmp.Or(q.Get("cursor"), "0"), 10, 64); err != nil {
		return page, operate.Refuse(operate.Invalid, "cursor must be the next_cursor of an earlier page")
	}
	limit, err := PageSize(r)
	if err != nil {
		return page, err
	}
	turns, err := store.Get(r.Context(), s.desk.Store, func(tx *store.Tx) []store.Turn { return tx.NewestTurns(f, limit+1) })
	if len(turns) > limit {
		turns = turns[:limit]
		page.NextCursor = strconv.FormatInt(turns[limit-1].Seq, 10)
	}
	for _, t := range turns {
		page.Turns = append(page.Turns, operate.Summary(t))
	}
	return page, err
}

func turnID(r *http.Request) store.TurnID { return store.TurnID(Param(r, "id")) }

func (s server) showTurn(r *http.Request) (api.Turn, error) {
	return s.desk.Turn(r.Context(), turnID(r))
}

func (s server) requeue(r *http.Request) (api.Turn, error) {
	force, err := strconv.ParseBool(cmp.Or(r.URL.Query().Get("force"), "false"))
	if err != nil {
		return api.Turn{}, operate.Refuse(operate.Invalid, "force must be true or false")
	}
	if err := s.desk.Requeue(r.Context(), turnID(r), force); err != nil {
		return api.Turn{}, err
	}
	return s.showTurn(r)
}

func (s server) cancel(r *http.Request) (api.Turn, error) {
	if err := s.desk.Cancel(r.Context(), turnID(r)); err != nil {
		return api.Turn{}, err
	}
	return s.showTurn(r)
}

func selection(r *http.Request) (_ store.TurnFilter, dryRun bool, _ error) {
	s, err := Body[api.Selection](r)
	if err != nil {
		return store.TurnFilter{}, false, err
	}
	s.State = cmp.Or(s.State, string(store.Stuck))
	f, err := filterOf(s)
	return f, s.DryRun, err
}

func (s server) requeueAll(r *http.Request) (result api.Requeued, _ error) {
	f, dryRun, err := selection(r)
	if err == nil {
		result.Requeued, err = s.desk.RequeueAll(r.Context(), f, dryRun)
	}
	return result, err
}

func (s server) cancelAll(r *http.Request) (result api.Cancelled, _ error) {
	f, dryRun, err := selection(r)
	if err == nil {
		result.Cancelled, err = s.desk.CancelAll(r.Context(), f, dryRun)
	}
	return result, err
}
