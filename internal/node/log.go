package node

import (
	"io"
	"log/slog"
	"slices"

	"github.com/waypost-gateway/waypost/internal/config"
	"github.com/waypost-gateway/waypost/internal/secret"
)

// A Log hides the secrets of its configuration.
type Log struct {
	*slog.Logger
	level   slog.LevelVar
	secrets secret.Redactor
	hidden  []string
}

// NewLog logs to w as the configuration says.
func NewLog(w io.Writer, c *config.Config) *Log {
	l := new(Log)
	l.Adopt(c)
	options := &slog.HandlerOptions{Level: &l.level, ReplaceAttr: l.secrets.ReplaceAttr}
	l.Logger = slog.New(slog.NewTextHandler(w, options))
	if c.Log.Format == "json" {
		l.Logger = slog.New(slog.NewJSONHandler(w, options))
	}
	return l
}

// Adopt takes the level of a configuration, and hides its secrets along with
// the earlier ones, which may still be in use. One goroutine at a time calls it.
func (l *Log) Adopt(c *config.Config) {
	l.level.Set(c.Log.Level)
	l.Hide(c.Secrets()...)
}

// Hide adds to the secrets. One goroutine at a time calls it.
func (l *Log) Hide(secrets ...string) {
	l.hidden = slices.Compact(slices.Sorted(slices.Values(append(l.hidden, secrets...))))
	l.secrets.Set(l.hidden...)
}

// Redact removes the secrets from a text.
func (l *Log) Redact(text string) string { return l.secrets.Redact(text) }
