package localchat

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/waypost-gateway/waypost/channels"
	"github.com/waypost-gateway/waypost/store"
)

const previewEvery = 200 * time.Millisecond

// An adapter is one built-in channel as the gateway sees it.
type adapter struct {
	hub    *Hub
	name   string
	markup channels.Markup

	once  sync.Once
	ready chan struct{} // closed once inbox is set
	inbox channels.Inbox
}

func newAdapter(h *Hub, name string, markup channels.Markup) *adapter {
	return &adapter{hub: h, name: name, markup: markup, ready: make(chan struct{})}
}

func (a *adapter) Limits() channels.Limits {
	return channels.Limits{Markup: a.markup, Private: channels.ChatLimits{PreviewEvery: previewEvery}}
}

func (a *adapter) Check(context.Context) error { return nil }

// Handler gets the adapter its inbox on every node. It serves nothing, since
// callbacks are public: messages come in only behind the admin token.
func (a *adapter) Handler(in channels.Inbox) http.Handler {
	a.once.Do(func() {
		a.inbox = in
		close(a.ready)
	})
	return http.NotFoundHandler()
}

func (a *adapter) accept(ctx context.Context, m channels.Message) error {
	select {
	case <-a.ready:
		return a.inbox.Accept(ctx, m)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Send has only to tidy up, because the part is in the store already.
func (a *adapter) Send(ctx context.Context, out channels.Outgoing) error {
	_ = a.change(ctx, out, func(tx *store.Tx, _ store.ConversationID) { tx.DropOldPreviews() }) // or the next send does
	return nil
}

func (a *adapter) Preview(ctx context.Context, out channels.Outgoing) (channels.PreviewID, error) {
	return "", a.change(ctx, out, func(tx *store.Tx, c store.ConversationID) {
		tx.SavePreview(c, store.Preview{Turn: store.TurnID(out.Key), Body: out.Part}) // the key of a preview is its turn's id
	})
}

func (a *adapter) change(ctx context.Context, out channels.Outgoing, fn func(*store.Tx, store.ConversationID)) error {
	c := store.ConversationOf(a.name, out.To.Chat)
	defer a.hub.ring(c)
	return a.hub.host.Write(ctx, "", func(tx *store.Tx) error { fn(tx, c); return nil })
}
