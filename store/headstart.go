package store

import (
	"errors"
	"iter"
)

var errOvertaken = errors.New("another write has changed what this one read")

// A pipeline is a transaction in which a read costs a round trip, and many can share one.
type pipeline interface {
	transaction
	queryAll([]reading) error
}

type reading struct {
	query string
	args  []any
	each  func(scanner) error
}

// A headStart lets a write read before its turn, so that the writes of a group share
// their round trips. It is a coroutine that pauses at each read, and before its first change.
type headStart struct {
	pipeline
	tx     *Tx
	result error

	resume func() (*reading, bool)
	stop   func()
	pause  func(*reading) bool // nil once the write has the transaction to itself
}

func newHeadStart(p pipeline, tx *Tx, run func() error) *headStart {
	h := &headStart{pipeline: p, tx: tx}
	tx.t = h
	h.resume, h.stop = iter.Pull(func(pause func(*reading) bool) {
		h.pause = pause
		h.result = run()
	})
	return h
}

func (h *headStart) query(query string, args []any, each func(scanner) error) error {
	if h.pause == nil {
		return h.pipeline.query(query, args, each)
	}
	if !h.pause(&reading{query, args, each}) {
		return errOvertaken
	}
	return nil
}

func (h *headStart) exec(query string, args []any) error {
	if h.pause != nil && !h.pause(nil) {
		return errOvertaken
	}
	return h.pipeline.exec(query, args)
}

// finish runs the rest of the write alone.
func (h *headStart) finish() error {
	h.pause = nil
	h.resume()
	return h.result
}

// readTogether takes each write up to its first change, or to its end.
func readTogether(p pipeline, starts []*headStart) error {
	for {
		var reads []reading
		var still []*headStart
		for _, h := range starts {
			if r, _ := h.resume(); r != nil {
				reads, still = append(reads, *r), append(still, h)
			}
		}
		if starts = still; len(reads) == 0 {
			return nil
		}
		if err := p.queryAll(reads); err != nil {
			return err
		}
	}
}
