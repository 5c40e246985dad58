package secret

import (
	"bytes"
	"errors"
	"log/slog"
	"strings"
	"testing"
)

func TestRedact(t *testing.T) {
	var r Redactor
	if got := r.Redact("as it was"); got != "as it was" {
		t.Error(got)
	}
	r.Set("replaced")
	r.Set("", "1", "sk-abc", "sk-abcdef", `12:a/b "c"`)
	for text, want := range map[string]string{
		"replaced 1":              "replaced 1",
		"sk-abcdef, then sk-abc":  "[hidden], then [hidden]",
		"?t=12%3Aa%2Fb+%22c%22&x": "?t=[hidden]&x",
		"/12:a%2Fb%20%22c%22/get": "/[hidden]/get",
		`"12:a/b \"c\""`:          `"[hidden]"`,
	} {
		if got := r.Redact(text); got != want {
			t.Errorf("%s became %s, want %s", text, got, want)
		}
	}
}

func TestLogsHoldNoSecret(t *testing.T) {
	const key = "hunter2"
	var r Redactor
	r.Set(key)
	var out bytes.Buffer
	log := slog.New(slog.NewJSONHandler(&out, &slog.HandlerOptions{ReplaceAttr: r.ReplaceAttr}))
	log.With("early", key).Info("a "+key, "error", errors.New(key), "body", []byte(key), slog.Group("g", "list", []string{key}), "ids", []int{7})
	if got := out.String(); strings.Count(got, Mask) != 5 || strings.Contains(got, key) || !strings.Contains(got, `"ids":[7]`) {
		t.Error(got)
	}
}
