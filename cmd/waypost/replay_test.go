package main

import (
	"bytes"
	"testing"

	"github.com/waypost-gateway/waypost/internal/sim/simprovider"
	"github.com/waypost-gateway/waypost/internal/sim/simtelegram"
	"github.com/waypost-gateway/waypost/internal/testnode"
)

func TestReplaySendsTheSameRequestAndDoesNothingElse(t *testing.T) {
	s, r := newShell(t), testnode.New(t)
	r.Config["providers"] = []testnode.Object{{"base_url": r.Serve(s.provider), "model": simprovider.Model}}
	r.Channel["send_rate"] = 1000
	n, chat := r.Start(), r.Telegram.Private(1)
	write := simprovider.Use("write_file", `{"path":"a","content":"x"}`)
	s.provider.Script(simprovider.Say("One."), write, simprovider.Say("Two."), write, simprovider.Fail(simprovider.NoCredit))
	for _, text := range []string{"first", "second", "/undo all", "third"} {
		r.Ask(chat, text)
	}
	n.Await(3, "state=done")
	turns, sent := n.Turns(""), s.provider.Calls()

	s.env["DATA"], s.env["TG"] = r.Config["data_dir"].(string), simtelegram.Token
	replay := "replay -c " + s.file("", "data_dir: '${DATA}'\nchannels: [{name: tg, type: telegram, token: '${TG}', api_url: '${TELEGRAM_API_URL}'}]") + " "
	same := func(turn, call int) {
		t.Helper()
		s.provider.Script(write)
		s.expect(0, replay+turns[turn].ID, "status 200", "write_file", "not run")
		if calls := s.provider.Calls(); !bytes.Equal(calls[len(calls)-1].Body, sent[call].Body) {
			t.Errorf("sent\n%s\nin place of\n%s", calls[len(calls)-1].Body, sent[call].Body)
		}
	}
	same(0, 4)
	same(2, 2)
	if state := n.Turn(turns[0].ID).State; state != "stuck" || len(chat.Screen().Messages) != 4 {
		t.Errorf("the turn is %s, and the chat shows %q", state, chat.Screen().Texts())
	}
	n.Stop()
	same(3, 0)

	s.expect(1, replay+turns[1].ID, "no request")
	s.expect(1, replay+"nonsense", "no turn")
	s.expect(2, replay+turns[0].ID+" --provider other", `no provider "other"`)
	s.provider.Script(simprovider.Fail(simprovider.NoCredit), simprovider.Fail(simprovider.RateLimited(0)))
	s.expect(1, replay+turns[0].ID, "status 402", "Top it up")
	s.expect(75, replay+turns[0].ID+" --provider sim", "rate_limit")
}
