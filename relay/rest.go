package relay

import (
	"math"
	"math/rand/v2"
	"sync"
	"time"
)

const (
	firstRest        = 2 * time.Second
	firstLastingRest = 30 * time.Second
	restGrowth       = 1.5
	// longestGuess bounds a rest that the provider did not ask for, and longestRest any rest.
	longestGuess = time.Minute
	longestRest  = 10 * time.Minute

	// probeHold is how long one silent probe keeps the next from going.
	probeHold = 15 * time.Second
	// lookAgain is the wait for something that may end at any moment, such as another's probe.
	lookAgain = 500 * time.Millisecond
)

// A rest is the record of a refusal. It outlives Until: only a success or an operator ends it.
// Its JSON is shared between nodes.
type rest struct {
	Reason Reason    `json:"reason"`
	Detail string    `json:"detail"`
	Since  time.Time `json:"since"`
	Until  time.Time `json:"until"`
	// Probes counts those that failed.
	Probes int `json:"probes,omitempty"`
}

// after returns the rest that follows v. Jitter is in [0, 1).
func (r rest) after(v verdict, probe bool, now time.Time, jitter float64) rest {
	switch {
	case r.Reason == "" || r.Reason.lasting() != v.reason.lasting():
		r = rest{Since: now}
	case probe:
		r.Probes++
	case !now.Add(min(v.wait, longestRest)).After(r.Until):
		// This request was in flight when the rest began, and brings no news.
		return r
	}
	r.Reason, r.Detail = v.reason, v.detail
	r.Until = now.Add(restLength(v, r.Probes, jitter))
	return r
}

func restLength(v verdict, probes int, jitter float64) time.Duration {
	guess := func(first time.Duration, steps int) time.Duration {
		grown := float64(first) * math.Pow(restGrowth, float64(steps)) * (1 + jitter/5)
		return time.Duration(min(grown, float64(longestGuess)))
	}
	if v.wait == 0 {
		if v.reason.lasting() {
			return guess(firstLastingRest, probes)
		}
		return guess(firstRest, probes)
	}
	length := v.wait + time.Duration(jitter*float64(min(v.wait/10, time.Second)))
	// A hint that keeps proving too short is slowly overruled.
	if steps := probes / 4; steps > 0 {
		length = max(length, guess(firstRest, steps))
	}
	return min(length, longestRest)
}

// A restBook is this process's copy of the rests, by the name of a route or a provider.
type restBook struct {
	mu    sync.Mutex
	rests map[string]rest
	// probes holds, for each rest that is being probed, when to give up on that probe.
	probes map[string]time.Time
	// unsent names the rests that changed here and that other nodes do not know of yet.
	unsent map[string]bool
	// changed wakes the sharer. It is nil where nothing is shared.
	changed chan struct{}
}

func newRestBook() *restBook {
	return &restBook{rests: map[string]rest{}, probes: map[string]time.Time{}, unsent: map[string]bool{}}
}

// standing returns the rest that bears most on r, and whether it bars r now.
// While a probe is out, Until is the time to look again.
func (b *restBook) standing(r *route, now time.Time) (worst rest, barred bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.standingLocked(r, now)
}

func (b *restBook) standingLocked(r *route, now time.Time) (worst rest, barred bool) {
	for _, name := range r.restNames() {
		rest, ok := b.rests[name]
		if !ok {
			continue
		}
		if !now.Before(rest.Until) && now.Before(b.probes[name]) {
			rest.Until = now.Add(lookAgain)
		}
		if rest.Until.After(worst.Until) {
			worst = rest
		}
	}
	return worst, now.Before(worst.Until)
}

// admit reports whether r may be tried, and names the rests whose probe the caller then holds.
// With insist, a rest for a lasting cause does not bar it.
func (b *restBook) admit(r *route, insist bool, now time.Time) (probes []string, ok bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if rest, barred := b.standingLocked(r, now); barred {
		return nil, insist && rest.Reason.lasting()
	}
	for _, name := range r.restNames() {
		if _, ok := b.rests[name]; ok {
			b.probes[name] = now.Add(probeHold)
			probes = append(probes, name)
		}
	}
	return probes, true
}

// begin starts or extends a rest, and reports whether its reason is new.
func (b *restBook) begin(name string, v verdict, probe bool, now time.Time) (r rest, isNew bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	old := b.rests[name]
	r = old.after(v, probe, now, rand.Float64())
	if r != old {
		b.rests[name] = r
		delete(b.probes, name)
		b.publish(name)
	}
	return r, r.Reason != old.Reason
}

// served ends the rests that a success on r disproves. A request that was let
// in before a key was refused says nothing about that refusal.
func (b *restBook) served(r *route, started time.Time, probe bool) (ended bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, name := range r.restNames() {
		rest, ok := b.rests[name]
		if ok && (probe || rest.Reason.lasting() && rest.Since.Before(started)) {
			b.endLocked(name)
			ended = true
		}
	}
	return ended
}

func (b *restBook) end(names ...string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, name := range names {
		b.endLocked(name)
	}
}

func (b *restBook) endLocked(name string) {
	delete(b.rests, name)
	delete(b.probes, name)
	b.publish(name)
}

// release gives up probes that proved nothing, so that the next request may go.
func (b *restBook) release(probes []string) {
	if len(probes) == 0 {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, name := range probes {
		if _, held := b.probes[name]; held {
			delete(b.probes, name)
			b.publish(name) // Setting a rest again frees its probe on all nodes.
		}
	}
}

// yield leaves probes to another node for a moment.
func (b *restBook) yield(probes []string, now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, name := range probes {
		b.probes[name] = now.Add(lookAgain)
	}
}

func (b *restBook) publish(name string) {
	if b.changed == nil {
		return
	}
	b.unsent[name] = true
	select {
	case b.changed <- struct{}{}:
	default:
	}
}
