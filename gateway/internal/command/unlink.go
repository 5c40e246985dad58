package command

import (
	"context"
	"slices"

	"github.com/waypost-gateway/waypost/gateway/internal/phrase"
	"github.com/waypost-gateway/waypost/gateway/internal/turn"
	"github.com/waypost-gateway/waypost/store"
)

var (
	unlink = Command{Name: "unlink", Run: runUnlink,
		Summary: phrase.New("help_unlink", "Stop sharing with your other accounts", "解除与其他账号的关联")}

	notLinked = phrase.New("not_linked", "This account is not linked with another.", "此账号没有关联其他账号。")
	unlinked  = phrase.New("unlinked",
		"This account is no longer linked, and starts afresh. The sessions and files stay with {person}.",
		"此账号已解除关联，将从头开始。会话和文件保留在 {person}。")
	unlinkedOthers = phrase.New("unlinked_others",
		"Your other accounts are no longer linked. The sessions and files stay with this one.",
		"已解除与其他账号的关联。会话和文件保留在此账号。")
)

// runUnlink leaves everything with the identity that gave the first code,
// so that somebody who has stolen a code cannot make off with it all.
func runUnlink(ctx context.Context, j *turn.Job, argument string) turn.Outcome {
	switch {
	case argument != "":
		return Misused()
	case j.Conversation.Group != "":
		return turn.Answer(j.Say(onlyPrivate))
	}
	return once(ctx, j, func(tx *store.Tx, c *store.Conversation) string {
		l := tx.Link(j.Lead().Person)
		if l.Owner != "" {
			detach(tx, c, l.Owner, l)
			return j.Say(unlinked, "person", string(l.Owner))
		}
		others := tx.LinksTo(ownerOf(l))
		if len(others) == 0 {
			return j.Say(notLinked)
		}
		l.Code = ""
		tx.SaveLink(l)
		detach(tx, c, ownerOf(l), others...)
		for _, other := range others {
			notify(tx, j, other, unlinked, l.Person)
		}
		return j.Say(unlinkedOthers)
	})
}

// detach ends people's links to an owner, and takes the owner's sessions out of their chats. Here is the chat of the /unlink.
func detach(tx *store.Tx, here *store.Conversation, owner store.Owner, links ...store.Link) {
	var leaving []store.PersonID
	for _, l := range links {
		l.Owner, l.Code = "", ""
		tx.SaveLink(l)
		leaving = append(leaving, l.Person)
		// A turn that is under way has the owner's session and files in hand.
		for _, seen := range tx.OldestTurns(store.TurnFilter{Person: l.Person, State: store.Running}, lineReach) {
			if t, _ := tx.Turn(seen.ID); t.State == store.Running && t.Conversation != here.ID && tx.Conversation(store.Home(t.Conversation)).Group == "" {
				turn.Requeue(tx, t)
			}
		}
	}
	for _, id := range tx.ConversationsUsing(owner) {
		if c := tx.Conversation(id); !keepsSession(tx, c, leaving) {
			c.Session = ""
		}
	}
}

// keepsSession reports whether a private chat is known to belong to none of those who are leaving.
func keepsSession(tx *store.Tx, c *store.Conversation, leaving []store.PersonID) bool {
	onChannel := func(p store.PersonID) bool { channel, _ := p.Split(); return channel == c.Channel }
	if !slices.ContainsFunc(leaving, onChannel) {
		return true
	}
	last := tx.RecentTurns(c.ID, 1)
	return len(last) > 0 && !turn.Unattended(last[0]) && !slices.Contains(leaving, last[0].Person)
}
