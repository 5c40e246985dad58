package fault

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

const clock = "15:04:05.000"

// timeline has a line for each event. A search for a conversation and for "fault" gives its story.
func (h *history) timeline() string {
	var lines []string
	add := func(at time.Time, format string, args ...any) {
		lines = append(lines, at.Format(clock)+" "+fmt.Sprintf(format, args...)+"\n")
	}
	for _, o := range h.outages {
		add(o.from, "fault until %s: %s", o.to.Format(clock), o.cause)
	}
	for id, m := range h.messages {
		add(m.posted, "%s message %d, acknowledged at %s", m.conversation, id, m.acked.Format(clock))
	}
	for id, c := range h.calls {
		add(c.at, "%s %s call %d about %v, answered in %d parts", h.messages[c.asked[0]].conversation, c.node, id, c.asked, c.parts)
	}
	for _, s := range h.sends {
		add(s.at, "%s %s shows part %d of call %d, doubtful %t", s.conversation, s.node, s.part.n, s.part.call, s.doubtful)
	}
	for _, w := range h.writes {
		if w.changesLease() {
			add(w.at, "%s %s %s from %q to %q", w.conversation, w.node, w.kind, w.held, w.next)
		} else {
			add(w.at, "%s %s %s message %d step %d under %q", w.conversation, w.node, w.kind, w.message, w.step, w.held)
		}
	}
	slices.SortStableFunc(lines, func(a, b string) int { return strings.Compare(a[:len(clock)], b[:len(clock)]) })
	return strings.Join(lines, "")
}
