package gateway

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/waypost-gateway/waypost/channels"
	"github.com/waypost-gateway/waypost/gateway/internal/phrase"
	"github.com/waypost-gateway/waypost/gateway/internal/turn"
	"github.com/waypost-gateway/waypost/store"
)

// standbyEvery is how often a node asks for a receiver that another has.
const standbyEvery = 2 * time.Second

// receive runs a channel's Receiver whenever this node can have its lease.
func (g *Gateway) receive(ctx context.Context, c *channel) {
	receiver, ok := c.adapter.(channels.Receiver)
	if !ok {
		return
	}
	name, token := "receive/"+c.name, store.NewToken(g.node)
	acquire := func() (ours bool, err error) {
		err = g.write(ctx, "", func(tx *store.Tx) error {
			ours = tx.Acquire(name, token, store.LeaseTime)
			return nil
		})
		return ours, err
	}
	for {
		if ours, err := acquire(); ours && err == nil {
			g.lead(ctx, c, receiver, acquire)
		}
		if !turn.Sleep(ctx, standbyEvery) {
			break
		}
	}
	_ = g.write(ctx, "", func(tx *store.Tx) error { tx.Unlock(name, token); return nil }) // or it lapses
}

// lead receives until another node has the lease. An outage of the store does
// not stop it: nobody else can take over then, and the queue may still keep messages.
func (g *Gateway) lead(ctx context.Context, c *channel, receiver channels.Receiver, renew func() (bool, error)) {
	g.log.InfoContext(ctx, "receiving", "channel", c.name)
	ctx, stop := context.WithCancel(ctx)
	var wg sync.WaitGroup
	defer wg.Wait()
	defer stop()
	c.receiving.Store(true)
	defer c.receiving.Store(false)

	wg.Go(func() { receiver.Receive(ctx, inbox{g, c}) })
	wg.Go(func() { g.publishMenu(ctx, c) })
	for turn.Sleep(ctx, renewAfter) {
		if ours, err := renew(); !ours && err == nil {
			g.log.WarnContext(ctx, "another node has taken over receiving", "channel", c.name)
			return
		}
	}
}

func (g *Gateway) publishMenu(ctx context.Context, c *channel) {
	setter, ok := c.adapter.(channels.MenuSetter)
	if !ok {
		return
	}
	p := c.profile()
	for tag, language := range map[string]phrase.Language{"": phrase.English, "zh": phrase.Chinese} {
		if err := setter.SetMenu(ctx, tag, g.features.commands.Menu(p, cmp.Or(p.Language, language))); err != nil && ctx.Err() == nil {
			g.log.WarnContext(ctx, "the menu of commands was not published", "channel", c.name, "error", err)
			return
		}
	}
}
