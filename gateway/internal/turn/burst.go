package turn

import (
	"time"

	"github.com/waypost-gateway/waypost/store"
)

const (
	// MaxBurst is the number of turns that one model call answers at most.
	MaxBurst = 20
	// FragmentGap is how long the rest of an album or a cut-up paste is waited for.
	FragmentGap = 1500 * time.Millisecond

	maxBurstBytes = 96 << 10
)

// Burst picks the turns at the front of a line that are answered together.
// If more of them may still arrive, it also says when to look again.
func Burst(line []store.Turn, now time.Time) (set []store.Turn, notBefore time.Time) {
	n, size := 1, len(line[0].Message.Text)
	for ; n < len(line) && joins(line[n-1], line[n]); n++ {
		if size += len(line[n].Message.Text); size > maxBurstBytes && line[0].Lead == 0 {
			break
		}
	}
	last := line[n-1]
	open := n == len(line) && n < MaxBurst && last.Lead == 0 && last.Kind == Chat
	if quiet := last.ReceivedAt.Add(FragmentGap); open && last.Message.Fragment && quiet.After(now) {
		notBefore = quiet
	}
	return line[:n], notBefore
}

func joins(prev, t store.Turn) bool {
	if prev.Lead != 0 || t.Lead != 0 {
		return prev.Lead == t.Lead
	}
	// A turn that has gone wrong goes alone, so that it takes no other down with it.
	suspect := prev.Failures+prev.Crashes+t.Failures+t.Crashes > 0
	return prev.Kind == Chat && t.Kind == Chat && prev.Person == t.Person && (!suspect || prev.Message.Fragment)
}
