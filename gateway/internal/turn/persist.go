package turn

import (
	"context"
	"errors"
	"time"

	"github.com/waypost-gateway/waypost/store"
)

// Persist repeats a read or write under a lease while the store fails, because the
// work so far would be costly to do again. It tries at least once, and gives up when
// the lease is lost, ctx ends or patience runs out.
func Persist(ctx context.Context, patience time.Duration, try func(again bool) error) error {
	err := try(false)
	giveUp := time.Now().Add(patience)
	for pause := 50 * time.Millisecond; err != nil; pause = min(2*pause, time.Second) {
		if errors.Is(err, store.ErrLeaseLost) || errors.Is(err, store.ErrClosed) || time.Now().After(giveUp) || !Sleep(ctx, pause) {
			break
		}
		err = try(true)
	}
	return err
}

// Sleep returns false if ctx ends first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
