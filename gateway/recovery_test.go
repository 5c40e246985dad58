package gateway_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/waypost-gateway/waypost/channels"
	"github.com/waypost-gateway/waypost/internal/node"
	"github.com/waypost-gateway/waypost/internal/testnode"
	"github.com/waypost-gateway/waypost/internal/testserver"
	"github.com/waypost-gateway/waypost/queue"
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
		b := newBare(t, channels.Window{})
		for i := range chats {
			id := fmt.Sprint(i + 1)
			body, _ := json.Marshal(channels.Message{Chat: channels.ChatID(id), Sender: channels.Sender{ID: id}, Text: "hello"})
			b.queue.Append(t.Context(), store.ConversationOf("tg", channels.ChatID(id)), queue.Entry{ID: id, Body: body})
		}
		pass(time.Second)

		r.Providers(wall)
		defer b.start(r)()
		stored, _ := store.Get(t.Context(), b.db, func(tx *store.Tx) (n int) {
			for i := range chats {
				if tx.HasTurn(store.TurnID(fmt.Sprint(i + 1))) {
					n++
				}
			}
			return n
		})
		equal(t, "turns stored before any time has passed", stored, chats)
	})
}

func TestANodeDoesNotTakeALapsedLeaseFromItself(t *testing.T) {
	testnode.Run(t, func(t *testing.T, r *rig) {
		r.Primary.Respond(slowly(4900 * time.Millisecond))
		b := newBare(t, channels.Window{})
		defer b.start(r)()
		b.say("hello")
		b.ahead.Add(int64(time.Minute)) // as if no renewal had got through for so long
		pass(time.Minute)
		equal(t, "the screen", b.screen(), []string{"You said: hello"})
		equal(t, "model calls and crashes", []int{r.ModelCalls(), b.lastTurn().Crashes}, []int{1, 0})
	})
}

func TestATurnThatWasRunningOnARemovedChannelIsStuck(t *testing.T) {
	testnode.Run(t, func(t *testing.T, r *rig) {
		r.Config["max_wait"] = "1m"
		r.Primary.Respond(slowly(time.Minute))
		n := r.Start()
		r.Telegram.Private(1).Say("hello")
		n.Await(1, "state=running")
		n.Crash()
		r.Channel["name"] = "renamed"
		n = r.Start()
		pass(3 * time.Minute)
		equal(t, "stuck for want of its channel", len(n.Turns("state=stuck&reason=no_channel")), 1)
	})
}
