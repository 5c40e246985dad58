package relay

import (
	"context"
	"slices"
	"time"
)

const checkupTimeout = 30 * time.Second

func minimalCompletion() *completion {
	return &completion{request: Request{Messages: []Message{{Role: User, Text: "Reply with the single word: ok"}}}}
}

// startCheckup finds out in the background whether a provider that failed one
// request fails them all, by sending it a minimal one. Only then is it rested:
// that tells an outage from a request that breaks servers, even when there is
// no other traffic to compare with. Requests that fail together share a checkup.
func (c *Client) startCheckup(t ticket, cause verdict) <-chan struct{} {
	u := t.route.upstream
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.checkup != nil {
		c.book.release(t.probes)
		return u.checkup
	}
	if _, barred := c.book.standing(t.route, time.Now()); barred && len(t.probes) == 0 {
		return nil
	}
	done := make(chan struct{})
	started := c.spawn(func() {
		defer close(done)
		c.checkup(t, cause)
		u.mu.Lock()
		defer u.mu.Unlock()
		u.checkup = nil
	})
	if !started {
		return nil
	}
	u.checkup = done
	return done
}

func (c *Client) checkup(t ticket, cause verdict) {
	ctx, cancel := context.WithTimeout(c.life, checkupTimeout)
	defer cancel()
	r, start := t.route, time.Now()
	if !r.limits.enter(ctx) {
		c.book.release(t.probes)
		return
	}
	defer r.limits.leave()

	x := &exchange{route: r, onContent: cancel}
	x.run(ctx, minimalCompletion(), r.startMending().quirks)
	switch a := x.verdict.action(); {
	case c.life.Err() != nil:
	case x.heard || a != retry && a != nextKey && a != nextProvider:
		c.serving(r, start, len(t.probes) > 0)
	case a == retry:
		c.layRest(t, cause)
	default:
		c.layRest(t, x.verdict)
	}
}

// serving records that r has answered an attempt that began at start.
func (c *Client) serving(r *route, start time.Time, probe bool) {
	if c.book.served(r, start, probe) {
		c.log.Info("route serves again", "route", r.id, "provider", r.Name)
	}
}

// layRest rests the ticket's route, or its whole provider where another key would not help.
func (c *Client) layRest(t ticket, v verdict) {
	name := t.route.restName
	if v.action() == nextKey {
		name = string(t.route.id)
		if slices.Contains(t.probes, t.route.restName) {
			// The provider is back, if only to refuse this key.
			c.book.end(t.route.restName)
		}
	}
	now := time.Now()
	rest, isNew := c.book.begin(name, v, slices.Contains(t.probes, name), now)
	c.book.release(t.probes)
	if isNew {
		c.log.Warn("route rests", "route", t.route.id, "provider", t.route.Name, "reason", v.reason,
			"detail", v.detail, "for", rest.Until.Sub(now).Round(time.Millisecond), "advice", v.reason.Advice())
	}
}
