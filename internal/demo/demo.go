// Package demo runs a real gateway between a simulated Telegram and a simulated provider, and narrates an outage.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/waypost-gateway/waypost/internal/api"
	"github.com/waypost-gateway/waypost/internal/config"
	"github.com/waypost-gateway/waypost/internal/node"
	"github.com/waypost-gateway/waypost/internal/sim/simprovider"
	"github.com/waypost-gateway/waypost/internal/sim/simtelegram"
)

const configuration = `
listen: 127.0.0.1:0
data_dir: ${DIR}
admin: {listen: "127.0.0.1:0"}
providers:
  - {name: simulated, base_url: "${PROVIDER}", api_keys: [not-a-real-key], model: sim}
channels:
  - {name: tg, type: telegram, token: "${TOKEN}", api_url: "${TELEGRAM}", allow: ["*"]}
`

// Run plays the demo on loopback, and leaves nothing behind.
func Run(ctx context.Context, out io.Writer) error {
	dir, err := os.MkdirTemp("", "waypost-demo")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	s := &stage{out: out, telegram: simtelegram.New(simtelegram.Token), provider: simprovider.New()}
	defer s.telegram.Close()
	running, stop := context.WithCancel(ctx)
	group, running := errgroup.WithContext(running)
	if err = s.build(running, group, dir); err == nil {
		err = s.play(running)
	}
	stop()
	if ctx.Err() != nil {
		err = nil // interrupted
	}
	return errors.Join(err, group.Wait())
}

type stage struct {
	out      io.Writer
	telegram *simtelegram.Server
	provider *simprovider.Provider
	admin    api.Client
	start    time.Time
}

func (s *stage) build(ctx context.Context, group *errgroup.Group, dir string) error {
	values := map[string]string{"DIR": dir, "TOKEN": simtelegram.Token}
	for name, simulator := range map[string]http.Handler{"TELEGRAM": s.telegram, "PROVIDER": s.provider} {
		l, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		values[name] = node.Origin(l.Addr().String())
		group.Go(func() error { return node.Serve(ctx, l, simulator, slog.New(slog.DiscardHandler), 0) })
	}
	c, err := config.Parse("demo", []byte(configuration), func(name string) (string, bool) { v, ok := values[name]; return v, ok })
	if err != nil {
		return err
	}
	n, err := node.Open(ctx, c, node.NewLog(io.Discard, c), node.Network{})
	if err != nil {
		return err
	}
	s.admin, s.start = n.Admin(), time.Now()
	group.Go(func() error { return n.Run(ctx) })
	return nil
}

func (s *stage) say(who, format string, args ...any) {
	fmt.Fprintf(s.out, "%5.1fs  %-9s %s\n", time.Since(s.start).Seconds(), who, fmt.Sprintf(format, args...))
}
