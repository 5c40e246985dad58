package simprovider

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestHistoriesAreCheckedStrictly(t *testing.T) {
	const (
		user   = `{"role":"user","content":"hi"}`
		call   = `{"role":"assistant","tool_calls":[{"id":"1","function":{"name":"f","arguments":"{}"}}]}`
		result = `{"role":"tool","tool_call_id":"1","content":"done"}`

		use         = `{"role":"assistant","content":[{"type":"tool_use","id":"1","name":"f","input":{}}]}`
		resultBlock = `{"type":"tool_result","tool_use_id":"1","content":"done"}`
		textBlock   = `{"type":"text","text":"hi"}`
	)
	blocks := func(role string, all ...string) string {
		return `{"role":"` + role + `","content":[` + strings.Join(all, ",") + `]}`
	}
	for _, c := range []struct {
		anthropic bool
		messages  []string
		complaint string
	}{
		{false, []string{user, call, result, user}, ""},
		{false, nil, "at least one message"},
		{false, []string{user, call}, "followed by their results"},
		{false, []string{user, call, user, result}, "followed by their results"},
		{false, []string{user, call, result, result}, "no open tool call"},
		{false, []string{user, `{"role":"assistant","content":""}`, user}, "must not be empty"},
		{false, []string{blocks("tool", `{"type":"image_url"}`)}, "other than text"},
		{true, []string{user, use, blocks("user", resultBlock, textBlock)}, ""},
		{true, []string{user, use, user}, "followed by their results"},
		{true, []string{user, use, blocks("user", textBlock, resultBlock)}, "must come before"},
		{true, []string{user, user}, "must alternate"},
		{true, []string{user, blocks("assistant", `{"type":"thinking","thinking":"hm","signature":"forged"}`, textBlock), user}, "signature"},
	} {
		body := `{"model":"m","max_tokens":9,"messages":[` + strings.Join(c.messages, ",") + `]}`
		r := httptest.NewRequest(http.MethodPost, "/v1/chat/completions", strings.NewReader(body))
		if c.anthropic {
			r.URL.Path = "/v1/messages"
			r.Header.Set("Anthropic-Version", "2023-06-01")
		}
		w := httptest.NewRecorder()
		New().ServeHTTP(w, r)
		if (w.Code == http.StatusOK) != (c.complaint == "") || !strings.Contains(w.Body.String(), c.complaint) {
			t.Errorf("%s got %d %s, want the complaint %q", body, w.Code, w.Body, c.complaint)
		}
	}
}
