package command

import (
	"math"
	"strings"

	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/zset"
)

// ZSpan is a stretch of a sorted set. Start with [ByRank], [ByScore], [ByLex] or
// [ByLexFrom], and refine it with the methods, in any order:
//
//	ByRank(0, 9).Rev()                         // the ten highest
//	ByScore(10, 20).ExcludeMax().Limit(0, 5)   // the lowest five with 10 <= score < 20
//
// The zero value is the whole set.
type ZSpan struct {
	by                     zorder
	excludeMin, excludeMax bool
	reverse, limited       bool
	offset, count          int

	start, stop          int
	minScore, maxScore   float64
	minMember, maxMember string
}

// zorder says which of a span's bounds are in use.
type zorder uint8

const (
	zwhole zorder = iota
	zbyRank
	zbyScore
	zbyLex
	zbyLexFrom
)

// ByRank spans the ranks from start to stop, both included. Negative ranks
// count from the end, where -1 is the last. Ranks that do not exist are left out.
func ByRank(start, stop int) ZSpan { return ZSpan{by: zbyRank, start: start, stop: stop} }

// ByScore spans the scores from low to high, both included. Either may be
// infinite. A command that is given a NaN fails with ErrNotFloat.
func ByScore(low, high float64) ZSpan { return ZSpan{by: zbyScore, minScore: low, maxScore: high} }

// ByLex spans the members from low to high, both included, compared as bytes; ""
// is the lowest. As in Redis, it is meaningful only if all scores are equal.
func ByLex(low, high string) ZSpan { return ZSpan{by: zbyLex, minMember: low, maxMember: high} }

// ByLexFrom is [ByLex] with no upper bound.
func ByLexFrom(low string) ZSpan { return ZSpan{by: zbyLexFrom, minMember: low} }

// ExcludeMin leaves the span's first bound itself out.
func (s ZSpan) ExcludeMin() ZSpan {
	s.excludeMin = true
	return s
}

// ExcludeMax leaves the span's second bound itself out.
func (s ZSpan) ExcludeMax() ZSpan {
	s.excludeMax = true
	return s
}

// Rev puts the highest member first, so that ranks and [ZSpan.Limit] count from
// there. Unlike in Redis, the bounds of scores and members stay low, then high.
func (s ZSpan) Rev() ZSpan {
	s.reverse = true
	return s
}

// Limit skips offset members of the span and keeps at most count. A negative
// count keeps all the rest, and a negative offset keeps nothing.
func (s ZSpan) Limit(offset, count int) ZSpan {
	s.limited, s.offset, s.count = true, offset, count
	return s
}

// check refuses a NaN bound, which would otherwise pass for an empty span.
func (s *ZSpan) check(name, key string) error {
	if math.IsNaN(s.minScore) || math.IsNaN(s.maxScore) {
		return &Error{Command: name, Key: strings.Clone(key), Err: ErrNotFloat}
	}
	return nil
}

// ranks resolves the span to the ranks [lo, hi), counted from the lowest score.
func (s *ZSpan) ranks(z *zset.Set) (lo, hi int) {
	switch s.by {
	case zwhole:
		hi = z.Len()
	case zbyRank:
		lo, hi = zplace(s.start, z.Len(), s.excludeMin), zplace(s.stop, z.Len(), !s.excludeMax)
		if hi = max(lo, hi); s.reverse {
			lo, hi = z.Len()-hi, z.Len()-lo
		}
	case zbyScore:
		lo, hi = z.RanksByScore(zset.ScoreRange{Min: s.minScore, Max: s.maxScore, ExcludeMin: s.excludeMin, ExcludeMax: s.excludeMax})
	case zbyLex:
		lo, hi = z.RanksByLex(zset.LexRange{Min: zlexBound(s.minMember, s.excludeMin), Max: zlexBound(s.maxMember, s.excludeMax)})
	case zbyLexFrom:
		lo, hi = z.RanksByLex(zset.LexRange{Min: zlexBound(s.minMember, s.excludeMin), Max: zset.LexBound{Kind: zset.Highest}})
	}
	if !s.limited {
		return lo, hi
	}
	if s.offset < 0 || s.offset >= hi-lo {
		return 0, 0
	}
	n := hi - lo - s.offset
	if s.count >= 0 {
		n = min(n, s.count)
	}
	if s.reverse {
		return hi - s.offset - n, hi - s.offset
	}
	return lo + s.offset, lo + s.offset + n
}

