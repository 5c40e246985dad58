// Package openai_test drives the built `waypost relay` with OpenAI's official
// client. It is a module of its own, which keeps that library out of waypost's.
package openai_test

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
)

func question(model, text string) openai.ChatCompletionNewParams {
	return openai.ChatCompletionNewParams{
		Model:    model,
		Messages: []openai.ChatCompletionMessageParamUnion{openai.SystemMessage("Be brief."), openai.UserMessage(text)},
		Tools:    []openai.ChatCompletionToolUnionParam{openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{Name: "tides"})},
	}
}

func stream(t *testing.T, client openai.Client, params openai.ChatCompletionNewParams) (openai.ChatCompletion, error) {
	t.Helper()
	params.StreamOptions.IncludeUsage = openai.Bool(true)
	chunks := client.Chat.Completions.NewStreaming(t.Context(), params)
	defer chunks.Close()
	var whole openai.ChatCompletionAccumulator
	for chunks.Next() {
		if !whole.AddChunk(chunks.Current()) {
			t.Errorf("the client refuses the chunk %s", chunks.Current().RawJSON())
		}
	}
	return whole.ChatCompletion, chunks.Err()
}

func checkAnswer(t *testing.T, got openai.ChatCompletion) {
	t.Helper()
	choice := got.Choices[0]
	calls := choice.Message.ToolCalls
	if choice.Message.Content != "One moment." || choice.FinishReason != "tool_calls" || got.Usage.TotalTokens != 12 ||
		len(calls) != 1 || calls[0].ID != "c1" || calls[0].Function.Name != "tides" || calls[0].Function.Arguments != `{"day":3}` {
		t.Errorf("the answer is %+v, with usage %+v", choice, got.Usage)
	}
}

func refusal(t *testing.T, err error, status int) *openai.Error {
	t.Helper()
	refused, ok := errors.AsType[*openai.Error](err)
	if !ok || refused.StatusCode != status {
		t.Fatalf("got %v, want status %d", err, status)
	}
	return refused
}

func TestOfficialClient(t *testing.T) {
	client := startRelay(t, http.HandlerFunc(provider))

	for _, model := range []string{"gpt", "claude"} {
		t.Run(model+" whole", func(t *testing.T) {
			got, err := client.Chat.Completions.New(t.Context(), question(model, "hello"))
			if err != nil {
				t.Fatal(err)
			}
			checkAnswer(t, *got)
		})
		t.Run(model+" streamed", func(t *testing.T) {
			got, err := stream(t, client, question(model, "hello"))
			if err != nil {
				t.Fatal(err)
			}
			checkAnswer(t, got)
		})
		t.Run(model+" cut", func(t *testing.T) {
			if _, err := stream(t, client, question(model, "break off")); err == nil || !strings.Contains(err.Error(), "stream_drop") {
				t.Errorf("a cut stream ends in %v", err)
			}
		})
	}
	t.Run("models", func(t *testing.T) {
		page, err := client.Models.List(t.Context())
		if err != nil || len(page.Data) != 2 || page.Data[0].ID != "gpt" {
			t.Errorf("got %+v, %v", page, err)
		}
	})
	t.Run("wrong token", func(t *testing.T) {
		_, err := client.Models.List(t.Context(), option.WithAPIKey("wrong"))
		refusal(t, err, http.StatusUnauthorized)
	})
	t.Run("fallback", func(t *testing.T) {
		got, err := stream(t, client, question("gpt", "limit gpt"))
		if err != nil || got.Model != "claude" {
			t.Fatalf("the answer is from %q, with error %v", got.Model, err)
		}
		checkAnswer(t, got)
	})
	t.Run("wall", func(t *testing.T) {
		_, err := stream(t, client, question("gpt", "limit gpt, limit claude"))
		if refused := refusal(t, err, http.StatusTooManyRequests); refused.Code != "rate_limit" || refused.Response.Header.Get("Retry-After") == "" {
			t.Errorf("the wall has code %q and headers %v", refused.Code, refused.Response.Header)
		}
	})
}

const wholeOpenAI = `{"id":"1","object":"chat.completion","model":"gpt","usage":{"prompt_tokens":5,"completion_tokens":7,"total_tokens":12},
"choices":[{"index":0,"finish_reason":"tool_calls","message":{"role":"assistant","content":"One moment.",
"tool_calls":[{"id":"c1","type":"function","function":{"name":"tides","arguments":"{\"day\":3}"}}]}}]}`

var streams = map[string][]string{
	"gpt": {
		`{"id":"1","model":"gpt","choices":[{"index":0,"delta":{"role":"assistant","content":"One "}}]}`,
		`{"id":"1","model":"gpt","choices":[{"index":0,"delta":{"content":"moment."}}]}`,
		`{"id":"1","model":"gpt","choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"id":"c1","type":"function","function":{"name":"tides","arguments":"{\"day\""}}]}}]}`,
		`{"id":"1","model":"gpt","choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"function":{"arguments":":3}"}}]},"finish_reason":"tool_calls"}]}`,
		`{"id":"1","model":"gpt","choices":[],"usage":{"prompt_tokens":5,"completion_tokens":7,"total_tokens":12}}`,
		`[DONE]`,
	},
	"claude": {
		`{"type":"message_start","message":{"usage":{"input_tokens":5}}}`,
		`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":"One "}}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"moment."}}`,
		`{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"c1","name":"tides","input":{}}}`,
		`{"type":"content_block_delta","index":1,"delta":{"type":"input_json_delta","partial_json":"{\"day\":3}"}}`,
		`{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":7}}`,
		`{"type":"message_stop"}`,
	},
}

// provider plays both models, and fails in the way that the question asks for.
func provider(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	says := func(text string) bool { return strings.Contains(string(body), text) }
	model := "gpt"
	if r.URL.Path == "/v1/messages" {
		model = "claude"
	}
	events := streams[model]
	switch {
	case says("limit " + model):
		w.Header().Set("Retry-After", "300")
		w.WriteHeader(http.StatusTooManyRequests)
		return
	case !says(`"stream":true`):
		_, _ = io.WriteString(w, wholeOpenAI)
		return
	case says("break off"):
		events = events[:2]
	}
	for _, event := range events {
		_, _ = io.WriteString(w, "data: "+event+"\n\n")
	}
}
