package store

import (
	"time"

	"github.com/waypost-gateway/waypost/channels"
)

// A Direction is one half of a channel's work.
type Direction string

// The directions.
const (
	Receiving Direction = "receiving"
	Sending   Direction = "sending"
)

// An Ailment is what is wrong with a channel in one direction. A healthy channel has none.
type Ailment struct {
	Channel   string             `json:"channel"`
	Direction Direction          `json:"direction"`
	Kind      channels.ErrorKind `json:"kind"`
	Detail    string             `json:"detail"`
	Fix       string             `json:"fix,omitempty"`
	Since     time.Time          `json:"since"`
}

func (a *Ailment) columns() []any { return []any{asJSON{a}} }

// SaveAilment records an ailment in place of the last.
func (tx *Tx) SaveAilment(a Ailment) {
	tx.exec(`INSERT INTO ailments (channel, side, details) VALUES ($1, $2, $3)
		ON CONFLICT (channel, side) DO UPDATE SET details = $3`, a.Channel, a.Direction, asJSON{&a})
}

// Cure forgets an ailment.
func (tx *Tx) Cure(channel string, d Direction) {
	tx.exec(`DELETE FROM ailments WHERE channel = $1 AND side = $2`, channel, d)
}

// Ailments lists those of all channels.
func (tx *Tx) Ailments() []Ailment {
	return list[Ailment](tx, `SELECT details FROM ailments ORDER BY channel, side`)
}
