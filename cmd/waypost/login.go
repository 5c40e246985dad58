package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/skip2/go-qrcode"
	"github.com/spf13/cobra"

	"github.com/waypost-gateway/waypost/channels"
	"github.com/waypost-gateway/waypost/internal/config"
	"github.com/waypost-gateway/waypost/internal/node"
)

func (c *cli) login() *cobra.Command {
	return &cobra.Command{
		Use: "login CHANNEL", Short: "Log a personal WeChat channel in with a QR code", Args: cobra.ExactArgs(1),
		RunE: c.configured(func(cmd *cobra.Command, cfg *config.Config, args []string) error {
			channel, err := named(cfg.Channels, func(c config.Channel) string { return c.Name }, "channel", args[0])
			if err != nil {
				return err
			}
			db, err := node.OpenStore(cmd.Context(), cfg)
			if err != nil {
				return err
			}
			defer db.Close()
			adapter, err := channel.Open(db.ChannelVault(channel.Name), node.NewLog(cmd.ErrOrStderr(), cfg).Logger, nil)
			if err != nil {
				return err
			}
			authenticator, ok := adapter.(channels.Authenticator)
			if !ok {
				return exitError{exitUsage, fmt.Errorf("a %s channel needs no login; its credentials are in the configuration", channel.Type)}
			}
			err = authenticator.Login(cmd.Context(), terminal{bufio.NewReader(cmd.InOrStdin()), cmd.OutOrStdout()})
			record(cmd, cfg, "channels/login", channel.Name, err)
			return err
		}),
	}
}

// terminal is the operator's side of a login.
type terminal struct {
	in  *bufio.Reader
	out io.Writer
}

func (t terminal) Say(status string) { fmt.Fprintln(t.out, status) }

func (t terminal) ShowQR(content string) {
	if code, err := qrcode.New(content, qrcode.Low); err == nil {
		// White on black whatever the terminal's colours, or the code would be inverted in a light one.
		for line := range strings.Lines(code.ToSmallString(false)) {
			fmt.Fprintf(t.out, "\x1b[97;40m%s\x1b[0m\n", strings.TrimSuffix(line, "\n"))
		}
	}
	fmt.Fprintf(t.out, "The code holds %q\n", content)
}

func (t terminal) Ask(ctx context.Context, question string) (string, error) {
	fmt.Fprint(t.out, question, " ")
	var line string
	err := runWithin(ctx, 0, func(context.Context) (err error) {
		if line, err = t.in.ReadString('\n'); line != "" {
			return nil
		}
		return err
	})
	if err != nil {
		return "", cmp.Or(ctx.Err(), err)
	}
	return strings.TrimSpace(line), nil
}
