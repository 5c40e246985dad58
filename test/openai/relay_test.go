package openai_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
)

const configuration = `
relay: {listen: %q, token: relay-test-token}
providers:
  - {model: gpt, base_url: %[2]q}
  - {model: claude, base_url: %[2]q, api: anthropic}
`

// startRelay builds waypost, runs its relay in front of provider, and returns a client for it.
func startRelay(t *testing.T, provider http.Handler) openai.Client {
	t.Helper()
	upstream := httptest.NewServer(provider)
	t.Cleanup(upstream.Close)
	dir, address := t.TempDir(), freeAddress(t)
	program := filepath.Join(dir, "waypost")
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-C", "../..", "-o", program, "./cmd/waypost").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	if err := os.WriteFile(filepath.Join(dir, "relay.yaml"), fmt.Appendf(nil, configuration, address, upstream.URL), 0o600); err != nil {
		t.Fatal(err)
	}

	relay := exec.CommandContext(t.Context(), program, "relay", "--config", "relay.yaml")
	relay.Dir, relay.Env, relay.Stderr = dir, []string{}, t.Output()
	if err := relay.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = relay.Wait() // The end of the test kills it.
	}()
	t.Cleanup(func() { <-exited })

	for {
		if conn, err := net.Dial("tcp", address); err == nil {
			_ = conn.Close()
			return openai.NewClient(option.WithBaseURL("http://"+address+"/v1"), option.WithAPIKey("relay-test-token"), option.WithMaxRetries(0))
		}
		select {
		case <-exited:
			t.Fatal("the relay ended before it listened")
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func freeAddress(t *testing.T) string {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	return l.Addr().String()
}
