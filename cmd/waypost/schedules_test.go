package main

import (
	"testing"

	"github.com/waypost-gateway/waypost/internal/sim/simprovider"
)

func TestSchedulesAndTasksFromTheCommandLine(t *testing.T) {
	s := newShell(t)
	chat := s.telegram.Private(1)
	s.provider.Script(simprovider.Use("finish_task", `{"status":"blocked","report":"Which spade?"}`))
	s.start("serve")

	s.expect(0, "tasks add --id dig --to telegram:1 dig a hole", "dig (ready)")
	if _, err := chat.WaitForText(t.Context(), "Which spade?"); err != nil {
		t.Fatal(err)
	}
	s.expect(0, "tasks add --id fill --after dig --to telegram:1 fill it", "waits_for_tasks dig")
	s.expect(0, "tasks --state blocked", "blocked_by_agent", "dig a hole")
	s.expect(0, "tasks show dig", "Which spade?", "1 of 3")
	s.expect(0, "tasks cancel fill", "fill (cancelled)")
	s.expect(1, "tasks unblock fill", "not blocked")
	s.expect(0, "tasks unblock dig the red one", "dig (ready)")

	s.expect(0, "schedules", "no schedules")
	s.expect(0, "schedules add --name 早报 --at 2100-01-04T00:00:00Z --timezone Asia/Shanghai --to telegram:1 brief me", "Mon 2100-01-04 08:00:00")
	s.expect(1, "schedules add --every 1h brief me", "CHANNEL:CHAT")
	s.expect(0, "schedules pause 早报", "(paused)")
	s.expect(0, "schedules run 早报", "queued")
	s.expect(0, "schedules list", "早报", "brief me")
	s.expect(0, "schedules remove 早报", "Removed")
	s.expect(1, "schedules show 早报", "no schedule")
}
