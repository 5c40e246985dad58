package simtencent

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/silenceper/wechat/v2/util"
)

// A Callback says where and how a platform pushes its messages.
type Callback struct {
	// URL is the gateway's. Client defaults to [http.DefaultClient].
	URL    string
	Client *http.Client
	// Patience is how long a delivery waits for its response: by default, 5 s.
	Patience time.Duration
	// Echoes is how often a callback that was acknowledged is delivered again all the same.
	Echoes int
}

// Fields are the elements of a pushed message. A value is text, or Fields.
type Fields map[string]any

// XML writes the fields as the platforms do: text goes into CDATA as it is, control characters and all.
func (f Fields) XML() string { return "<xml>" + f.elements() + "</xml>" }

func (f Fields) elements() string {
	var out strings.Builder
	for _, name := range slices.Sorted(maps.Keys(f)) {
		value := f[name]
		switch v := value.(type) {
		case Fields:
			value = v.elements()
		case string:
			value = "<![CDATA[" + strings.ReplaceAll(v, "]]>", "]]]]><![CDATA[>") + "]]>"
		}
		fmt.Fprintf(&out, "<%s>%v</%[1]s>", name, value)
	}
	return out.String()
}

// Keys are the secrets of an account's callbacks.
type Keys struct{ Token, AESKey, Receiver string }

// Encrypt returns the value of an Encrypt element.
func (k Keys) Encrypt(plain string) string {
	ciphertext, err := util.EncryptMsg([]byte(rand.Text()), []byte(plain), k.Receiver, k.AESKey)
	if err != nil {
		panic(err) // the simulator was given a malformed key
	}
	return string(ciphertext)
}

// Query signs a ciphertext. Without one, it gives the signature that covers no body.
func (k Keys) Query(name, ciphertext string) url.Values {
	timestamp, nonce := strconv.FormatInt(time.Now().Unix(), 10), rand.Text()[:10]
	return url.Values{"timestamp": {timestamp}, "nonce": {nonce}, name: {util.Signature(k.Token, timestamp, nonce, ciphertext)}}
}

// A Delivery is a signed callback, which can be sent any number of times.
type Delivery struct {
	Query url.Values
	Body  string
}

// A Pusher delivers callbacks. Its zero value has nowhere to deliver them.
type Pusher struct{ callback atomic.Pointer[Callback] }

// SetCallback says where later deliveries go.
func (p *Pusher) SetCallback(c Callback) { p.callback.Store(&c) }

// Deliver tries three times, and returns the response that acknowledged the callback.
func (p *Pusher) Deliver(ctx context.Context, d Delivery) (response []byte, err error) {
	for range 3 {
		if response, err = p.once(ctx, http.MethodPost, d); err == nil {
			for range p.callback.Load().Echoes {
				_, _ = p.once(ctx, http.MethodPost, d)
			}
			return response, nil
		}
	}
	return nil, fmt.Errorf("given up after three deliveries: %w", err)
}

// Challenge makes the console's check of the URL, and expects want back.
func (p *Pusher) Challenge(ctx context.Context, query url.Values, want string) error {
	got, err := p.once(ctx, http.MethodGet, Delivery{Query: query})
	if err == nil && !bytes.Equal(got, []byte(want)) {
		return fmt.Errorf("the URL check returned %q, not %q", got, want)
	}
	return err
}

func (p *Pusher) once(ctx context.Context, method string, d Delivery) ([]byte, error) {
	c := p.callback.Load()
	if c == nil {
		return nil, errors.New("no callback is set")
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(c.Patience, 5*time.Second))
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, method, c.URL+"?"+d.Query.Encode(), strings.NewReader(d.Body))
	if err != nil {
		return nil, err
	}
	resp, err := cmp.Or(c.Client, http.DefaultClient).Do(req)
	if err != nil {
		return nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	body, err := io.ReadAll(resp.Body)
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("HTTP %d: %s", resp.StatusCode, bytes.TrimSpace(body))
	}
	return body, err
}
