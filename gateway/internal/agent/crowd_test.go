package agent_test

import (
	"bytes"
	"testing"
	"testing/synctest"
	"time"

	"github.com/waypost-gateway/waypost/internal/sim/simprovider"
	"github.com/waypost-gateway/waypost/internal/sim/simtelegram"
	"github.com/waypost-gateway/waypost/internal/testnode"
)

func TestLargeAttachmentsTakeTurnsAndHoldUpNoText(t *testing.T) {
	testnode.Run(t, func(t *testing.T, r *testnode.Rig) {
		r.Primary.Respond(func(simprovider.Request) simprovider.Reply {
			return simprovider.Reply{Text: "Read.", Delay: 30 * time.Second}
		})
		n := r.Start()
		file := simtelegram.File{Kind: simtelegram.Document, Name: "large.bin", Data: bytes.Repeat([]byte{0, 0xff}, 17<<19)}
		for user := range int64(4) {
			r.Telegram.Private(user + 1).Post(simtelegram.Post{Text: "read this", File: &file})
		}
		n.Await(4, "state=running")
		r.Telegram.Private(5).Say("only text")
		time.Sleep(time.Second)
		synctest.Wait()
		if got := r.Primary.Count(); got != 4 {
			t.Errorf("%d calls are in flight, want three with 17 MiB each and the text", got)
		}
		n.Await(5, "state=done")
	})
}
