package command

import (
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/number"
	"github.com/redkit/redkit/internal/view"
	"github.com/redkit/redkit/zset"
)

// Z is a Member of a sorted set and its Score. A score may be infinite but not
// NaN, and -0 reads back as 0.
type Z = zset.Pair

// ZAddOptions are the conditions of ZADD. NX goes with no other, nor GT with LT: that is ErrOptions.
type ZAddOptions struct {
	NX bool // only add new members
	XX bool // only update members that exist
	GT bool // update only to a higher score; new members are still added
	LT bool // update only to a lower score; new members are still added
}

// ZAddResult counts what ZADD did. Redis's CH flag asks for the sum.
type ZAddResult struct {
	Added   int // members that are new
	Updated int // members that got a different score
}

// ZAdd gives members their scores, and returns how many are new. A missing key
// is created. A NaN score is ErrNotFloat. O(log n) for each member.
func (c *Commands) ZAdd(key string, members ...Z) (added int, err error) {
	result, _, err := c.zadd("ZADD", key, ZAddOptions{}, false, members)
	return result.Added, err
}

// ZAddWith is [Commands.ZAdd] with conditions.
func (c *Commands) ZAddWith(key string, options ZAddOptions, members ...Z) (ZAddResult, error) {
	result, _, err := c.zadd("ZADD", key, options, false, members)
	return result, err
}

// ZIncrBy adds to a member's score, and returns the sum. A missing key or member
// starts at 0. Adding opposite infinities is ErrNaN. O(log n).
func (c *Commands) ZIncrBy(key, member string, increment float64) (score float64, err error) {
	score, _, err = c.ZIncrByWith(key, member, increment, ZAddOptions{})
	return score, err
}

// ZIncrByWith is [Commands.ZIncrBy] with conditions, which is Redis's ZADD INCR. ok reports whether they held.
func (c *Commands) ZIncrByWith(key, member string, increment float64, options ZAddOptions) (score float64, ok bool, err error) {
	_, last, err := c.zadd("ZINCRBY", key, options, true, []Z{{Member: member, Score: increment}})
	if err != nil || last.Outcome == zset.Skipped {
		return 0, false, err
	}
	return last.Score, true, nil
}

// zadd also returns what became of the last member. An increment has only one,
// which is why its NaN cannot leave a write half done.
func (c *Commands) zadd(name, key string, options ZAddOptions, increment bool, members []Z) (result ZAddResult, last zset.AddResult, err error) {
	var op keyspace.Op
	if err = c.handle().Write(&op, name, key); err != nil {
		return result, last, err
	}
	defer op.Close(&err)
	if err = zcheck(options, members); err != nil {
		return result, last, err
	}
	z, err := keyspace.Get[*zset.Set](&op, key)
	if err != nil || len(members) == 0 || z == nil && options.XX {
		return result, last, err
	}
	how := zset.AddOptions{IfAbsent: options.NX, IfPresent: options.XX, IfGreater: options.GT, IfLess: options.LT, Increment: increment}
	limits := op.Limits().ZSet
	if len(members) > limits.MaxEntries {
		limits = zset.Limits{} // as in Redis, such a batch does not start out packed
	}
	if err = zreserve(&op, key, z, members, how, limits); err != nil {
		return result, last, err
	}
	if z == nil {
		z = keyspace.Create(&op, key, new(zset.Set))
	} else {
		z = keyspace.Edit[*zset.Set](&op, key)
	}

	undoing := op.Undoing(key)
	for _, m := range members {
		if last, err = z.AddWith(m.Member, m.Score, how, limits); err != nil {
			return result, last, ErrNaN
		}
		switch last.Outcome {
		case zset.Added:
			result.Added++
		case zset.Updated:
			result.Updated++
		case zset.Skipped, zset.Unchanged:
			continue
		}
		if undoing {
			zundoAdd(&op, key, z, strings.Clone(m.Member), last)
		}
		if op.Logging() {
			if result.Added+result.Updated == 1 {
				op.Log("ZADD", key)
			}
			zlogScore(&op, last.Score)
			op.LogMore(m.Member)
		}
	}
	switch {
	case result == ZAddResult{}:
	case increment:
		op.Changed(key, "zincr")
	default:
		op.Changed(key, "zadd")
	}
	return result, last, nil
}

