// Package hook runs an operator's commands at fixed points of a turn.
package hook

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/waypost-gateway/waypost/gateway/internal/process"
	"github.com/waypost-gateway/waypost/gateway/internal/turn"
)

const (
	maxTimeout = 5 * time.Minute
	maxOutput  = 1 << 20
	maxErrors  = 1 << 10
	// exitBlock is the exit code by which a hook blocks, with the reason on standard error.
	exitBlock = 2
)

// An Event is a point in a turn.
type Event string

// The events.
const (
	BeforeTurn    Event = "before_turn"
	BeforeRequest Event = "before_request"
	AfterRequest  Event = "after_request"
	BeforeTool    Event = "before_tool"
	Reply         Event = "reply"
)

var events = []Event{BeforeTurn, BeforeRequest, AfterRequest, BeforeTool, Reply}

// A Hook is a program that runs at an event.
type Hook struct {
	Event   Event           `yaml:"event"`
	Program process.Program `yaml:",inline"`
	Timeout time.Duration   `yaml:"timeout"`
}

// Default sets the values that hold where the configuration is silent.
func (h *Hook) Default() { h.Timeout = 10 * time.Second }

// Check reports each key whose value cannot work.
func (h *Hook) Check(report func(key, problem string)) {
	if !slices.Contains(events, h.Event) {
		report("event", fmt.Sprintf("must be one of %v", events))
	}
	if h.Program.Command == "" {
		report("command", "is missing; name the program, and put its arguments in args")
	}
	if h.Timeout <= 0 || h.Timeout > maxTimeout {
		report("timeout", "must be longer than zero and at most 5m")
	}
}

// A Subject is what an event is about.
type Subject struct {
	// Text is the user's message, or the reply.
	Text      string          `json:"text,omitempty"`
	Tool      string          `json:"tool,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Request   Request         `json:"request,omitzero"`
}

// A Request is one attempt. Only Provider and Model are known before it.
type Request struct {
	Provider     string `json:"provider"`
	Model        string `json:"model"`
	Status       int    `json:"status,omitempty"`
	Reason       string `json:"reason,omitempty"`
	Milliseconds int64  `json:"milliseconds,omitempty"`
	InputTokens  int    `json:"input_tokens,omitempty"`
	OutputTokens int    `json:"output_tokens,omitempty"`
}

type input struct {
	Event        Event  `json:"event"`
	Turn         string `json:"turn"`
	Channel      string `json:"channel"`
	Conversation string `json:"conversation"`
	Person       string `json:"person"`
	Admin        bool   `json:"admin"`
	Subject
}

// An Answer is what hooks ask for. Each field counts at some events only.
type Answer struct {
	// Block is the reason for not running a tool.
	Block string `json:"block"`
	// Context is added to the user's message.
	Context string `json:"context"`
	// Text takes the place of the reply.
	Text string `json:"text"`
}

// Hooks are run in their order.
type Hooks []Hook

// Has reports whether a hook waits for the event.
func (hs Hooks) Has(e Event) bool {
	return slices.ContainsFunc(hs, func(h Hook) bool { return h.Event == e })
}

// Run runs the hooks of an event. One that fails is logged and skipped, except that it blocks a tool.
// The answer is void if ctx has ended.
func (hs Hooks) Run(ctx context.Context, j *turn.Job, e Event, s Subject) (all Answer) {
	for _, h := range hs {
		if h.Event != e {
			continue
		}
		t := j.Lead()
		a, err := h.run(ctx, input{e, string(t.ID), j.Profile.Name, string(t.Conversation), string(t.Person), j.IsAdmin(), s})
		if err != nil && ctx.Err() == nil {
			j.Log().WarnContext(ctx, "a hook failed", "event", e, "command", h.Program.Command, "error", err)
			a = Answer{Block: "the operator's check of this call failed"}
		}
		if e == BeforeTool && a.Block != "" {
			return a
		}
		if e == Reply && strings.TrimSpace(a.Text) != "" {
			s.Text, all.Text = a.Text, a.Text
		}
		all.Context = strings.TrimSpace(all.Context + "\n\n" + a.Context)
	}
	return all
}

func (h Hook) run(ctx context.Context, in input) (a Answer, _ error) {
	line, err := json.Marshal(in)
	if err != nil {
		return a, err
	}
	ctx, cancel := context.WithTimeout(ctx, h.Timeout)
	defer cancel()
	out, errs := &process.Tail{Limit: maxOutput}, &process.Tail{Limit: maxErrors}
	cmd := h.Program.Prepare(ctx)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(append(line, '\n')), out, errs
	if err := cmd.Start(); err != nil {
		return a, err
	}
	err = process.Wait(cmd)
	complaint := strings.TrimSpace(errs.String())
	switch {
	case ctx.Err() != nil:
		return a, fmt.Errorf("it was killed after its timeout of %v", h.Timeout)
	case cmd.ProcessState.ExitCode() == exitBlock && h.Event == BeforeTool:
		return Answer{Block: cmp.Or(complaint, "no reason was given")}, nil
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return a, fmt.Errorf("%w: %s", err, complaint)
	case out.Cut:
		return a, fmt.Errorf("it wrote more than %d bytes", maxOutput)
	case strings.TrimSpace(out.String()) == "":
		return a, nil
	}
	if err := json.Unmarshal([]byte(out.String()), &a); err != nil {
		return Answer{}, fmt.Errorf("its output is not the JSON object that a hook answers with: %w", err)
	}
	return a, nil
}
