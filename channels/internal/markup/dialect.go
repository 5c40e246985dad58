package markup

import (
	"net/url"
	"strings"
)

// A Dialect is a platform's markup.
type Dialect int

// The dialects.
const (
	Plain         Dialect = iota
	HTML                  // Telegram's
	Markdown              // GitHub's
	BasicMarkdown         // only headings, bold, links, inline code and quotes
)

func (d Dialect) isMarkdown() bool { return d == Markdown || d == BasicMarkdown }

var (
	unmarked   = &mark{verbatim: true}
	backslash  = &mark{open: `\`}
	blockquote = &mark{open: "<blockquote>", close: "</blockquote>", tags: 1}
	htmlCode   = &mark{open: "<code>", close: "</code>", tags: 1}

	// emphases has a mark, or nil, for each dialect and each mix of bold, italic and struck.
	emphases = [...][code]*mark{
		Plain:         {},
		HTML:          mixes(mark{open: "<b>", close: "</b>"}, mark{open: "<i>", close: "</i>"}, mark{open: "<s>", close: "</s>"}),
		Markdown:      mixes(mark{open: "**", close: "**"}, mark{open: "*", close: "*"}, mark{open: "~~", close: "~~"}),
		BasicMarkdown: mixes(mark{open: "**", close: "**"}),
	}
)

// mixes nests the marks of single styles, the first innermost.
func mixes(singles ...mark) (all [code]*mark) {
	for mix := range all {
		m := mark{}
		for bit, single := range singles {
			if mix&(1<<bit) != 0 {
				m = mark{open: single.open + m.open, close: m.close + single.close, tags: m.tags + 1}
			}
		}
		if m.tags > 0 {
			all[mix] = &m
		}
	}
	return all
}

// inlineCode returns nil if the dialect cannot mark text as code.
func (d Dialect) inlineCode(text string) *mark {
	switch ticks := backticks(text, 1); {
	case d == HTML:
		return htmlCode
	case d == Plain, ticks == "":
		return nil
	case len(ticks) > 1:
		return &mark{open: ticks + " ", close: " " + ticks, tags: 1, verbatim: true}
	default:
		return &mark{open: ticks, close: ticks, tags: 1, verbatim: true}
	}
}

// codeBlock returns nil if the dialect needs each line marked on its own.
func (d Dialect) codeBlock(language, text string) *mark {
	switch {
	case d == Plain:
		return unmarked
	case d == HTML && language == "":
		return &mark{open: "<pre>", close: "</pre>", tags: 1, verbatim: true}
	case d == HTML:
		return &mark{open: `<pre><code class="language-` + language + `">`, close: "</code></pre>", tags: 2, verbatim: true}
	}
	if fence := backticks(text, 3); d == Markdown && fence != "" {
		return &mark{open: fence + language + "\n", close: "\n" + fence, tags: 1, verbatim: true}
	}
	return nil
}

// backticks returns a run of at least n that text does not hold, or "" if that would be absurdly long.
func backticks(text string, n int) string {
	const most = "````````````"
	for ; n <= len(most); n++ {
		if !strings.Contains(text, most[:n]) {
			return most[:n]
		}
	}
	return ""
}

var (
	hrefEscaper        = strings.NewReplacer("&", "&amp;", "<", "%3C", ">", "%3E", `"`, "%22", " ", "%20")
	destinationEscaper = strings.NewReplacer("(", "%28", ")", "%29", "<", "%3C", ">", "%3E", " ", "%20", `\`, "%5C", "|", "%7C", "`", "%60")
)

// link returns nil if the address is better spelled out: platforms drop a link
// that is not to a public web page, and the user would never see where it led.
func (d Dialect) link(address string) *mark {
	if d == Plain {
		return nil
	}
	if u, err := url.Parse(address); err != nil || u.Scheme != "https" && u.Scheme != "http" || !strings.Contains(u.Hostname(), ".") {
		return nil
	}
	m := &mark{open: "[", close: "](" + destinationEscaper.Replace(address) + ")", note: " (" + address + ")", tags: 1}
	if d == HTML {
		m.open, m.close = `<a href="`+hrefEscaper.Replace(address)+`">`, "</a>"
	}
	return m
}

func (d Dialect) bullet(depth int) string {
	switch {
	case d == Markdown:
		return "- "
	case depth%2 == 0:
		return "• "
	default:
		return "◦ "
	}
}

func (d Dialect) rule() string {
	if d == Markdown {
		return "---"
	}
	return "────────"
}
