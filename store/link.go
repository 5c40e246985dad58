package store

import "time"

// A Link is where a person stands in joining their identities.
type Link struct {
	Person PersonID
	// Owner is the identity whose sessions and files the person shares; empty if they use their own.
	Owner Owner
	// Code is one that the person was given, good until CodeUntil.
	Code      string
	CodeUntil time.Time
	LinkDetails
}

// LinkDetails is the part of a [Link] that no query looks at.
type LinkDetails struct {
	// Home is the conversation in which the person last used a code or was given one.
	Home ConversationID `json:"home,omitempty"`
	// Misses counts the wrong codes that the person has tried since MissedAt.
	Misses   int       `json:"misses,omitempty"`
	MissedAt time.Time `json:"missed_at,omitzero"`
}

func (l *Link) columns() []any {
	return []any{&l.Person, &l.Owner, &l.Code, millis{&l.CodeUntil}, asJSON{&l.LinkDetails}}
}

// links takes one lock for all links: they change seldom, and each change spans several people.
func (tx *Tx) links(where string, args ...any) []Link {
	tx.lock("links")
	return list[Link](tx, `SELECT person, owner, code, code_until, details FROM links WHERE `+where, args...)
}

// Link returns a person's link, or an empty one.
func (tx *Tx) Link(id PersonID) Link {
	l, _ := first(tx.links(`person = $1`, id))
	l.Person = id
	return l
}

// LinkOffering returns the link of the person who was given a code, while it is good.
func (tx *Tx) LinkOffering(code string) (Link, bool) {
	return first(tx.links(`code = $1 AND code <> '' AND code_until > $2`, code, toMillis(tx.now)))
}

// LinksTo lists the people who share an owner's sessions and files, without the owner.
func (tx *Tx) LinksTo(owner Owner) []Link { return tx.links(`owner = $1 ORDER BY person`, owner) }

// SaveLink stores a link that was read in this transaction, and makes its owner the person's.
func (tx *Tx) SaveLink(l Link) {
	tx.exec(`INSERT INTO links (person, owner, code, code_until, details) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (person) DO UPDATE SET owner = $2, code = $3, code_until = $4, details = $5`, l.columns()...)
	if p := tx.Person(l.Person); p.Owner != l.Owner {
		p.Owner = l.Owner
		tx.SavePerson(p)
	}
}

// ConversationsUsing lists the conversations that point at one of an owner's sessions.
// No index serves it, so it is for rare changes only.
func (tx *Tx) ConversationsUsing(owner Owner) []ConversationID {
	return values[ConversationID](tx, `SELECT id FROM conversations
		WHERE session IN (SELECT id FROM sessions WHERE owner = $1) ORDER BY id`, owner)
}
