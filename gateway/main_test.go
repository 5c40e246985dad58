package gateway_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/waypost-gateway/waypost/internal/api"
	"github.com/waypost-gateway/waypost/internal/sim/simprovider"
	"github.com/waypost-gateway/waypost/internal/testnode"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type (
	rig    = testnode.Rig
	object = testnode.Object
)

// pass lets fake time go by, and all that it brings about happen.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func contains(t *testing.T, what, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("%s: %q lacks %q", what, got, want)
	}
}

func statusOf(err error) int {
	if p, ok := errors.AsType[*api.Problem](err); ok {
		return p.Status
	}
	return 0
}

func wall(p *simprovider.Provider)     { p.Wall(5 * time.Second) }
func lift(p *simprovider.Provider)     { p.Lift() }
func noCredit(p *simprovider.Provider) { p.Refuse("", simprovider.NoCredit) }

// slowly echoes after a delay.
func slowly(d time.Duration) func(simprovider.Request) simprovider.Reply {
	return func(r simprovider.Request) simprovider.Reply {
		reply := simprovider.Echo(r)
		reply.Delay = d
		return reply
	}
}

func lastCall(p *simprovider.Provider) simprovider.Call {
	calls := p.Calls()
	return calls[len(calls)-1]
}
