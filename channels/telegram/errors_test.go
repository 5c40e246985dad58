package telegram_test

import (
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/waypost-gateway/waypost/channels"
	"github.com/waypost-gateway/waypost/channels/telegram"
	"github.com/waypost-gateway/waypost/internal/sim/simtelegram"
)

func badRequest(why string) fault { return fault{Code: 400, Description: "Bad Request: " + why} }
func forbidden(why string) fault  { return fault{Code: 403, Description: "Forbidden: " + why} }

func TestRefusalsThatGoToTheGateway(t *testing.T) {
	for kind, faults := range map[channels.ErrorKind][]fault{
		channels.TooLarge: {
			badRequest("message is too long"), badRequest("MESSAGE_TOO_LONG"), badRequest("text is too long"),
			badRequest("message caption is too long"), {Code: 413},
		},
		channels.Rejected: {
			badRequest("TOPIC_CLOSED"), badRequest("not enough rights to send text messages to the chat"),
			badRequest("have no write access to the chat"), badRequest("chat not found"), badRequest("SOMETHING_NEW"),
		},
		channels.Unreachable: {
			forbidden("bot was blocked by the user"), forbidden("user is deactivated"),
			forbidden("bot can't initiate conversation with a user"), forbidden("bot was kicked from the group chat"),
			forbidden("bot is not a member of the supergroup chat"), forbidden("the group chat was deleted"),
		},
		channels.Fault: {
			{Code: 401, Description: "Unauthorized"}, {Code: 401, Description: "Unauthorized: invalid token specified"},
			{Code: 404, Description: "Not Found"}, {Code: 404},
		},
		channels.Throttled: {{RetryAfter: time.Second}, {Code: 429}, {Code: 429, Description: "Too Many Requests"}},
		// A proxy's refusal says nothing about the user.
		channels.Unavailable: {{Code: 403}, {Code: 407}},
		channels.FateUnknown: {
			{Code: 500, Description: "Internal Server Error: restart"}, {Code: 502}, {Code: 200}, {Drop: true}, {Hang: true},
			{Code: 502, Description: "no route for /bot" + simtelegram.Token},
		},
	} {
		for _, f := range faults {
			subtest(t, string(kind), func(r *rig) {
				r.tg.FailNext("sendMessage", f)
				e := failsWith(r.T, r.bot.Send(r.Context(), text(r.tg.Private(1), "<b>hi</b>")), kind)
				if calls := r.tg.Calls("sendMessage"); calls != 1 {
					r.Errorf("%+v led to %d calls; retries are the gateway's", f, calls)
				}
				if kind == channels.Fault && e.Fix == "" || kind == channels.Throttled && e.RetryAfter <= 0 {
					r.Errorf("%+v gave %+v, which does not say what to do", f, e)
				}
			})
		}
	}
}

func TestRefusedMarkupGoesAsPlainText(t *testing.T) {
	for _, f := range []fault{
		badRequest(`can't parse entities: Unsupported start tag "too long" at byte offset 0`),
		badRequest("entity URL 'http://x' is invalid: Wrong HTTP URL"),
		badRequest("entity begins in a middle of a UTF-16 symbol at byte offset 3"),
		badRequest("ENTITIES_TOO_LONG"),
	} {
		test(t, func(r *rig) {
			chat := r.tg.Private(1)
			out := text(chat, "")
			out.Part = channels.Render("**a < b** [c](https://e.com)", r.bot.Limits())[0]
			r.tg.FailNext("sendMessage", f)
			r.send(out)
			r.shows(chat, "a < b c (https://e.com)")

			r.tg.FailNext("sendMessage", f, f)
			failsWith(r.T, r.bot.Send(r.Context(), out), channels.Rejected)
		})
	}
	test(t, func(r *rig) {
		r.send(text(r.tg.Private(1), "<p>never rendered"))
		r.shows(r.tg.Private(1), "<p>never rendered")
	})
}

