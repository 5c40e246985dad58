// Package secret hides known secret values in text. It is the last line of
// defence: code that makes an error still keeps secrets out of it.
package secret

import (
	"cmp"
	"fmt"
	"log/slog"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
)

// Mask stands where a secret was.
const Mask = "[hidden]"

// minLength keeps a trivial password from blotting out ordinary words and numbers.
const minLength = 6

// A Redactor is safe for concurrent use. The zero value knows no secrets.
type Redactor struct {
	forms atomic.Pointer[[]string] // longest first, as one may contain another
}

// Set replaces the secrets. Each is also known as it looks in a URL or in quotes.
func (r *Redactor) Set(secrets ...string) {
	var forms []string
	for _, s := range secrets {
		if len(s) >= minLength {
			quoted := strconv.Quote(s)
			forms = append(forms, s, url.QueryEscape(s), url.PathEscape(s), quoted[1:len(quoted)-1])
		}
	}
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	forms = slices.Compact(forms)
	r.forms.Store(&forms)
}

// Redact returns text with [Mask] in place of each secret.
func (r *Redactor) Redact(text string) string {
	if forms := r.forms.Load(); forms != nil {
		for _, form := range *forms {
			text = strings.ReplaceAll(text, form, Mask)
		}
	}
	return text
}

// ReplaceAttr is for [slog.HandlerOptions]. It covers the message and every value.
func (r *Redactor) ReplaceAttr(_ []string, a slog.Attr) slog.Attr {
	var text string
	switch a.Value.Kind() {
	case slog.KindString:
		text = a.Value.String()
	case slog.KindAny:
		if raw, ok := a.Value.Any().([]byte); ok {
			text = string(raw)
		} else {
			text = fmt.Sprintf("%+v", a.Value.Any())
		}
	}
	if hidden := r.Redact(text); hidden != text {
		a.Value = slog.StringValue(hidden)
	}
	return a
}
