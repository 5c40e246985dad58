package agent_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	sim "github.com/waypost-gateway/waypost/internal/sim/simprovider"
	"github.com/waypost-gateway/waypost/internal/sim/simtelegram"
)

// shell is a hook whose script finds a scratch file in $0.
func shell(event, scratch, script string) object {
	return object{"event": event, "command": "/bin/sh", "args": []string{"-c", script, scratch}}
}

func TestHooksSeeEachEventAndShapeTheTurn(t *testing.T) {
	t.Parallel()
	r, log := onRealTime(t), filepath.Join(t.TempDir(), "log")
	hooks := []object{
		shell("before_turn", log, `cat >>"$0"; echo '{"context":"The user is in Oslo."}'`),
		shell("before_request", log, `cat >>"$0"; echo not JSON`),
		shell("after_request", log, `cat >>"$0"; exit 1`),
		shell("before_tool", log, `cat >>"$0"; echo no writing today >&2; exit 2`),
		shell("reply", log, `cat >>"$0"; until [ -e "$0.seen" ]; do sleep 0.1; done; echo '{"text":"Rewritten."}'`),
	}
	hooks[4]["timeout"], r.Config["hooks"] = "5m", hooks
	r.Primary.Script(sim.Use("write_file", `{"path":"a","content":"x"}`), sim.Say("Streamed."))
	n, chat := r.Start(), r.Telegram.Private(1)
	chat.Say("hello")
	_, err := chat.Wait(r.Context(), func(s simtelegram.Screen) bool { return s.Shows("Streamed") || strings.Contains(s.Draft, "Streamed") })
	if err := errors.Join(err, os.WriteFile(log+".seen", nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	n.Await(1, "state=done")
	equal(t, "screen", chat.Screen().Texts(), []string{"Rewritten."})
	contains(t, last(r.Primary).LastUser(), "hello", "Oslo")
	contains(t, last(r.Primary).Last().Text, "blocked: no writing today")
	contains(t, r.Ask(chat, "/rollback"), "no checkpoints")

	data, _ := os.ReadFile(log)
	lines := strings.Split(strings.TrimSpace(string(data)), "\n")
	wants := [][]string{
		{"before_turn", `"text":"hello"`, `"person":"tg:1"`}, {"before_request", `"provider":"primary"`}, {"after_request", `"status":200`},
		{"before_tool", `"arguments":{"path":"a"`}, {"before_request"}, {"after_request"}, {`"reply"`, "Streamed."},
	}
	equal(t, "events", len(lines), len(wants))
	for i, line := range lines[:min(len(lines), len(wants))] {
		contains(t, line, wants[i]...)
	}

	r.Ask(chat, "/retry")
	equal(t, "the message when it is answered again", last(r.Primary).LastUser(), "hello\n\nThe user is in Oslo.")
}

func TestALateHookIsKilledWithItsChildrenAndBlocksTheTool(t *testing.T) {
	t.Parallel()
	r, pid := onRealTime(t), filepath.Join(t.TempDir(), "pid")
	late := shell("before_tool", pid, `sleep 600 & echo $! >"$0"; wait`)
	late["timeout"], r.Config["hooks"] = "2s", []object{late}
	r.Primary.Respond(obey)
	r.Start()
	contains(t, r.Ask(r.Telegram.Private(1), "list_files {}"), "blocked")
	child, _ := os.ReadFile(pid)
	gone(t, string(child))
}
