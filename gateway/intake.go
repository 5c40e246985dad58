package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/waypost-gateway/waypost/channels"
	"github.com/waypost-gateway/waypost/queue"
	"github.com/waypost-gateway/waypost/store"
)

// WeCom waits 5 s for its acknowledgement. The store gets a part of that, and the queue the rest.
const (
	intakeTimeout = 4800 * time.Millisecond
	moveTimeout   = 2800 * time.Millisecond
)

const entriesPerMove = 50

// inbox is the gateway as one channel sees it.
type inbox struct {
	*Gateway
	channel *channel
}

func (in inbox) Report(err error) {
	in.health.report(context.Background(), in.channel.name, store.Receiving, err)
}

func (in inbox) Accept(ctx context.Context, messages ...channels.Message) error {
	// A platform that hangs up may not try again, so the message is stored all the same.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), intakeTimeout)
	defer cancel()

	inboxes := map[store.ConversationID][]queue.Entry{}
	for _, m := range messages {
		m = normalise(m)
		body, err := json.Marshal(m)
		if err != nil {
			return err
		}
		c := store.ConversationOf(in.channel.name, m.Chat)
		inboxes[c] = append(inboxes[c], queue.Entry{ID: string(turnID(in.channel.name, m)), Body: body})
	}

	var wg sync.WaitGroup
	failures := make(chan error, len(inboxes))
	for c, entries := range inboxes {
		if len(inboxes) == 1 {
			return in.accept(ctx, c, entries)
		}
		wg.Go(func() {
			if err := in.accept(ctx, c, entries); err != nil {
				failures <- err
			}
		})
	}
	wg.Wait()
	close(failures)
	return <-failures
}

func turnID(channel string, m channels.Message) store.TurnID {
	return store.TurnIDOf(channel, m.Account, string(m.Chat), m.Key)
}

// accept returns nil once the entries are in the store or, failing that, on the queue's disk.
func (in inbox) accept(ctx context.Context, c store.ConversationID, entries []queue.Entry) error {
	pending, err := in.queue.Append(ctx, c, entries...)
	if err != nil {
		return fmt.Errorf("the message was not stored: %w", err)
	}
	moving, cancel := context.WithTimeout(ctx, moveTimeout)
	defer cancel()
	storeErr := in.move(moving, c, pending)
	if storeErr == nil {
		return nil
	}
	err = in.queue.Keep(ctx, c, entries...)
	if errors.Is(err, queue.ErrNotDurable) {
		_ = in.queue.Clear(ctx, c, entryIDs(entries)) // unacknowledged messages must not fill the memory
	}
	if err != nil {
		in.log.ErrorContext(ctx, "a message could not be stored, and was not acknowledged", "conversation", c, "store", storeErr, "queue", err)
		return fmt.Errorf("the message was not stored: %w", storeErr)
	}
	return nil
}

// move takes all that is pending in a conversation's inbox into the store, in order.
// It goes in batches, so that an inbox that is too long for one deadline still gets shorter.
func (in inbox) move(ctx context.Context, c store.ConversationID, pending []queue.Entry) error {
	for batch := range slices.Chunk(pending, entriesPerMove) {
		if err := in.moveBatch(ctx, c, batch); err != nil {
			return err
		}
	}
	return nil
}

func (in inbox) moveBatch(ctx context.Context, c store.ConversationID, pending []queue.Entry) error {
	arrivals := make([]arrival, 0, len(pending))
	for _, e := range pending {
		a := arrival{id: store.TurnID(e.ID), conversation: c}
		if err := json.Unmarshal(e.Body, &a.Message); err != nil {
			in.log.ErrorContext(ctx, "an inbox entry cannot be read, and is passed over", "conversation", c, "error", err)
			continue
		}
		arrivals = append(arrivals, a)
	}
	door := in.door(ctx, in.channel)
	changes, err := in.store.Write(ctx, c, func(tx *store.Tx) error {
		for _, a := range arrivals {
			door.admit(tx, a)
		}
		return nil
	})
	if err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx) // the deadline was the store's
	alarms := alarmsFor(time.Now(), changes.Lines, changes.Outboxes)
	_ = in.queue.Clear(ctx, c, entryIDs(pending), alarms...) // the sweeper makes up for a failure
	in.announce(ctx, changes, alarms)
	return nil
}

func entryIDs(entries []queue.Entry) []string {
	ids := make([]string, len(entries))
	for i, e := range entries {
		ids[i] = e.ID
	}
	return ids
}