func zcheck(o ZAddOptions, members []Z) error {
	if o.NX && (o.XX || o.GT || o.LT) || o.GT && o.LT {
		return ErrOptions
	}
	for _, m := range members {
		switch {
		case math.IsNaN(m.Score):
			return ErrNotFloat
		case len(m.Member) > zset.MaxMemberSize:
			return ErrTooLong
		}
	}
	return nil
}

// zreserve first supposes that every member is new, which takes no search. Only
// when that does not fit does it find out what the write really does.
func zreserve(op *keyspace.Op, key string, z *zset.Set, members []Z, how zset.AddOptions, limits zset.Limits) error {
	if !op.Capped() {
		return op.Reserve(key, 0)
	}
	if z == nil {
		z = new(zset.Set)
	}
	if op.Reserve(key, z.Growth(members, nil, limits)) == nil {
		return nil
	}
	var added, moved []Z
	changes := false
	for _, m := range members {
		result, err := z.Preview(m.Member, m.Score, how)
		if err != nil {
			return ErrNaN
		}
		changes = changes || result.Outcome == zset.Added || result.Outcome == zset.Updated
		if result.Outcome == zset.Added {
			added = append(added, m)
		} else if !how.IfAbsent {
			moved = append(moved, m) // even if it seems to stay, as the batch may name it twice
		}
	}
	if !changes {
		return nil
	}
	return op.Reserve(key, z.Growth(added, moved, limits))
}

func zundoAdd(op *keyspace.Op, key string, z *zset.Set, member string, done zset.AddResult) {
	op.Undo(key, func() {
		if done.Outcome == zset.Added {
			z.Remove(member)
		} else {
			zrestore(z, Z{Member: member, Score: done.Previous})
		}
	})
}

// zrestore puts members back. Only an indexed set is undone step by step, and
// zero limits make it indexed again even if it was emptied.
func zrestore(z *zset.Set, members ...Z) {
	for _, m := range members {
		_, _ = z.Add(m.Member, m.Score, zset.Limits{}) // it was valid before
	}
}

func zlogScore(op *keyspace.Op, score float64) {
	var text [number.MaxFloatLen]byte
	op.LogMore(view.String(number.AppendFloat(text[:0], score)))
}

// ZRem removes members, and returns how many were there: 0 for a missing key. O(log n) for each.
func (c *Commands) ZRem(key string, members ...string) (removed int, err error) {
	var op keyspace.Op
	if err = c.handle().Write(&op, "ZREM", key); err != nil {
		return 0, err
	}
	defer op.Close(&err)
	z, err := keyspace.Get[*zset.Set](&op, key)
	if z == nil {
		return 0, err
	}
	z = keyspace.Edit[*zset.Set](&op, key)
	undoing := op.Undoing(key)
	for _, member := range members {
		score, ok := z.Remove(member)
		if !ok {
			continue
		}
		if removed++; removed == 1 {
			op.Log("ZREM", key)
		}
		op.LogMore(member)
		if undoing {
			edited, was := z, Z{Member: strings.Clone(member), Score: score}
			op.Undo(key, func() { zrestore(edited, was) })
		}
	}
	if removed > 0 {
		op.Changed(key, "zrem")
	}
	return removed, nil
}

// ZCard returns the number of members: 0 for a missing key. O(1).
func (c *Reads) ZCard(key string) (n int, err error) {
	err = readCollection(c, "ZCARD", key, func(z *zset.Set) { n = z.Len() })
	return n, err
}

// ZScore returns a member's score, or false if the key or the member is missing. O(1).
func (c *Reads) ZScore(key, member string) (score float64, ok bool, err error) {
	err = readCollection(c, "ZSCORE", key, func(z *zset.Set) { score, ok = z.Score(member) })
	return score, ok, err
}

