package channeltest

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/waypost-gateway/waypost/channels"
)

func answers(r *rig) {
	r.start()
	var questions []channels.Message
	for user := range 4 {
		questions = append(questions, r.hear(user+1, "hello"))
	}
	var sends sync.WaitGroup
	for i, m := range questions {
		sends.Go(func() {
			out := answerTo(m, "answer-"+strconv.Itoa(i), channels.Part{Text: "answer " + strconv.Itoa(i)})
			out.Quote = i%2 == 0
			if err := r.channel.Send(r.ctx, out); err != nil {
				r.t.Error(err)
			}
		})
	}
	sends.Wait()
	for i, m := range questions {
		r.checkTexts(m.Chat, "answer "+strconv.Itoa(i))
	}
}

// sendsLongReply shows that the declared limits are within the platform's.
func sendsLongReply(r *rig) {
	r.start()
	l, m := r.channel.Limits(), r.hear(1, "tell me more")
	const line = "**重点** 😀 `a<b` & more\n"
	count := 1
	for len(channels.Render(strings.Repeat(line, count), l)) < 2 {
		count *= 2
	}
	r.sendAll(m, channels.Render(strings.Repeat(line, count), l))
	shown := strings.Join(r.Texts(m.Chat), "\n")
	for _, word := range []string{"重点", "😀", "a<b", "& more"} {
		if got := strings.Count(shown, word); got != count {
			r.t.Errorf("%q shows %d times, want %d", word, got, count)
		}
	}
}

func sendsLiteralText(r *rig) {
	r.start()
	m := r.hear(1, "hello")
	const text = "if a < b && c > d: say \"50% + 1\""
	r.sendAll(m, channels.Split(text, r.channel.Limits()))
	r.checkTexts(m.Chat, text)
}

func failsInOutage(r *rig) {
	r.start()
	out := answerTo(r.hear(1, "hello"), "answer", channels.Part{Text: "at last"})
	dropConnection := func() {
		r.outage.Store(new(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })))
	}
	for _, breakIt := range []func(){r.breakPlatform, dropConnection} {
		breakIt()
		err := r.channel.Send(r.ctx, out)
		if kind := r.checkError("Send in an outage", err); kind != channels.Unavailable && kind != channels.FateUnknown {
			r.t.Errorf("Send in an outage gave %s: %v", kind, err)
		}
	}
	r.outage.Store(nil)
	r.must(r.channel.Send(r.ctx, out))
	r.checkTexts(out.To.Chat, "at last")
}

func obeysContext(r *rig) {
	r.start()
	out := answerTo(r.hear(1, "hello"), "answer", channels.Part{Text: "never"})
	r.stop()
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	r.outage.Store(new(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		_, _ = io.Copy(io.Discard, req.Body) // only then does the server notice a closed connection
		cancel()
		<-req.Context().Done()
	})))
	r.checkError("a cancelled Send", r.channel.Send(ctx, out))
	r.must(r.ctx.Err())
}

func sendsFile(r *rig) {
	r.start()
	m, picture := r.hear(1, "draw something"), r.picture()
	file := &channels.File{Kind: channels.Image, Name: "../图\r\n\"1\".png", MIME: "image/png", Data: picture}
	r.sendAll(m, []channels.Part{{File: file}})
	if files := r.Files(m.Chat); len(files) != 1 || !bytes.Equal(files[0], picture) {
		r.t.Errorf("the chat has %d files, want just the image", len(files))
	}
}

func types(r *rig) {
	r.start()
	out := answerTo(r.hear(1, "hello"), "answer", channels.Part{Text: "done"})
	r.must(r.channel.(channels.Typist).Typing(r.ctx, out.To)) //nolint:forcetypeassert // Run has checked
	r.must(r.channel.Send(r.ctx, out))
	r.checkTexts(out.To.Chat, "done")
}

func replacesPreview(r *rig) {
	r.start()
	out := answerTo(r.hear(1, "hello"), "previews", channels.Part{})
	for _, text := range []string{"one", "one two", "one two"} {
		out.Part.Text = text
		var err error
		out.Preview, err = r.channel.(channels.Previewer).Preview(r.ctx, out) //nolint:forcetypeassert // Run has checked
		r.must(err)
	}
	out.Key, out.Part.Text = "answer", "one two three"
	r.must(r.channel.Send(r.ctx, out))
	r.checkTexts(out.To.Chat, "one two three")
}

func (r *rig) sendAll(question channels.Message, parts []channels.Part) {
	r.t.Helper()
	for i, part := range parts {
		r.must(r.channel.Send(r.ctx, answerTo(question, "part-"+strconv.Itoa(i), part)))
	}
}

func (r *rig) checkTexts(chat channels.ChatID, want ...string) {
	r.t.Helper()
	if got := r.Texts(chat); !slices.Equal(got, want) {
		r.t.Errorf("chat %s shows %q, want %q", chat, got, want)
	}
}
