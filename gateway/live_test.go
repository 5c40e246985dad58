package gateway_test

import (
	"strings"
	"testing"
	"time"

	"github.com/waypost-gateway/waypost/internal/sim/simprovider"
	"github.com/waypost-gateway/waypost/internal/sim/simtelegram"
	"github.com/waypost-gateway/waypost/internal/testnode"
)

var longAnswer = strings.Repeat("The harbour opens at nine. ", 20) + "End."

// streamed takes about 35 s.
func streamed() simprovider.Reply {
	return simprovider.Reply{Text: longAnswer, Delay: time.Second, Pace: time.Second}
}

func TestTypingShowsOnlyForASlowAnswer(t *testing.T) {
	testnode.Run(t, func(t *testing.T, r *rig) {
		r.Start()
		chat := r.Telegram.Private(1)
		r.Primary.Respond(slowly(200 * time.Millisecond))
		r.Ask(chat, "quick")
		equal(t, "signs of typing", r.Telegram.Calls("sendChatAction"), 0)

		r.Primary.Respond(slowly(time.Minute))
		chat.Say("slow")
		for range 20 {
			pass(2 * time.Second)
			equal(t, "typing", chat.Screen().Typing, true)
		}
	})
}

func TestAnAnswerStreamsAsADraftInPrivate(t *testing.T) {
	testnode.Run(t, func(t *testing.T, r *rig) {
		r.Telegram.LimitFloods()
		r.Primary.Script(streamed())
		n, chat := r.Start(), r.Telegram.Private(1)
		chat.Say("hello")
		pass(10 * time.Second)
		if s := chat.Screen(); s.Draft == "" || !strings.HasPrefix(longAnswer, s.Draft) || len(s.Messages) > 0 {
			t.Errorf("half way, the screen is %+v", s)
		}
		n.Await(1, "state=done")
		equal(t, "messages", chat.Screen().Texts(), []string{longAnswer})
		equal(t, "the draft", chat.Screen().Draft, "")
		equal(t, "calls past a limit", r.Telegram.Flooded(), 0)
	})
}

func TestAnAnswerStreamedInAGroupAppearsOnce(t *testing.T) {
	for name, c := range map[string]struct {
		crashAt time.Duration
		edited  bool
	}{
		"undisturbed":          {0, true},
		"after an early crash": {4 * time.Second, true},
		"late, after a crash":  {20 * time.Second, false},
	} {
		t.Run(name, func(t *testing.T) {
			testnode.Run(t, func(t *testing.T, r *rig) {
				r.Telegram.LimitFloods()
				r.Primary.Script(streamed(), streamed())
				n, group := r.Start(), r.Telegram.Group(-100)
				question := group.Say("@" + simtelegram.Username + " hello")
				if c.crashAt > 0 {
					pass(c.crashAt)
					equal(t, "previews at the crash", len(group.Screen().Messages), 1)
					n.Crash()
					n = r.Start()
				}
				n.Await(1, "state=done")
				var answers []simtelegram.Message
				for _, m := range group.Screen().Messages {
					if strings.HasPrefix(m.Text, "The harbour") {
						answers = append(answers, m)
					}
				}
				if len(answers) != 1 || answers[0].Text != longAnswer || answers[0].Edits > 0 != c.edited || answers[0].ReplyTo != question {
					t.Errorf("the screen is %+v", group.Screen().Messages)
				}
				equal(t, "calls past a limit", r.Telegram.Flooded(), 0)
			})
		})
	}
}

func TestAFallbackReplacesWhatWasStreamed(t *testing.T) {
	testnode.Run(t, func(t *testing.T, r *rig) {
		r.Primary.Respond(func(simprovider.Request) simprovider.Reply {
			reply := streamed()
			reply.Fault = &simprovider.NoCredit
			return reply
		})
		r.Backup.Respond(func(simprovider.Request) simprovider.Reply { return simprovider.Say("From the backup.") })
		n, group := r.Start(), r.Telegram.Group(-100)
		group.Say("@" + simtelegram.Username + " hello")
		n.Await(1, "state=done")
		equal(t, "messages", len(group.Screen().Messages), 1)
		contains(t, "the message", group.Screen().Last().Text, "From the backup.")
	})
}

func TestAThrottledPreviewDelaysTheAnswer(t *testing.T) {
	testnode.Run(t, func(t *testing.T, r *rig) {
		r.Telegram.FailNext("sendMessageDraft", simtelegram.Fault{RetryAfter: time.Minute})
		r.Primary.Script(streamed())
		r.Start()
		chat, asked := r.Telegram.Private(1), time.Now()
		equal(t, "the answer", r.Ask(chat, "hello"), longAnswer)
		equal(t, "drafts", r.Telegram.Calls("sendMessageDraft"), 1)
		if took := time.Since(asked); took < time.Minute {
			t.Errorf("the answer was sent after %v, inside the pause", took)
		}
	})
}
