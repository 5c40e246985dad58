package wechat

import (
	"context"
	"time"

	"github.com/waypost-gateway/waypost/channels"
	"github.com/waypost-gateway/waypost/channels/internal/tencent"
)

const ticketLasts = 12 * time.Hour

func (c *ilink) Send(ctx context.Context, out channels.Outgoing) error {
	login, err := c.credential(ctx)
	if err != nil {
		return err
	}
	if out.To.ReplyToken == "" {
		// WeChat might report a success, and show nothing.
		return channels.Errorf(channels.WindowClosed, "the user has not written to the bot yet")
	}
	it := item{Type: textItem, Text: payload{Text: tencent.Clean(out.Part.Text)}}
	if out.Part.File != nil {
		if it, err = c.upload(ctx, login, out.To.Chat, out.Part.File); err != nil {
			return tencent.Unsent(err)
		}
	}
	var sent struct {
		ID numeral `json:"message_id"`
	}
	err = c.do(ctx, c.request(login, "sendmessage", object{"msg": object{
		"from_user_id":  "",
		"to_user_id":    out.To.Chat,
		"client_id":     "waypost-" + out.Key,
		"message_type":  fromBot,
		"message_state": finished,
		"context_token": out.To.ReplyToken,
		"item_list":     []item{it},
	}}), []string{login.Token, out.To.ReplyToken}, &sent)
	if err == nil && sent.ID == "" {
		c.log.Warn("WeChat took a message and gave it no id, so it may not have been shown", "chat", out.To.Chat)
	}
	return err
}

// A ticket lets the bot show one user that it is typing.
type ticket struct {
	Value string `json:"typing_ticket"`
	until time.Time
}

func (c *ilink) Typing(ctx context.Context, to channels.Address) error {
	login, err := c.credential(ctx)
	if err != nil {
		return err
	}
	key, secrets := login.BotID+"/"+string(to.Chat), []string{login.Token, to.ReplyToken}
	t := c.tickets.Get(key)
	if !time.Now().Before(t.until) {
		t = ticket{until: time.Now().Add(ticketLasts)}
		err = c.do(ctx, c.request(login, "getconfig", object{"ilink_user_id": to.Chat, "context_token": to.ReplyToken}), secrets, &t)
	}
	if err == nil {
		err = c.call(ctx, login, "sendtyping", object{"ilink_user_id": to.Chat, "typing_ticket": t.Value, "status": 1})
	}
	if err != nil {
		t = ticket{}
	}
	c.tickets.Put(key, t)
	return err
}
