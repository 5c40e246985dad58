package gateway

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/waypost-gateway/waypost/channels"
	"github.com/waypost-gateway/waypost/store"
)

func TestShare(t *testing.T) {
	chat := func(running int) *lane { return &lane{running: running} }
	background := func(running int) *lane { return &lane{running: running, background: true} }
	for name, c := range map[string]struct {
		size  int
		lanes []*lane // the first asks
		want  int
	}{
		"a lone channel has all":             {64, []*lane{chat(0)}, 64},
		"a flood leaves an eighth":           {64, []*lane{chat(0), chat(0)}, 56},
		"which the other channel may take":   {64, []*lane{chat(0), chat(56)}, 8},
		"and the flood may not":              {64, []*lane{chat(56), chat(2)}, 0},
		"background work has a quarter":      {64, []*lane{background(6), background(4), chat(0)}, 6},
		"and never the last worker":          {2, []*lane{background(0), chat(1)}, 0},
		"unless there is only one":           {1, []*lane{background(0), chat(0)}, 1},
		"more channels than workers get one": {2, []*lane{chat(0), chat(1), chat(0)}, 1},
	} {
		use := usage{size: c.size}
		for _, l := range c.lanes {
			use.add(l)
		}
		if got := use.share(c.lanes[0]); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestAChatNeverExceedsAnyOfItsRates(t *testing.T) {
	rates := []channels.Rate{{Every: time.Second, Burst: 3}, {Every: 4 * time.Second, Burst: 10}}
	p := newPacer(channels.Limits{Private: channels.ChatLimits{Pace: rates}}, 0)
	random := rand.New(rand.NewPCG(1, 2))
	c, now := new(store.Conversation), time.UnixMilli(1e12)
	var sent []time.Time
	for range 300 {
		if random.IntN(20) == 0 {
			now = now.Add(time.Duration(random.IntN(60)) * time.Second)
		}
		if due := p.chatDue(c); due.After(now) {
			now = due
		}
		p.count(c, now)
		sent = append(sent, now)
		for i, at := range sent {
			for _, r := range rates {
				if most := r.Burst + int(now.Sub(at)/r.Every); len(sent)-i > most {
					t.Fatalf("%d sends in %v, but %+v allows %d", len(sent)-i, now.Sub(at), r, most)
				}
			}
		}
	}
	if !sent[2].Equal(sent[0]) {
		t.Errorf("the first burst was spread over %v", sent[2].Sub(sent[0]))
	}
}
