package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
)

// Erased is the reason of a turn of which only the id is left.
const Erased Reason = "erased"

// An Eraser is what [Store.Erase] needs of a gateway.
type Eraser struct {
	// Write is [Store.Write], and must not return while fn is running.
	Write func(ctx context.Context, c ConversationID, fn func(*Tx) error) error
	// Cancel must make a turn final, with those that are answered with it.
	Cancel func(*Tx, Turn)
}

// An erasure is the removal of one person, under all their linked identities.
type erasure struct {
	cleaner
	cancel func(*Tx, Turn)

	people []PersonID
	// chats are private ones, each after its side conversations.
	chats []ConversationID
	// blobs were referred to by what has been removed.
	blobs map[BlobID]bool
}

// erasures is all that erasing does. What the person is found by goes last, so that it can be done again after a failure.
var erasures = []struct {
	what string
	do   func(*erasure, context.Context) error
}{
	{"schedules", (*erasure).schedules},
	{"tasks", (*erasure).tasks},
	{"conversations", (*erasure).conversations},
	{"turns", (*erasure).turnsElsewhere},
	{"sessions", (*erasure).sessions},
	{"workspace", (*erasure).workspace},
	{"files", (*erasure).unusedBlobs},
	{"identities", (*erasure).identities},
}

// Erase removes what the store holds of a person and of the identities linked
// with them. It keeps that they are revoked, if they are, and the bare ids of their
// latest turns, so that no platform can deliver those again. It works in small steps.
func (s *Store) Erase(ctx context.Context, person PersonID, with Eraser) error {
	if channel, sender := person.Split(); channel == "" || sender == "" {
		return fmt.Errorf("%q is not CHANNEL:SENDER", person)
	}
	e := &erasure{cleaner: cleaner{store: s, write: with.Write}, cancel: with.Cancel, blobs: map[BlobID]bool{}}
	if err := e.read(ctx, func(tx *Tx) { e.survey(tx, person) }); err != nil {
		return err
	}
	for _, step := range erasures {
		if err := step.do(e, ctx); err != nil {
			return fmt.Errorf("erasing the %s: %w", step.what, err)
		}
	}
	return nil
}

func (e *erasure) survey(tx *Tx, person PersonID) {
	owner := cmp.Or(tx.Person(person).Owner, Owner(person))
	e.people = distinct(append(values[PersonID](tx, `SELECT person FROM links WHERE owner = $1`, owner), person, PersonID(owner)))

	var chats []ConversationID
	for _, id := range e.people {
		// A job may answer into the chat of someone else, so only messages count.
		for _, c := range values[ConversationID](tx, `SELECT DISTINCT conversation FROM turns WHERE person = $1 AND details NOT LIKE '%"source":%'`, id) {
			chats = append(chats, Home(c))
		}
		chats = append(chats, tx.Person(id).Home)
		// On most platforms, a private chat has the id of its user.
		chats = append(chats, ConversationID(id))
		chats = append(chats, values[ConversationID](tx, `SELECT holder FROM sessions WHERE owner = $1 AND holder NOT LIKE '%#%'`, id)...)
	}
	for _, id := range distinct(chats) {
		if c := tx.Conversation(id); c.Known() && c.Group == "" {
			e.chats = append(e.chats, values[ConversationID](tx, `SELECT id FROM conversations WHERE substr(id, 1, length($1)) = $1`, Side(id, ""))...)
			e.chats = append(e.chats, id)
		}
	}
}

func distinct[T cmp.Ordered](all []T) []T {
	slices.Sort(all)
	return slices.Compact(all)
}

