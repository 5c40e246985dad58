package simwechat

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"

	"github.com/waypost-gateway/waypost/internal/sim/simtencent"
)

// PIN is the number that the phone shows when a login asks for one.
const PIN = "428571"

type login struct {
	code   string
	states []string
}

// ScriptLogin sets the states that the next polls of a QR code get, before "confirmed".
// "need_verifycode" stays until it is answered with [PIN].
func (s *ILink) ScriptLogin(states ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.login.states = states
}

func (s *ILink) newQRCode() simtencent.Object {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.login.code = rand.Text()
	return simtencent.Object{"qrcode": s.login.code, "qrcode_img_content": "https://wechat.example/q/" + s.login.code}
}

func (s *ILink) loginStatus(r *http.Request) simtencent.Object {
	s.mu.Lock()
	defer s.mu.Unlock()
	l, query := &s.login, r.URL.Query()
	if l.code == "" || query.Get("qrcode") != l.code {
		return simtencent.Object{"status": "expired"}
	}
	if len(l.states) == 0 {
		l.code, s.token = "", simtencent.TokenPrefix+rand.Text()
		s.changed.Fire()
		return simtencent.Object{"status": "confirmed", "bot_token": s.token, "ilink_bot_id": BotID, "ilink_user_id": Owner, "baseurl": "http://" + r.Host}
	}
	state := l.states[0]
	if state == "need_verifycode" {
		if query.Get("verify_code") != PIN {
			return simtencent.Object{"status": state}
		}
		state = "scaned"
	}
	l.states = l.states[1:]
	return simtencent.Object{"status": state, "redirect_host": r.Host}
}

// An Unattended is the operator's side of a login that needs no PIN.
type Unattended struct{}

func (Unattended) ShowQR(string) {}
func (Unattended) Say(string)    {}
func (Unattended) Ask(context.Context, string) (string, error) {
	return "", errors.New("nobody is there to answer")
}
