package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A row is one figure of waypost's. If it has a rival, its target is for their ratio.
type row struct {
	figure, unit string
	value        float64
	rival        string
	rivalValue   float64
	target       target
}

// A target is a bound. The zero value is none.
type target struct{ atLeast, atMost float64 }

func (r row) String() string {
	judged, unit, rival, ratio := r.value, r.unit, "", ""
	if r.rival != "" {
		judged, unit = r.value/r.rivalValue, "×"
		rival, ratio = fmt.Sprintf("%s %s (%s)", round(r.rivalValue), r.unit, r.rival), fmt.Sprintf("%.2f ×", judged)
	}
	var bound, verdict string
	switch t := r.target; {
	case t.atLeast > 0:
		bound, verdict = fmt.Sprintf("at least %.3g %s", t.atLeast, unit), met(judged >= t.atLeast)
	case t.atMost > 0:
		bound, verdict = fmt.Sprintf("at most %.3g %s", t.atMost, unit), met(judged <= t.atMost)
	}
	return strings.Join([]string{r.figure, round(r.value) + " " + r.unit, rival, ratio, bound, verdict}, "\t")
}

func met(ok bool) string {
	if ok {
		return "met"
	}
	return "MISSED"
}

func round(v float64) string {
	if v >= 100 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 3, 64)
}

func millis(d time.Duration) float64 { return d.Seconds() * 1000 }

func perSecond(n int, d time.Duration) float64 { return float64(n) / d.Seconds() }

// percentile is the least sample, in milliseconds, that p in a hundred do not exceed.
func percentile(samples []time.Duration, p int) float64 {
	slices.Sort(samples)
	return millis(samples[(len(samples)*p+99)/100-1])
}
