package relay

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/tmaxmax/go-sse"
)

const (
	// maxEvent bounds one event, and a response that is not streamed.
	maxEvent = 8 << 20
	// maxAnswer bounds the text, reasoning and tool arguments of one response together.
	maxAnswer = 8 << 20
	maxCalls  = 256
	// trailerTimeout is the wait for usage figures once the model has finished.
	trailerTimeout = 2 * time.Second

	byteOrderMark = "\uFEFF"
)

// An ending is why the model stopped.
type ending int

const (
	// open: it has not said.
	open ending = iota
	stopped
	outOfTokens
	outOfWindow
	filtered
	crashed
)

var endings = map[string]ending{
	"length": outOfTokens, "max_tokens": outOfTokens, "pause_turn": outOfTokens,
	"model_context_window_exceeded": outOfWindow, "model_length": outOfWindow,
	"content_filter": filtered, "refusal": filtered, "sensitive": filtered, "safety": filtered, "prohibited_content": filtered, "recitation": filtered,
	"error": crashed, "network_error": crashed, "abort": crashed, "insufficient_system_resource": crashed, "malformed_function_call": crashed,
}

// An answer gathers one response, in either format.
type answer struct {
	// fresh is the text that the latest event brought.
	fresh string
	// spoke says that there has been text other than white space.
	spoke bool
	calls []*partialCall
	// size counts all content, so it grows exactly when there is progress.
	size int
	// blank is the part of size that is white space before any text.
	blank  int
	usage  Usage
	ending ending
	// endWord is the ending as the provider wrote it.
	endWord string
	// closed says that the stream's last event has come.
	closed bool
	// whole says that the response was one JSON document, not a stream.
	whole bool

	openAI    openAIState
	anthropic anthropicState
}

type partialCall struct {
	index     int
	id, name  string
	arguments []byte
	// extra is what Gemini attaches to a call and wants back.
	extra json.RawMessage
}

func (a *answer) addText(text string) {
	a.fresh += text
	a.size += len(text)
	if a.spoke = a.spoke || strings.TrimSpace(text) != ""; !a.spoke {
		a.blank += len(text)
	}
}

func (a *answer) end(word string) {
	if word == "" || a.ending > stopped {
		return
	}
	a.endWord = word
	kind, _, _ := strings.Cut(strings.ToLower(word), ":")
	a.ending = cmp.Or(endings[kind], stopped)
}

// errComplaint is a decoder's report that an event is an error of the provider's.
var errComplaint = errors.New("the provider reported an error")

// readAnswer reads a 200 into a. It calls onEvent after each event that is no
// error, with its data, and stops early if that returns false.
func readAnswer(x *exchange, a *answer, onEvent func(data []byte) bool) verdict {
	body := bufio.NewReaderSize(x.response.Body, 64)
	var v verdict
	switch streamed, err := isStream(body); {
	case errors.Is(err, io.EOF):
		return verdict{reason: EmptyResponse, detail: "the response has no body"}
	case err != nil:
		return x.broken(err)
	case streamed:
		v = readEvents(x, a, body, onEvent)
	default:
		v = readDocument(x, a, body, onEvent)
	}
	x.usage = a.usage
	if v.failed() {
		return v
	}
	return a.judge()
}

// isStream skips the blank lines that keep a connection alive, and looks at what follows.
// Content-Type is no guide: servers get it wrong in both directions.
func isStream(body *bufio.Reader) (bool, error) {
	for {
		r, _, err := body.ReadRune()
		if err != nil {
			return false, err
		}
		if !strings.ContainsRune(" \t\r\n"+byteOrderMark, r) {
			break
		}
	}
	_ = body.UnreadRune() // It follows a ReadRune.
	start, _ := body.Peek(3)
	return bytes.HasPrefix(start, []byte(":")) || slices.Contains([]string{"dat", "eve", "id:", "ret"}, string(start)), nil
}

func readDocument(x *exchange, a *answer, body io.Reader, onEvent func([]byte) bool) verdict {
	data, err := io.ReadAll(io.LimitReader(body, maxEvent+1))
	switch {
	case err != nil:
		return x.broken(err)
	case len(data) > maxEvent:
		return tooLong
	}
	a.whole = true
	if a.decode(x.route.API, data) != nil || !a.closed {
		return x.complaint(data)
	}
	if len(a.calls) > maxCalls {
		return tooLong
	}
	if a.size > 0 {
		x.progress()
	}
	onEvent(data)
	return verdict{}
}

