package gateway_test

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/waypost-gateway/waypost/channels"
	"github.com/waypost-gateway/waypost/gateway"
	"github.com/waypost-gateway/waypost/queue"
	"github.com/waypost-gateway/waypost/relay"
	"github.com/waypost-gateway/waypost/store"
)

const bareChat = "tg:1"

// A bare gateway has its store in the test's hands, and is its own platform, with one user.
type bare struct {
	t      *testing.T
	db     *store.Store
	queue  queue.Queue
	limits channels.Limits
	// ahead is added to the store's clock.
	ahead atomic.Int64

	mu     sync.Mutex
	inbox  channels.Inbox
	said   int
	shown  []string
	before func() error // each send
}

func newBare(t *testing.T, window channels.Window) *bare {
	return &bare{t: t, queue: queue.NewMemory(), limits: channels.Limits{Unit: channels.Bytes, MaxText: 1000, Window: window}}
}

// start returns once all that is due has happened.
func (b *bare) start(r *rig) (stop func()) {
	t, c, quiet := b.t, r.Parse(), slog.New(slog.DiscardHandler)
	db, err := store.Open(t.Context(), store.Options{Dir: c.DataDir, Now: func() time.Time { return time.Now().Add(time.Duration(b.ahead.Load())) }})
	equal(t, "opening the store", err, nil)
	client, err := relay.New(c.Providers, relay.Options{Log: quiet, Dial: r.Client().Transport.(*http.Transport).DialContext})
	equal(t, "making the relay", err, nil)
	b.db = db
	g := gateway.New(t.Context(), gateway.Options{
		Settings: c.Settings, Channels: []gateway.Channel{{Settings: c.Channels[0].ChannelSettings, Adapter: b}},
		Store: db, Queue: b.queue, Relay: client, Log: quiet, DataDir: c.DataDir, Redact: strings.Clone,
	})
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- g.Run(ctx) }()
	synctest.Wait()
	return func() {
		cancel()
		equal(t, "the end", <-ended, nil)
		client.Close()
		db.Close()
	}
}

func (b *bare) Limits() channels.Limits { return b.limits }

func (b *bare) Check(context.Context) error { return nil }

func (b *bare) Receive(ctx context.Context, in channels.Inbox) {
	b.mu.Lock()
	b.inbox = in
	b.mu.Unlock()
	<-ctx.Done()
}

func (b *bare) Send(_ context.Context, out channels.Outgoing) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.before != nil {
		if err := b.before(); err != nil {
			return err
		}
	}
	b.shown = append(b.shown, cmp.Or(out.Part.Text, "a file"))
	return nil
}

func (b *bare) beforeSend(fn func() error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.before = fn
}

func (b *bare) screen() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.shown)
}

func (b *bare) say(text string) {
	b.mu.Lock()
	b.said++
	in, id := b.inbox, strings.Repeat("m", b.said)
	b.mu.Unlock()
	equal(b.t, "accepting", in.Accept(b.t.Context(), channels.Message{Key: id, ID: id, Chat: "1", Sender: channels.Sender{ID: "1"}, Text: text}), nil)
	pass(3 * time.Second)
}

func (b *bare) write(fn func(*store.Tx, *store.Conversation)) {
	_, err := b.db.Write(b.t.Context(), bareChat, func(tx *store.Tx) error { fn(tx, tx.Conversation(bareChat)); return nil })
	equal(b.t, "writing", err, nil)
}

// post sends what answers no message.
func (b *bare) post(bodies ...channels.Part) {
	b.write(func(tx *store.Tx, c *store.Conversation) {
		for _, body := range bodies {
			tx.Post(c, store.Part{PartDetails: store.PartDetails{Kind: store.Answer, Key: body.Text, Body: body}})
		}
	})
	pass(3 * time.Second)
}

func (b *bare) lastTurn() store.Turn {
	turns, err := store.Get(b.t.Context(), b.db, func(tx *store.Tx) []store.Turn { return tx.RecentTurns(bareChat, 1) })
	equal(b.t, "reading", err, nil)
	return turns[0]
}
