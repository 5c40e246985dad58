package wechat

import (
	"context"
	"encoding/json"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/waypost-gateway/waypost/channels"
	"github.com/waypost-gateway/waypost/channels/internal/tencent"
)

const (
	// denialLasts is how long a refusal is believed. An account can get verified.
	denialLasts = time.Hour
	// rereadEvery is how soon a node follows what another has found out.
	rereadEvery = 5 * time.Second
	probeEvery  = time.Minute

	// These two come out of the five seconds that a callback has.
	vaultTimeout = 300 * time.Millisecond
	probeTimeout = 1500 * time.Millisecond
)

// A verdict is what WeChat last said about customer-service messages. The zero value is nothing yet.
type verdict struct {
	Denied bool      `json:"denied"`
	At     time.Time `json:"at"`
}

func (v verdict) denies() bool   { return v.Denied && time.Since(v.At) < denialLasts }
func (v verdict) doubtful() bool { return v.At.IsZero() || v.Denied && !v.denies() }

// permission keeps the verdict for all nodes. A vault that fails leaves each with its own.
type permission struct {
	key     string
	vault   channels.Vault
	log     *slog.Logger
	flights singleflight.Group

	mu             sync.Mutex
	verdict        verdict
	reread, probed time.Time
}

func (p *permission) known() verdict {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.verdict
}

// every runs f if it has not run within the period, and waits for it if it is running.
func (p *permission) every(name string, last *time.Time, period time.Duration, f func()) {
	_, _, _ = p.flights.Do(name, func() (any, error) {
		if time.Since(*last) >= period {
			f()
			*last = time.Now()
		}
		return nil, nil
	})
}

func (p *permission) current(ctx context.Context) verdict {
	p.every("read", &p.reread, rereadEvery, func() {
		ctx, cancel := context.WithTimeout(ctx, vaultTimeout)
		defer cancel()
		var saved verdict
		if data, err := p.vault.Load(ctx, p.key); err != nil || json.Unmarshal(data, &saved) != nil {
			return
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		if saved.At.After(p.verdict.At) {
			p.verdict = saved
		}
	})
	return p.known()
}

// settle is current, after it has made a call to end any doubt.
func (p *permission) settle(ctx context.Context, probe func(context.Context) error) verdict {
	if p.current(ctx).doubtful() {
		p.every("probe", &p.probed, probeEvery, func() {
			limited, cancel := context.WithTimeout(ctx, probeTimeout)
			defer cancel()
			p.learn(ctx, probe(limited))
		})
	}
	return p.known()
}

// learn draws the verdict from the result of a customer-service call.
func (p *permission) learn(ctx context.Context, result error) {
	found := verdict{Denied: tencent.Code(result) == codeNotGranted, At: time.Now()}
	if result != nil && !found.Denied {
		return
	}
	p.mu.Lock()
	old := p.verdict
	news := old.doubtful() || old.Denied != found.Denied
	if news {
		p.verdict = found
	}
	p.mu.Unlock()
	if !news {
		return
	}
	if found.Denied && !old.Denied {
		p.log.Warn("the account may not send customer-service messages (48001), so it answers in callbacks")
	}
	ctx, cancel := context.WithTimeout(ctx, vaultTimeout)
	defer cancel()
	if err := p.vault.Save(ctx, p.key, tencent.JSON(found)); err != nil {
		p.log.Warn("other nodes must find out for themselves whether the account sends customer-service messages", "error", err)
	}
}
