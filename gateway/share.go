package gateway

// usage is how a pool's slots are used.
type usage struct {
	size         int
	chatLanes    int
	running      int
	background   int
	chatsWaiting bool
}

func (u *usage) add(l *lane) {
	u.running += l.running
	if l.background {
		u.background += l.running
		return
	}
	if !l.builtIn {
		u.chatLanes++
	}
	u.chatsWaiting = u.chatsWaiting || l.waiting
}

// share is how many more slots a lane may take. An eighth of them is kept for
// lanes that have less than an equal part, so that a flood on one channel leaves
// room for the others. Background work gets a quarter at most, and never the last.
func (u *usage) share(l *lane) int {
	free := u.size - u.running
	spare := min(max(u.size/8, 1), u.size-1)
	if l.background {
		return max(min(free-spare, max(u.size/4, 1)-u.background), 0)
	}
	return max(free-spare, min(free, max(u.size/max(u.chatLanes, 1), 1)-l.running), 0)
}
