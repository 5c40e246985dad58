package relay

import (
	"context"
	"sync"
	"time"
)

// longestQueue is how long a request waits for room under a provider's limits before it goes elsewhere.
const longestQueue = 2 * time.Second

// limits holds a provider to its configured concurrency and requests a minute.
type limits struct {
	// slots is nil where concurrency is not limited.
	slots     chan struct{}
	perMinute int

	mu sync.Mutex
	// starts are those of the last minute, oldest first. A token bucket would
	// either let twice the limit into one minute or forbid a turn's quick steps.
	starts []time.Time
}

func newLimits(concurrency, perMinute int) *limits {
	l := &limits{perMinute: perMinute}
	if concurrency > 0 {
		l.slots = make(chan struct{}, concurrency)
	}
	return l
}

func atLimit(until time.Time) rest {
	return rest{Reason: RateLimit, Detail: "the provider's configured concurrency or requests_per_minute is reached", Until: until}
}

// wait estimates how long it is until there is room, and is 0 if there is now.
func (l *limits) wait(now time.Time) time.Duration {
	wait := l.pace(now, false)
	if l.slots != nil && len(l.slots) == cap(l.slots) {
		return max(wait, lookAgain)
	}
	return wait
}

// pace returns the time until a request may start. If that is now and take is set, it counts one.
func (l *limits) pace(now time.Time, take bool) time.Duration {
	if l.perMinute == 0 {
		return 0
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for len(l.starts) > 0 && now.Sub(l.starts[0]) >= time.Minute {
		l.starts = l.starts[1:]
	}
	if len(l.starts) >= l.perMinute {
		return l.starts[0].Add(time.Minute).Sub(now)
	}
	if take {
		l.starts = append(l.starts, now)
	}
	return 0
}

// enter takes room for one request, which leave gives back.
func (l *limits) enter(ctx context.Context) bool {
	if l.slots != nil {
		select {
		case l.slots <- struct{}{}:
		case <-time.After(longestQueue):
			return false
		case <-ctx.Done():
			return false
		}
	}
	if l.pace(time.Now(), true) > 0 {
		l.leave()
		return false
	}
	return true
}

func (l *limits) leave() {
	if l.slots != nil {
		<-l.slots
	}
}
