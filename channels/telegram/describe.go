package telegram

import (
	"cmp"
	"fmt"
	"strings"
)

// describe tells the model, a sentence for each, what came with a message besides words and files.
func (me identity) describe(in *message) (notes []string) {
	if in.Forwarded != nil {
		notes = append(notes, "Forwarded from "+in.Forwarded.name()+".")
	}
	if note := me.describeReply(in); note != "" {
		notes = append(notes, note)
	}
	if note := describeContent(in); note != "" {
		notes = append(notes, note)
	}
	text, entities := in.words()
	for _, e := range entities {
		if e.IsTextLink() {
			notes = append(notes, fmt.Sprintf("The words %q link to %s", covered(text, e), e.URL))
		}
	}
	return notes
}

func (me identity) describeReply(in *message) string {
	replied := in.repliedTo()
	if replied == nil {
		if in.Quote != nil {
			return "Quoting another chat:\n" + quoted(in.Quote.Text)
		}
		return ""
	}
	author := cmp.Or(sender(replied).Name, "someone")
	if replied.isFrom(me.id) {
		author = "you"
	}
	text, _ := replied.words()
	if in.Quote != nil {
		text = in.Quote.Text
	}
	what := "a message"
	if files := attachments(replied); len(files) > 0 {
		what = "the " + string(files[0].Kind)
	}
	if text = cmp.Or(text, describeContent(replied)); text == "" {
		return "In reply to " + what + " from " + author + "."
	}
	return "In reply to " + what + " from " + author + ":\n" + quoted(text)
}

func describeContent(in *message) string {
	switch {
	case in.Venue != nil:
		v := in.Venue
		return fmt.Sprintf("Shared a place: %s, %s (latitude %.6f, longitude %.6f).", v.Title, v.Address, v.Location.Latitude, v.Location.Longitude)
	case in.Location != nil:
		return fmt.Sprintf("Shared a location: latitude %.6f, longitude %.6f.", in.Location.Latitude, in.Location.Longitude)
	case in.Contact != nil:
		return fmt.Sprintf("Shared a contact: %s, %s.", strings.TrimSpace(in.Contact.FirstName+" "+in.Contact.LastName), in.Contact.PhoneNumber)
	case in.Sticker != nil:
		return strings.TrimSpace("Sent a sticker " + in.Sticker.Emoji)
	case in.Dice != nil:
		return fmt.Sprintf("Threw %s and got %d.", in.Dice.Emoji, in.Dice.Value)
	case in.Poll != nil:
		lines := []string{"Shared a poll: " + in.Poll.Question}
		for _, option := range in.Poll.Options {
			lines = append(lines, option.Text)
		}
		return strings.Join(lines, "\n- ")
	default:
		return ""
	}
}

func quoted(text string) string { return "> " + strings.ReplaceAll(text, "\n", "\n> ") }
