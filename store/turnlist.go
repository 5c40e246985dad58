package store

import (
	"fmt"
	"strings"
)

// A TurnFilter selects turns. Its zero value selects all.
type TurnFilter struct {
	State        State
	Reason       Reason
	Channel      string
	Conversation ConversationID
	Person       PersonID
	// Open leaves out the turns that are final.
	Open bool
	// After and Before are bounds on Seq, both exclusive.
	After, Before int64
}

// A clause builds a WHERE clause and its arguments.
type clause struct {
	terms []string
	args  []any
}

// and adds a term if it applies. Its one %d becomes the number of arg.
func (c *clause) and(applies bool, term string, arg any) {
	if applies {
		c.args = append(c.args, arg)
		c.terms = append(c.terms, fmt.Sprintf(term, len(c.args)))
	}
}

func (c *clause) String() string {
	return "WHERE " + strings.Join(append(c.terms, "TRUE"), " AND ")
}

// limit returns the query's end, and all its arguments.
func (c *clause) limit(order string, n int) (string, []any) {
	return fmt.Sprintf("%s ORDER BY %s LIMIT $%d", c, order, len(c.args)+1), append(c.args, n)
}

func (f TurnFilter) clause() *clause {
	c := new(clause)
	if f.Open {
		c.terms = append(c.terms, `state IN ('queued', 'running', 'waiting', 'delivering', 'held', 'stuck')`)
	}
	if f.Open || f.State != "" && f.State != Done {
		c.terms = append(c.terms, `state <> 'done'`) // spelled out, so that the partial index applies
	}
	c.and(f.State != "", `state = $%d`, f.State)
	c.and(f.Reason != "", `reason = $%d`, f.Reason)
	c.and(f.Channel != "", `channel = $%d`, f.Channel)
	c.and(f.Conversation != "", `conversation = $%d`, f.Conversation)
	c.and(f.Person != "", `person = $%d`, f.Person)
	c.and(f.After != 0, `seq > $%d`, f.After)
	c.and(f.Before != 0, `seq < $%d`, f.Before)
	return c
}

// NewestTurns lists the turns that match, newest first.
func (tx *Tx) NewestTurns(f TurnFilter, limit int) []Turn {
	rest, args := f.clause().limit("seq DESC", limit)
	return list[Turn](tx, selectTurns+rest, args...)
}

// OldestTurns lists the turns that match, oldest first.
func (tx *Tx) OldestTurns(f TurnFilter, limit int) []Turn {
	rest, args := f.clause().limit("seq", limit)
	return list[Turn](tx, selectTurns+rest, args...)
}
