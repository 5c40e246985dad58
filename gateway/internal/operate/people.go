package operate

import (
	"context"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/width"

	"github.com/waypost-gateway/waypost/gateway/internal/phrase"
	"github.com/waypost-gateway/waypost/gateway/internal/turn"
	"github.com/waypost-gateway/waypost/store"
)

var approved = phrase.New("approved",
	"You have access now. Please send your message again.",
	"你已获得使用权限，请重新发送消息。")

// Pair approves the person who was given a pairing code.
func (d Desk) Pair(ctx context.Context, code string) (store.Person, error) {
	code = strings.NewReplacer(" ", "", "-", "").Replace(strings.ToUpper(width.Fold.String(strings.TrimSpace(code))))
	applicants, err := store.Get(ctx, d.Store, (*store.Tx).Applicants)
	if err != nil {
		return store.Person{}, err
	}
	i := slices.IndexFunc(applicants, func(p store.Person) bool { return p.Code == code })
	if i < 0 {
		return store.Person{}, Refuse(NotFound, "nobody has the pairing code %q; codes last an hour", code)
	}
	return d.Approve(ctx, applicants[i].ID)
}

// Approve lets a person talk to their channel, and tells them if they had asked.
func (d Desk) Approve(ctx context.Context, id store.PersonID) (store.Person, error) {
	return d.decide(ctx, id, store.Approved)
}

// Revoke shuts a person out on every node, whatever the allow-lists say, and cancels their open turns.
func (d Desk) Revoke(ctx context.Context, id store.PersonID) (store.Person, error) {
	p, err := d.decide(ctx, id, store.Revoked)
	if err == nil {
		_, err = d.cancelAll(ctx, store.TurnFilter{Person: id}, false, turn.AccessEnded)
	}
	return p, err
}

func (d Desk) decide(ctx context.Context, id store.PersonID, standing store.Standing) (p store.Person, _ error) {
	channel, sender := id.Split()
	profile, ok := d.Profile(channel)
	if !ok || sender == "" {
		return p, Refuse(Invalid, "%q is not CHANNEL:SENDER with the name of a channel", id)
	}
	err := d.Write(ctx, "", func(tx *store.Tx) error {
		p = tx.Person(id)
		if standing == store.Approved && p.Home != "" {
			profile.Tell(tx, store.Turn{Conversation: p.Home}, store.Notice, profile.Say(tx.Conversation(p.Home), approved))
		}
		p.Standing, p.Code, p.CodeUntil, p.Home = standing, "", time.Time{}, ""
		tx.SavePerson(p)
		return nil
	})
	return p, err
}
