package gateway

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/waypost-gateway/waypost/gateway/internal/turn"
	"github.com/waypost-gateway/waypost/store"
)

const (
	pulseEvery   = 2 * time.Second
	pulseTimeout = 3 * time.Second
)

// The pulse tells other nodes that this one is alive, and so finds out whether the store takes writes.
type pulse struct {
	host  *turn.Host
	token store.Token

	alive    atomic.Int64
	writable atomic.Bool
}

func newPulse(host *turn.Host, node store.NodeID) *pulse {
	p := &pulse{host: host, token: store.NewToken(node)}
	p.writable.Store(true) // the store has only just been opened and migrated
	return p
}

func (p *pulse) nodes() int { return max(int(p.alive.Load()), 1) }

func (p *pulse) run(ctx context.Context) {
	for {
		p.beat(ctx)
		if !turn.Sleep(ctx, pulseEvery) {
			break
		}
	}
	_ = p.host.Write(ctx, "", func(tx *store.Tx) error { tx.Depart(p.token); return nil }) // or it lapses
}

func (p *pulse) beat(ctx context.Context) {
	beating, cancel := context.WithTimeout(ctx, pulseTimeout)
	defer cancel()
	_, err := p.host.Store.Write(beating, "", func(tx *store.Tx) error {
		tx.Heartbeat(p.token)
		p.alive.Store(int64(tx.Nodes()))
		return nil
	})
	if ctx.Err() != nil {
		return
	}
	switch was := p.writable.Swap(err == nil); {
	case was && err != nil:
		p.host.Log.ErrorContext(ctx, "the store takes no writes", "error", err)
	case !was && err == nil:
		p.host.Log.InfoContext(ctx, "the store takes writes again")
	}
}
