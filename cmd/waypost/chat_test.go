package main

import (
	"context"
	"net"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/waypost-gateway/waypost/internal/api"
	"github.com/waypost-gateway/waypost/internal/sim/simprovider"
	"github.com/waypost-gateway/waypost/internal/testnode"
)

// chatWith is one run of `waypost chat`. It returns the output, and the error with its exit code.
func chatWith(t *testing.T, n *testnode.Node, request api.ChatRequest, query, input string) (output, failure string, code int) {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var out strings.Builder
	chat, err := openChat(ctx, n.API, request)
	switch {
	case err != nil:
	case query != "":
		err = ask(ctx, chat, query, strings.NewReader(input), &out)
	default:
		err = converse(ctx, chat, strings.NewReader(input), newScreen(&out, &out))
	}
	if err != nil {
		return out.String(), err.Error(), exitCode(err)
	}
	return out.String(), "", 0
}

func TestChatStreamsEachAnswerOnceAndWithoutControlCharacters(t *testing.T) {
	testnode.Run(t, func(t *testing.T, r *testnode.Rig) {
		r.Primary.Script(simprovider.Reply{Text: "It is **a rather long and bold claim** to make.\n\nA\x1b[2J\u009b\a\u202e end.", Pace: time.Second})
		got, _, code := chatWith(t, r.Start(), api.ChatRequest{}, "", "one\r\n\ntwo")
		if want := "It is a rather long and bold claim to make.\n\nA[2J end.\nYou said: two\n"; got != want || code != 0 {
			t.Errorf("it printed %q and exited with %d, want %q", got, code, want)
		}
	})
}

func TestChatQueryExitsWithWhatBecameOfTheMessage(t *testing.T) {
	testnode.Run(t, func(t *testing.T, r *testnode.Rig) {
		n := r.Start()
		if got, _, code := chatWith(t, n, api.ChatRequest{}, "-", "hello\n"); got != "You said: hello\n" || code != 0 {
			t.Errorf("it printed %q and exited with %d", got, code)
		}

		r.Providers(func(p *simprovider.Provider) { p.Wall(time.Minute) })
		if got, failure, code := chatWith(t, n, api.ChatRequest{}, "walled", ""); got != "" || code != exitWall || !strings.Contains(failure, "is saved") {
			t.Errorf("behind a wall it printed %q and %q, and exited with %d", got, failure, code)
		}
		if _, _, code := chatWith(t, n, api.ChatRequest{Continue: true}, "/title late", ""); code != exitWall {
			t.Errorf("a command behind that message exited with %d", code)
		}
		r.Providers((*simprovider.Provider).Lift)
		n.Await(3, "state=done")
		if got, _, _ := chatWith(t, n, api.ChatRequest{Continue: true}, "", ""); !strings.HasPrefix(got, "> walled\n") || !strings.Contains(got, "You said: walled\n") {
			t.Errorf("--continue printed %q", got)
		}

		r.Providers(func(p *simprovider.Provider) { p.Script(simprovider.Fail(simprovider.NoCredit)) })
		if got, failure, code := chatWith(t, n, api.ChatRequest{}, "stuck", ""); got != "" || code != exitFailure || !strings.Contains(failure, "billing") {
			t.Errorf("without credit it printed %q and %q, and exited with %d", got, failure, code)
		}
	})
}

func TestChatResumesASessionFromALinkedAccount(t *testing.T) {
	testnode.Run(t, func(t *testing.T, r *testnode.Rig) {
		r.Config["link_channels"] = []string{"tg", "terminal"}
		n, phone := r.Start(), r.Telegram.Private(1)
		r.Ask(phone, "/new harbour")
		r.Ask(phone, "the tide is at nine")
		harbour := api.ChatRequest{Resume: "Harbour"}
		if _, failure, code := chatWith(t, n, harbour, "when?", ""); code != exitFailure || !strings.Contains(failure, "no session") {
			t.Errorf("before the link it said %q, and exited with %d", failure, code)
		}
		chatWith(t, n, api.ChatRequest{}, regexp.MustCompile(`/link \S+`).FindString(r.Ask(phone, "/link")), "")
		if got, _, _ := chatWith(t, n, harbour, "", ""); !strings.Contains(got, "Q: the tide is at nine") {
			t.Errorf("the recap is %q", got)
		}
		if got, _, _ := chatWith(t, n, harbour, "when?", ""); got != "You said: when?\n" || !r.Primary.Calls()[1].Contains("tide") {
			t.Errorf("it printed %q, or the model lacked the history", got)
		}
	})
}

func TestChatScreenStartsAgainAtTheLineThatWasRewritten(t *testing.T) {
	var out strings.Builder
	s := newScreen(&out, &out)
	s.show(api.Transcript{Preview: api.ChatText{Text: "第一行\n第二"}})
	s.show(api.Transcript{Entries: []api.ChatEntry{{ID: "a", Kind: api.EntryAnswer, ChatText: api.ChatText{Text: "第一行\n第三行"}}}})
	if got, want := out.String(), "第一行\n第二\n第三行\n"; got != want {
		t.Errorf("it printed %q, want %q", got, want)
	}
}

func TestChatTakesInputAsItWasSavedOrSaysWhyNot(t *testing.T) {
	testnode.Run(t, func(t *testing.T, r *testnode.Rig) {
		n := r.Start()
		for input, want := range map[string]string{
			"\ufeff港":                      "You said: 港\n",
			"\xff\xfe\x2f\x6e":             "You said: 港\n",
			"\xb8\xdb":                     "not in UTF-8",
			strings.Repeat("a", 256<<10+1): "longer than 256 KiB",
			strings.Repeat("港", maxInput):  "KiB",
		} {
			for _, query := range []string{"-", ""} {
				if got, failure, _ := chatWith(t, n, api.ChatRequest{}, query, input); !strings.Contains(got+failure, want) {
					t.Errorf("for %.20q it printed %q and %q, want %q", input, got, failure, want)
				}
			}
		}
	})
}

func TestChatOutlastsARestart(t *testing.T) {
	testnode.Run(t, func(t *testing.T, r *testnode.Rig) {
		var current atomic.Pointer[testnode.Node] // each has an address of its own
		current.Store(r.Start())
		admin := current.Load().API
		admin.Dial = func(ctx context.Context, network, _ string) (net.Conn, error) {
			to := current.Load().API
			return to.Dial(ctx, network, strings.TrimPrefix(to.URL, "http://"))
		}
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		chat, err := openChat(ctx, admin, api.ChatRequest{})
		if err != nil {
			t.Fatal(err)
		}
		<-chat.transcripts
		current.Load().Stop()

		var out strings.Builder
		answered := make(chan error)
		go func() { answered <- ask(ctx, chat, "anyone there?", nil, &out) }()
		time.Sleep(20 * time.Second)
		current.Store(r.Start())
		if err := <-answered; err != nil || out.String() != "You said: anyone there?\n" || r.ModelCalls() != 1 {
			t.Errorf("it printed %q and ended with %v, after %d model calls", out.String(), err, r.ModelCalls())
		}
	})
}
