package simtelegram

import (
	"slices"
	"time"
)

// A quota allows so many calls in any stretch of time.
type quota struct {
	name   string
	calls  int
	within time.Duration
}

var (
	allMessages   = quota{"all", 30, time.Second}
	chatMessages  = quota{"chat", 8, 5 * time.Second} // one a second, and a short burst
	groupMessages = quota{"group", 20, time.Minute}
	groupEdits    = quota{"group edits", 20, time.Minute}
	privateEdits  = quota{"edits", 200, 3 * time.Minute}
	quickSigns    = quota{"signs", 20, 5 * time.Second} // drafts and typing together
	steadySigns   = quota{"signs", 40, 30 * time.Second}
)

type floods struct {
	recent  map[meter][]time.Time
	refused int
}

type meter struct {
	quota
	chat int64
}

// LimitFloods makes the server answer 429 past Telegram's flood limits.
func (s *Server) LimitFloods() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.floods = &floods{recent: map[meter][]time.Time{}}
}

// Flooded counts the calls that were past a flood limit.
func (s *Server) Flooded() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.floods == nil {
		return 0
	}
	return s.floods.refused
}

func (f *floods) admitMessage(chat int64) *refusal {
	if chat < 0 {
		return f.admit(meter{allMessages, 0}, meter{chatMessages, chat}, meter{groupMessages, chat})
	}
	return f.admit(meter{allMessages, 0}, meter{chatMessages, chat})
}

func (f *floods) admitEdit(chat int64) *refusal {
	if chat < 0 {
		return f.admit(meter{groupEdits, chat})
	}
	return f.admit(meter{privateEdits, chat})
}

func (f *floods) admitSign(chat int64) *refusal {
	return f.admit(meter{quickSigns, chat}, meter{steadySigns, chat})
}

func (f *floods) admit(meters ...meter) *refusal {
	if f == nil {
		return nil
	}
	now := time.Now()
	for _, m := range meters {
		recent := slices.DeleteFunc(f.recent[m], func(t time.Time) bool { return now.Sub(t) >= m.within })
		f.recent[m] = recent
		if len(recent) >= m.calls {
			f.refused++
			return tooManyRequests(wholeSeconds(m.within - now.Sub(recent[0])))
		}
	}
	for _, m := range meters {
		f.recent[m] = append(f.recent[m], now)
	}
	return nil
}
