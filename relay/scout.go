package relay

import (
	"context"
	"sync"
	"time"
)

const (
	// headStart is how long a scout may hold the others back. A refusal is seldom slower.
	headStart = 500 * time.Millisecond
	// coldAfter is the time without a fallback after which a route is unknown again.
	coldAfter = 10 * time.Second
)

// A scout keeps the requests that one route has just refused from all being
// refused by the next as well: the first to get there goes ahead alone.
type scout struct {
	mu         sync.Mutex
	left, last time.Time
	back       chan struct{}
}

// follow returns at once to the scout, and to the others once it is back or
// has had its head start. Each calls done when it has finished with the route.
func (s *scout) follow(ctx context.Context) (done func()) {
	s.mu.Lock()
	now := time.Now()
	cold := now.Sub(s.last) > coldAfter
	if s.last = now; cold {
		s.left, s.back = now, make(chan struct{})
	}
	back, wait := s.back, headStart-now.Sub(s.left)
	s.mu.Unlock()

	if cold {
		return func() { close(back) }
	}
	select {
	case <-back:
	case <-time.After(wait):
	case <-ctx.Done():
	}
	return func() {}
}