func (e *erasure) conversations(ctx context.Context) error {
	for _, id := range e.chats {
		_, err := e.drain(ctx, id, func(tx *Tx) int {
			turns := tx.RecentTurns(id, removePage)
			if len(turns) == 0 {
				tx.removeConversation(id)
				return 0
			}
			e.turns(tx, turns)
			return len(turns)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// turnsElsewhere are those in groups, with what they added to the groups' transcripts, and those of jobs.
func (e *erasure) turnsElsewhere(ctx context.Context) error {
	for _, id := range e.people {
		for after := int64(0); ; {
			var page []Turn
			if err := e.read(ctx, func(tx *Tx) { page = tx.OldestTurns(TurnFilter{Person: id, After: after}, lookPage) }); err != nil {
				return err
			} else if len(page) == 0 {
				break
			}
			for _, t := range page {
				if _, err := e.remove(ctx, t.Conversation, func(tx *Tx) int { e.turnInGroup(tx, t); return 1 }); err != nil {
					return err
				}
				after = t.Seq
			}
		}
	}
	return nil
}

func (e *erasure) turnInGroup(tx *Tx, t Turn) {
	if home := tx.Conversation(Home(t.Conversation)); home.Group != "" {
		group := tx.OwnerOf(home, t.Person)
		tx.exec(`DELETE FROM exchanges WHERE session IN (SELECT id FROM sessions WHERE owner = $1) AND turn = $2`, group, t.ID)
		tx.exec(`DELETE FROM previews WHERE conversation = $1 AND turn = $2`, home.ID, t.ID)
		tx.exec(`UPDATE checkpoints SET label = '' WHERE owner = $1 AND turn = $2`, group, t.ID)
	}
	e.turns(tx, []Turn{t})
}

// turns cancels and removes turns of one conversation, which is locked.
func (e *erasure) turns(tx *Tx, turns []Turn) {
	args := []any{Home(turns[0].Conversation)}
	for _, seen := range turns {
		if t, ok := tx.Turn(seen.ID); ok && !t.State.Final() {
			e.cancel(tx, t)
		}
		args = append(args, seen.ID)
	}
	ids := marks(2, len(turns))
	tx.noteBlobs(e.blobs, `SELECT details FROM parts WHERE conversation = $1 AND turn IN `+ids+`
		UNION ALL SELECT details FROM steps WHERE turn IN (SELECT seq FROM turns WHERE id IN `+ids+`)
		UNION ALL SELECT blob FROM media WHERE turn IN `+ids, args...)
	tx.stripTurns(turns)
	for _, t := range turns {
		if tx.now.Sub(t.ReceivedAt) > RedeliveryTime {
			tx.exec(`DELETE FROM turns WHERE id = $1`, t.ID)
			continue
		}
		tx.exec(`UPDATE turns SET conversation = '', person = '', message = '{}', state = 'cancelled', reason = $2, lead = 0, review_at = 0,
			details = $3 WHERE id = $1`, t.ID, Erased, asJSON{TurnDetails{Kind: t.Kind, Since: t.ReceivedAt, EndedAt: t.ReceivedAt}})
	}
}

func (e *erasure) sessions(ctx context.Context) error {
	for _, id := range e.people {
		_, err := e.drain(ctx, "", func(tx *Tx) int {
			session := value[SessionID](tx, `SELECT id FROM sessions WHERE owner = $1 LIMIT 1`, id)
			tx.noteBlobs(e.blobs, `SELECT messages FROM exchanges WHERE session = $1`, session)
			return tx.removeSession(session)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *erasure) workspace(ctx context.Context) error {
	_, err := e.remove(ctx, "", func(tx *Tx) (n int) {
		for _, id := range e.people {
			tx.lockWorkspace(Owner(id))
			tx.noteBlobs(e.blobs, `SELECT blob FROM files WHERE owner = $1 UNION SELECT blob FROM checkpoint_files WHERE owner = $1`, id)
			for _, table := range []string{"files", "checkpoints", "checkpoint_files"} {
				n += tx.deleted(`DELETE FROM `+table+` WHERE owner = $1`, id)
			}
		}
		return n
	})
	return err
}

// unusedBlobs spares content that someone else has too.
func (e *erasure) unusedBlobs(ctx context.Context) error {
	var mentioned map[BlobID]bool
	var cutoff int64
	if err := e.read(ctx, func(tx *Tx) { mentioned, cutoff = tx.mentionedBlobs(), toMillis(tx.now)+1 }); err != nil {
		return err
	}
	for id := range e.blobs {
		if mentioned[id] {
			continue
		}
		if _, err := e.remove(ctx, "", func(tx *Tx) int { return tx.removeBlob(id, cutoff) }); err != nil {
			return err
		}
	}
	return nil
}

func (e *erasure) identities(ctx context.Context) error {
	_, err := e.remove(ctx, "", func(tx *Tx) int {
		for _, id := range e.people {
			tx.exec(`DELETE FROM usage WHERE subject = $1`, id)
			tx.exec(`DELETE FROM links WHERE person = $1`, id)
			if tx.Person(id).Standing == Revoked {
				tx.SavePerson(Person{ID: id, Standing: Revoked})
			} else {
				tx.exec(`DELETE FROM people WHERE id = $1`, id)
			}
		}
		return len(e.people)
	})
	return err
}
