package main

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	botToken  = "7000000001:simulated"
	pollLimit = 100
)

// telegram is as much of the Bot API as a measure needs. Question n, counted
// from 1, is update n, and the only message of chat n.
type telegram struct {
	mu        sync.Mutex
	count     tally
	confirmed int
	answered  map[int]bool
	arrival   chan struct{} // closed by the next question
}

type tally struct {
	asked, answered, notices, wrong int
	// firstAnswerAt is that of the first answer since the last question.
	askedAt, firstAnswerAt, lastAnswerAt time.Time
}

func newTelegram() *telegram {
	return &telegram{answered: map[int]bool{}, arrival: make(chan struct{})}
}

func (t *telegram) tally() tally {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.count
}

func (t *telegram) ask(n int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.count.asked += n
	t.count.askedAt, t.count.firstAnswerAt = time.Now(), time.Time{}
	close(t.arrival)
	t.arrival = make(chan struct{})
}

func (t *telegram) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	number := func(name string) int { n, _ := strconv.Atoi(r.FormValue(name)); return n }
	result := "true"
	switch chat := number("chat_id"); r.PathValue("method") {
	case "getMe":
		result = `{"id":7000000001,"is_bot":true,"first_name":"Bench","username":"bench_bot"}`
	case "getUpdates":
		from, to, arrival := t.pending(number("offset"))
		if from > to {
			select {
			case <-arrival:
			case <-r.Context().Done():
			case <-time.After(time.Duration(number("timeout")) * time.Second):
			}
			from, to, _ = t.pending(0)
		}
		result = updates(from, to)
	case "sendMessage":
		t.show(chat, r.FormValue("text"))
		result = fmt.Sprintf(`{"message_id":2,"date":1,"chat":{"id":%d,"type":"private"}}`, chat)
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"ok":true,"result":%s}`, result)
}

func (t *telegram) pending(offset int) (from, to int, arrival <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.confirmed = max(t.confirmed, offset-1)
	return t.confirmed + 1, min(t.count.asked, t.confirmed+pollLimit), t.arrival
}

func updates(from, to int) string {
	const format = `{"update_id":%[1]d,"message":{"message_id":1,"date":%[2]d,"text":%[3]q,` +
		`"from":{"id":%[1]d,"is_bot":false,"first_name":"User"},"chat":{"id":%[1]d,"type":"private"}}}`
	var all []string
	for n := from; n <= to; n++ {
		all = append(all, fmt.Sprintf(format, n, time.Now().Unix(), question(n)))
	}
	return "[" + strings.Join(all, ",") + "]"
}

func (t *telegram) show(chat int, text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case !strings.Contains(text, answerMark):
		t.count.notices++
	case t.answered[chat] || !strings.HasSuffix(text, answerMark+strconv.Itoa(chat)):
		t.count.wrong++
	default:
		t.answered[chat] = true
		t.count.answered++
		t.count.lastAnswerAt = time.Now()
		if t.count.firstAnswerAt.IsZero() {
			t.count.firstAnswerAt = t.count.lastAnswerAt
		}
	}
}
