package store

import (
	"time"

	"github.com/waypost-gateway/waypost/relay"
)

// A Spender is whose tokens are counted: a [PersonID] or a channel's name.
type Spender string

// Spend adds to today's count. Days begin at midnight UTC.
func (tx *Tx) Spend(who Spender, u relay.Usage) {
	tx.exec(`INSERT INTO usage (subject, day, input, output) VALUES ($1, $2, $3, $4)
		ON CONFLICT (subject, day) DO UPDATE SET input = usage.input + $3, output = usage.output + $4`,
		who, tx.today(), u.Input, u.Output)
}

// Spent sums the tokens of the last days; one day is today alone.
func (tx *Tx) Spent(who Spender, days int) relay.Usage {
	var u relay.Usage
	tx.each(`SELECT CAST(COALESCE(SUM(input), 0) AS BIGINT), CAST(COALESCE(SUM(output), 0) AS BIGINT)
		FROM usage WHERE subject = $1 AND day > $2`, []any{who, tx.today() - int64(days)},
		func(row scanner) error { return row.Scan(&u.Input, &u.Output) })
	return u
}

func (tx *Tx) today() int64 { return tx.now.Unix() / int64(24*time.Hour/time.Second) }
