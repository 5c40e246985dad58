package telegram_test

import (
	"context"
	"strconv"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/waypost-gateway/waypost/channels"
	"github.com/waypost-gateway/waypost/channels/internal/channeltest"
	"github.com/waypost-gateway/waypost/channels/telegram"
	"github.com/waypost-gateway/waypost/internal/sim/simtelegram"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var _, tokenSecret, _ = strings.Cut(simtelegram.Token, ":")

func TestPollingConforms(t *testing.T) {
	channeltest.Run(t, func(t *testing.T, _ string) channeltest.Subject {
		t.Helper()
		return subject(t, telegram.Config{Token: simtelegram.Token})
	})
}

func TestWebhookConforms(t *testing.T) {
	channeltest.Run(t, func(t *testing.T, callbackURL string) channeltest.Subject {
		t.Helper()
		return subject(t, telegram.Config{Token: simtelegram.Token, WebhookURL: callbackURL})
	})
}

func subject(t *testing.T, cfg telegram.Config) channeltest.Subject {
	t.Helper()
	tg := simtelegram.New(simtelegram.Token)
	t.Cleanup(tg.Close)
	screen := func(chat channels.ChatID) simtelegram.Screen {
		id, _ := strconv.ParseInt(string(chat), 10, 64)
		return tg.Private(id).Screen()
	}
	return channeltest.Subject{
		Open:    func(o channels.Options) (channels.Channel, error) { return telegram.New(cfg, o) },
		API:     tg,
		Secrets: []string{tokenSecret},
		Backlog: true,
		Say: func(_ context.Context, user int, text string) error {
			tg.Private(int64(user)).Say(text)
			return nil
		},
		Attach: func(_ context.Context, user int, png []byte) error {
			tg.Private(int64(user)).Post(simtelegram.Post{File: &simtelegram.File{Kind: simtelegram.Photo, Data: png}})
			return nil
		},
		Texts: func(chat channels.ChatID) []string { return screen(chat).Texts() },
		Files: func(chat channels.ChatID) (files [][]byte) {
			for _, m := range screen(chat).Messages {
				if m.File != nil {
					files = append(files, m.File.Data)
				}
			}
			return files
		},
	}
}
