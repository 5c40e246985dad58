package gateway

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/waypost-gateway/waypost/gateway/internal/turn"
	"github.com/waypost-gateway/waypost/store"
)

const (
	renewAfter = store.LeaseTime / 3
	// watchEvery is how soon a turn stops that another node has cancelled.
	watchEvery = 500 * time.Millisecond
)

// The keeper renews this node's leases, and ends the work under one that is lost.
type keeper struct {
	host *turn.Host
	node store.NodeID
	wake bell

	mu   sync.Mutex
	held map[store.Token]*holding
}

type holding struct {
	lease     store.Lease
	lose      context.CancelCauseFunc
	renewedAt time.Time
}

func newKeeper(host *turn.Host, node store.NodeID) *keeper {
	return &keeper{host: host, node: node, wake: newBell(), held: map[store.Token]*holding{}}
}

// keep renews a lease until release is called. The context ends if the lease is lost.
func (k *keeper) keep(ctx context.Context, lease store.Lease) (_ context.Context, release func()) {
	ctx, lose := context.WithCancelCause(ctx)
	k.mu.Lock()
	defer k.mu.Unlock()
	k.held[lease.Token] = &holding{lease, lose, time.Now()}
	k.wake.ring()
	return ctx, func() {
		lose(nil)
		k.mu.Lock()
		defer k.mu.Unlock()
		delete(k.held, lease.Token)
	}
}

// keeps reports whether work under a lease is still going on here. Such a lease lapses only
// because the store was away, and to claim it would throw that work away and count a crash.
func (k *keeper) keeps(token store.Token) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.held[token] != nil
}

func (k *keeper) revoke(tokens []store.Token) {
	for _, token := range tokens {
		k.mu.Lock()
		if h, ok := k.held[token]; ok {
			h.lose(store.ErrLeaseLost)
		}
		k.mu.Unlock()
	}
}

func (k *keeper) run(ctx context.Context) {
	for {
		select {
		case <-k.wake:
			k.watch(ctx)
		case <-ctx.Done():
			return
		}
	}
}

// watch returns once no lease is held.
func (k *keeper) watch(ctx context.Context) {
	for turn.Sleep(ctx, watchEvery) {
		due, busy := k.due(time.Now())
		if !busy {
			return
		}
		revoked, _ := store.Get(ctx, k.host.Store, func(tx *store.Tx) []store.Token { return tx.Revoked(k.node) })
		k.revoke(revoked)
		inParallel(due, func(h *holding) { k.renew(ctx, h) })
	}
}

func (k *keeper) due(now time.Time) (due []*holding, busy bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, h := range k.held {
		if now.Sub(h.renewedAt) >= renewAfter {
			due = append(due, h)
		}
	}
	return due, len(k.held) > 0
}

// renew lets the work go on if the store is down: the lease holds for as long as nobody takes it.
func (k *keeper) renew(ctx context.Context, h *holding) {
	if ctx.Err() != nil {
		return
	}
	began := time.Now()
	err := k.host.Write(ctx, h.lease.Conversation, func(tx *store.Tx) error {
		_, err := tx.Renew(h.lease)
		return err
	})
	if errors.Is(err, store.ErrLeaseLost) {
		h.lose(err)
	} else if err == nil {
		h.renewedAt = began
	}
}

// inParallel runs enough writes at once for them to share commits.
func inParallel[T any](all []T, write func(T)) {
	var group errgroup.Group
	group.SetLimit(128)
	for _, v := range all {
		group.Go(func() error { write(v); return nil })
	}
	_ = group.Wait()
}
