package command

import (
	"context"

	"github.com/waypost-gateway/waypost/gateway/internal/phrase"
	"github.com/waypost-gateway/waypost/gateway/internal/turn"
)

var start = Command{
	Name:    "start",
	Summary: phrase.New("help_start", "Say hello", "打个招呼"),
	Run:     say(phrase.New("welcome", "Hello! Ask me anything.", "你好！有什么问题尽管问我。")),
}

var unsupported = Command{
	Run: say(phrase.New("unsupported",
		"I can't read that kind of message. Please send text.",
		"我无法读取这类消息，请发送文字。")),
}

func say(what phrase.Phrase) func(context.Context, *turn.Job, string) turn.Outcome {
	return func(_ context.Context, j *turn.Job, _ string) turn.Outcome { return turn.Answer(j.Say(what)) }
}
