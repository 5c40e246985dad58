package simtencent

import "time"

// A Window is the time and the allowance of messages that a user has opened for the bot.
type Window struct {
	Closes time.Time
	Left   int
}

// Open reports whether there is time left.
func (w Window) Open(now time.Time) bool { return now.Before(w.Closes) }
