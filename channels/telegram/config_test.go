package telegram_test

import (
	"strings"
	"testing"

	"github.com/waypost-gateway/waypost/channels"
	"github.com/waypost-gateway/waypost/channels/telegram"
	"github.com/waypost-gateway/waypost/internal/sim/simtelegram"
)

func TestConfigNamesTheKeyAtFault(t *testing.T) {
	const token = simtelegram.Token
	for cfg, key := range map[telegram.Config]string{
		{}:                                      "token",
		{Token: "bot" + token}:                  "token",
		{Token: token + "/x"}:                   "token",
		{Token: token, WebhookURL: "e.com/tg"}:  "webhook_url",
		{Token: token, WebhookSecret: "unused"}: "webhook_secret",
		{Token: token, WebhookURL: "https://e.com", WebhookSecret: token}: "webhook_secret",
	} {
		_, err := telegram.New(cfg, channels.Options{})
		if err == nil || !strings.HasPrefix(err.Error(), key+" ") || strings.Contains(err.Error(), tokenSecret) {
			t.Errorf("%+v gave %v, want a problem with %s that quotes no secret", cfg, err, key)
		}
	}
}

func TestTokenMayComeWithWhiteSpace(t *testing.T) {
	test(t, func(r *rig) {
		r.must(r.open(telegram.Config{Token: " " + simtelegram.Token + "\r\n"}).Check(r.Context()))
	})
}
