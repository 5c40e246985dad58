package store

import "github.com/waypost-gateway/waypost/channels"

// A Preview is as much of an answer as a running turn has written.
type Preview struct {
	Turn TurnID
	Body channels.Part
}

func (p *Preview) columns() []any { return []any{&p.Turn, asJSON{&p.Body}} }

const whileRunning = `EXISTS (SELECT 1 FROM turns WHERE turns.id = previews.turn AND turns.state = 'running')`

// SavePreview replaces the preview of a conversation.
func (tx *Tx) SavePreview(c ConversationID, p Preview) {
	tx.exec(`INSERT INTO previews (turn, body, conversation) VALUES ($1, $2, $3)
		ON CONFLICT (conversation) DO UPDATE SET turn = $1, body = $2`, append(p.columns(), c)...)
}

// Preview returns the preview of a conversation, for as long as its turn runs.
func (tx *Tx) Preview(c ConversationID) (Preview, bool) {
	return one[Preview](tx, `SELECT turn, body FROM previews WHERE conversation = $1 AND `+whileRunning, c)
}

// DropOldPreviews deletes the previews whose turns no longer run.
func (tx *Tx) DropOldPreviews() { tx.exec(`DELETE FROM previews WHERE NOT ` + whileRunning) }

// RecentParts returns the last parts of a conversation that are sent or on their way, newest first.
func (tx *Tx) RecentParts(c ConversationID, limit int) []Part {
	return list[Part](tx, selectParts+`WHERE conversation = $1 AND state IN ('pending', 'sent') ORDER BY place DESC LIMIT $2`, c, limit)
}