// zplace returns how many of n members come before a rank, or up to and including it.
func zplace(rank, n int, including bool) int {
	if rank < 0 {
		rank += n
	}
	if including && rank < n {
		rank++
	}
	return min(max(rank, 0), n)
}

func zlexBound(member string, exclude bool) zset.LexBound {
	if exclude {
		return zset.LexBound{Member: member, Kind: zset.Exclusive}
	}
	return zset.LexBound{Member: member, Kind: zset.Inclusive}
}

// name returns the one of three commands that takes this kind of span.
func (s *ZSpan) name(byRank, byScore, byLex string) string {
	switch s.by {
	case zbyScore:
		return byScore
	case zbyLex, zbyLexFrom:
		return byLex
	default:
		return byRank
	}
}

// zreadSpan calls read with a key's sorted set and the ranks of a span, unless the key is missing.
func (c *Reads) zreadSpan(name, key string, span *ZSpan, read func(z *zset.Set, lo, hi int)) error {
	if err := span.check(name, key); err != nil {
		return err
	}
	return readCollection(c, name, key, func(z *zset.Set) {
		lo, hi := span.ranks(z)
		read(z, lo, hi)
	})
}

// ZRange returns the k members with ranks from start to stop, as [ByRank] reads
// them, lowest first. A missing key has none. O(log n + k).
func (c *Reads) ZRange(key string, start, stop int) (members []string, err error) {
	return c.ZRangeWith(key, ByRank(start, stop))
}

// ZRangeWith is [Reads.ZRange] for any span. It stands for ZREVRANGE,
// ZRANGEBYSCORE, ZRANGEBYLEX and their reverses too. An offset costs nothing.
func (c *Reads) ZRangeWith(key string, span ZSpan) (members []string, err error) {
	err = c.zreadSpan("ZRANGE", key, &span, func(z *zset.Set, lo, hi int) { members = z.AppendMembers(nil, lo, hi, span.reverse) })
	return members, err
}

// ZRangeWithScores is [Reads.ZRangeWith] with each member's score.
func (c *Reads) ZRangeWithScores(key string, span ZSpan) (members []Z, err error) {
	err = c.zreadSpan("ZRANGE", key, &span, func(z *zset.Set, lo, hi int) { members = z.AppendPairs(nil, lo, hi, span.reverse) })
	return members, err
}

// ZCount returns how many members have a score from low to high, both included: 0 for a missing key. O(log n).
func (c *Reads) ZCount(key string, low, high float64) (int, error) {
	return c.ZCountWith(key, ByScore(low, high))
}

// ZLexCount is [Reads.ZCount] for the members from low to high, as [ByLex] reads them.
func (c *Reads) ZLexCount(key, low, high string) (int, error) {
	return c.ZCountWith(key, ByLex(low, high))
}

// ZCountWith is [Reads.ZCount] for any span.
func (c *Reads) ZCountWith(key string, span ZSpan) (n int, err error) {
	err = c.zreadSpan(span.name("ZCOUNT", "ZCOUNT", "ZLEXCOUNT"), key, &span, func(_ *zset.Set, lo, hi int) { n = hi - lo })
	return n, err
}

