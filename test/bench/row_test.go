package main

import (
	"strings"
	"testing"
	"time"
)

func TestATargetIsForTheRatioWhereThereIsARival(t *testing.T) {
	for want, r := range map[string]row{
		"5.00 ×\tat most 5 ×\tmet":        {value: 10, rival: "baseline", rivalValue: 2, target: target{atMost: 5}},
		"0.20 ×\tat least 0.25 ×\tMISSED": {value: 10, rival: "baseline", rivalValue: 50, target: target{atLeast: 0.25}},
		"at most 60 MB\tMISSED":           {value: 61, unit: "MB", target: target{atMost: 60}},
	} {
		if got := r.String(); !strings.HasSuffix(got, want) {
			t.Errorf("%q does not end in %q", got, want)
		}
	}
}

func TestPercentile(t *testing.T) {
	samples := []time.Duration{4 * time.Millisecond, time.Millisecond, 3 * time.Millisecond, 2 * time.Millisecond}
	if median, top := percentile(samples, 50), percentile(samples, 99); median != 2 || top != 4 {
		t.Errorf("got %v and %v, want 2 and 4", median, top)
	}
}
