package markup

import (
	"cmp"
	"html"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/util"
)

// A token is a piece of inline source: text, or what may turn out to be markup.
type token struct {
	text   string
	isCode bool
	// closes and opens count the emphases of each style that end before text, and start after it.
	closes, opens [3]int32
	// link starts a link, and endsLink ends it.
	link     *string
	endsLink bool
}

// An inlineReader reads the Markdown inside a block.
type inlineReader struct {
	source     string
	references references
	spans      codeSpans

	tokens []token
	// taken is how much of source is in tokens.
	taken    int
	openers  []delimiter
	brackets []bracket
	lastLink int // the token that ends it
}

// readInline follows CommonMark, except where that would eat characters that
// a model meant as text or leave markers that it meant as markup (see
// [newDelimiter]), and where CommonMark parsers take quadratic time.
func readInline(source string, refs references) []run {
	r := inlineReader{source: source, references: refs, spans: codeSpans{source: source}}
	for at := 0; ; {
		i := strings.IndexAny(source[at:], "\\`*_~[]<&:$")
		if i < 0 {
			break
		}
		at = r.read(at + i)
	}
	r.add(len(source), len(source), token{})
	return flatten(r.tokens)
}

// read handles the special character at i, and returns where to go on.
func (r *inlineReader) read(i int) int {
	switch rest := r.source[i:]; rest[0] {
	case '\\':
		return r.escape(i)
	case '`':
		text, end := r.spans.at(i)
		if text == "" {
			return end
		}
		return r.add(i, end, token{text: text, isCode: true})
	case '[':
		return r.openBracket(i)
	case ']':
		return r.closeBracket(i)
	case '<':
		if n := autolinkLength(rest); n > 0 {
			return r.add(i, i+n, token{text: rest[1 : n-1]})
		}
	case '&':
		if text, n := entity(rest); n > 0 {
			return r.add(i, i+n, token{text: text})
		}
	case ':':
		return i + max(1, afterColon(r.source, i))
	case '$':
		return i + max(1, formulaLength(rest))
	default:
		return r.emphasis(i)
	}
	return i + 1
}

// add puts t in the place of source[from:to], and returns to.
func (r *inlineReader) add(from, to int, t token) int {
	if from > r.taken {
		r.tokens = append(r.tokens, token{text: r.source[r.taken:from]})
	}
	r.tokens, r.taken = append(r.tokens, t), to
	return to
}

func (r *inlineReader) escape(i int) int {
	rest := r.source[i+1:]
	switch formula := formulaLength(r.source[i:]); {
	case formula > 0:
		return i + formula
	case isSharePath(r.source[i:]) && (i == 0 || r.source[i-1] <= ' '):
		return i + addressLength(r.source[i:])
	case rest != "" && (rest[0] == '\n' || util.IsPunct(rest[0])):
		return r.add(i, i+2, token{text: rest[:1]})
	}
	return i + 1
}

// autolinkLength measures <https://…>.
func autolinkLength(s string) int {
	if !strings.HasPrefix(s, "<https://") && !strings.HasPrefix(s, "<http://") {
		return 0
	}
	if end := 1 + strings.IndexAny(s[1:], "<> \n"); s[end] == '>' {
		return end + 1
	}
	return 0
}

// entity decodes the character reference that s starts with, if any.
func entity(s string) (text string, size int) {
	const longest = len("&CounterClockwiseContourIntegral;")
	end := strings.IndexByte(s[:min(len(s), longest)], ';')
	if end < 2 {
		return "", 0
	}
	if _, named := util.LookUpHTML5EntityByName(s[1:end]); !named && s[1] != '#' {
		return "", 0
	}
	text = html.UnescapeString(s[:end+1])
	if utf8.RuneCountInString(text) > 2 || strings.ContainsFunc(text, unicode.IsControl) {
		return "", 0
	}
	return text, end + 1
}

// flatten joins tokens into the fewest runs.
func flatten(tokens []token) (runs []run) {
	var (
		depth   [3]int32
		current run
		link    *string
		text    strings.Builder
		from    int
	)
	flush := func() {
		if current.text, from = text.String()[from:], text.Len(); current.text != "" {
			runs = append(runs, current)
		}
	}
	for _, t := range tokens {
		if t.endsLink {
			link = nil
		}
		next := run{link: link}
		for i := range depth {
			if depth[i] -= t.closes[i]; depth[i] > 0 {
				next.style |= 1 << i
			}
			depth[i] += t.opens[i]
		}
		if t.isCode {
			next.style = code
		}
		if t.text != "" && (next.style != current.style || next.link != current.link) {
			flush()
			current = next
		}
		text.WriteString(t.text)
		link = cmp.Or(t.link, link)
	}
	flush()
	return runs
}
