package store

import (
	"sync"
	"testing"
	"time"
)

func TestAWriteInFlightDoesNotUndoATakeover(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		f.add("tg:1", "a")
		f.claim("tg:1", "n1")
		restarted := f.another()
		tookOver := make(chan struct{})
		takeOver := sync.OnceFunc(func() {
			go func() {
				defer close(tookOver)
				_, err := restarted.Write(t.Context(), "", func(tx *Tx) error { tx.TakeOver("n1"); return nil })
				equal(t, "taking over", err, nil)
			}()
		})
		f.write(func(tx *Tx) {
			tx.AddTurn(queued("tg:1", "b"))
			takeOver()
			select {
			case <-tookOver:
			case <-time.After(200 * time.Millisecond): // it waits for this write, as it should
			}
		})
		<-tookOver
		_, ours := f.claim("tg:1", "n2")
		equal(t, "the lease has lapsed", ours, true)
	})
}
