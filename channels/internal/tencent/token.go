package tencent

import (
	"context"
	"time"

	"github.com/waypost-gateway/waypost/channels"
)

const (
	// tokenMargin is how long before its expiry a token is replaced.
	tokenMargin = time.Minute
	// maxTokenPause bounds the pause after refused credentials. Asking again
	// and again with a wrong secret gets the IP address banned for an hour.
	maxTokenPause = 5 * time.Minute
)

// tokenCache keeps an access token, or the refusal to issue one, and lets one caller at a time fetch the next.
type tokenCache struct {
	fetch func(context.Context) (string, time.Duration, error)
	lock  chan struct{} // a mutex that a context can interrupt

	token   string
	refusal error
	until   time.Time
	pause   time.Duration
}

// get returns a token. It asks for a new one if it holds the one that was refused.
func (c *tokenCache) get(ctx context.Context, refused string) (string, error) {
	select {
	case c.lock <- struct{}{}:
		defer func() { <-c.lock }()
	case <-ctx.Done():
		return "", channels.Errorf(channels.Unavailable, "waiting for an access token: %v", ctx.Err())
	}
	if time.Now().Before(c.until) && (c.refusal != nil || c.token != refused) {
		return c.token, c.refusal
	}
	token, lasts, err := c.fetch(ctx)
	c.token, c.refusal, c.until = token, err, time.Time{}
	switch {
	case err == nil:
		c.until, c.pause = time.Now().Add(max(lasts-tokenMargin, lasts/2)), 0
	case KindOf(err) == channels.Fault:
		c.pause = min(max(2*c.pause, time.Second), maxTokenPause)
		c.until = time.Now().Add(c.pause)
	}
	return token, err
}
