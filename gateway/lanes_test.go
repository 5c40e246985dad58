package gateway_test

import (
	"testing"
	"time"

	"github.com/waypost-gateway/waypost/internal/testnode"
)

func TestALoneChannelHasEveryWorker(t *testing.T) {
	testnode.Run(t, func(t *testing.T, r *rig) {
		r.Config["workers"] = 16
		r.Primary.Respond(slowly(time.Minute))
		r.Start()
		for i := range int64(20) {
			r.Telegram.Private(i + 1).Say("hello")
		}
		pass(time.Second)
		equal(t, "calls in flight", r.Primary.Count(), 16)
	})
}
