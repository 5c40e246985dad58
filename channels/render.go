package channels

import (
	"html"
	"strings"
	"unicode/utf8"
)

// Render turns a model's Markdown into parts that fit l. None is blank.
func Render(markdown string, l Limits) []Part { return Split(markdown, l) }

// Split turns text that must stay literal into parts that fit l. None is blank.
func Split(text string, l Limits) []Part {
	var parts []Part
	for text != "" {
		end := len(text)
		if l.MaxText > 0 && end > l.MaxText {
			for end = l.MaxText; end > 1 && !utf8.RuneStart(text[end]); {
				end--
			}
			if line := strings.LastIndexByte(text[:end], '\n'); line > 0 {
				end = line
			}
		}
		part := Part{Text: strings.TrimSpace(text[:end])}
		if escaped := html.EscapeString(part.Text); l.Markup == HTML && escaped != part.Text {
			part = Part{Text: escaped, Plain: part.Text}
		}
		if text = text[end:]; part.Text != "" {
			parts = append(parts, part)
		}
	}
	return parts
}
