package telegram

import (
	"context"
	"time"

	"github.com/waypost-gateway/waypost/channels"
)

const (
	firstBackoff = 250 * time.Millisecond
	maxBackoff   = 5 * time.Second
	// faultBackoff is for what only an operator can mend.
	faultBackoff = 30 * time.Second
)

// persist repeats try until it succeeds, reporting each failure. It returns false once ctx has ended.
func persist(ctx context.Context, in channels.Inbox, try func() error) bool {
	for backoff := firstBackoff; ctx.Err() == nil; backoff = min(2*backoff, maxBackoff) {
		err := try()
		if err == nil || ctx.Err() != nil {
			break
		}
		e := health(err)
		in.Report(e)
		if e.Kind == channels.Fault {
			backoff = faultBackoff
		}
		sleep(ctx, max(backoff, e.RetryAfter))
	}
	return ctx.Err() == nil
}

// health restates err for the receiving side, where nothing has a fate.
func health(err error) *channels.Error {
	e := *channels.AsError(err)
	if e.Kind != channels.Fault && e.Kind != channels.Throttled {
		e.Kind = channels.Unavailable
	}
	return &e
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
