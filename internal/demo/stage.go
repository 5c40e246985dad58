package demo

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/waypost-gateway/waypost/gateway"
	"github.com/waypost-gateway/waypost/internal/api"
	"github.com/waypost-gateway/waypost/internal/config"
	"github.com/waypost-gateway/waypost/internal/node"
	"github.com/waypost-gateway/waypost/internal/sim/simprovider"
	"github.com/waypost-gateway/waypost/internal/sim/simtelegram"
	"github.com/waypost-gateway/waypost/queue"
	"github.com/waypost-gateway/waypost/relay"
)

const configuration = `
data_dir: ${DIR}
providers:
  - {name: primary, base_url: "${PROVIDER}", api_keys: [not-a-real-key], model: sim-large}
  - {name: backup, base_url: "${PROVIDER}", api_keys: [nor-is-this-one], model: sim-small}
channels:
  - {name: tg, type: telegram, token: "${TOKEN}", api_url: "${TELEGRAM}", allow: [1000, 1001, 1002, 1003, 1004, 1005, 1006, 1007]}
`

var quiet = slog.New(slog.DiscardHandler)

type stage struct {
	out      io.Writer
	telegram *simtelegram.Server
	provider *simprovider.Provider
	admin    api.Client
	start    time.Time

	wall, noCredit, outage api.Switch
}

func newStage(out io.Writer) *stage {
	s := &stage{
		out: out, telegram: simtelegram.New(simtelegram.Token), provider: simprovider.New(),
		wall:     api.Switch{Name: "wall", English: "Rate limit", Chinese: "限流"},
		noCredit: api.Switch{Name: "credit", English: "No credit", Chinese: "余额不足"},
		outage:   api.Switch{Name: "platform", English: "Platform outage", Chinese: "平台故障"},
	}
	s.provider.Respond(func(r simprovider.Request) simprovider.Reply {
		switch {
		case s.noCredit.On.Load():
			return simprovider.Fail(simprovider.NoCredit)
		case s.wall.On.Load():
			return simprovider.Fail(simprovider.RateLimited(4 * time.Second))
		}
		return answer(r.LastUser())
	})
	s.telegram.Intercept(func(c simtelegram.Call) *simtelegram.Fault {
		if s.outage.On.Load() && c.Method != "getUpdates" { // messages still come in, so that replies pile up
			return &simtelegram.Fault{Code: http.StatusServiceUnavailable, Description: "Service Unavailable"}
		}
		return nil
	})
	return s
}

// build starts all that runs until ctx ends.
func (s *stage) build(ctx context.Context, group *errgroup.Group, dir string) (err error) {
	context.AfterFunc(ctx, s.telegram.Close)
	values := map[string]string{"DIR": dir, "TOKEN": simtelegram.Token}
	for name, simulator := range map[string]http.Handler{"TELEGRAM": s.telegram, "PROVIDER": s.provider} {
		if values[name], err = serve(ctx, group, simulator); err != nil {
			return err
		}
	}
	c, err := config.Parse("demo", []byte(configuration), func(name string) (string, bool) { v, ok := values[name]; return v, ok })
	if err != nil {
		return err
	}
	g, err := startGateway(ctx, group, c)
	if err != nil {
		return err
	}
	s.admin.Token, s.start = rand.Text(), time.Now()
	admin := g.AdminHandler(s.admin.Token)
	s.admin.URL, err = serve(ctx, group, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		admin.ServeHTTP(w, r.WithContext(api.WithSwitches(r.Context(), &s.wall, &s.noCredit, &s.outage)))
	}))
	return err
}

// startGateway does without a [node.Node], which would serve the console with no switches.
func startGateway(ctx context.Context, group *errgroup.Group, c *config.Config) (*gateway.Gateway, error) {
	db, err := node.OpenStore(ctx, c)
	if err != nil {
		return nil, err
	}
	channel, q := c.Channels[0], queue.NewMemory()
	adapter, err := channel.Open(db.ChannelVault(channel.Name), quiet, nil)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	client, err := relay.New(c.Providers, relay.Options{Log: quiet})
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	g := gateway.New(ctx, gateway.Options{
		Settings: c.Settings, Channels: []gateway.Channel{{Settings: channel.ChannelSettings, Adapter: adapter}},
		Store: db, Queue: q, Relay: client, Log: quiet, Node: "demo", Alone: true,
		DataDir: c.DataDir, Redact: node.NewLog(io.Discard, c).Redact,
	})
	g.Handler() // nothing calls back, but the built-in channels get their inbox this way
	group.Go(func() error {
		defer client.Close()
		return errors.Join(g.Run(ctx), q.Close(), db.Close())
	})
	return g, nil
}

func serve(ctx context.Context, group *errgroup.Group, h http.Handler) (origin string, _ error) {
	l, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	group.Go(func() error { return node.Serve(ctx, l, h, quiet, 0) })
	return node.Origin(l.Addr().String()), nil
}