// ZRangeStore replaces destination, whatever its type and TTL, with the k members
// of source in a span, and returns k. If there are none, or source is missing,
// it deletes destination. O(log n + k).
func (c *Commands) ZRangeStore(destination, source string, span ZSpan) (stored int, err error) {
	if err = span.check("ZRANGESTORE", source); err != nil {
		return 0, err
	}
	var op keyspace.Op
	if err = c.handle().WriteAcross(&op, "ZRANGESTORE", destination, source); err != nil {
		return 0, err
	}
	defer op.Close(&err)
	op.Probe(source)
	z, err := keyspace.Get[*zset.Set](&op, source)
	if err != nil {
		return 0, err
	}
	if z == nil {
		return zstore(&op, destination, nil, "zrangestore")
	}
	lo, hi := span.ranks(z)
	if stored, err = zstore(&op, destination, z.AppendPairs(nil, lo, hi, false), "zrangestore"); stored > 0 {
		op.Log("ZRANGESTORE", destination, source)
		zlogRanks(&op, lo, hi)
	}
	return stored, err
}

// zstore replaces a key with distinct members, or deletes it if there are none.
// It logs a deletion, and leaves any other logging to the caller.
func zstore(op *keyspace.Op, key string, members []Z, event string) (stored int, err error) {
	if len(members) == 0 {
		deleteKey(op, key)
		return 0, nil
	}
	z, err := zset.Build(members, op.Limits().ZSet)
	if err != nil {
		return 0, err
	}
	if err = op.Put(keyspace.Record{Key: key, Value: &z}); err != nil {
		return 0, err
	}
	op.Changed(key, event)
	return len(members), nil
}

// zlogRanks logs any span as ranks, which replay the same in every encoding.
func zlogRanks(op *keyspace.Op, lo, hi int) {
	op.LogInt(int64(lo))
	op.LogInt(int64(hi - 1))
}

// ZRemRangeByRank removes the k members with ranks from start to stop, as
// [ByRank] reads them, and returns k: 0 for a missing key. O(log n + k).
func (c *Commands) ZRemRangeByRank(key string, start, stop int) (removed int, err error) {
	return c.ZRemRangeWith(key, ByRank(start, stop))
}

// ZRemRangeByScore is [Commands.ZRemRangeByRank] for the scores from low to high, both included.
func (c *Commands) ZRemRangeByScore(key string, low, high float64) (removed int, err error) {
	return c.ZRemRangeWith(key, ByScore(low, high))
}

// ZRemRangeByLex is [Commands.ZRemRangeByRank] for the members from low to high, as [ByLex] reads them.
func (c *Commands) ZRemRangeByLex(key, low, high string) (removed int, err error) {
	return c.ZRemRangeWith(key, ByLex(low, high))
}

// ZRemRangeWith is [Commands.ZRemRangeByRank] for any span.
func (c *Commands) ZRemRangeWith(key string, span ZSpan) (removed int, err error) {
	name := span.name("ZREMRANGEBYRANK", "ZREMRANGEBYSCORE", "ZREMRANGEBYLEX")
	if err = span.check(name, key); err != nil {
		return 0, err
	}
	var op keyspace.Op
	if err = c.handle().Write(&op, name, key); err != nil {
		return 0, err
	}
	defer op.Close(&err)
	z, err := keyspace.Get[*zset.Set](&op, key)
	if z == nil {
		return 0, err
	}
	lo, hi := span.ranks(z)
	if lo < hi {
		zcut(&op, key, lo, hi)
		op.Log("ZREMRANGEBYRANK", key)
		zlogRanks(&op, lo, hi)
		op.Changed(key, span.name("zremrangebyrank", "zremrangebyscore", "zremrangebylex"))
	}
	return hi - lo, nil
}

// zcut removes the ranks [lo, hi), which exist, from the sorted set at a key.
func zcut(op *keyspace.Op, key string, lo, hi int) {
	z := keyspace.Edit[*zset.Set](op, key)
	switch {
	case !op.Undoing(key):
	case hi-lo == z.Len():
		whole := *z // emptying a set lets go of its contents without touching them
		op.Undo(key, func() { *z = whole })
	default:
		members := z.AppendPairs(nil, lo, hi, false)
		op.Undo(key, func() { zrestore(z, members...) })
	}
	z.RemoveRange(lo, hi)
}
