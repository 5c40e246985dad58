package store

import (
	"testing"
	"time"
)

func TestFindSession(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		for _, s := range []Session{
			{ID: "aaaa1111", Owner: "me", Title: "Trip"},
			{ID: "aaaa2222", Owner: "me", Title: "trip"},
			{ID: "bbbb1111", Owner: "me", Title: "Trip to Köln"},
			{ID: "cccc1111", Owner: "me", Title: "aaaa1111"},
			{ID: "dddd1111", Owner: "me"},
			{ID: "eeee1111", Owner: "you", Title: "diary"},
		} {
			f.advance(time.Second)
			f.write(func(tx *Tx) { tx.SaveSession(s) })
		}
		type result struct {
			id    SessionID
			match Match
		}
		for name, want := range map[string]result{
			"ＴＲＩＰ": {"aaaa2222", Exact}, "trip  to KÖ": {"bbbb1111", Prefix}, "aaaa1111": {"aaaa1111", Exact}, "DDDD": {"dddd1111", Prefix},
			"tri": {"", Ambiguous}, "aaaa": {"", Ambiguous}, "ddd": {}, " ": {}, "%": {}, "diary": {}, "eeee1111": {},
		} {
			if got := read(f, func(tx *Tx) result { id, match := tx.FindSession("me", name); return result{id, match} }); got != want {
				t.Errorf("%q finds %v, want %v", name, got, want)
			}
		}
		if got := read(f, func(tx *Tx) []Session { return tx.Sessions("me", 2) }); len(got) != 2 || got[0].ID != "dddd1111" {
			t.Errorf("the newest are %v", got)
		}
	})
}
