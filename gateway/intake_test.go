package gateway_test

import (
	"bytes"
	"image"
	"image/png"
	"strings"
	"testing"
	"time"

	"github.com/waypost-gateway/waypost/internal/sim/simprovider"
	"github.com/waypost-gateway/waypost/internal/sim/simtelegram"
	"github.com/waypost-gateway/waypost/internal/testnode"
)

func photo(size int) simtelegram.File {
	var data bytes.Buffer
	png.Encode(&data, image.NewGray(image.Rect(0, 0, size, size)))
	return simtelegram.File{Kind: simtelegram.Photo, Data: data.Bytes()}
}

func TestALateCopyNeverReopensATurn(t *testing.T) {
	testnode.Run(t, func(t *testing.T, r *rig) {
		n, chat := r.Start(), r.Telegram.Private(1)
		id := chat.Say("hello")
		chat.Redeliver(id)
		n.Await(1, "state=done")
		n.Stop()
		chat.Redeliver(id)
		n = r.Start()
		pass(time.Minute)
		equal(t, "turns, calls and messages", []int{len(n.Turns("")), r.ModelCalls(), len(chat.Screen().Messages)}, []int{1, 1, 1})
	})
}

func TestControlCharactersNeverBlockAChat(t *testing.T) {
	testnode.Run(t, func(t *testing.T, r *rig) {
		r.Start()
		chat := r.Telegram.Private(1)
		equal(t, "the answer", r.Ask(chat, "a\x00b\x1b[0m\xff"), "You said: ab[0m\uFFFD")
		contains(t, "the answer to nothing", r.Ask(chat, "\x00\x01"), "Please send text")
	})
}

func TestMessagesBehindARunningTurnAreAnsweredTogether(t *testing.T) {
	testnode.Run(t, func(t *testing.T, r *rig) {
		r.Channel["answer_all"] = true
		r.Primary.Respond(slowly(2 * time.Second))
		n, group := r.Start(), r.Telegram.Group(-100)
		ann, bob := group.As(simtelegram.User{ID: 1, Name: "Ann"}), group.As(simtelegram.User{ID: 2, Name: "Bob"})
		ann.Say("one")
		pass(time.Second)
		ann.Say("two")
		ann.Say("three")
		bob.Say("four")
		turns := n.Await(4, "state=done")

		var asked []string
		for _, call := range r.Primary.Calls() {
			asked = append(asked, call.LastUser())
		}
		equal(t, "requests", asked, []string{"[Ann:] one", "[Ann:] two\n\nthree", "[Bob:] four"})
		three := n.Turn(turns[1].ID)
		equal(t, "answered with", three.AnsweredWith, []string{turns[2].ID})
		equal(t, "its attempts", len(three.Attempts), 1)
	})
}

func TestThePiecesOfAPasteAreOneRequest(t *testing.T) {
	testnode.Run(t, func(t *testing.T, r *rig) {
		n, group := r.Start(), r.Telegram.Group(-100)
		group.Say("@" + simtelegram.Username + " " + strings.Repeat("a", 4000))
		pass(time.Second)
		group.Say(strings.Repeat("b", 4000))
		pass(time.Second)
		group.Say("the end")
		n.Await(3, "state=done")
		equal(t, "model calls", r.ModelCalls(), 1)

		pass(time.Minute)
		group.Say("not for the bot")
		pass(time.Minute)
		equal(t, "turns", len(n.Turns("")), 3)
	})
}

func TestAnAlbumIsFetchedBehindAWallAndSeenWhole(t *testing.T) {
	testnode.Run(t, func(t *testing.T, r *rig) {
		r.Providers(func(p *simprovider.Provider) { p.Wall(time.Minute) })
		n, chat := r.Start(), r.Telegram.Private(1)
		r.Telegram.Private(2).Say("the first to meet the wall")
		pass(time.Second)
		chat.Album("which is larger?", photo(10), photo(20))
		pass(time.Second)
		equal(t, "downloads behind the wall", r.Telegram.Calls("download"), 2)

		r.Providers(lift)
		n.Await(3, "state=done")
		for _, call := range append(r.Primary.Calls(), r.Backup.Calls()...) {
			if bytes.Contains(call.Body, []byte(simtelegram.Token)) {
				t.Error("the bot's token reached the model")
			}
			if call.Contains("which is larger?") {
				equal(t, "images", call.Last().Images, [][]byte{photo(10).Data, photo(20).Data})
				return
			}
		}
		t.Error("the album did not reach the model")
	})
}

func TestEveryAttachmentIsReadOrApologisedFor(t *testing.T) {
	document := func(name string, data []byte) simtelegram.File {
		return simtelegram.File{Kind: simtelegram.Document, Name: name, Data: data}
	}
	voice := simtelegram.File{Kind: simtelegram.Voice, MIME: "audio/ogg", Data: []byte("spoken words")}
	for name, c := range map[string]struct {
		file        simtelegram.File
		transcriber bool
		broken      bool
		want        string
	}{
		"text":                  {file: document("../../notes.txt", []byte("nine to five")), want: "nine to five"},
		"binary":                {file: document("a.bin", []byte{0, 1, 2, 0xff}), want: "can't read"},
		"too large":             {file: document("big.txt", make([]byte, 21<<20)), want: "too large"},
		"gone":                  {file: document("a.txt", []byte("x")), broken: true, want: "couldn't download"},
		"voice":                 {file: voice, transcriber: true, want: "spoken words"},
		"voice, no transcriber": {file: voice, want: "Please type it"},
	} {
		t.Run(name, func(t *testing.T) {
			testnode.Run(t, func(t *testing.T, r *rig) {
				if c.transcriber {
					r.Config["providers"].([]object)[0]["transcription_model"] = "ears"
				}
				r.Telegram.Intercept(func(call simtelegram.Call) *simtelegram.Fault {
					if c.broken && call.Method == "download" {
						return &simtelegram.Fault{Code: 502}
					}
					return nil
				})
				r.Start()
				chat := r.Telegram.Private(1)
				chat.Post(simtelegram.Post{File: &c.file})
				r.Sees(chat, c.want)
			})
		})
	}
}

func TestOnlyAnEditThatChangesTheTextIsAnswered(t *testing.T) {
	testnode.Run(t, func(t *testing.T, r *rig) {
		n, chat := r.Start(), r.Telegram.Private(1)
		id := chat.Say("the harbor")
		n.Await(1, "state=done")
		pass(time.Minute)
		chat.Edit(id, "the harbor")
		pass(time.Minute)
		equal(t, "turns", len(n.Turns("")), 1)
		chat.Edit(id, "the harbour")
		contains(t, "the answer", r.Messages(chat, 2)[1].Text, "the harbour")
	})
}

func TestTopicsAreConversationsOfTheirOwn(t *testing.T) {
	testnode.Run(t, func(t *testing.T, r *rig) {
		r.Channel["answer_all"] = true
		r.Start()
		forum := r.Telegram.Group(-1001234567890)
		r.Ask(forum.Topic(7), "about ferries")
		r.Ask(forum.Topic(1), "in general")
		if lastCall(r.Primary).Contains("ferries") {
			t.Error("one topic has the history of another")
		}
	})
}
