package markup

import "strings"

// A document is text and the markup around pieces of it.
type document struct {
	text string
	// spans nest properly, and are sorted by start, the outer first.
	spans []span
	// heads are headings and the heads of tables, in order. Each belongs in one part with what follows it.
	heads []head
}

type head struct{ start, end int }

type span struct {
	start, end int
	*mark
}

// A mark is what stands around a span.
type mark struct {
	open, close string
	// note follows the span where there is no markup: a link's address.
	note string
	// recap starts a part that starts inside the span: a table's head.
	recap Part
	// tags is how many of the platform's spans this takes.
	tags int
	// verbatim keeps indentation at the start of a part.
	verbatim bool
}

// A cursor is a position in a document, and the spans that are open there.
type cursor struct {
	*document
	at   int
	open []span
	next int // the first span that starts at or after at
}

func (c *cursor) moveTo(at int) {
	c.at = at
	for len(c.open) > 0 && c.open[len(c.open)-1].end <= at {
		c.open = c.open[:len(c.open)-1]
	}
	for ; c.next < len(c.spans) && c.spans[c.next].start < at; c.next++ {
		if s := c.spans[c.next]; s.end > at {
			c.open = append(c.open, s)
		}
	}
}

// A printer makes a part from a piece of a document.
type printer struct {
	dialect     Dialect
	rich, plain []byte
	tags        int
	open        []span
}

// print returns the part that runs from the cursor to end.
func (p *printer) print(c *cursor, end int) Part {
	p.rich, p.plain, p.tags = p.rich[:0], p.plain[:0], 0
	for _, s := range c.open {
		p.enter(s)
		p.rich, p.plain = append(p.rich, s.recap.Text...), append(p.plain, s.recap.Plain...)
	}
	at := c.at
	for _, s := range c.spans[c.next:] {
		if s.start >= end {
			break
		}
		p.advance(c.text, at, s.start)
		p.enter(s)
		at = s.start
	}
	p.advance(c.text, at, end)
	for len(p.open) > 0 {
		p.leave()
	}
	return Part{string(p.rich), string(p.plain)}
}

// advance prints text[from:to], and closes the spans that end in it.
func (p *printer) advance(text string, from, to int) {
	for len(p.open) > 0 && p.open[len(p.open)-1].end <= to {
		end := p.open[len(p.open)-1].end
		p.text(text[from:end])
		p.leave()
		from = end
	}
	p.text(text[from:to])
}

func (p *printer) enter(s span) {
	p.open, p.rich, p.tags = append(p.open, s), append(p.rich, s.open...), p.tags+s.tags
}

func (p *printer) leave() {
	s := p.open[len(p.open)-1]
	p.open, p.rich, p.plain = p.open[:len(p.open)-1], append(p.rich, s.close...), append(p.plain, s.note...)
}

var htmlEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func (p *printer) text(s string) {
	p.plain = append(p.plain, s...)
	if p.dialect == HTML {
		s = htmlEscaper.Replace(s)
	}
	p.rich = append(p.rich, s...)
}
