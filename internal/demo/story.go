package demo

import (
	"context"
	"fmt"
	"time"

	"github.com/waypost-gateway/waypost/internal/api"
)

// play tells the story. Only the user and the provider are scripted; the rest is read from the gateway.
func (s *stage) play(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	fmt.Fprint(s.out, "A real gateway is running between a simulated Telegram and a simulated provider.\n\n")

	s.ask(inEnglish[0].question)
	if err := s.hear(ctx, 1); err != nil {
		return err
	}

	s.wall.On.Store(true)
	s.say("provider", "is rate-limited now, and answers every request with 429")
	s.ask(inEnglish[1].question)
	if err := s.hear(ctx, 2); err != nil {
		return err
	}
	if err := s.inspect(ctx); err != nil {
		return err
	}

	s.wall.On.Store(false)
	s.say("provider", "is back; nobody sends anything again")
	if err := s.hear(ctx, 3); err != nil {
		return err
	}
	fmt.Fprint(s.out, "\nThe message outlasted the outage.\n")
	return nil
}

const user = 1000

func (s *stage) ask(text string) {
	s.say("user", "%s", text)
	s.telegram.Private(user).Say(text)
}

// hear shows the bot's nth message.
func (s *stage) hear(ctx context.Context, n int) error {
	screen, err := s.telegram.Private(user).WaitForMessages(ctx, n)
	if err == nil {
		s.say("bot", "%s", screen.Messages[n-1].Text)
	}
	return err
}

func (s *stage) inspect(ctx context.Context) error {
	page, err := api.Get[api.TurnPage](ctx, s.admin, "/turns?limit=1")
	if err != nil {
		return err
	}
	t, err := api.Get[api.Turn](ctx, s.admin, "/turns/"+page.Turns[0].ID)
	if err == nil {
		s.say("operator", "sees turn %s: %s (%s) after %d attempts", t.ID, t.State, t.Reason, len(t.Attempts))
	}
	return err
}
