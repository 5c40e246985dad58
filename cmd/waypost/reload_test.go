package main

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/waypost-gateway/waypost/internal/sim/simwechat"
	"github.com/waypost-gateway/waypost/internal/testnode"
)

func TestLoginsAndReloadsAreRecorded(t *testing.T) {
	s := newShell(t)
	path := s.file("", "channels: [{name: wx, type: wechat_ilink, api_url: '"+s.serve(simwechat.NewILink())+"'}]")
	s.expect(0, "login wx --config "+path)
	s.start("serve --config " + path)
	recorded := func(text string) {
		t.Helper()
		if !testnode.Eventually(func() bool { return strings.Contains(s.output("actions --json"), text) }) {
			t.Fatalf("the record lacks %q:\n%s", text, s.output("actions"))
		}
	}
	recorded(`"verb": "channels/login"`)

	syscall.Kill(os.Getpid(), syscall.SIGHUP)
	recorded(`"via": "signal"`)
	s.file(path, "max_wait: soon")
	syscall.Kill(os.Getpid(), syscall.SIGHUP)
	recorded("max_wait")
}

func TestSnapshotsAreRecorded(t *testing.T) {
	s := newShell(t)
	s.output("doctor") // makes a store
	for _, command := range []string{"create one", "restore one", "create two", "prune 1"} {
		s.expect(0, "snapshot "+command)
	}
	s.start("serve")
	s.expect(0, "actions", "snapshot/create", "snapshot/restore", "snapshot/prune")
}
