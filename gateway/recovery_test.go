package gateway_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/waypost-gateway/waypost/channels"
	"github.com/waypost-gateway/waypost/gateway"
	"github.com/waypost-gateway/waypost/internal/node"
	"github.com/waypost-gateway/waypost/internal/testnode"
	"github.com/waypost-gateway/waypost/internal/testserver"
	"github.com/waypost-gateway/waypost/queue"
	"github.com/waypost-gateway/waypost/relay"
	"github.com/waypost-gateway/waypost/store"
)

func TestANodeOutlivesAFailureOfItsFirstWrite(t *testing.T) {
	t.Parallel()
	r, url := testnode.New(t), testserver.Database(t)
	r.Config["database_url"], r.Config["redis_url"] = url, testserver.Redis(t).URL
	db, err := node.OpenStore(t.Context(), r.Parse())
	if err != nil {
		t.Fatal(err)
	}
	db.Close()
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), `CREATE SEQUENCE tries;
		CREATE FUNCTION fail_once() RETURNS trigger LANGUAGE plpgsql AS
			$$ BEGIN IF nextval('tries') = 1 THEN RAISE deadlock_detected; END IF; RETURN NULL; END $$;
		CREATE TRIGGER fail_once BEFORE UPDATE ON conversations EXECUTE FUNCTION fail_once()`)
	equal(t, "setting the trap", err, nil)

	n := r.Start()
	equal(t, "the answer", r.Ask(r.Telegram.Private(1), "one"), "You said: one")
	equal(t, "the takeover was given up", strings.Contains(n.Log(), "left to lapse"), false)
}

func TestOneSweepStoresAllThatOnlyTheQueueHolds(t *testing.T) {
	testnode.Run(t, func(t *testing.T, r *rig) {
		const chats = 600
		q := queue.NewMemory()
		for i := range chats {
			id := fmt.Sprint(i + 1)
			body, _ := json.Marshal(channels.Message{Chat: channels.ChatID(id), Sender: channels.Sender{ID: id}, Text: "hello"})
			q.Append(t.Context(), store.ConversationOf("tg", channels.ChatID(id)), queue.Entry{ID: id, Body: body})
		}
		pass(time.Second)

		r.Providers(wall)
		c, quiet, dial := r.Parse(), slog.New(slog.DiscardHandler), r.Client().Transport.(*http.Transport).DialContext
		db, _ := node.OpenStore(t.Context(), c)
		defer db.Close()
		adapter, _ := c.Channels[0].Open(db.ChannelVault("tg"), quiet, dial)
		client, _ := relay.New(c.Providers, relay.Options{Log: quiet, Dial: dial})
		defer client.Close()
		g := gateway.New(t.Context(), gateway.Options{
			Settings: c.Settings, Channels: []gateway.Channel{{Settings: c.Channels[0].ChannelSettings, Adapter: adapter}},
			Store: db, Queue: q, Relay: client, Log: quiet, DataDir: c.DataDir, Redact: strings.Clone,
		})
		ctx, stop := context.WithCancel(t.Context())
		ended := make(chan error)
		go func() { ended <- g.Run(ctx) }()
		synctest.Wait()

		stored, _ := store.Get(ctx, db, func(tx *store.Tx) (n int) {
			for i := range chats {
				if tx.HasTurn(store.TurnID(fmt.Sprint(i + 1))) {
					n++
				}
			}
			return n
		})
		equal(t, "turns stored before any time has passed", stored, chats)
		stop()
		equal(t, "the end", <-ended, nil)
	})
}
