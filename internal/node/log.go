package node

import (
	"io"
	"log/slog"

	"github.com/waypost-gateway/waypost/internal/config"
	"github.com/waypost-gateway/waypost/internal/secret"
)

// A Log hides the secrets of its configuration.
type Log struct {
	*slog.Logger
	level   slog.LevelVar
	secrets secret.Redactor
}

// NewLog logs to w as the configuration says.
func NewLog(w io.Writer, c *config.Config) *Log {
	l := new(Log)
	l.hide(c)
	l.level.Set(c.Log.Level)
	options := &slog.HandlerOptions{Level: &l.level, ReplaceAttr: l.secrets.ReplaceAttr}
	l.Logger = slog.New(slog.NewTextHandler(w, options))
	if c.Log.Format == "json" {
		l.Logger = slog.New(slog.NewJSONHandler(w, options))
	}
	return l
}

func (l *Log) hide(c *config.Config, more ...string) { l.secrets.Set(append(c.Secrets(), more...)...) }
