package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

const (
	questionMark = "question number "
	answerMark   = "answer number "
)

func question(n int) string { return "Hello, this is " + questionMark + strconv.Itoa(n) + "." }

// A mood is what the model does with a request until it is released. After that, it answers at once.
type mood int32

const (
	prompt mood = iota
	silent
	walled
	rambling // a few words a second
)

// model is an OpenAI endpoint that streams.
type model struct {
	mood     atomic.Int32
	held     atomic.Int64 // the rambling answers under way
	released chan struct{}
	release  func()
}

func newModel() *model {
	m := &model{released: make(chan struct{})}
	m.release = sync.OnceFunc(func() { m.set(prompt); close(m.released) })
	return m
}

func (m *model) set(to mood) { m.mood.Store(int32(to)) }

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a cut request gets a wrong answer, which is counted
	_, rest, _ := bytes.Cut(body, []byte(questionMark))
	number, _, _ := bytes.Cut(rest, []byte("."))

	w.Header().Set("Content-Type", "text/event-stream")
	switch mood(m.mood.Load()) {
	case walled:
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Retry-After", "5")
		w.WriteHeader(http.StatusTooManyRequests)
		fmt.Fprint(w, `{"error":{"code":"rate_limit_exceeded","message":"Rate limit reached."}}`)
		return
	case silent:
		<-m.released
	case rambling:
		m.ramble(w, r)
	case prompt:
	}
	say(w, "Here is "+answerMark)
	say(w, string(number))
	fmt.Fprint(w, `data: {"choices":[{"index":0,"delta":{},"finish_reason":"stop"}],"usage":{"prompt_tokens":20,"completion_tokens":6}}`+
		"\n\ndata: [DONE]\n\n")
}

func (m *model) ramble(w http.ResponseWriter, r *http.Request) {
	m.held.Add(1)
	defer m.held.Add(-1)
	for {
		say(w, "and some more words, ")
		_ = http.NewResponseController(w).Flush() // a failure ends the request's context
		select {
		case <-time.After(time.Second):
		case <-m.released:
			return
		case <-r.Context().Done():
			return
		}
	}
}

func say(w io.Writer, text string) {
	fmt.Fprintf(w, `data: {"choices":[{"index":0,"delta":{"content":%q}}]}`+"\n\n", text)
}
