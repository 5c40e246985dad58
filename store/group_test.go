package store

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/waypost-gateway/waypost/internal/testserver"
)

func newWrite(c ConversationID, fn func(*Tx)) *write {
	return &write{abandoned: context.Background().Err, key: c, done: make(chan struct{}), fn: func(tx *Tx) error { fn(tx); return nil }}
}

// Each write counts itself on its conversation, and on people whom it shares with others.
// It takes their locks before or after its first change, and some writes only look.
func TestAGroupActsLikeItsWritesOneAfterAnother(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		random := rand.New(rand.NewPCG(1, 2))
		counts := map[string]int{}
		for range 40 {
			var group []*write
			var got, want [8][3]int
			for i := range want {
				c := ConversationID(fmt.Sprint("tg:", i/2+random.IntN(2)))
				people := [2]PersonID{PersonID(fmt.Sprint("tg:a", random.IntN(6))), PersonID(fmt.Sprint("tg:b", random.IntN(6)))}
				step := min(random.IntN(4), 1)
				for j, name := range []string{string(c), string(people[0]), string(people[1])} {
					want[i][j] = counts[name]
					counts[name] += step
				}
				group = append(group, newWrite(c, func(tx *Tx) {
					got[i][0] = tx.Conversation(c).Sent
					tx.Conversation(c).Sent += step
					for j, id := range people {
						p := tx.Person(id)
						got[i][j+1] = p.Recent
						if p.Recent += step; step > 0 {
							tx.SavePerson(p)
						}
					}
				}))
			}
			f.settle(group)
			for _, w := range group {
				equal(t, "a write", w.err, nil)
			}
			equal(t, "what the writes saw", got, want)
		}
	})
}

type tripCounter struct {
	pipeline
	trips int
}

func (c *tripCounter) query(query string, args []any, each func(scanner) error) error {
	return c.queryAll([]reading{{query, args, each}})
}

func (c *tripCounter) queryAll(reads []reading) error {
	c.trips++
	return c.pipeline.queryAll(reads)
}

func TestAGroupSharesItsRoundTrips(t *testing.T) {
	f := newFixture(t, Options{URL: testserver.Database(t)})
	var group []*write
	for i := range 20 {
		c, id := ConversationID(fmt.Sprint("tg:", i)), TurnID(fmt.Sprint(i))
		group = append(group, newWrite(c, func(tx *Tx) {
			if !tx.HasTurn(id) && tx.Person(PersonID(c)).Standing != Revoked {
				tx.AddTurn(queued(c, id))
			}
		}))
	}
	pg, now, err := f.begin(t.Context(), true)
	if err != nil {
		t.Fatal(err)
	}
	defer pg.rollback()
	counter := &tripCounter{pipeline: pg.(pipeline)}
	equal(t, "the group", runGroup(counter, now, group), nil)
	equal(t, "round trips for conversations, turns and people", counter.trips, 3)
	equal(t, "turns added by the last write", len(group[19].changes.Turns), 1)
}
