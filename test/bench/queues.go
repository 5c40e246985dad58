package main

import (
	"context"
	"log/slog"
	"time"

	"github.com/hibiken/asynq"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

// fetchEvery replaces each library's default pause between fetches, which would be all that is measured.
const fetchEvery = 5 * time.Millisecond

// jobRate inserts n jobs one by one, and times them until the last is done.
func jobRate[T any](ctx context.Context, n int, insert func(context.Context, int) error, done <-chan T) (float64, error) {
	began := time.Now()
	if err := produce(ctx, n, insert); err != nil {
		return 0, err
	}
	for range n {
		select {
		case <-done:
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
	return perSecond(n, time.Since(began)), nil
}

type noOp struct{ Text string }

func (noOp) Kind() string { return "no_op" }

func riverRate(ctx context.Context, url string, n int) (float64, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return 0, err
	}
	config.MaxConns = producers + 8
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return 0, err
	}
	defer pool.Close()
	driver, quiet := riverpgxv5.New(pool), slog.New(slog.DiscardHandler)
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: quiet})
	if err != nil {
		return 0, err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return 0, err
	}

	kinds := river.NewWorkers()
	river.AddWorker(kinds, river.WorkFunc(func(context.Context, *river.Job[noOp]) error { return nil }))
	queue, err := river.NewClient(driver, &river.Config{
		Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: workers}}, Workers: kinds,
		FetchCooldown: fetchEvery, FetchPollInterval: 4 * fetchEvery, Logger: quiet,
	})
	if err != nil {
		return 0, err
	}
	done, unsubscribe := queue.SubscribeConfig(&river.SubscribeConfig{ChanSize: n, Kinds: []river.EventKind{river.EventKindJobCompleted}})
	defer unsubscribe()
	if err := queue.Start(ctx); err != nil {
		return 0, err
	}
	defer func() { _ = queue.Stop(ctx) }() // the figure is taken by then
	return jobRate(ctx, n, func(ctx context.Context, i int) error {
		_, err := queue.Insert(ctx, noOp{question(i)}, nil)
		return err
	}, done)
}

func asynqRate(ctx context.Context, url string, n int) (float64, error) {
	redis, err := asynq.ParseRedisURI(url)
	if err != nil {
		return 0, err
	}
	done := make(chan struct{}, n)
	server := asynq.NewServer(redis, asynq.Config{Concurrency: workers, TaskCheckInterval: fetchEvery, LogLevel: asynq.ErrorLevel})
	err = server.Start(asynq.HandlerFunc(func(context.Context, *asynq.Task) error {
		done <- struct{}{}
		return nil
	}))
	if err != nil {
		return 0, err
	}
	defer server.Shutdown()
	queue := asynq.NewClient(redis)
	defer queue.Close()
	return jobRate(ctx, n, func(ctx context.Context, i int) error {
		_, err := queue.EnqueueContext(ctx, asynq.NewTask(noOp{}.Kind(), []byte(question(i))))
		return err
	}, done)
}
