// Package channeltest is the conformance suite that every adapter runs, and
// the gateway's side of the contract in memory.
package channeltest

import (
	"context"
	"net/http"
	"testing"

	"github.com/waypost-gateway/waypost/channels"
)

// A Subject is an adapter and a simulator of its platform.
type Subject struct {
	// Open builds the adapter. A test may call it again, with the same options, for a restart.
	Open func(channels.Options) (channels.Channel, error)
	// API is the simulator. The suite serves it at Options.APIURL.
	API http.Handler
	// Secrets must show in no error, log line or message.
	Secrets []string

	// Say writes to the bot in a private chat, as user 1, 2 and so on. It may
	// return before or after the delivery, and waits for a socket to connect.
	Say func(ctx context.Context, user int, text string) error
	// Attach is Say for a PNG image. A [channels.Fetcher] needs it.
	Attach func(ctx context.Context, user int, png []byte) error
	// Texts returns what a user reads of each of the bot's text messages in a chat.
	Texts func(chat channels.ChatID) []string
	// Files returns the content of each file that the bot has sent there. A channel with Limits.MaxFile needs it.
	Files func(chat channels.ChatID) [][]byte

	// Backlog says that the platform keeps a message until it is acknowledged, however long that takes.
	Backlog bool
}

// A SetUp returns a fresh Subject, whose platform sends its callbacks, if it has any, to callbackURL.
type SetUp func(t *testing.T, callbackURL string) Subject

// Run checks the contract, and each optional part of it that the channel takes on.
func Run(t *testing.T, setUp SetUp) {
	t.Helper()
	probe := newRig(t, setUp)
	limits := probe.channel.Limits()
	for _, c := range []struct {
		name    string
		applies bool
		test    func(*rig)
	}{
		{"declares what it can do", true, declares},
		{"checks its credentials", true, checks},
		{"receives in order", true, receives},
		{"offers a refused message again", true, offersAgain},
		{"loses nothing in a restart", probe.Backlog, restarts},
		{"refuses a forged callback", is[channels.Listener](probe), refusesForgery},
		{"reports an outage and its end", is[channels.Receiver](probe), reportsOutage},
		{"answers chats side by side", true, answers},
		{"sends a long reply whole", true, sendsLongReply},
		{"keeps literal text literal", true, sendsLiteralText},
		{"calls an outage passing", !limits.SendsFromReceiver, failsInOutage},
		{"gives up when told to", !limits.SendsFromReceiver, obeysContext},
		{"sends a file", limits.MaxFile[channels.Image] > 0, sendsFile},
		{"fetches within a limit", is[channels.Fetcher](probe), fetches},
		{"types", is[channels.Typist](probe), types},
		{"replaces a preview", is[channels.Previewer](probe), replacesPreview},
	} {
		if c.applies {
			t.Run(c.name, func(t *testing.T) {
				t.Parallel()
				c.test(newRig(t, setUp))
			})
		}
	}
}

func is[Ability any](r *rig) bool {
	_, ok := r.channel.(Ability)
	return ok
}
