package main

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/waypost-gateway/waypost/internal/api"
)

// earlierEntries is how much is shown of a chat that is continued.
const earlierEntries = 10

// A screen prints what is new in each transcript. It never takes anything back, so it needs no escape codes.
type screen struct {
	out, notes io.Writer
	// attended says that a person is typing, who gets a prompt.
	attended bool

	shown    map[string]bool
	streamed string // as much of the coming answer as is printed
	prompted bool
}

func newScreen(out, notes io.Writer) *screen {
	return &screen{out: out, notes: notes, shown: map[string]bool{}}
}

// skip is for a message that the user has seen themselves type.
func (s *screen) skip(id string) { s.shown[id] = true }

// fresh reports whether this is the first time that it is asked about key.
func (s *screen) fresh(key string) bool {
	seen := s.shown[key]
	s.shown[key] = true
	return !seen
}

func (s *screen) show(t api.Transcript) {
	if s.fresh("the start") {
		for _, e := range t.Entries[:max(len(t.Entries)-earlierEntries, 0)] {
			s.skip(e.ID)
			s.skip(e.ID + e.State)
		}
	}
	for _, e := range t.Entries {
		if s.fresh(e.ID) {
			s.print(e)
		}
		// A script is told by the exit code, and whoever cancels a turn knows of it.
		if err := failureOf(e); err != nil && s.attended && e.State != "cancelled" && s.fresh(e.ID+e.State) {
			s.note(err.Error())
		}
	}
	if text := settledPart(harmless(t.Preview.Text)); !strings.HasPrefix(s.streamed, text) {
		s.stream(text)
	}
}

func (s *screen) print(e api.ChatEntry) {
	switch e.Kind {
	case api.EntryMessage:
		s.endLine()
		fmt.Fprintln(s.out, ">", harmless(e.Text))
	case api.EntryAnswer:
		s.stream(harmless(e.Text))
		s.endLine()
	default:
		s.note(e.Text)
	}
}

// stream goes on from what is printed. If text has come to differ from that, it starts again at the line that differs.
func (s *screen) stream(text string) {
	from := len(s.streamed)
	if s.prompted || !strings.HasPrefix(text, s.streamed) {
		same := 0
		for same < min(len(text), len(s.streamed)) && text[same] == s.streamed[same] {
			same++
		}
		from = strings.LastIndexByte(text[:same], '\n') + 1
		s.endLine()
	}
	fmt.Fprint(s.out, text[from:])
	s.streamed = text
}

// settledPart leaves out of a preview's last line what may be markup that has yet to be closed.
func settledPart(preview string) string {
	line := strings.LastIndexByte(preview, '\n') + 1
	if i := strings.IndexAny(preview[line:], "*_`~[|\\$"); i >= 0 {
		preview = preview[:line+i]
	}
	return strings.TrimRightFunc(preview, unicode.IsSpace)
}

func (s *screen) note(text string) {
	s.endLine()
	fmt.Fprintln(s.notes, harmless(text))
}

func (s *screen) endLine() {
	if s.streamed != "" || s.prompted {
		fmt.Fprintln(s.out)
	}
	s.streamed, s.prompted = "", false
}

func (s *screen) prompt() {
	if s.attended && !s.prompted && s.streamed == "" {
		fmt.Fprint(s.out, "> ")
		s.prompted = true
	}
}

// entered says that the user has ended the line of the prompt.
func (s *screen) entered() { s.prompted = false }

// harmless removes whatever a terminal would obey, and the marks that reorder text.
func harmless(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			return -1
		}
		return r
	}, text)
}
