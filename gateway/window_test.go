package gateway_test

import (
	"testing"
	"time"

	"github.com/waypost-gateway/waypost/channels"
	"github.com/waypost-gateway/waypost/gateway/internal/turn"
	"github.com/waypost-gateway/waypost/internal/testnode"
	"github.com/waypost-gateway/waypost/store"
)

func windowClosed() error { return channels.Errorf(channels.WindowClosed, "not now") }

func cancelLast(tx *store.Tx, c *store.Conversation) {
	turn.Cancel(tx, tx.RecentTurns(c.ID, 1)[0], turn.ByOperator)
}

func TestAFetchWithNothingToFetchIsAnswered(t *testing.T) {
	testnode.Run(t, func(t *testing.T, r *rig) {
		b := newBare(t, channels.Window{Allowance: 5})
		defer b.start(r)()
		b.beforeSend(windowClosed)
		b.say("hello")
		equal(t, "the state", b.lastTurn().State, store.Held)
		b.write(cancelLast)
		b.beforeSend(nil)
		b.say("continue")
		equal(t, "the screen", b.screen(), []string{"You said: continue"})
	})
}

func TestWithoutAWindowEachNewReplyTriesAClosedChatOnce(t *testing.T) {
	testnode.Run(t, func(t *testing.T, r *rig) {
		b, tries := newBare(t, channels.Window{}), 0
		defer b.start(r)()
		b.beforeSend(func() error { tries++; return windowClosed() })
		b.say("hello")
		held := b.lastTurn()
		b.post(channels.Part{Text: "one"})
		pass(10 * time.Minute)
		b.beforeSend(nil)
		equal(t, "tries", tries, 2)
		equal(t, "the state", b.lastTurn().State, store.Held)
		equal(t, "the start of its week", b.lastTurn().Since, held.Since)

		b.post(channels.Part{Text: "two"})
		equal(t, "the screen", b.screen(), []string{"You said: hello", "one", "two"})
		equal(t, "the state at last", b.lastTurn().State, store.Done)
	})
}

func TestAFileLeavesTheLastRoomToTheHint(t *testing.T) {
	testnode.Run(t, func(t *testing.T, r *rig) {
		b := newBare(t, channels.Window{Allowance: 3})
		defer b.start(r)()
		b.say("hello")
		file := channels.Part{File: &channels.File{Name: "a.txt"}}
		b.post(file, file, file)
		equal(t, "the screen", b.screen(), []string{"You said: hello", "a file", "(Send 1 for the rest.)"})
		b.say("1")
		equal(t, "the rest", b.screen()[3:], []string{"a file", "a file"})
	})
}

func TestAPartThatIsCancelledInFlightHasUsedItsRoom(t *testing.T) {
	testnode.Run(t, func(t *testing.T, r *rig) {
		b := newBare(t, channels.Window{Allowance: 2})
		defer b.start(r)()
		b.beforeSend(func() error { b.write(cancelLast); return nil })
		b.say("hello")
		b.beforeSend(nil)
		b.post(channels.Part{Text: "one"}, channels.Part{Text: "two"})
		equal(t, "the screen", b.screen(), []string{"You said: hello", "one\n\n(Send 1 for the rest.)"})
	})
}
