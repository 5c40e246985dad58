package operate

import (
	"context"
	"maps"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/waypost-gateway/waypost/gateway/internal/turn"
	"github.com/waypost-gateway/waypost/store"
)

const (
	bulkPage     = 1000
	bulkParallel = 64
)

// Requeue sets a turn going again. Force takes a running one from its worker.
func (d Desk) Requeue(ctx context.Context, id store.TurnID, force bool) error {
	return d.onTurn(ctx, id, d.clearWay, func(tx *store.Tx, t store.Turn) error {
		if t.State == store.Running && !force {
			return Refuse(Conflict, "turn %s is running; add force=true to take it from its worker", id)
		}
		turn.Requeue(tx, t)
		return nil
	})
}

// Cancel ends a turn without a word to the user.
func (d Desk) Cancel(ctx context.Context, id store.TurnID) error {
	return d.onTurn(ctx, id, func(context.Context, store.Turn) {}, func(tx *store.Tx, t store.Turn) error {
		turn.Cancel(tx, t, turn.ByOperator)
		return nil
	})
}

// onTurn acts on a turn that is not final.
func (d Desk) onTurn(ctx context.Context, id store.TurnID, prepare func(context.Context, store.Turn), act func(*store.Tx, store.Turn) error) error {
	find := func(tx *store.Tx) (store.Turn, error) {
		t, ok := tx.Turn(id)
		if !ok {
			return t, Refuse(NotFound, "there is no turn %q", id)
		} else if t.State.Final() {
			return t, Refuse(Conflict, "turn %s is %s, which is final", id, t.State)
		}
		return t, nil
	}
	var seen store.Turn
	if err := d.Store.Read(ctx, func(tx *store.Tx) (err error) { seen, err = find(tx); return err }); err != nil {
		return err
	}
	prepare(ctx, seen)
	return d.Write(ctx, seen.Conversation, func(tx *store.Tx) error {
		t, err := find(tx)
		if err != nil {
			return err
		}
		return act(tx, t)
	})
}

// clearWay ends the rests that would hold a requeued turn back.
func (d Desk) clearWay(ctx context.Context, t store.Turn) {
	p, ok := d.Profile(t.Channel)
	switch {
	case !ok:
	case t.Replied:
		p.Unpause()
	case turn.NeedsModel(t):
		d.Relay.EndProviderRests(ctx, p.Providers)
	}
}

// RequeueAll requeues the turns that match, in the order of their arrival, and counts them.
func (d Desk) RequeueAll(ctx context.Context, f store.TurnFilter, dryRun bool) (int, error) {
	if f.State == store.Running {
		return 0, Refuse(Invalid, "running turns are requeued one at a time, with force=true")
	}
	type way struct {
		channel string
		replied bool
	}
	cleared := map[way]bool{}
	prepare := func(t store.Turn) {
		if w := (way{t.Channel, t.Replied}); !cleared[w] {
			cleared[w] = true
			d.clearWay(ctx, t)
		}
	}
	return d.onAll(ctx, f, dryRun, prepare, turn.Requeue)
}

// CancelAll cancels the turns that match, and counts them.
func (d Desk) CancelAll(ctx context.Context, f store.TurnFilter, dryRun bool) (int, error) {
	return d.cancelAll(ctx, f, dryRun, turn.ByOperator)
}

func (d Desk) cancelAll(ctx context.Context, f store.TurnFilter, dryRun bool, why store.Reason) (int, error) {
	return d.onAll(ctx, f, dryRun, func(store.Turn) {}, func(tx *store.Tx, t store.Turn) []store.Turn { return turn.Cancel(tx, t, why) })
}

// A bulkAction returns the set that it has acted on.
type bulkAction func(*store.Tx, store.Turn) []store.Turn

// onAll acts on the turns that match when it begins, a page at a time.
func (d Desk) onAll(ctx context.Context, f store.TurnFilter, dryRun bool, prepare func(store.Turn), act bulkAction) (int, error) {
	if f.State.Final() {
		return 0, Refuse(Invalid, "turns that are %s are final", f.State)
	}
	f.Open = true
	newest, err := store.Get(ctx, d.Store, func(tx *store.Tx) []store.Turn { return tx.NewestTurns(f, 1) })
	if len(newest) == 0 {
		return 0, err
	}
	f.Before = newest[0].Seq + 1
	total := 0
	for {
		page, err := store.Get(ctx, d.Store, func(tx *store.Tx) []store.Turn { return tx.OldestTurns(f, bulkPage) })
		if len(page) == 0 {
			return total, err
		}
		f.After = page[len(page)-1].Seq
		n := len(page)
		if !dryRun {
			for _, t := range page {
				prepare(t)
			}
			n, err = d.onPage(ctx, page, act)
		}
		if total += n; err != nil {
			return total, err
		}
	}
}

// onPage acts on a conversation's turns in one transaction, so that they keep their order.
func (d Desk) onPage(ctx context.Context, page []store.Turn, act bulkAction) (int, error) {
	lines := map[store.ConversationID][]store.Turn{}
	for _, t := range page {
		lines[t.Conversation] = append(lines[t.Conversation], t)
	}
	var total atomic.Int64
	var group errgroup.Group
	group.SetLimit(bulkParallel)
	for _, c := range slices.Sorted(maps.Keys(lines)) {
		group.Go(func() error {
			var done map[store.TurnID]bool
			err := d.Write(ctx, c, func(tx *store.Tx) error {
				done = map[store.TurnID]bool{}
				for _, seen := range lines[c] {
					if t, ok := tx.Turn(seen.ID); ok && !done[t.ID] && (t.State == seen.State || t.State.InLine() && t.State != store.Running) {
						for _, member := range act(tx, t) {
							done[member.ID] = true
						}
					}
				}
				return nil
			})
			if err == nil {
				total.Add(int64(len(done)))
			}
			return err
		})
	}
	err := group.Wait()
	return int(total.Load()), err
}
