package telegram

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/waypost-gateway/waypost/channels"
)

const benchMessage = `{"message_id":1365,"from":{"id":1000,"is_bot":false,"first_name":"Ada","language_code":"en"},` +
	`"chat":{"id":1000,"first_name":"Ada","type":"private"},"date":1790000000,"text":"When is the meeting tomorrow?"}`

// canned is a platform and a gateway that cost next to nothing.
type canned struct{ channels.Inbox }

func (canned) Accept(context.Context, ...channels.Message) error { return nil }

func (canned) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(`{"ok":true,"result":` + benchMessage + `}`))}, nil
}

func BenchmarkDecodeUpdate(b *testing.B) {
	bot, update := &bot{id: 1}, json.RawMessage(`{"update_id":1,"message":`+benchMessage+`}`)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := bot.deliver(b.Context(), canned{}, update); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkSend(b *testing.B) {
	bot := &bot{api: newAPI("http://127.0.0.1:1", "1:token", &http.Client{Transport: canned{}})}
	out := channels.Outgoing{To: channels.Address{Chat: "1000"}, Part: channels.Part{Text: "At 10:30, in room 4."}}
	b.ReportAllocs()
	for b.Loop() {
		if err := bot.Send(b.Context(), out); err != nil {
			b.Fatal(err)
		}
	}
}