// OptionalScore is the score of a member that may be missing.
type OptionalScore struct {
	Score float64
	OK    bool
}

// ZMScore is [Reads.ZScore] for several members at one instant. O(1) for each.
func (c *Reads) ZMScore(key string, members ...string) ([]OptionalScore, error) {
	scores := make([]OptionalScore, len(members))
	if err := readCollection(c, "ZMSCORE", key, func(z *zset.Set) {
		for i, member := range members {
			scores[i].Score, scores[i].OK = z.Score(member)
		}
	}); err != nil {
		return nil, err
	}
	return scores, nil
}

// ZRank returns a member's place, where the lowest score has 0, or false if the
// key or the member is missing. Equal scores are ordered by member. O(log n).
func (c *Reads) ZRank(key, member string) (rank int, ok bool, err error) {
	rank, _, ok, err = c.ZRankWithScore(key, member)
	return rank, ok, err
}

// ZRankWithScore is [Reads.ZRank] with the member's score.
func (c *Reads) ZRankWithScore(key, member string) (rank int, score float64, ok bool, err error) {
	err = readCollection(c, "ZRANK", key, func(z *zset.Set) { rank, score, ok = z.RankAndScore(member) })
	return rank, score, ok, err
}

// ZRevRank is [Reads.ZRank] where the highest score has 0.
func (c *Reads) ZRevRank(key, member string) (rank int, ok bool, err error) {
	rank, _, ok, err = c.ZRevRankWithScore(key, member)
	return rank, ok, err
}

// ZRevRankWithScore is [Reads.ZRevRank] with the member's score.
func (c *Reads) ZRevRankWithScore(key, member string) (rank int, score float64, ok bool, err error) {
	err = readCollection(c, "ZREVRANK", key, func(z *zset.Set) {
		if rank, score, ok = z.RankAndScore(member); ok {
			rank = z.Len() - 1 - rank
		}
	})
	return rank, score, ok, err
}

// ZRandMember returns a member, each with the same probability, or false for a missing key. O(1).
func (c *Reads) ZRandMember(key string) (member Z, ok bool, err error) {
	return zonly(c.ZRandMemberN(key, 1))
}

// ZRandMemberN returns up to count distinct random members, and none for a
// missing key. A negative count asks for exactly -count that may repeat; past
// [MaxRandomRepeats] it is ErrOutOfRange. O(count).
func (c *Reads) ZRandMemberN(key string, count int) (members []Z, err error) {
	err = pickRandom(c, "ZRANDMEMBER", key, count, func(z *zset.Set, n int, repeats bool, rng *rand.Rand) {
		if repeats || n == 1 {
			members = z.Draw(n, rng)
		} else {
			members = z.Sample(n, rng)
		}
	})
	return members, err
}

// zonly turns a result of at most one member into the comma-ok form.
func zonly(members []Z, err error) (Z, bool, error) {
	if len(members) == 0 || err != nil {
		return Z{}, false, err
	}
	return members[0], true, nil
}

// ZScan yields the members of a sorted set, in no order, and none for a missing
// key. The loop body may write. A member that is there throughout comes at least
// once. O(n) in all, in short steps.
func (c *Reads) ZScan(key string, options ScanOptions) iter.Seq2[Z, error] {
	return scanAll(options, func(cursor uint64, options ScanOptions) ([]Z, uint64, error) {
		return c.ZScanPage(key, cursor, options)
	})
}

// ZScanPage is one step of [Reads.ZScan]. Start with cursor 0, and go on until
// next is 0. A small set comes whole. O(Count).
func (c *Reads) ZScanPage(key string, cursor uint64, options ScanOptions) (members []Z, next uint64, err error) {
	err = scanCollection(c, "ZSCAN", key, &options, func(z *zset.Set, count, room int) {
		members, next = z.Scan(make([]Z, 0, room), cursor)
		for next != 0 && len(members) < count {
			members, next = z.Scan(members, next)
		}
	})
	return slices.DeleteFunc(members, func(m Z) bool { return !options.matches(m.Member) }), next, err
}
