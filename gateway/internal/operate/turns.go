package operate

import (
	"context"

	"github.com/waypost-gateway/waypost/gateway/internal/turn"
	"github.com/waypost-gateway/waypost/store"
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
