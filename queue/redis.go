package queue

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
)

// redisQueue is the queue that several nodes share.
type redisQueue struct{ client redis.UniversalClient }

func inboxKeys(c ConversationID) []string {
	return []string{keyOrder + string(c), keyBodies + string(c), keyPending}
}

func appendArgs(c ConversationID, read bool, entries []Entry) []any {
	args := []any{string(c), micros(time.Now()), MaxInbox, read}
	for _, e := range entries {
		args = append(args, e.ID, e.Body)
	}
	return args
}

func appendError(err error) error {
	if errors.Is(err, redis.Nil) {
		return ErrInboxFull
	}
	return err
}

// withAlarms adds alarms to a script's keys and arguments.
func withAlarms(keys []string, args []any, alarms []Alarm) ([]string, []any) {
	for _, a := range alarms {
		keys = append(keys, keyLane+string(a.Lane))
		args = append(args, micros(a.At), string(a.Conversation))
	}
	return keys, args
}

func conversations(names []string) (ids []ConversationID) {
	for _, name := range names {
		ids = append(ids, ConversationID(name))
	}
	return ids
}

func (r *redisQueue) Append(ctx context.Context, c ConversationID, entries ...Entry) ([]Entry, error) {
	flat, err := appendScript.Run(ctx, r.client, inboxKeys(c), appendArgs(c, true, entries)...).StringSlice()
	if err != nil {
		return nil, appendError(err)
	}
	var all []Entry
	for pair := range slices.Chunk(flat, 2) {
		all = append(all, Entry{ID: pair[0], Body: []byte(pair[1])})
	}
	return all, nil
}

// Keep sends its three commands in one pipeline, and so on one connection:
// WAITAOF waits only for the writes of its own. Before Redis 7.2 there is no
// WAITAOF, and the server's appendfsync decides what a power cut may take.
func (r *redisQueue) Keep(ctx context.Context, c ConversationID, entries ...Entry) error {
	master, err := r.master(ctx)
	if err != nil {
		return err
	}
	pipe := master.Pipeline()
	write := appendScript.Eval(ctx, pipe, inboxKeys(c), appendArgs(c, false, entries)...)
	info := pipe.InfoMap(ctx, "persistence")
	wait := pipe.Do(ctx, "waitaof", 1, 0, (redisTimeout - time.Second/2).Milliseconds())
	_, err = pipe.Exec(ctx)
	if refusal := redis.Error(nil); err != nil && !errors.As(err, &refusal) {
		return err
	}
	if err := write.Err(); err != nil {
		return appendError(err)
	}
	if err := durability(info); err != nil {
		return err
	}
	synced, err := wait.Int64Slice()
	switch {
	case redis.HasErrorPrefix(err, "unknown command"):
		return nil
	case err != nil:
		return err
	case len(synced) == 0 || synced[0] == 0:
		return fmt.Errorf("%w: Redis did not reach its disk in time", ErrNotDurable)
	}
	return nil
}

// master returns the client of the server that holds the queue's keys.
func (r *redisQueue) master(ctx context.Context) (redis.Cmdable, error) {
	if cluster, ok := r.client.(*redis.ClusterClient); ok {
		return cluster.MasterForKey(ctx, keyPending)
	}
	return r.client, nil
}

// durability reads INFO persistence, which hosted servers allow where they forbid CONFIG.
func durability(info *redis.InfoCmd) error {
	switch err := info.Err(); {
	case redis.IsPermissionError(err):
		return fmt.Errorf("%w: allow the Redis user to run INFO", ErrNotDurable)
	case err != nil:
		return err
	case info.Item("Persistence", "loading") == "1":
		return errors.New("Redis is still loading its data")
	case info.Item("Persistence", "aof_enabled") != "1":
		return fmt.Errorf("%w: set appendonly yes in Redis", ErrNotDurable)
	case info.Item("Persistence", "aof_last_write_status") != "ok":
		return fmt.Errorf("%w: Redis cannot write to its disk", ErrNotDurable)
	}
	return nil
}

func (r *redisQueue) Clear(ctx context.Context, c ConversationID, ids []string, alarms ...Alarm) error {
	keys, args := withAlarms(inboxKeys(c), []any{string(c)}, alarms)
	for _, id := range ids {
		args = append(args, id)
	}
	return clearScript.Run(ctx, r.client, keys, args...).Err()
}

func (r *redisQueue) Leftovers(ctx context.Context, before time.Time, limit int) ([]ConversationID, error) {
	if limit <= 0 {
		return nil, nil
	}
	names, err := r.client.ZRangeArgs(ctx, redis.ZRangeArgs{
		Key: keyPending, ByScore: true, Start: "-inf", Stop: fmt.Sprint("(", micros(before)), Count: int64(limit),
	}).Result()
	return conversations(names), err
}

func (r *redisQueue) Wake(ctx context.Context, alarms ...Alarm) (int, error) {
	if len(alarms) == 0 {
		return 0, nil
	}
	keys, args := withAlarms(nil, nil, alarms)
	return wakeScript.Run(ctx, r.client, keys, args...).Int()
}

func (r *redisQueue) Take(ctx context.Context, lane Lane, now time.Time, limit int) ([]ConversationID, time.Time, error) {
	reply, err := takeScript.Run(ctx, r.client, []string{keyLane + string(lane)}, micros(now), max(limit, 0)).StringSlice()
	if err != nil {
		return nil, time.Time{}, err
	}
	due, next := conversations(reply[:len(reply)-1]), reply[len(reply)-1]
	if next == "" {
		return due, time.Time{}, nil
	}
	at, err := strconv.ParseFloat(next, 64)
	return due, time.UnixMicro(int64(at)), err
}

func (r *redisQueue) SetRest(ctx context.Context, name string, record []byte, keep time.Duration) error {
	return setRestScript.Run(ctx, r.client, []string{keyRests, keyProbe + name}, name, record, keep.Milliseconds()).Err()
}

func (r *redisQueue) EndRest(ctx context.Context, name string) error {
	return endRestScript.Run(ctx, r.client, []string{keyRests, keyProbe + name}, name).Err()
}

func (r *redisQueue) Rests(ctx context.Context) (map[string][]byte, error) {
	flat, err := restsScript.Run(ctx, r.client, []string{keyRests}).StringSlice()
	if err != nil {
		return nil, err
	}
	records := make(map[string][]byte, len(flat)/2)
	for pair := range slices.Chunk(flat, 2) {
		records[pair[0]] = []byte(pair[1])
	}
	return records, nil
}

func (r *redisQueue) ClaimProbe(ctx context.Context, name string, hold time.Duration) (bool, error) {
	// A hold of zero would mean for ever to Redis.
	return r.client.SetNX(ctx, keyProbe+name, 1, max(hold, time.Millisecond)).Result()
}

func (r *redisQueue) Ping(ctx context.Context) error {
	master, err := r.master(ctx)
	if err != nil {
		return err
	}
	return durability(master.InfoMap(ctx, "persistence"))
}

// Drop leaves other programs' keys alone. It is not atomic, and is meant for a stopped gateway.
func (r *redisQueue) Drop(ctx context.Context) error {
	master, err := r.master(ctx)
	if err != nil {
		return err
	}
	for cursor := uint64(0); ; {
		var keys []string
		keys, cursor, err = master.Scan(ctx, cursor, keyPrefix+"*", 1000).Result()
		if len(keys) > 0 {
			err = master.Unlink(ctx, keys...).Err()
		}
		if err != nil || cursor == 0 {
			return err
		}
	}
}

func (r *redisQueue) Close() error { return r.client.Close() }
