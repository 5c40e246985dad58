package wechat

import (
	"context"
	"strconv"
	"testing"
	"time"

	"github.com/waypost-gateway/waypost/channels"
	"github.com/waypost-gateway/waypost/channels/internal/channeltest"
	"github.com/waypost-gateway/waypost/internal/sim/simtencent"
	"github.com/waypost-gateway/waypost/internal/sim/simwechat"
)

var accountConfig = Config{AppID: simwechat.AppID, Secret: simwechat.Secret, Token: simwechat.Token, AESKey: simwechat.AESKey}

// played returns the users' side of a subject.
func played(p simtencent.Platform) (s channeltest.Subject) {
	s.API = p
	s.Say = func(ctx context.Context, user int, text string) error {
		return p.Say(ctx, "o"+strconv.Itoa(user), text)
	}
	s.Attach = func(ctx context.Context, user int, image []byte) error {
		return p.Attach(ctx, "o"+strconv.Itoa(user), simtencent.File{Type: "image", Data: image})
	}
	s.Texts = func(chat channels.ChatID) []string { return p.Screen(string(chat)).Texts() }
	s.Files = func(chat channels.ChatID) [][]byte { return p.Screen(string(chat)).Files() }
	return s
}

func TestAccountConforms(t *testing.T) {
	t.Parallel()
	channeltest.Run(t, func(_ *testing.T, callbackURL string) channeltest.Subject {
		sim := simwechat.NewAccount()
		sim.SetCallback(simtencent.Callback{URL: callbackURL, Patience: 3 * time.Second, Echoes: 1})
		s := played(sim)
		s.Secrets = []string{simwechat.Secret, simwechat.Token, simwechat.AESKey, simtencent.TokenPrefix}
		s.Open = func(o channels.Options) (channels.Channel, error) { return New(accountConfig, o) }
		return s
	})
}

func TestILinkConforms(t *testing.T) {
	t.Parallel()
	channeltest.Run(t, func(t *testing.T, _ string) channeltest.Subject {
		s, loggedIn := played(simwechat.NewILink()), false
		s.Secrets, s.Backlog = []string{simtencent.TokenPrefix}, true
		s.Open = func(o channels.Options) (channels.Channel, error) {
			ch, err := NewILink(ILinkConfig{}, o)
			if err == nil && !loggedIn {
				loggedIn, err = true, ch.(channels.Authenticator).Login(t.Context(), simwechat.Unattended{})
			}
			return ch, err
		}
		return s
	})
}
