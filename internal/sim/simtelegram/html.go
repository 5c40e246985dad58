package simtelegram

import (
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
)

// A Span is a formatted piece of a message.
type Span struct {
	// Tag is the HTML tag that made it, and Attribute its href or class.
	Tag, Attribute string
	Text           string
}

var (
	knownTags     = strings.Fields("b strong i em u ins s strike del a code pre blockquote span tg-spoiler tg-emoji tg-time")
	entityForm    = regexp.MustCompile(`&(?:lt|gt|amp|quot|#[0-9]+|#x[0-9a-fA-F]+);`)
	attributeForm = regexp.MustCompile(`^(?:\s+[a-z-]+(?:="([^"]*)")?)*\s*$`)
)

// ParseHTML reads text as parse_mode HTML does. It returns what a user would
// see, and the spans in the order in which they open.
func ParseHTML(text string) (string, []Span, error) {
	type openTag struct{ span, start int }
	var (
		shown strings.Builder
		spans []Span
		open  []openTag
	)
	for rest := text; ; {
		before, after, more := strings.Cut(rest, "<")
		shown.WriteString(unescape(before))
		if !more {
			break
		}
		offset := len(text) - len(after) - 1
		var tag string
		if tag, rest, more = strings.Cut(after, ">"); !more {
			return "", nil, fmt.Errorf("unclosed start tag at byte offset %d", offset)
		}
		if name, isEnd := strings.CutPrefix(tag, "/"); isEnd {
			last := len(open) - 1
			if last < 0 || spans[open[last].span].Tag != strings.ToLower(name) {
				return "", nil, fmt.Errorf("unmatched end tag at byte offset %d", offset)
			}
			spans[open[last].span].Text, open = shown.String()[open[last].start:], open[:last]
			continue
		}
		name, _, _ := strings.Cut(tag, " ")
		attributes := attributeForm.FindStringSubmatch(tag[len(name):])
		if name = strings.ToLower(name); attributes == nil || !slices.Contains(knownTags, name) {
			return "", nil, fmt.Errorf("unsupported start tag %q at byte offset %d", name, offset)
		}
		open = append(open, openTag{len(spans), shown.Len()})
		spans = append(spans, Span{Tag: name, Attribute: unescape(attributes[1])})
	}
	if len(open) > 0 {
		return "", nil, fmt.Errorf("can't find end tag corresponding to start tag %q", spans[open[0].span].Tag)
	}
	return shown.String(), spans, nil
}

func unescape(s string) string {
	if !strings.Contains(s, "&") {
		return s
	}
	return entityForm.ReplaceAllStringFunc(s, html.UnescapeString)
}
