package remote

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/redkit/redkit/internal/backend"
)

// tx is one attempt at a [backend.Tx]. It gathers the steps of the script.
type tx struct {
	store *store
	ctx   context.Context //nolint:containedctx // of the Update that the attempt is part of
	scope backend.Scope

	keys                  []string // the receipts come first
	typed                 []string // the keys whose type a step has checked
	checks, types, writes []any

	micros     int64 // the server's time at the first read
	turn       string
	overdraw   bool
	conflicted bool
}

// step starts a step whose command has, after its key, this many more arguments.
func (t *tx) step(steps []any, letter, name, key string, more int) []any {
	if !slices.Contains(t.keys, key) {
		t.keys = append(t.keys, key)
	}
	return append(slices.Grow(steps, 4+more), letter, 2+more, name, key)
}

func appendAll(steps []any, words []string) []any {
	for _, word := range words {
		steps = append(steps, word)
	}
	return steps
}

func (t *tx) appendRead(steps []any, letter string, r *backend.Read) []any {
	switch r.Kind {
	case backend.String:
		return t.step(steps, letter, "GET", r.Key, 0)
	case backend.Fields, backend.Contents:
		return appendAll(t.step(steps, letter, "HMGET", r.Key, len(r.Fields)), r.Fields)
	case backend.Head:
		return append(t.step(steps, letter, "LRANGE", r.Key, 2), 0, r.Count-1)
	case backend.Lowest:
		return append(t.step(steps, letter, "ZRANGEBYSCORE", r.Key, 6), "-inf", r.Max, "WITHSCORES", "LIMIT", 0, r.Count)
	case backend.HashLen:
		return t.step(steps, letter, "HLEN", r.Key, 0)
	case backend.ListLen:
		return t.step(steps, letter, "LLEN", r.Key, 0)
	default:
		return t.step(steps, letter, "ZCARD", r.Key, 0)
	}
}

// Read repeats the checks so far, so that the transaction never sees a mixture of two states.
func (t *tx) Read(reads ...*backend.Read) error {
	steps := slices.Clip(t.checks)
	for _, r := range reads {
		steps = t.appendRead(steps, "r", r)
		if r.Kind == backend.Head && t.turn == "" && t.scope.Receipts != "" {
			t.turn = respectTurn
		}
	}
	var replies []any
	err := t.store.calls.try(t.ctx, t.scope.Key, func(to route) (err error) {
		replies, err = t.send(to, &trip{steps: steps})
		return err
	})
	if err != nil {
		return err
	}
	if len(replies) != len(reads) {
		return errReply
	}
	for i, r := range reads {
		if !fill(r, replies[i]) {
			return errReply
		}
		t.expect(r)
	}
	return nil
}

// fill reports whether the reply has the shape that the read calls for.
func fill(r *backend.Read, reply any) bool {
	items, ok := reply.([]any)
	switch r.Kind {
	case backend.HashLen, backend.ListLen, backend.ZSetLen:
		n, ok := reply.(int64)
		r.Len = int(n)
		return ok
	case backend.Lowest:
		r.Members = make([]backend.Z, len(items)/2)
		for i := range r.Members {
			score, err := strconv.ParseFloat(text(items[2*i+1]), 64)
			r.Members[i], ok = backend.Z{Member: text(items[2*i]), Score: score}, ok && err == nil
		}
		return ok
	case backend.String:
		items, ok = []any{reply}, true
	case backend.Fields, backend.Contents:
		ok = len(items) == len(r.Fields)
	case backend.Head:
	}
	r.Values = make([]backend.Optional, len(items))
	for i, item := range items {
		r.Values[i].Value, r.Values[i].OK = item.(string)
	}
	return ok
}

// expect makes the rest of the transaction depend on what a read has found, unless that is a hint.
func (t *tx) expect(r *backend.Read) {
	if r.Kind > backend.Head || len(r.Values) == 0 {
		return
	}
	t.typed = append(t.typed, r.Key)
	t.checks = append(t.appendRead(t.checks, "c", r), "=", len(r.Values))
	for _, v := range r.Values {
		if !v.OK {
			v.Value = t.store.absent
		}
		t.checks = append(t.checks, v.Value)
	}
}

func (t *tx) Now() int64 {
	if t.micros == 0 {
		panic("remote: a transaction asks for the time before it has read")
	}
	return t.micros / 1000
}

func (t *tx) Overdraw() { t.overdraw = true }

// write starts a write to a key that must be missing or of this type, if it has any arguments.
func (t *tx) write(name, key, kind string, arguments int) {
	if arguments == 0 {
		return
	}
	if !slices.Contains(t.typed, key) {
		t.typed, t.types = append(t.typed, key), append(t.types, "t", 2, key, kind)
	}
	t.writes = t.step(t.writes, "w", name, key, arguments)
}

func (t *tx) Set(key, value string, ttl time.Duration) {
	if ttl == 0 {
		t.writes = append(t.step(t.writes, "w", "SET", key, 1), value)
		return
	}
	t.writes = append(t.step(t.writes, "w", "SET", key, 3), value, "PX", (ttl-1).Milliseconds()+1)
}

func (t *tx) Del(key string) { t.writes = t.step(t.writes, "w", "DEL", key, 0) }

func (t *tx) HSet(key string, fields ...backend.Field) {
	t.write("HSET", key, "hash", 2*len(fields))
	for _, f := range fields {
		t.writes = append(t.writes, f.Name, f.Value)
	}
}

func (t *tx) HDel(key string, fields ...string) { t.writeAll("HDEL", key, "hash", fields...) }

func (t *tx) RPush(key string, values ...string) { t.writeAll("RPUSH", key, "list", values...) }

func (t *tx) LPop(key string, n int) {
	if n > 0 {
		t.writeAll("LTRIM", key, "list", strconv.Itoa(n), "-1")
	}
}

func (t *tx) LRem(key, value string) { t.writeAll("LREM", key, "list", "1", value) }

func (t *tx) ZAdd(key string, members ...backend.Z) {
	t.write("ZADD", key, "zset", 2*len(members))
	for _, z := range members {
		t.writes = append(t.writes, z.Score, z.Member)
	}
}

func (t *tx) ZRem(key string, members ...string) { t.writeAll("ZREM", key, "zset", members...) }

func (t *tx) writeAll(name, key, kind string, words ...string) {
	t.write(name, key, kind, len(words))
	t.writes = appendAll(t.writes, words)
}
