package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
)

// baselineCommand makes this program the baseline, so that it has a process of its own to be measured by.
const baselineCommand = "serve-baseline"

// The baseline is a gateway with no store, no history and no retries: what the two protocols alone cost.
type baseline struct{ bot, completions string }

func serveBaseline(file string) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	var c config
	if err := json.Unmarshal(text, &c); err != nil {
		return err
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /readyz", func(http.ResponseWriter, *http.Request) {})
	routes.HandleFunc("POST /callbacks/", func(w http.ResponseWriter, r *http.Request) {
		if _, err := openCallback(r); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		}
	})
	failed := make(chan error)
	go func() { failed <- http.ListenAndServe(c.Listen, routes) }()
	if channel := c.Channels[0]; channel.Type == "telegram" {
		b := baseline{channel.APIURL + "/bot" + channel.Token, c.Providers[0].BaseURL + "/chat/completions"}
		go func() { failed <- b.poll(c.Workers) }()
	}
	return <-failed
}

func (b baseline) poll(workers int) error {
	turns, ctx := errgroup.WithContext(context.Background())
	turns.SetLimit(workers)
	for next := 0; ; {
		body, err := b.telegram(ctx, "getUpdates", url.Values{"offset": {strconv.Itoa(next)}, "timeout": {"25"}})
		if err != nil {
			return err
		}
		var updates struct{ Result []update }
		if err := json.Unmarshal(body, &updates); err != nil {
			return err
		}
		for _, u := range updates.Result {
			turns.Go(func() error { return b.answer(ctx, u) })
			next = u.ID + 1
		}
	}
}

func (b baseline) answer(ctx context.Context, u update) error {
	question, err := json.Marshal(u.Message.Text)
	if err != nil {
		return err
	}
	request := fmt.Sprintf(`{"model":"simulated","stream":true,"messages":[{"role":"user","content":%s}]}`, question)
	events, err := call(ctx, http.MethodPost, b.completions, "application/json", request)
	if err != nil {
		return err
	}
	var answer strings.Builder
	for line := range bytes.Lines(events) {
		if !bytes.HasPrefix(line, []byte("data: {")) {
			continue
		}
		var event struct {
			Choices []struct{ Delta struct{ Content string } }
		}
		if err := json.Unmarshal(line[len("data: "):], &event); err != nil {
			return err
		}
		for _, choice := range event.Choices {
			answer.WriteString(choice.Delta.Content)
		}
	}
	_, err = b.telegram(ctx, "sendMessage", url.Values{"chat_id": {strconv.Itoa(u.Message.Chat.ID)}, "text": {answer.String()}})
	return err
}

func (b baseline) telegram(ctx context.Context, method string, form url.Values) ([]byte, error) {
	return call(ctx, http.MethodPost, b.bot+"/"+method, "application/x-www-form-urlencoded", form.Encode())
}

type update struct {
	ID      int `json:"update_id"`
	Message struct {
		Chat struct{ ID int }
		Text string
	}
}
