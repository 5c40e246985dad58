package turn

import (
	"testing"

	"github.com/waypost-gateway/waypost/channels"
	"github.com/waypost-gateway/waypost/store"
)

// onLine runs a test in one write, on a line of two turns.
func onLine(t *testing.T, test func(*store.Tx, []store.Turn)) {
	t.Helper()
	const chat = "tg:1"
	db, err := store.Open(t.Context(), store.Options{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	_, err = db.Write(t.Context(), chat, func(tx *store.Tx) error {
		Add(tx, store.Turn{ID: "a", Conversation: chat})
		Add(tx, store.Turn{ID: "b", Conversation: chat})
		test(tx, tx.Line(tx.Conversation(chat), MaxBurst))
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestAFragmentThatJoinedLateIsStuckWithItsLead(t *testing.T) {
	for _, event := range []Event{Failed, Crashed} {
		onLine(t, func(tx *store.Tx, set []store.Turn) {
			set[0].Failures, set[0].Crashes = maxFailures-1, maxCrashes-1
			for _, member := range Apply(tx, set, Outcome{Event: event}) {
				if member.State != store.Stuck {
					t.Errorf("after event %d, turn %s is %s", event, member.ID, member.State)
				}
			}
		})
	}
}

func TestANoticeThatARequeueWithdrewIsToldTheNextTime(t *testing.T) {
	onLine(t, func(tx *store.Tx, line []store.Turn) {
		p := &Profile{Limits: channels.Limits{Unit: channels.Bytes, MaxText: 1000}}
		park := func() {
			lead, _ := tx.Turn(line[0].ID)
			p.TellStuck(tx, Halt(tx, tx.Set(lead), Outcome{Event: Parked}))
		}
		park()
		lead, _ := tx.Turn(line[0].ID)
		Requeue(tx, lead)
		park()
		if pending := tx.Outbox(tx.Conversation(lead.Conversation), 10); len(pending) != 1 {
			t.Errorf("%d notices are on their way, want 1", len(pending))
		}
	})
}
