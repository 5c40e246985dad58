package turn

import (
	"crypto/rand"
	"strconv"

	"github.com/waypost-gateway/waypost/channels"
	"github.com/waypost-gateway/waypost/gateway/internal/phrase"
	"github.com/waypost-gateway/waypost/store"
)

// HintRoom is left free in every part on a channel with a window, for asking the user to write again.
const HintRoom = 100

var (
	stuck = phrase.New("stuck",
		"I can't answer this right now. Your message is saved, and I'll answer once the operator has fixed the problem.",
		"暂时无法回答。你的消息已保存，管理员处理好问题后我会回复你。")
	jobStuck = phrase.New("job_stuck",
		"The background job {name} is stuck. It is saved, and will go on once the operator has fixed the problem.",
		"后台任务 {name} 已暂停。任务已保存，管理员处理好问题后会继续。")
	cannotSend = phrase.New("cannot_send_file",
		"(The file {name} can't be sent in this chat.)",
		"（无法在此聊天中发送文件 {name}。）")
)

// TextLimits is the channel's limits, less the room for a hint.
func (p *Profile) TextLimits() channels.Limits {
	l := p.Limits
	if l.Window != (channels.Window{}) && l.MaxText > 2*HintRoom {
		l.MaxText -= HintRoom
		l.MaxBytes = max(l.MaxBytes-HintRoom, 0)
	}
	return l
}

// Parts splits the reply to a set of turns for its channel.
func (p *Profile) Parts(c *store.Conversation, set []store.Turn, r Reply) []store.Part {
	var parts []store.Part
	add := func(bodies ...channels.Part) {
		for _, body := range bodies {
			parts = append(parts, about(set, store.Answer, body))
		}
	}
	add(channels.Render(r.Markdown, p.TextLimits())...)
	add(channels.Split(r.Text, p.TextLimits())...)
	for _, f := range r.Files {
		if p.Limits.MaxFile[f.Kind] == 0 {
			add(channels.Split(p.Say(c, cannotSend, "name", f.Name), p.TextLimits())...)
			continue
		}
		add(channels.Part{File: &f.File})
		parts[len(parts)-1].Blob = f.Blob
	}
	for i := range parts {
		parts[i].Key = string(set[0].ID) + "-" + strconv.Itoa(i)
	}
	if len(parts) > 0 {
		parts[0].First, parts[0].Preview = true, set[0].Preview
	}
	return parts
}

// about makes a part that belongs to the lead of a set and answers its last message.
func about(set []store.Turn, kind store.PartKind, body channels.Part) store.Part {
	last := set[len(set)-1]
	return store.Part{Turn: set[0].ID, PartDetails: store.PartDetails{
		Kind: kind, Body: body, Question: last.Message.ID, AskedAt: last.ReceivedAt,
	}}
}

// Tell posts a plain text about a turn, which may be one that is not stored, to the turn's chat.
func (p *Profile) Tell(tx *store.Tx, t store.Turn, kind store.PartKind, text string) {
	for i, body := range channels.Split(text, p.TextLimits()) {
		part := about([]store.Turn{t}, kind, body)
		part.Key, part.First = rand.Text(), i == 0
		if part.First && kind == store.Notice {
			part.Preview = t.Preview
		}
		tx.Post(tx.Conversation(store.Home(t.Conversation)), part)
	}
}

// TellStuck tells the user, once, if a set has become stuck before it had a reply.
func (p *Profile) TellStuck(tx *store.Tx, set []store.Turn) {
	lead := set[0]
	if lead.State != store.Stuck || lead.Replied || lead.Told {
		return
	}
	home := tx.Conversation(store.Home(lead.Conversation))
	text := p.Say(home, stuck)
	if Unattended(lead) {
		text = p.Say(home, jobStuck, "name", lead.Source)
	}
	p.Tell(tx, lead, store.Notice, text)
	lead.Told, lead.Preview = true, ""
	tx.SaveTurn(lead)
}
