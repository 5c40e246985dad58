package gateway

import (
	"context"
	"sync"
	"time"

	"github.com/waypost-gateway/waypost/channels"
	"github.com/waypost-gateway/waypost/gateway/internal/turn"
	"github.com/waypost-gateway/waypost/store"
)

// health keeps the channels' ailments in the store, where every node can show them, and writes only changes.
type health struct {
	host *turn.Host

	mu    sync.Mutex
	known map[organ]store.Ailment
}

type organ struct {
	channel   string
	direction store.Direction
}

func newHealth(host *turn.Host) *health {
	return &health{host: host, known: map[organ]store.Ailment{}}
}

// report notes how the last call in one direction went.
func (h *health) report(ctx context.Context, channel string, d store.Direction, err error) {
	a := store.Ailment{Channel: channel, Direction: d}
	if err != nil {
		e := channels.AsError(err)
		a.Kind, a.Detail, a.Fix = e.Kind, h.host.Redact(e.Detail), e.For(channel).Fix
	}
	a, changed := h.swap(a)
	if !changed {
		return
	}
	if err == nil {
		h.host.Log.InfoContext(ctx, "channel works again", "channel", channel, "direction", d)
	} else {
		h.host.Log.WarnContext(ctx, "channel is failing", "channel", channel, "direction", d, "detail", a.Detail, "fix", a.Fix)
	}
	// If this fails, the next refresh brings back the old state, and the next report tries again.
	_ = h.host.Write(ctx, "", func(tx *store.Tx) error {
		if err == nil {
			tx.Cure(channel, d)
		} else {
			tx.SaveAilment(a)
		}
		return nil
	})
}

func (h *health) swap(a store.Ailment) (_ store.Ailment, changed bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	key := organ{a.Channel, a.Direction}
	old, ailing := h.known[key]
	if a.Kind == old.Kind && a.Fix == old.Fix {
		return a, false
	}
	if a.Since = old.Since; !ailing {
		a.Since = time.Now()
	}
	if h.known[key] = a; a.Kind == "" {
		delete(h.known, key)
	}
	return a, true
}

// refresh learns what other nodes have reported.
func (h *health) refresh(ctx context.Context) {
	ailments, err := store.Get(ctx, h.host.Store, (*store.Tx).Ailments)
	if err != nil {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	clear(h.known)
	for _, a := range ailments {
		h.known[organ{a.Channel, a.Direction}] = a
	}
}
