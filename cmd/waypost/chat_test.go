package main

import (
	"context"
	"regexp"
	"strings"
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
