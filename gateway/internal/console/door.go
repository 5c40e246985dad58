package console

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/waypost-gateway/waypost/gateway/internal/admin"
	"github.com/waypost-gateway/waypost/gateway/internal/operate"
	"github.com/waypost-gateway/waypost/store"
)

const signedInFor = 7 * 24 * time.Hour

// The door gives out and checks cookies, which are good on every node and across restarts.
// Their key mixes the token with a secret in the store, so they are no way to test guesses at the token.
type door struct {
	desk  operate.Desk
	guard *admin.Guard
	known atomic.Pointer[key]
}

type key []byte

func (d *door) key(ctx context.Context) (key, error) {
	if k := d.known.Load(); k != nil {
		return *k, nil
	}
	var secret []byte
	if err := d.desk.Write(ctx, "", func(tx *store.Tx) error { secret = tx.ConsoleKey(); return nil }); err != nil {
		return nil, err
	}
	k := key(d.guard.Bind(secret))
	d.known.Store(&k)
	return k, nil
}

func (k key) sign(text string) string {
	mac := hmac.New(sha256.New, k)
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil))
}

// cookie is named for the gateway, because browsers share cookies between the ports of a host.
func (k key) cookie() string { return "waypost-" + k.sign("name")[:8] }

func (k key) pass(until time.Time) string {
	expiry := strconv.FormatInt(until.Unix(), 10)
	return expiry + "." + k.sign(expiry)
}

func (k key) admits(pass string) bool {
	expiry, _, _ := strings.Cut(pass, ".")
	seconds, _ := strconv.ParseInt(expiry, 10, 64) // what is no number has expired
	until := time.Unix(seconds, 0)
	return time.Now().Before(until) && hmac.Equal([]byte(pass), []byte(k.pass(until)))
}

func (c *console) requireSession(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v := c.visit(w, r)
		k, err := c.door.key(r.Context())
		switch {
		case err != nil:
			v.fail(err)
		case k.admits(v.cookie(k.cookie())):
			next.ServeHTTP(w, r)
		case v.scripted():
			http.Error(w, v.T("Sign in again.", "请重新登录。"), http.StatusUnauthorized)
		case r.Method != http.MethodGet || r.URL.Path == "/":
			http.Redirect(w, r, "/login", http.StatusSeeOther)
		default:
			http.Redirect(w, r, "/login?next="+url.QueryEscape(r.URL.RequestURI()), http.StatusSeeOther)
		}
	})
}

var signInPage = parse("signin")

func (c *console) showSignIn(w http.ResponseWriter, r *http.Request) {
	c.visit(w, r).render(http.StatusOK, signInPage)
}

func (c *console) signIn(w http.ResponseWriter, r *http.Request) {
	v := c.visit(w, r)
	if status := c.door.guard.Check(r, r.PostFormValue("token")); status != http.StatusOK {
		v.Data = v.T("That is not the admin token.", "管理令牌不正确。")
		if status == http.StatusTooManyRequests {
			v.Data = v.T("Too many wrong tokens. Try again in %d seconds.", "错误次数过多，请 %d 秒后再试。", int(admin.GuessEvery.Seconds()))
		}
		v.render(status, signInPage)
		return
	}
	k, err := c.door.key(r.Context())
	if err != nil {
		v.fail(err)
		return
	}
	c.desk.Keep(r.Context(), &operate.Record{ActionDetails: store.ActionDetails{Via: "console", From: admin.AddressOf(r), Verb: "login"}})
	v.setCookie(k.cookie(), k.pass(time.Now().Add(signedInFor)), signedInFor)
	http.Redirect(w, r, localPath(r.URL.Query().Get("next")), http.StatusSeeOther)
}

func (c *console) signOut(w http.ResponseWriter, r *http.Request) {
	v := c.visit(w, r)
	k, err := c.door.key(r.Context())
	if err != nil {
		v.fail(err)
		return
	}
	v.setCookie(k.cookie(), "", -time.Second)
	http.Redirect(w, r, "/login", http.StatusSeeOther)
}
