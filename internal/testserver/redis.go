package testserver

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// Redis starts a Redis with AOF on. Each setting is a line of redis.conf, and
// overrides the defaults.
func Redis(t testing.TB, settings ...string) *Server {
	t.Helper()
	defaults := []string{"appendonly yes", "appendfsync always", `save ""`}
	return redisServer(t, "Ready to accept connections", append(defaults, settings...))
}

// Sentinel starts a Redis Sentinel. Each setting is a line of sentinel.conf.
func Sentinel(t testing.TB, settings ...string) *Server {
	t.Helper()
	return redisServer(t, "Sentinel ID is", settings, "--sentinel")
}

func redisServer(t testing.TB, ready string, settings []string, flags ...string) *Server {
	t.Helper()
	program, err := exec.LookPath("redis-server")
	if err != nil {
		Missing(t, "Redis")
	}
	s, err := newServer(ready, syscall.SIGKILL)
	if err != nil {
		t.Fatal(err)
	}
	conf := filepath.Join(s.dir, "redis.conf")
	lines := append([]string{"bind 127.0.0.1", "port " + s.port()}, settings...)
	if err := os.WriteFile(conf, []byte(strings.Join(lines, "\n")+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	s.URL = "redis://" + s.Addr
	s.argv = append([]string{program, conf}, flags...)
	return s.serve(t)
}
