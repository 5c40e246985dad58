package relay

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
)

// marshal leaves <, > and & as they are, which keeps prompts short on the wire.
func marshal(v any) ([]byte, error) {
	var b bytes.Buffer
	e := json.NewEncoder(&b)
	e.SetEscapeHTML(false)
	err := e.Encode(v)
	return bytes.TrimSuffix(b.Bytes(), []byte("\n")), err
}

// toJSON is marshal for values that were JSON before, or hold only text and numbers.
func toJSON(v any) json.RawMessage {
	raw, _ := marshal(v)
	return raw
}

// objectOrEmpty guards a history against a model's malformed arguments, which would fail every later request.
func objectOrEmpty(arguments string) json.RawMessage {
	if raw := json.RawMessage(strings.TrimSpace(arguments)); json.Valid(raw) && raw[0] == '{' {
		return raw
	}
	return json.RawMessage("{}")
}

// A looseString is a JSON string, or the JSON text of an object that stands in its place.
type looseString string

func (s *looseString) UnmarshalJSON(data []byte) error {
	if data[0] == '{' {
		*s = looseString(data)
		return nil
	}
	return unmarshalLoosely(data, (*string)(s))
}

// looseBytes is text that is still growing, and is written as a JSON string.
type looseBytes []byte

func (b looseBytes) MarshalText() ([]byte, error) { return b, nil }

// openAIContent is a message's content, which is a string or a list of parts.
type openAIContent struct {
	text string
	// images are addresses, and other is the size of the parts that are neither text nor image.
	images []string
	other  int
}

func (c *openAIContent) UnmarshalJSON(data []byte) error {
	if data[0] == '"' && !bytes.ContainsRune(data, '\\') {
		c.text = strings.ToValidUTF8(string(data[1:len(data)-1]), "\uFFFD")
		return nil
	}
	if data[0] != '[' {
		return unmarshalLoosely(data, &c.text)
	}
	var parts []openAIPart
	err := unmarshalLoosely(data, &parts)
	var texts []string
	for _, part := range parts {
		switch {
		case part.Type == "text":
			texts = append(texts, part.Text)
		case part.ImageURL != nil:
			c.images = append(c.images, part.ImageURL.URL)
		default:
			c.other += len(data) / len(parts)
		}
	}
	c.text = strings.Join(texts, "\n")
	return err
}

// unmarshalLoosely passes over fields of an unexpected type, which compatible servers are full of.
func unmarshalLoosely(data []byte, v any) error {
	err := json.Unmarshal(data, v)
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); mistyped {
		return nil
	}
	return err
}

// present reports whether a JSON member has a value that says something.
func present(raw json.RawMessage) bool {
	switch string(raw) {
	case "", "null", `""`, "{}", "[]", "false", "0":
		return false
	}
	return true
}
