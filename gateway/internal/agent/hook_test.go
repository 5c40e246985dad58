package agent_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	sim "github.com/waypost-gateway/waypost/internal/sim/simprovider"
)

// shell is a hook whose script finds a scratch file in $0.
func shell(event, scratch, script string) object {
	return object{"event": event, "command": "/bin/sh", "args": []string{"-c", script, scratch}}
}

func TestHooksSeeEachEventAndShapeTheTurn(t *testing.T) {
	t.Parallel()
	r, log := onRealTime(t), filepath.Join(t.TempDir(), "log")
	r.Config["hooks"] = []object{
		shell("before_turn", log, `cat >>"$0"; echo '{"context":"The user is in Oslo."}'`),
		shell("before_request", log, `cat >>"$0"; echo not JSON`),
		shell("after_request", log, `cat >>"$0"; exit 1`),
		shell("before_tool", log, `cat >>"$0"; echo no writing today >&2; exit 2`),
		shell("reply", log, `cat >>"$0"; echo '{"text":"Rewritten."}'`),
	}
	r.Primary.Script(sim.Use("write_file", `{"path":"a","content":"x"}`), sim.Reply{Text: strings.Repeat("Streamed. ", 10), Pace: 150 * time.Millisecond})
	n, chat := r.Start(), r.Telegram.Private(1)
	chat.Say("hello")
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
