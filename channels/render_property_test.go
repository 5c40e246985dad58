package channels_test

import (
	"bytes"
	"cmp"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"github.com/waypost-gateway/waypost/channels"
	"github.com/waypost-gateway/waypost/internal/sim/simtelegram"
)

// A generator writes Markdown from a seed. Its words are Greek and Chinese,
// which no markup uses, so that each letter can be looked for in the output.
type generator struct{ *rand.Rand }

func newGenerator(seed uint64) generator { return generator{rand.New(rand.NewPCG(seed, 1))} }

func (g generator) pick(from ...string) string { return from[g.IntN(len(from))] }

func (g generator) repeat(most int, between string, f func() string) string {
	pieces := make([]string, 1+g.IntN(most))
	for i := range pieces {
		pieces[i] = f()
	}
	return strings.Join(pieces, between)
}

func (g generator) word() string {
	first := []rune{'α', '一'}[g.IntN(2)]
	return g.repeat(6, "", func() string { return string(first + g.Int32N(17)) })
}

func (g generator) words() string { return g.repeat(5, " ", g.word) }

func (g generator) line() string {
	return g.repeat(6, " ", func() string {
		if marker := g.pick("", "", "*", "**", "***", "~~", "`", "["); marker != "[" {
			return marker + g.words() + marker
		}
		return "[" + g.words() + "](https://e.com/" + g.word() + ")"
	})
}

// wellFormed is Markdown as a model writes it.
func (g generator) wellFormed() string {
	return g.repeat(8, "\n\n", func() string {
		switch g.IntN(6) {
		case 0:
			return "## " + g.line()
		case 1:
			return "```go\n" + g.repeat(30, "\n", func() string { return g.pick("", "\t") + g.words() }) + "\n```"
		case 2:
			return g.repeat(8, "\n", func() string { return g.pick("- ", "1. ", "  - ", "> ") + g.line() })
		case 3:
			row := func() string { return "| " + g.word() + " | " + g.line() + " |" }
			return "| " + g.word() + " | " + g.word() + " |\n|---|---|\n" + g.repeat(10, "\n", row)
		}
		return g.repeat(4, "\n", g.line)
	})
}

// soup is markers in any order.
func (g generator) soup() string {
	return g.repeat(300, "", func() string {
		if g.IntN(3) == 0 {
			return g.word()
		}
		return g.pick("*", "**", "_", "__", "~~", "`", "``", "```", "[", "]", "](", "(", ")", "![", "<", ">", "&", "&lt;", "\\", "|", "#",
			" ", " ", "    ", "\t", "\n", "\n", "\n\n", "\n- ", "\n1. ", "\n> ", "\n# ", "\n```", "\n```md\n", "\n$$\n", "\n|-|-|\n", "\n---", "===", "\r", "\xff", "\x00",
			"https://e.com/", "](https://e.com)", "[x]: https://e.com", "[x]", "<b>", "</pre>", "C:\\", "$", "^", "\\(", "\\)", "：", "。", "😀", "\u200d", "\u0301", "a", "2")
	})
}

func (g generator) limits() channels.Limits {
	if g.IntN(4) == 0 {
		return allLimits[g.IntN(len(allLimits))]
	}
	return channels.Limits{
		Markup: channels.Markup(g.IntN(4)), Unit: channels.Unit(g.IntN(3)),
		MaxText: 120 + g.IntN(400), MaxBytes: g.IntN(2) * (200 + g.IntN(800)), MaxSpans: g.IntN(2) * (8 + g.IntN(20)),
	}
}

// checkParts holds each part to the limits, and returns all that the user can read.
func checkParts(t *testing.T, parts []channels.Part, l channels.Limits) string {
	t.Helper()
	length := func(s string) int {
		return []int{len(s), utf8.RuneCountInString(s), len(utf16.Encode([]rune(s)))}[l.Unit]
	}
	var all strings.Builder
	for _, p := range parts {
		counted, fallback := p.Text, cmp.Or(p.Plain, p.Text)
		if l.Markup == channels.HTML {
			shown, spans, err := simtelegram.ParseHTML(p.Text)
			if counted = shown; err != nil || l.MaxSpans > 0 && len(spans) > l.MaxSpans {
				t.Fatalf("%q has %d spans under %+v: %v", p.Text, len(spans), l, err)
			}
			if !slices.ContainsFunc(spans, func(s simtelegram.Span) bool { return s.Tag == "a" }) && shown != fallback {
				t.Fatalf("a part shows %q, but its plain text is %q", shown, fallback)
			}
		}
		if length(counted) > l.MaxText || length(fallback) > l.MaxText || l.MaxBytes > 0 && max(len(p.Text), len(p.Plain)) > l.MaxBytes {
			t.Fatalf("%#v is over %+v", p, l)
		}
		if strings.TrimSpace(counted) == "" || !utf8.ValidString(p.Text+p.Plain) || p.Plain == p.Text {
			t.Fatalf("%#v is blank or malformed", p)
		}
		all.WriteString(fallback + "\n")
	}
	return all.String()
}

