package console

import (
	"context"
	"slices"

	"github.com/waypost-gateway/waypost/gateway/internal/admin"
	"github.com/waypost-gateway/waypost/gateway/internal/operate"
	"github.com/waypost-gateway/waypost/internal/api"
	"github.com/waypost-gateway/waypost/store"
)

func (c *console) turns() {
	c.tab(tab{"/turns", say("Turns", "消息"), "M9 6h11M9 12h11M9 18h11M4 6h.5M4 12h.5M4 18h.5"}, "turns", loadTurns)
	c.page("/turns/{id}", "turn", loadTurn)
	c.action("/turns/requeue", inBulk(c.desk.RequeueAll, say("Turns requeued: %d.", "已重新排队 %d 条消息。")))
	c.action("/turns/cancel", inBulk(c.desk.CancelAll, say("Turns cancelled: %d.", "已取消 %d 条消息。")))
	c.action("/turns/{id}/requeue", func(v *visit) (string, error) {
		return v.T("Requeued.", "已重新排队。"), v.Requeue(v.ctx(), store.TurnID(v.param("id")), v.Query.Get("force") == "true")
	})
	c.action("/turns/{id}/cancel", func(v *visit) (string, error) {
		return v.T("Cancelled.", "已取消。"), v.Cancel(v.ctx(), store.TurnID(v.param("id")))
	})
}

type turnList struct {
	api.TurnPage
	Filter api.Selection
	// Reasons are those that open turns have now.
	Reasons []string
	// Matching counts the turns that "all" stands for, where the filter allows that.
	Matching int
	Open     bool
}

func loadTurns(v *visit) (_ any, err error) {
	list, text := turnList{Filter: admin.Selection(v.Query)}, v.Query.Get("q")
	f := list.Filter
	if list.TurnPage, err = v.Turns(v.ctx(), operate.Query{Selection: f, Text: text, Cursor: v.Query.Get("cursor"), Limit: pageSize}); err != nil {
		return nil, err
	}
	list.Open = slices.ContainsFunc(list.Turns, func(t api.Turn) bool { return !store.State(t.State).Final() })
	list.Reasons = []string{f.Reason}
	for _, t := range v.Status.Open {
		list.Reasons = append(list.Reasons, t.Reason)
		if text+f.Conversation+f.Person == "" && t.State == f.State &&
			(f.Reason == "" || f.Reason == t.Reason) && (f.Channel == "" || f.Channel == t.Channel) {
			list.Matching += t.Turns
		}
	}
	slices.Sort(list.Reasons)
	list.Reasons = slices.DeleteFunc(slices.Compact(list.Reasons), func(r string) bool { return r == "" })
	return list, nil
}

// inBulk acts on the filter in the query if there is one, and else on the turns that are ticked.
func inBulk(act func(context.Context, api.Selection) (int, error), done words) func(*visit) (string, error) {
	return func(v *visit) (string, error) {
		selection := admin.Selection(v.Query)
		if selection.State == "" {
			selection.IDs = append([]string{}, v.r.PostForm["id"]...)
		}
		n, err := act(v.ctx(), selection)
		return done.Format(v.Language, n), err
	}
}
