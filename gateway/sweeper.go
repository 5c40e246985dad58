package gateway

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/waypost-gateway/waypost/gateway/internal/turn"
	"github.com/waypost-gateway/waypost/store"
)

const (
	sweepEvery = time.Second
	// Work that has been due for less than this is probably on its way to a worker.
	overdueAfter = 500 * time.Millisecond

	firstOffer   = 64
	largestOffer = 1 << 17
	leftoverPage = 256
)

// sweep covers a crash, a flushed queue and an outage of the queue with one loop.
// Every node runs it, and it reads only open work, by index.
func (g *Gateway) sweep(ctx context.Context) {
	for {
		g.drainLeftovers(ctx)
		for _, l := range g.lanes {
			if l.barred == nil || !l.barred(ctx) {
				g.offer(ctx, l)
			}
		}
		g.reviewTurns(ctx)
		g.health.refresh(ctx)
		for _, c := range g.channels {
			c.pacer.divide(g.pulse.nodes())
		}
		if !turn.Sleep(ctx, sweepEvery) {
			return
		}
	}
}

// drainLeftovers moves into the store what was left in inboxes while it was down. Until
// then the queue has the only copy, so it goes on for as long as that works, up to one sweep.
func (g *Gateway) drainLeftovers(ctx context.Context) {
	limit := leftoverPage
	for stop := time.Now().Add(sweepEvery); time.Now().Before(stop); {
		page, _ := g.queue.Leftovers(ctx, time.Now().Add(-overdueAfter), limit)
		full := len(page) == limit
		ours := slices.DeleteFunc(page, func(c store.ConversationID) bool { return g.channelOf(c) == nil })
		var failed atomic.Bool
		inParallel(ours, func(c store.ConversationID) {
			if !g.drainInbox(ctx, c) {
				failed.Store(true)
			}
		})
		if !full || failed.Load() {
			return
		}
		limit = max(leftoverPage, 2*(limit-len(ours))) // those of a removed channel stay, and must not fill the page
	}
}

func (g *Gateway) channelOf(c store.ConversationID) *channel { return g.channel(store.ChannelOf(c)) }

// drainInbox has no platform waiting, and so no deadline: an overloaded store would miss it every time.
func (g *Gateway) drainInbox(ctx context.Context, c store.ConversationID) (moved bool) {
	if ctx.Err() != nil {
		return false
	}
	pending, err := g.queue.Append(ctx, c)
	return err == nil && inbox{g, g.channelOf(c)}.move(ctx, c, pending) == nil
}

// offer sets alarms for a lane's oldest due work, and for ever more of it while the queue turns out to have lost most.
func (g *Gateway) offer(ctx context.Context, l *lane) {
	offered := 0
	for limit := firstOffer; limit <= largestOffer; limit *= 8 {
		dues, _ := store.Get(ctx, g.store, func(tx *store.Tx) []store.Due {
			if l.pool == g.senders {
				return tx.DueOutboxes(l.channel.name, overdueAfter, limit)
			}
			return tx.DueLines(l.name, overdueAfter, limit)
		})
		if len(dues) <= offered {
			return
		}
		alarms := alarmsFor(time.Now(), dues[offered:])
		lost, _ := g.queue.Wake(ctx, alarms...)
		g.ring(alarms[:1])
		if offered = len(dues); offered < limit || lost <= len(alarms)/2 {
			return
		}
	}
}
