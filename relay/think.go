package relay

import "strings"

var thinkTags = []string{"<think>", "</think>", "<thinking>", "</thinking>", "<thought>", "</thought>"}

// A thinkFilter takes out the reasoning that some models write into their
// answer between tags. Tags may span pieces; those in Markdown code are text.
type thinkFilter struct {
	visible strings.Builder
	// held may be the start of a tag.
	held     string
	thinking bool
	// tagged says that a tag has been seen, and inCode that a backtick is open.
	tagged, inCode bool
	// aside keeps what follows a tag opened in mid-line, which is only a mention if it is never closed.
	aside []byte
}

func (f *thinkFilter) write(piece string) {
	s := f.held + piece
	f.held = ""
	for {
		i := strings.IndexByte(s, '<')
		if i < 0 {
			f.emit(s)
			return
		}
		f.emit(s[:i])
		s = s[i:]
		switch tag, partial := tagAt(s); {
		case f.inCode || tag == "" && !partial:
			f.emit("<")
			s = s[1:]
		case partial:
			f.held = s
			return
		default:
			f.pass(tag)
			s = s[len(tag):]
		}
	}
}

func tagAt(s string) (tag string, partial bool) {
	for _, tag := range thinkTags {
		if strings.HasPrefix(s, tag) {
			return tag, false
		}
		partial = partial || strings.HasPrefix(tag, s)
	}
	return "", partial
}

func (f *thinkFilter) pass(tag string) {
	opening := tag[1] != '/'
	switch before := strings.TrimRight(f.visible.String(), " \t"); {
	case opening && !f.thinking && before != "" && !strings.HasSuffix(before, "\n"):
		f.aside = []byte(tag)
	case !opening && !f.tagged:
		// The opening tag was in the model's template, so all until now was reasoning.
		f.visible.Reset()
	case !opening:
		f.aside = nil
	}
	f.thinking, f.tagged = opening, true
}

func (f *thinkFilter) emit(s string) {
	if f.thinking {
		if f.aside != nil {
			f.aside = append(f.aside, s...)
		}
		return
	}
	if f.tagged && f.visible.Len() == 0 {
		s = strings.TrimLeft(s, " \t\r\n")
	}
	f.visible.WriteString(s)
	f.inCode = f.inCode != (strings.Count(s, "`")%2 == 1)
}

// text returns what may be shown so far.
func (f *thinkFilter) text() string { return f.visible.String() }

// finish releases what was held back, once the model has said all that it meant to.
func (f *thinkFilter) finish() {
	f.emit(f.held)
	f.visible.Write(f.aside)
	f.held, f.aside = "", nil
}
