package gateway

type sessionSettings struct{}

func (f *features) plugSessions() {}
