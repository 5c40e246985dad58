package store

import (
	"crypto/rand"
	"strings"
	"time"

	"github.com/waypost-gateway/waypost/relay"
)

// A SessionID is random, and short enough to type.
type SessionID string

// NewSessionID returns an id that no session has.
func NewSessionID() SessionID { return SessionID(strings.ToLower(rand.Text()[:16])) }

// An Owner is whom a session or a workspace belongs to: a person or a group.
type Owner string

// A Session is a transcript.
type Session struct {
	ID        SessionID
	Owner     Owner
	Title     string
	UpdatedAt time.Time
	SessionDetails

	holder ConversationID // the conversation that worked on it last
}

// SessionDetails is the part of a [Session] that no query looks at.
type SessionDetails struct {
	// Prompt is the system prompt, kept so that it is the same on every turn.
	Prompt string `json:"prompt,omitempty"`
	// Exchanges is the number that the transcript has had, hidden ones included.
	Exchanges int64 `json:"exchanges,omitempty"`
}

const selectSessions = `SELECT id, owner, title, holder, updated_at, details FROM sessions `

func (s *Session) columns() []any {
	return []any{&s.ID, &s.Owner, &s.Title, &s.holder, millis{&s.UpdatedAt}, asJSON{&s.SessionDetails}}
}

// Session returns a session. In a write, it locks it.
func (tx *Tx) Session(id SessionID) (Session, bool) {
	tx.lock("session/" + string(id))
	return one[Session](tx, selectSessions+`WHERE id = $1`, id)
}

// HoldSession gives the session of c to the worker that has just claimed its
// line, for as long as that lease lasts. It returns false while another
// conversation's worker has it. If c has no session, the result is a new, unsaved one.
func (tx *Tx) HoldSession(c *Conversation) (Session, bool) {
	var s Session
	var found bool
	if c.Session != "" {
		s, found = tx.Session(c.Session)
	}
	if !found {
		return Session{ID: NewSessionID(), holder: c.ID}, true
	}
	if s.holder == c.ID {
		return s, true
	}
	if other := tx.Conversation(s.holder); other.Session == s.ID {
		if other.line.heldAt(tx.now) {
			return Session{}, false
		}
		tx.Revoke(other) // a lapsed lease would still let its worker write
	}
	s.holder = c.ID
	tx.exec(`UPDATE sessions SET holder = $2 WHERE id = $1`, s.ID, s.holder)
	return s, true
}

// SaveSession stores a session that the caller holds, or a new one.
func (tx *Tx) SaveSession(s Session) {
	s.UpdatedAt = tx.now
	tx.exec(`INSERT INTO sessions (id, owner, title, holder, updated_at, details) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (id) DO UPDATE SET title = $3, updated_at = $5, details = $6`, s.columns()...)
}

// An Exchange is what one turn, or one set of turns, added to a transcript.
// A history that is cut between exchanges never parts a tool call from its result.
type Exchange struct {
	N    int64
	Turn TurnID
	// Hidden exchanges are kept, but left out of requests.
	Hidden   bool
	Messages []relay.Message
}

const selectExchanges = `SELECT n, turn, hidden, messages FROM exchanges `

func (e *Exchange) columns() []any { return []any{&e.N, &e.Turn, &e.Hidden, asJSON{&e.Messages}} }

// AddExchange appends to the transcript of s, and saves s.
func (tx *Tx) AddExchange(s Session, e Exchange) {
	e.N = s.Exchanges
	s.Exchanges++
	tx.exec(`INSERT INTO exchanges (n, turn, hidden, messages, session) VALUES ($1, $2, $3, $4, $5)`, append(e.columns(), s.ID)...)
	tx.SaveSession(s)
}

// History returns the exchanges of a session from the nth on, without the hidden ones.
func (tx *Tx) History(id SessionID, from int64) []Exchange {
	return list[Exchange](tx, selectExchanges+`WHERE session = $1 AND n >= $2 AND NOT hidden ORDER BY n`, id, from)
}