func TestBlankPartIsSkipped(t *testing.T) {
	test(t, func(r *rig) {
		chat := r.tg.Private(1)
		r.send(text(chat, "<b> </b>"))
		r.tg.FailNext("sendMessage", badRequest("text must be non-empty"))
		r.send(text(chat, "\u2800"))
		r.shows(chat)
	})
}

func TestAnswerOutlivesItsQuestion(t *testing.T) {
	for _, faults := range [][]fault{nil, {badRequest("message to be replied not found")}, {badRequest("replied message not found")}} {
		test(t, func(r *rig) {
			chat := r.tg.Private(1)
			r.receive(r.bot, r.inbox)
			chat.Delete(chat.Say("hello"))
			out := text(chat, "answer")
			out.Question, out.Quote = r.one().ID, true
			r.tg.FailNext("sendMessage", faults...)
			r.send(out)
			r.shows(chat, "answer")
		})
	}
}

func TestAnswerOutlivesItsTopic(t *testing.T) {
	for _, faults := range [][]fault{nil, {badRequest("TOPIC_DELETED")}} {
		test(t, func(r *rig) {
			topic := r.tg.Group(supergroup).Topic(7)
			topic.DeleteTopic()
			r.tg.FailNext("sendMessage", faults...)
			r.send(text(topic, "answer"))
			r.shows(topic.Topic(1), "answer")
		})
	}
}

func TestClosedTopicIsNotAnsweredElsewhere(t *testing.T) {
	test(t, func(r *rig) {
		topic := r.tg.Group(supergroup).Topic(7)
		topic.CloseTopic()
		failsWith(r.T, r.bot.Send(r.Context(), text(topic, "answer")), channels.Rejected)
		r.shows(topic.Topic(1))
	})
}

func TestSendToAMigratedGroup(t *testing.T) {
	test(t, func(r *rig) {
		old := r.tg.Group(-5)
		r.receive(r.bot, r.inbox)
		old.Say("hello")
		out := text(old, "half")
		out.Question, out.Quote = r.one().ID, true
		out.Preview = r.preview(out)
		next := old.Migrate(supergroup)
		r.send(text(next, "another answer")) // has the number that the preview had

		out.Part.Text = "whole"
		out.To.Chat = failsWith(r.T, r.bot.Send(r.Context(), out), channels.Moved).MovedTo
		r.send(out)
		r.shows(next, "another answer", "whole")
		if quoted := next.Screen().Last().ReplyTo; quoted != 0 {
			r.Errorf("the answer quotes message %d of the new chat", quoted)
		}
	})
}

func TestFloodWaitIsPassedOn(t *testing.T) {
	test(t, func(r *rig) {
		r.tg.FailNext("sendMessage", fault{RetryAfter: 7 * time.Second})
		if e := failsWith(r.T, r.bot.Send(r.Context(), text(r.tg.Private(1), "hi")), channels.Throttled); e.RetryAfter != 7*time.Second {
			r.Errorf("RetryAfter is %v", e.RetryAfter)
		}
	})
}

func TestNoConnectionMeansNotSent(t *testing.T) {
	b := open(t, telegram.Config{Token: simtelegram.Token}, channels.Options{
		APIURL: "http://127.0.0.1:1/100%25",
		HTTP: &http.Client{Transport: &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
			return nil, errors.New("connection refused")
		}}},
	})
	err := b.Send(t.Context(), channels.Outgoing{To: channels.Address{Chat: "1"}, Part: channels.Part{Text: "hi"}})
	if e := failsWith(t, err, channels.Unavailable); !strings.Contains(e.Detail, "connection refused") || !strings.Contains(e.Fix, "proxy") {
		t.Errorf("got %+v", e)
	}
}

func TestMalformedChatIsRejected(t *testing.T) {
	test(t, func(r *rig) {
		for _, chat := range []channels.ChatID{"", "@ada", "1/", "1/x"} {
			failsWith(r.T, r.bot.Send(r.Context(), channels.Outgoing{To: channels.Address{Chat: chat}}), channels.Rejected)
		}
	})
}
