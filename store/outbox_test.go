package store

import (
	"testing"
	"time"
)

func part(key string) Part { return Part{Turn: "a", PartDetails: PartDetails{Kind: Answer, Key: key}} }

func (f *fixture) outbox() (keys []string) {
	for _, p := range read(f, func(tx *Tx) []Part { return tx.Outbox(tx.Conversation(chat), 10) }) {
		keys = append(keys, p.Key)
	}
	return keys
}

func TestAnOutboxKeepsItsOrder(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		changes := f.write(func(tx *Tx) { tx.Post(tx.Conversation(chat), part("1"), part("2"), part("3")) })
		equal(t, "alarms", changes.Outboxes, []Due{{chat, OutboxLane("tg"), 0}})

		f.write(func(tx *Tx) {
			parts := tx.Outbox(tx.Conversation(chat), 2)
			parts[0].State, parts[1].State = Parked, Sent
			tx.SavePart(parts[0])
			tx.SavePart(parts[1])
		})
		equal(t, "pending", f.outbox(), []string{"3"})
		f.write(func(tx *Tx) { tx.Repost(tx.Parts(queued(chat, "a"))[0]) })
		equal(t, "pending after a requeue", f.outbox(), []string{"3", "1"})
	})
}

func TestAnOutboxHasALeaseOfItsOwn(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		f.add(chat, "a")
		f.write(func(tx *Tx) { tx.Post(tx.Conversation(chat), part("1")) })
		worker, _ := f.claim(chat, "n1")
		claim := func() (l Lease, ours bool) {
			l = Lease{chat, NewToken("n2")}
			f.write(func(tx *Tx) { _, ours = tx.ClaimOutbox(l) })
			return l, ours
		}
		sender, ours := claim()
		_, rival := claim()
		equal(t, "the sender and its rival", []bool{ours, rival}, []bool{true, false})

		f.write(func(tx *Tx) { tx.ReleaseOutbox(tx.Conversation(chat), tx.Now().Add(time.Minute)) })
		equal(t, "the former sender", f.fence(sender), ErrLeaseLost)
		equal(t, "the worker", f.fence(worker), nil)
		f.write(func(tx *Tx) { tx.Post(tx.Conversation(chat), part("2")) })
		if _, ours := claim(); ours {
			t.Error("a new part cut short the platform's pause")
		}
	})
}

func TestAHeldOutboxIsNotDueUntilItIsWoken(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		due := func(tx *Tx) int { return len(tx.DueOutboxes("tg", 0, 10)) }
		f.write(func(tx *Tx) {
			tx.Post(tx.Conversation(chat), part("1"))
			tx.ReleaseOutbox(tx.Conversation(chat), time.Time{})
		})
		f.advance(time.Hour)
		equal(t, "due while held", read(f, due), 0)
		f.write(func(tx *Tx) { tx.WakeOutbox(tx.Conversation(chat)) })
		equal(t, "due once woken", read(f, due), 1)
	})
}
