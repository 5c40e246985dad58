package command

import (
	"context"
	"strings"
	"testing"

	"github.com/waypost-gateway/waypost/channels"
	"github.com/waypost-gateway/waypost/gateway/internal/phrase"
	"github.com/waypost-gateway/waypost/gateway/internal/turn"
	"github.com/waypost-gateway/waypost/relay"
	"github.com/waypost-gateway/waypost/store"
)

func jobOf(person store.PersonID, text string) *turn.Job {
	return &turn.Job{
		Profile: &turn.Profile{Name: "tg", Admins: turn.IDs{"1"}}, Conversation: new(store.Conversation),
		Turns: []store.Turn{{Person: person, Message: channels.Message{Text: text}}},
	}
}

func TestAnAdminsCommandIsHiddenFromOthers(t *testing.T) {
	s := New()
	s.Add(Command{Name: "wipe", AdminOnly: true, Run: func(context.Context, *turn.Job, string) turn.Outcome { return turn.Answer("wiped") }})
	for person, admin := range map[store.PersonID]bool{"tg:1": true, "tg:2": false, "other:1": false} {
		ran := s.Run(t.Context(), jobOf(person, "/wipe")).Reply.Text == "wiped"
		listed := strings.Contains(s.Run(t.Context(), jobOf(person, "/help")).Reply.Text, "/wipe")
		if ran != admin || listed != admin {
			t.Errorf("for %s it ran: %v, and is listed: %v", person, ran, listed)
		}
	}
	if menu := s.Menu(new(turn.Profile), phrase.English); menu[len(menu)-1].Command == "wipe" {
		t.Error("it is in the menu")
	}
}

func TestACommandThatIsRunAgainOnlyRepeatsItsReply(t *testing.T) {
	for _, text := range []string{"/stop", "/new harbour", "/resume", "/unlink"} {
		j := jobOf("tg:1", text) // it has no store to change
		j.Steps = []store.Step{{Message: relay.Message{Text: "as before"}}}
		if got := New().Run(t.Context(), j).Reply.Text; got != "as before" {
			t.Errorf("%s replies %q", text, got)
		}
	}
}
