package testserver

import (
	"context"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/redis/go-redis/v9"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// breakAndMend wants read to succeed exactly while s is up.
func breakAndMend(t *testing.T, s *Server, read func(context.Context) error) {
	t.Helper()
	for i, step := range []struct {
		do func()
		up bool
	}{{s.Pause, false}, {s.Resume, true}, {s.Stop, false}, {s.Start, true}, {s.Pause, false}, {s.Stop, false}} {
		step.do()
		patience := 100 * time.Millisecond
		if step.up {
			patience = time.Minute
		}
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		err := read(ctx)
		cancel()
		if (err == nil) != step.up {
			t.Fatalf("step %d: up is %v, but reading gave %v", i, step.up, err)
		}
	}
}

func TestRedisKeepsItsDataThroughFaults(t *testing.T) {
	s := Redis(t)
	do := func(ctx context.Context, args ...any) error {
		c := redis.NewClient(&redis.Options{Addr: s.Addr, ContextTimeoutEnabled: true, DialerRetries: 1, MaxRetries: -1})
		defer c.Close()
		return c.Do(ctx, args...).Err()
	}
	if err := do(t.Context(), "set", "k", "v"); err != nil {
		t.Fatal(err)
	}
	breakAndMend(t, s, func(ctx context.Context) error { return do(ctx, "get", "k") })
}

func TestPostgresKeepsItsDataThroughFaults(t *testing.T) {
	s := Postgres(t)
	if err := execSQL(s.URL, "CREATE TABLE kept ()"); err != nil {
		t.Fatal(err)
	}
	var conn *pgx.Conn // reused, so that a pause must reach a running backend
	breakAndMend(t, s, func(ctx context.Context) (err error) {
		if conn == nil || conn.IsClosed() {
			if conn, err = pgx.Connect(ctx, s.URL); err != nil {
				return err
			}
		}
		_, err = conn.Exec(ctx, "SELECT FROM kept")
		return err
	})
}

func TestDatabasesAreApart(t *testing.T) {
	for range 2 {
		if err := execSQL(Database(t), "CREATE TABLE once ()"); err != nil {
			t.Fatal(err)
		}
	}
}
