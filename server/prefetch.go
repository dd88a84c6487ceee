package server

import (
	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/number"
)

// elementAccess says which element of a collection a command goes to. It is only a hint, so it ignores options.
type elementAccess struct {
	element, score int  // the positions of arguments, or 0
	ordered        bool // it also finds the element's place in a sorted set
}

func elementAccessOf(s *spec) elementAccess {
	switch s.Name {
	case "hset", "hsetnx", "hget", "hdel", "hexists", "hincrby", "sadd", "srem", "sismember", "zscore":
		return elementAccess{element: 2}
	case "zrem", "zrank", "zrevrank":
		return elementAccess{element: 2, ordered: true}
	case "zincrby":
		return elementAccess{element: 3, ordered: true}
	case "zadd":
		return elementAccess{element: 3, score: 2, ordered: true}
	}
	return elementAccess{}
}

// shortestRun is the fewest commands on one key that repay fetching their elements together.
const shortestRun = 4

// prefetch loads what a batch will look up. Run one by one, its commands would each wait for memory in turn.
func (b *batch) prefetch(h keyspace.Handle) {
	b.keys = b.keys[:0]
	for i := range b.requests {
		if key, ok := b.requests[i].key(); ok && (len(b.keys) == 0 || b.keys[len(b.keys)-1] != key) {
			b.keys = append(b.keys, key)
		}
	}
	h.Prefetch(b.keys)
	if len(b.keys)+shortestRun-1 > len(b.requests) {
		return
	}
	for rest := b.requests; len(rest) > 0; {
		n := 1
		key, ok := rest[0].key()
		for ok && n < len(rest) && rest[n].spec == rest[0].spec && rest[n].args[rest[0].spec.Keys.First] == key {
			n++
		}
		if n >= shortestRun {
			b.prefetchElements(h, key, rest[:n])
		}
		rest = rest[n:]
	}
}

func (r *request) key() (key string, ok bool) {
	switch {
	case r.spec == nil:
	case r.spec.Keys.First > 0:
		return r.args[r.spec.Keys.First], true
	case r.spec.Flags.Has(dispatch.Scripted) && len(r.args) > 3: // after the script and the number of keys
		return r.args[3], true
	}
	return "", false
}

func (b *batch) prefetchElements(h keyspace.Handle, key string, run []request) {
	access := elementAccessOf(run[0].spec)
	if access.element == 0 {
		return
	}
	b.keys, b.scores = b.keys[:0], b.scores[:0]
	for _, r := range run {
		b.keys = append(b.keys, r.args[access.element])
		if access.score != 0 {
			score, _ := number.ParseFloat(r.args[access.score])
			b.scores = append(b.scores, score)
		}
	}
	h.PrefetchElements(key, b.keys, access.ordered, b.scores)
}
