package telegram

import (
	"net/url"
	"regexp"
	"strings"
)

// Config is one bot.
type Config struct {
	// Token is what BotFather gave for the bot.
	Token string `yaml:"token" secret:"true"`
	// WebhookURL is the public address of the channel's callback route. Without it the channel polls.
	WebhookURL string `yaml:"webhook_url"`
	// WebhookSecret proves that a callback comes from Telegram. Without it one is derived from Token.
	WebhookSecret string `yaml:"webhook_secret" secret:"true"`
	// LinkPreviews lets Telegram fetch and show the first link of a reply.
	LinkPreviews bool `yaml:"link_previews"`
}

var (
	tokenForm  = regexp.MustCompile(`^[1-9][0-9]{0,17}:[A-Za-z0-9_-]+$`)
	secretForm = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)
)

// Check reports each key that cannot work.
func (c *Config) Check(report func(key, problem string)) {
	switch t := c.trimmed(); {
	case t.Token == "":
		report("token", "is missing: send /newbot to @BotFather in Telegram and copy the token that it gives")
	case !tokenForm.MatchString(t.Token):
		report("token", "is not a bot token: copy it whole from @BotFather; it has digits, a colon, and about 35 letters and digits")
	}
	c.trimmed().checkWebhook(report)
}

func (c Config) checkWebhook(report func(key, problem string)) {
	if c.WebhookURL == "" {
		if c.WebhookSecret != "" {
			report("webhook_secret", "has no use without webhook_url: set that too, or remove this to poll")
		}
		return
	}
	// Plain http is for self-hosted Bot API servers.
	if u, err := url.Parse(c.WebhookURL); err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		report("webhook_url", "is not a full address: write it like https://bot.example.com/callbacks/NAME, with the channel's name")
	}
	if c.WebhookSecret != "" && !secretForm.MatchString(c.WebhookSecret) || len(c.WebhookSecret) > 256 {
		report("webhook_secret", "must be at most 256 letters, digits, '_' and '-'; or remove it to have one made")
	}
}

// trimmed drops the white space that comes with a value pasted or read from a file.
func (c Config) trimmed() Config {
	c.Token = strings.TrimSpace(c.Token)
	c.WebhookURL = strings.TrimSpace(c.WebhookURL)
	c.WebhookSecret = strings.TrimSpace(c.WebhookSecret)
	return c
}
