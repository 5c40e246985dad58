package markup

import (
	"iter"
	"strings"
)

// codeSpans finds the code spans of a source, from left to right.
type codeSpans struct {
	source string
	// last has, once a search has failed, where the last run of each length starts.
	last map[int]int
}

// at returns the code that the backticks at i open, and its end; or no code and the end of the backticks.
func (c *codeSpans) at(i int) (text string, end int) {
	start := i + runLength(c.source[i:])
	if c.last != nil && c.last[start-i] < start {
		return "", start
	}
	for from, to := range c.runs(start) {
		if to-from == start-i {
			text = c.source[start:from]
			if len(text) > 2 && text[0] <= ' ' && text[len(text)-1] <= ' ' {
				text = text[1 : len(text)-1]
			}
			return text, to
		}
	}
	c.last = map[int]int{}
	for from, to := range c.runs(start) {
		c.last[to-from] = from
	}
	return "", start
}

// runs yields the bounds of each run of backticks from at on.
func (c *codeSpans) runs(at int) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		for {
			i := strings.IndexByte(c.source[at:], '`')
			if i < 0 {
				return
			}
			from := at + i
			if at = from + runLength(c.source[from:]); !yield(from, at) {
				return
			}
		}
	}
}

// runLength counts the repeats of the first byte of s.
func runLength(s string) int { return len(s) - len(strings.TrimLeft(s, s[:1])) }
