package store

import (
	"slices"
	"testing"
	"time"
)

func TestALinkSetsTheOwnerAndItsCodeExpires(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		f.write(func(tx *Tx) {
			tx.SaveLink(Link{Person: "tg:1", Code: "CODE", CodeUntil: tx.Now().Add(time.Minute)})
			tx.SaveLink(Link{Person: "oa:2", Owner: "tg:1", CodeUntil: tx.Now().Add(time.Minute)})
			tx.StartSession(tx.Conversation("oa:2"), "oa:2", "errands")
			tx.StartSession(tx.Conversation("oa:3"), "oa:3", "errands")
			tx.MoveSessions("oa:2", "tg:1")
		})
		offers := func(code string) bool {
			return read(f, func(tx *Tx) bool { _, ok := tx.LinkOffering(code); return ok })
		}
		if !offers("CODE") || offers("") {
			t.Errorf("the code is found: %v; no code is found: %v", offers("CODE"), offers(""))
		}
		if f.advance(time.Minute); offers("CODE") {
			t.Error("the code outlasts its time")
		}
		f.write(func(tx *Tx) {
			owner, links, using := tx.OwnerOf(tx.Conversation("oa:2"), "oa:2"), tx.LinksTo("tg:1"), tx.ConversationsUsing("tg:1")
			if owner != "tg:1" || len(links) != 1 || !slices.Equal(using, []ConversationID{"oa:2"}) {
				t.Errorf("the owner is %q, with the links %v and the conversations %q", owner, links, using)
			}
		})
	})
}
