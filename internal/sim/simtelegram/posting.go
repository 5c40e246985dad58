package simtelegram

import (
	"encoding/json"
	"maps"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
)

// A Kind is the way in which a file is sent.
type Kind string

// The kinds of file.
const (
	Photo    Kind = "photo"
	Voice    Kind = "voice"
	Video    Kind = "video"
	Document Kind = "document"
)

// A File is media that a user or the bot sends.
type File struct {
	Kind       Kind
	Name, MIME string
	Data       []byte
}

// A Post is a user's message.
type Post struct {
	// Text is the caption if there is a File. Commands and mentions get their entities.
	Text    string
	File    *File
	ReplyTo int64
	// Fields adds to or replaces the fields of the Bot API's Message, for locations, forwards and the like.
	Fields map[string]any
}

// Say posts a text and returns its message id.
func (c Chat) Say(text string) int64 { return c.Post(Post{Text: text}) }

// Post returns the message's id.
func (c Chat) Post(p Post) int64 {
	defer c.lock()()
	return c.post(p)
}

// Album posts files as one album, with the caption on the first.
func (c Chat) Album(caption string, files ...File) {
	defer c.lock()()
	album := object{"media_group_id": strconv.FormatInt(c.server.backlog.nextID, 10)}
	for _, f := range files {
		c.post(Post{Text: caption, File: &f, Fields: album})
		caption = ""
	}
}

// Edit gives one of the user's messages a new text or caption. It panics if there is no such message.
func (c Chat) Edit(id int64, text string) {
	defer c.lock()()
	var m object
	if err := json.Unmarshal(c.room.posts[id], &m); err != nil {
		panic("simtelegram: no message " + strconv.FormatInt(id, 10) + " to edit")
	}
	setText(m, text, m["text"] == nil)
	m["edit_date"] = time.Now().Unix()
	c.room.posts[id] = marshal(m)
	c.server.push(c.room.id, "edited_message", c.room.posts[id])
}

// Redeliver sends a user's message to the bot once more.
func (c Chat) Redeliver(id int64) {
	defer c.lock()()
	c.server.push(c.room.id, "message", c.room.posts[id])
}

func (c Chat) post(p Post) int64 {
	r := c.room
	r.lastID++
	m := r.envelope(r.lastID, c.topic, time.Now())
	m["from"] = c.user.wire()
	if c.user.Anonymous {
		m["sender_chat"] = r.chat()
	}
	setText(m, p.Text, p.File != nil)
	if p.File != nil {
		m[string(p.File.Kind)] = c.server.keep(p.File)
	}
	switch {
	case p.ReplyTo != 0:
		m["reply_to_message"] = r.wire(c.server, p.ReplyTo)
		if r.kind() == "supergroup" && !r.forum {
			m["message_thread_id"] = p.ReplyTo
		}
	case r.forum && c.topic != 0: // seems to reply to the topic's first message, which here is the bot's
		first := r.envelope(c.topic, c.topic, time.Now())
		first["from"], first["forum_topic_created"] = c.server.botUser(), object{"name": "Topic"}
		m["reply_to_message"] = first
	}
	maps.Copy(m, p.Fields)
	r.posts[r.lastID] = marshal(m)
	c.server.push(r.id, "message", r.posts[r.lastID])
	return r.lastID
}

// keep stores a user's file and returns its description.
func (s *Server) keep(f *File) any {
	id := "file" + strconv.Itoa(len(s.files))
	s.files[id] = f.Data
	if f.Kind == Photo {
		return []object{
			{"file_id": id + "-thumbnail", "width": 90, "height": 60, "file_size": 1},
			{"file_id": id, "width": 1280, "height": 853, "file_size": len(f.Data)},
		}
	}
	return object{"file_id": id, "file_name": f.Name, "mime_type": f.MIME, "file_size": len(f.Data)}
}

var entityInText = regexp.MustCompile(`(?:^|\s)(/\w+(?:@\w+)?|@\w+)`)

func setText(m object, text string, isCaption bool) {
	textKey, entitiesKey := "text", "entities"
	if isCaption {
		textKey, entitiesKey = "caption", "caption_entities"
	}
	delete(m, textKey)
	delete(m, entitiesKey)
	if text != "" {
		m[textKey] = text
	}
	if !strings.ContainsAny(text, "/@") {
		return
	}
	var entities []object
	for _, at := range entityInText.FindAllStringSubmatchIndex(text, -1) {
		kind := "mention"
		if text[at[2]] == '/' {
			kind = "bot_command"
		}
		entities = append(entities, object{"type": kind, "offset": len(utf16.Encode([]rune(text[:at[2]]))), "length": at[3] - at[2]})
	}
	if entities != nil {
		m[entitiesKey] = entities
	}
}