func foreignLetters(s string) []rune {
	return slices.DeleteFunc([]rune(s), func(r rune) bool { return r < utf8.RuneSelf || !unicode.IsLetter(r) })
}

var linkTitle = regexp.MustCompile(` ["']`)

func checkNothingLost(t *testing.T, source, shown string) {
	t.Helper()
	if linkTitle.MatchString(source) || strings.Contains(source, "]: ") {
		return // a title is not shown, and a definition's name need not be
	}
	want, got := foreignLetters(source), foreignLetters(shown)
	if strings.Contains(source, "|") { // a wide table is turned on its side
		slices.Sort(want)
		slices.Sort(got)
	}
	for _, r := range want {
		i := slices.Index(got, r)
		if i < 0 {
			t.Fatalf("%q is lost or out of place\nsource %q\n shown %q", r, source, shown)
		}
		got = got[i+1:]
	}
}

func TestAnyMarkdownGivesValidPartsAndLosesNothing(t *testing.T) {
	for seed := range uint64(1500) {
		g := newGenerator(seed)
		source, l := g.soup(), g.limits()
		if seed%3 == 0 {
			source = g.wellFormed()
			source = source[:len(source)-g.IntN(2)*g.IntN(len(source))] // as a preview has it
		}
		checkNothingLost(t, source, checkParts(t, channels.Render(source, l), l))
		checkNothingLost(t, source, checkParts(t, channels.Split(source, l), l))
	}
}

func TestTinyLimitsHold(t *testing.T) {
	for seed := range uint64(200) {
		g := newGenerator(seed)
		l := channels.Limits{Markup: channels.Markup(g.IntN(4)), MaxText: 4 + g.IntN(30), MaxBytes: 6 + g.IntN(30), MaxSpans: 1}
		checkParts(t, channels.Render(g.soup(), l), l)
	}
}

// TestEachPartIsMarkdownOnItsOwn asks a strict parser, which must find no marker left over.
func TestEachPartIsMarkdownOnItsOwn(t *testing.T) {
	strict := goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough))
	for seed := range uint64(200) {
		g := newGenerator(seed)
		l := channels.Limits{Markup: channels.Markdown, MaxText: 600 + g.IntN(600)}
		for _, p := range channels.Render(g.wellFormed(), l) {
			var page bytes.Buffer
			if err := strict.Convert([]byte(p.Text), &page); err != nil || bytes.ContainsAny(page.Bytes(), "*~`[]#|") {
				t.Fatalf("seed %d: %q\nreads as %q: %v", seed, p.Text, page.String(), err)
			}
		}
	}
}

// TestShortAnswersComeOutAsInLongOnes holds the shortcut for prose to the full rendering.
func TestShortAnswersComeOutAsInLongOnes(t *testing.T) {
	for seed := range uint64(3000) {
		g := newGenerator(seed)
		source := g.repeat(6, "", func() string {
			return g.pick("a", "好", "1", ".", ")", " ", "\n", "\n\n", "-", "+", "#", "=", ":", "!", "\"")
		}) + "z"
		l := allLimits[seed%4]
		short, long := channels.Render(source, l), channels.Render(source+"\n\n&#65;", l)
		if want := strings.TrimSuffix(long[0].Text, "\n\nA"); short[0].Text != want {
			t.Fatalf("%q gave %q alone, and %q in a longer answer", source, short[0].Text, want)
		}
	}
}

func FuzzRender(f *testing.F) {
	for seed := range uint64(8) {
		f.Add(newGenerator(seed).soup(), seed)
		f.Add(newGenerator(seed).wellFormed(), seed)
	}
	f.Fuzz(func(t *testing.T, source string, seed uint64) {
		l := newGenerator(seed).limits()
		checkNothingLost(t, source, checkParts(t, channels.Render(source, l), l))
	})
}
