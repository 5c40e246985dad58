package markup

import (
	"iter"
	"strings"
)

// A style is a set of the following.
type style uint8

const (
	bold style = 1 << iota
	italic
	struck
	code
)

// A run is text that looks the same throughout.
type run struct {
	text  string
	style style
	// link is the address. The runs of one link share the pointer.
	link *string
}

func textOf(runs []run) string {
	if len(runs) == 1 {
		return runs[0].text
	}
	var text strings.Builder
	for _, r := range runs {
		text.WriteString(r.text)
	}
	return text.String()
}

// emboldened makes runs bold, in place.
func emboldened(runs []run) []run {
	for i := range runs {
		runs[i].style |= bold
	}
	return runs
}

// splitLines yields the runs of each line, in a slice that it reuses.
func splitLines(runs []run) iter.Seq[[]run] {
	return func(yield func([]run) bool) {
		var line []run
		for _, r := range runs {
			for rest, more := r.text, true; more; {
				if r.text, rest, more = strings.Cut(rest, "\n"); r.text != "" {
					line = append(line, r)
				}
				if more {
					if !yield(line) {
						return
					}
					line = line[:0]
				}
			}
		}
		yield(line)
	}
}
