package gateway

import "net/http"

type watchSettings struct{}

func (f *features) plugWatch(Options) { f.metrics = http.NotFoundHandler() }
