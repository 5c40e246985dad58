package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/waypost-gateway/waypost/channels"
	"github.com/waypost-gateway/waypost/gateway/internal/phrase"
	"github.com/waypost-gateway/waypost/gateway/internal/turn"
	"github.com/waypost-gateway/waypost/relay"
	"github.com/waypost-gateway/waypost/store"
)

// maxDocument is how much of a text document goes into the request.
const maxDocument = 48 << 10

var (
	tooLarge = phrase.New("media_too_large",
		"{name} is too large for me; the limit is {limit} MB.",
		"{name} 太大了，上限是 {limit} MB。")
	notFetched = phrase.New("media_not_fetched",
		"I couldn't download {name}. Please send it again.",
		"未能下载 {name}，请重新发送。")
	unreadable = phrase.New("media_unreadable",
		"I can't read {name}. I can read images and text files.",
		"我无法读取 {name}，目前支持图片和文本文件。")
	notHeard = phrase.New("voice_not_understood",
		"I can't listen to that voice message. Please type it.",
		"我无法识别这条语音，请改用文字。")
	theFile = phrase.New("the_attachment", "the attachment", "这个附件")
)

// input is what a set of turns says to the model.
type input struct {
	message relay.Message
	// apology tells the user what could not be used.
	apology string
}

func (in input) empty() bool { return in.message.Text == "" && len(in.message.Images) == 0 }

// readInput makes one message of all the turns of a job, with their media.
func readInput(ctx context.Context, j *turn.Job) (input, error) {
	in := input{message: relay.Message{Role: relay.User}}
	var texts, apologies []string
	for _, t := range j.Turns {
		texts = append(texts, describe(t.Message)...)
		for _, m := range j.Media {
			if m.Turn != t.ID {
				continue
			}
			r, err := readMedia(ctx, j, m)
			if err != nil {
				return input{}, err
			}
			in.message.Images = append(in.message.Images, r.images...)
			texts, apologies = append(texts, r.text), append(apologies, r.apology)
		}
	}
	in.message.Text, in.apology = paragraphs(texts), paragraphs(slices.Compact(apologies))
	if m := j.Lead().Message; m.Group != "" && !in.empty() {
		in.message.Text = fmt.Sprintf("[%s:] %s", cmp.Or(m.Sender.Name, m.Sender.ID), in.message.Text)
	}
	return in, nil
}

func describe(m channels.Message) []string {
	if m.Event == channels.Edited {
		return []string{"[The user has edited an earlier message. It now reads:]", m.Context, m.Text}
	}
	return []string{m.Context, m.Text}
}

func paragraphs(texts []string) string {
	return strings.Join(slices.DeleteFunc(texts, func(s string) bool { return strings.TrimSpace(s) == "" }), "\n\n")
}

// A reading is what one attachment comes to.
type reading struct {
	text    string
	images  []relay.Image
	apology string
}

func readMedia(ctx context.Context, j *turn.Job, m store.Media) (reading, error) {
	name := cmp.Or(m.Attachment.Name, j.Say(theFile))
	sorry := func(why phrase.Phrase) (reading, error) {
		return reading{apology: j.Say(why, "name", name, "limit", strconv.Itoa(turn.MaxMedia>>20))}, nil
	}
	if m.Failure == channels.TooLarge {
		return sorry(tooLarge)
	}
	data, err := loadBlob(ctx, j, m.Blob)
	switch {
	case err != nil:
		return reading{}, err
	case m.Blob == "" || data == nil && m.Attachment.Size > 0:
		return sorry(notFetched)
	case m.Attachment.Kind == channels.Voice:
		return transcribe(ctx, j, m.Attachment, data)
	}
	switch mime := http.DetectContentType(data); mime {
	case "image/jpeg", "image/png", "image/gif", "image/webp":
		return reading{images: []relay.Image{{MIME: mime, Ref: string(m.Blob)}}}, nil
	}
	if !utf8.Valid(data) || slices.Contains(data, 0) {
		return sorry(unreadable)
	}
	text := fmt.Sprintf("[The user sent the file %q:]\n%s", m.Attachment.Name, strings.ToValidUTF8(string(data[:min(len(data), maxDocument)]), ""))
	if len(data) > maxDocument {
		text += fmt.Sprintf("\n[These are the first %d of its %d bytes.]", maxDocument, len(data))
	}
	return reading{text: text}, nil
}

// transcribe makes the turn wait behind a wall, and apologises for any other failure.
func transcribe(ctx context.Context, j *turn.Job, a channels.Attachment, data []byte) (reading, error) {
	text, err := j.Host.Relay.Transcribe(ctx, relay.Audio{Name: a.Name, MIME: a.MIME, Data: data})
	if f, ok := errors.AsType[*relay.Failure](err); ok && f.Outcome == relay.Walled || ctx.Err() != nil {
		return reading{}, cmp.Or(err, ctx.Err())
	}
	if err != nil && !errors.Is(err, relay.ErrNoTranscriber) {
		j.Log().WarnContext(ctx, "a voice message was not transcribed", "error", err)
	}
	if strings.TrimSpace(text) == "" {
		return reading{apology: j.Say(notHeard)}, nil
	}
	return reading{text: "[Voice message:] " + text}, nil
}

func loadBlob(ctx context.Context, j *turn.Job, id store.BlobID) ([]byte, error) {
	return store.Get(ctx, j.Host.Store, func(tx *store.Tx) []byte {
		data, _ := tx.Blob(id)
		return data
	})
}

// withImages fills in the content of the images in messages, leaving out those that retention has removed.
func withImages(ctx context.Context, j *turn.Job, messages []relay.Message) ([]relay.Message, error) {
	for i, m := range messages {
		messages[i].Images = nil
		for _, image := range m.Images {
			var err error
			if image.Data, err = loadBlob(ctx, j, store.BlobID(image.Ref)); err != nil {
				return nil, err
			}
			if image.Data == nil {
				messages[i].Text += "\n[An image was here.]"
			} else {
				messages[i].Images = append(messages[i].Images, image)
			}
		}
	}
	return messages, nil
}
