package console_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/waypost-gateway/waypost/internal/testnode"
	"github.com/waypost-gateway/waypost/internal/testserver"
)

func TestPagesSayThatTheStoreIsDownAndRecoverByThemselves(t *testing.T) {
	t.Parallel()
	const fix = "Check the database server"
	postgres, r := testserver.Postgres(t), testnode.New(t)
	r.Config["database_url"] = postgres.URL
	n, stranger := r.Start(), &visitor{t: t, rig: r, node: r.Start()}
	b := newBrowser(t, r, n)
	b.open("/#token=" + n.API.Token)
	b.sees("#findings", "Nobody is kept waiting")

	postgres.Stop()
	b.sees("#findings", "The store does not answer")
	b.inspect("down", map[string]string{"overview": "/", "turns": "/turns"})
	for _, path := range []string{"/channels", "/turns"} {
		b.open(path)
		b.sees("main", fix)
	}

	t.Log("a node that cannot check cookies yet gives the fix, but not the server's address")
	server, _ := url.Parse(postgres.URL)
	response, page := stranger.expect(503, "GET", "/", nil)
	if !strings.Contains(page, fix) || strings.Contains(page, server.Host) || response.Header.Get("Refresh") == "" {
		t.Errorf("with the header %v, the page is:\n%s", response.Header, page)
	}

	postgres.Start()
	b.sees("h1", "Turns")
}