var tooLong = verdict{reason: Unknown, detail: "the response passes the limit of 8 MiB or 256 tool calls", final: true}

func readEvents(x *exchange, a *answer, body io.Reader, onEvent func([]byte) bool) verdict {
	var data []byte
	// The added blank line ends a last event that lacks its own.
	for event, err := range sse.Read(io.MultiReader(body, strings.NewReader("\n\n")), &sse.ReadConfig{MaxEventSize: maxEvent}) {
		switch {
		case errors.Is(err, bufio.ErrTooLong):
			return tooLong
		case err != nil && a.ending != open:
			return verdict{}
		case err != nil:
			return x.broken(err)
		}
		data = append(data[:0], strings.TrimSpace(event.Data)...)
		switch {
		case event.Type == "error":
			return x.complaint(data)
		case string(data) == "[DONE]":
			a.closed = true
			return verdict{}
		case !bytes.HasPrefix(data, []byte("{")):
			continue
		}
		if v := a.take(x, data); v.failed() {
			return v
		}
		if !onEvent(data) || a.closed {
			break
		}
	}
	return verdict{}
}

// take adds one event to the answer, and keeps the watchdog informed.
func (a *answer) take(x *exchange, data []byte) verdict {
	size, ending := a.size, a.ending
	switch err := a.decode(x.route.API, data); {
	case errors.Is(err, errComplaint):
		return x.complaint(data)
	case err != nil:
		return verdict{reason: StreamDrop, detail: "the stream has a broken event: " + err.Error()}
	case a.size > maxAnswer, len(a.calls) > maxCalls:
		return tooLong
	}
	if a.size > size {
		x.progress()
	}
	if ending == open && a.ending != open {
		x.watchdog.allow(trailerTimeout)
	}
	return verdict{}
}

func (a *answer) decode(api API, data []byte) error {
	a.fresh = ""
	if api == Anthropic {
		return a.decodeAnthropic(data)
	}
	return a.decodeOpenAI(data)
}

// unmarshalLoosely passes over fields of an unexpected type, which compatible servers are full of.
func unmarshalLoosely(data []byte, v any) error {
	err := json.Unmarshal(data, v)
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); mistyped {
		return nil
	}
	return err
}

// present reports whether a JSON member has a value that says something.
func present(raw json.RawMessage) bool {
	switch string(raw) {
	case "", "null", `""`, "{}", "[]", "false", "0":
		return false
	}
	return true
}

// judge says whether a response that was read to its end is an answer.
func (a *answer) judge() verdict {
	empty := !a.spoke && len(a.calls) == 0
	switch {
	case a.ending == filtered:
		return verdict{reason: ContentPolicy, detail: "the model stopped with " + a.endWord}
	case a.ending == crashed:
		return verdict{reason: ServerError, detail: "the model stopped with " + a.endWord}
	case a.ending == open && !a.closed:
		return verdict{reason: StreamDrop, detail: "the stream ended before the answer did"}
	case a.ending == open && a.halfCall():
		return verdict{reason: StreamDrop, detail: "the stream ended inside a tool call"}
	case empty && a.ending == outOfWindow:
		return verdict{reason: ContextOverflow, detail: "the prompt leaves no room for an answer"}
	case empty:
		return a.emptiness()
	}
	return verdict{}
}

func (a *answer) emptiness() verdict {
	if a.ending == outOfTokens {
		return verdict{reason: EmptyResponse, detail: "the output limit was spent before any answer", final: true}
	}
	return verdict{reason: EmptyResponse, detail: "the model answered with nothing"}
}

// halfCall reports whether some tool call may lack the end of its arguments.
func (a *answer) halfCall() bool {
	return slices.ContainsFunc(a.calls, func(c *partialCall) bool { return !json.Valid(c.arguments) })
}

// toolCalls returns the finished calls, each with an id of its own.
func (a *answer) toolCalls() []ToolCall {
	var calls []ToolCall
	for _, c := range a.calls {
		if c.name == "" {
			continue
		}
		if c.id == "" || slices.ContainsFunc(calls, func(other ToolCall) bool { return other.ID == c.id }) {
			c.id = "call_" + rand.Text()
		}
		calls = append(calls, ToolCall{ID: c.id, Name: c.name, Arguments: cmp.Or(string(bytes.TrimSpace(c.arguments)), "{}")})
	}
	return calls
}
