package command

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/prefetch"
	"github.com/redkit/redkit/internal/set"
	"github.com/redkit/redkit/zset"
)

// ZAggregate is how the scores that one member has in several sets become one.
type ZAggregate uint8

// The ways to aggregate.
const (
	AggregateSum ZAggregate = iota
	AggregateMin
	AggregateMax
)

// ZCombineOptions say how a union or an intersection scores its members. The zero
// value adds the scores up. As in Redis, a result that would be NaN is 0.
type ZCombineOptions struct {
	Weights   []float64 // none, or a factor for the scores of each key; another length is ErrOptions
	Aggregate ZAggregate
}

// ZUnion returns the members that are in any of keys, lowest first, with their
// scores added up. A missing key is empty, and each member of a plain set scores 1.
// No key at all is ErrOutOfRange. O(all members + k log k) for a result of k.
func (c *Reads) ZUnion(keys ...string) ([]Z, error) { return c.ZUnionWith(ZCombineOptions{}, keys...) }

// ZUnionWith is [Reads.ZUnion] with weights, or another aggregate.
func (c *Reads) ZUnionWith(options ZCombineOptions, keys ...string) ([]Z, error) {
	return c.zcombine("ZUNION", zunion, options, keys)
}

// ZUnionStore replaces destination, whatever its type and TTL, with the result of
// [Reads.ZUnion], and returns its size. An empty result deletes destination.
func (c *Commands) ZUnionStore(destination string, keys ...string) (stored int, err error) {
	return c.ZUnionStoreWith(destination, ZCombineOptions{}, keys...)
}

// ZUnionStoreWith is [Commands.ZUnionStore] with weights, or another aggregate.
func (c *Commands) ZUnionStoreWith(destination string, options ZCombineOptions, keys ...string) (stored int, err error) {
	return c.zcombineInto("ZUNIONSTORE", "zunionstore", destination, zunion, options, keys)
}

// ZInter is [Reads.ZUnion] for the members that are in all of keys.
// O(smallest set × keys + k log k).
func (c *Reads) ZInter(keys ...string) ([]Z, error) { return c.ZInterWith(ZCombineOptions{}, keys...) }

// ZInterWith is [Reads.ZInter] with weights, or another aggregate.
func (c *Reads) ZInterWith(options ZCombineOptions, keys ...string) ([]Z, error) {
	return c.zcombine("ZINTER", zinter, options, keys)
}

// ZInterStore is [Commands.ZUnionStore] for the result of [Reads.ZInter].
func (c *Commands) ZInterStore(destination string, keys ...string) (stored int, err error) {
	return c.ZInterStoreWith(destination, ZCombineOptions{}, keys...)
}

// ZInterStoreWith is [Commands.ZInterStore] with weights, or another aggregate.
func (c *Commands) ZInterStoreWith(destination string, options ZCombineOptions, keys ...string) (stored int, err error) {
	return c.zcombineInto("ZINTERSTORE", "zinterstore", destination, zinter, options, keys)
}

// ZInterCard returns the size of the result of [Reads.ZInter]. It stops counting at
// limit, unless that is 0. A negative limit is ErrOutOfRange. O(smallest set × keys).
func (c *Reads) ZInterCard(limit int, keys ...string) (n int, err error) {
	var op keyspace.Op
	if err = c.handle().ReadKeys(&op, "ZINTERCARD", keys); err != nil {
		return 0, err
	}
	defer op.Close(&err)
	if limit < 0 {
		return 0, ErrOutOfRange
	}
	sources, err := zsources(&op, keys, ZCombineOptions{})
	if err != nil {
		return 0, err
	}
	zintersect(sources, AggregateSum, func(Z) bool {
		n++
		return n != limit
	})
	return n, nil
}

// ZDiff is [Reads.ZUnion] for the members of the first key that are in none of the
// others, with their scores in the first. O(all members + k log k).
func (c *Reads) ZDiff(keys ...string) ([]Z, error) {
	return c.zcombine("ZDIFF", zdiff, ZCombineOptions{}, keys)
}

// ZDiffStore is [Commands.ZUnionStore] for the result of [Reads.ZDiff].
func (c *Commands) ZDiffStore(destination string, keys ...string) (stored int, err error) {
	return c.zcombineInto("ZDIFFSTORE", "zdiffstore", destination, zdiff, ZCombineOptions{}, keys)
}

// zcombiner returns distinct members, in any order. It may reorder sources.
type zcombiner func(sources []zsource, aggregate ZAggregate) []Z

func (c *Reads) zcombine(name string, combine zcombiner, options ZCombineOptions, keys []string) ([]Z, error) {
	members, err := c.zcollect(name, combine, options, keys)
	slices.SortFunc(members, zset.Compare) // with no lock held
	return members, err
}

func (c *Reads) zcollect(name string, combine zcombiner, options ZCombineOptions, keys []string) (members []Z, err error) {
	var op keyspace.Op
	if err = c.handle().ReadKeys(&op, name, keys); err != nil {
		return nil, err
	}
	defer op.Close(&err)
	sources, err := zsources(&op, keys, options)
	if err != nil {
		return nil, err
	}
	return combine(sources, options.Aggregate), nil
}

func (c *Commands) zcombineInto(name, event, destination string, combine zcombiner, options ZCombineOptions, keys []string) (stored int, err error) {
	var op keyspace.Op
	if err = c.handle().WriteAcross(&op, name, destination, keys...); err != nil {
		return 0, err
	}
	defer op.Close(&err)
	for _, key := range keys {
		op.Probe(key)
	}
	sources, err := zsources(&op, keys, options)
	if err != nil {
		return 0, err
	}
	if stored, err = zstore(&op, destination, combine(sources, options.Aggregate), event); stored == 0 || !op.Logging() {
		return stored, err
	}
	op.Log(name, destination)
	op.LogInt(int64(len(keys)))
	op.LogMore(keys...)
	if len(options.Weights) > 0 {
		op.LogMore("WEIGHTS")
		for _, weight := range options.Weights {
			zlogScore(&op, weight)
		}
	}
	if options.Aggregate != AggregateSum {
		op.LogMore("AGGREGATE", [...]string{AggregateMin: "MIN", AggregateMax: "MAX"}[options.Aggregate])
	}
	return stored, nil
}

// zsource is one input: a sorted set, a plain set, or for a missing key neither.
type zsource struct {
	sorted *zset.Set
	plain  *set.Set
	size   int
	weight float64
	scores map[string]float64 // set by prepare
}

func zsources(op *keyspace.Op, keys []string, options ZCombineOptions) ([]zsource, error) {
	switch {
	case len(keys) == 0:
		return nil, ErrOutOfRange
	case len(options.Weights) > 0 && len(options.Weights) != len(keys), options.Aggregate > AggregateMax:
		return nil, ErrOptions
	case slices.ContainsFunc(options.Weights, math.IsNaN):
		return nil, ErrNotFloat
	}
	sources := make([]zsource, len(keys))
	for i, key := range keys {
		s := &sources[i]
		if s.weight = 1; len(options.Weights) > 0 {
			s.weight = options.Weights[i]
		}
		var err error
		if op.Type(key) == keyspace.TypeSet {
			s.plain, err = keyspace.Get[*set.Set](op, key)
			s.size = s.plain.Len()
		} else if s.sorted, err = keyspace.Get[*zset.Set](op, key); s.sorted != nil {
			s.size = s.sorted.Len()
		}
		if err != nil {
			return nil, err
		}
	}
	return sources, nil
}

// weigh rounds the product, which some processors would otherwise fuse with a later sum.
func (s *zsource) weigh(score float64) float64 { return float64(s.weight * score) }

// all yields every member with its weighted score, where NaN and -0 are 0.
func (s *zsource) all(yield func(member string, score float64) bool) {
	switch {
	case s.sorted != nil:
		s.sorted.All()(func(member string, score float64) bool { return yield(member, zplain(s.weigh(score))) })
	case s.plain != nil:
		s.plain.All()(func(member string) bool { return yield(member, zplain(s.weight)) })
	}
}

// against is all, for members that are about to be searched for in the others.
func (s *zsource) against(others []zsource, yield func(member string, score float64) bool) {
	if len(others) == 0 || others[0].size < prefetch.Worthwhile {
		s.all(yield)
	} else {
		prefetch.Ahead(s.all, others[0].prefetch)(yield)
	}
}

func (s *zsource) prefetch(members []string) {
	if s.plain != nil {
		s.plain.Prefetch(members)
	} else {
		s.sorted.Prefetch(members, false, nil)
	}
}

// prepare readies a source for this many searches. Each search of a packed set
// is a pass over it, so for many it pays to make one pass into a table.
func (s *zsource) prepare(searches int) {
	const many = 24
	if searches < many || s.size < many || s.sorted == nil || s.sorted.Encoding() != zset.Ziplist {
		return
	}
	s.scores = make(map[string]float64, s.size)
	maps.Insert(s.scores, s.sorted.All())
}

// score returns a member's weighted score, which may be NaN. The source is not empty.
func (s *zsource) score(member string) (float64, bool) {
	if s.plain != nil {
		return s.weight, s.plain.Contains(member)
	}
	score, ok := s.scores[member]
	if s.scores == nil {
		score, ok = s.sorted.Score(member)
	}
	return s.weigh(score), ok
}

func zplain(score float64) float64 {
	if score == 0 || math.IsNaN(score) {
		return 0
	}
	return score
}

// merge follows Redis where score is NaN: it makes a sum 0, and is never the least or the greatest.
func (a ZAggregate) merge(total, score float64) float64 {
	switch {
	case a == AggregateSum:
		total += score
	case a == AggregateMin && score < total, a == AggregateMax && score > total:
		total = score
	}
	return zplain(total)
}

// zsmallestFirst is also the order in which Redis adds scores up, which decides how a sum is rounded.
func zsmallestFirst(sources []zsource) {
	slices.SortStableFunc(sources, func(a, b zsource) int { return cmp.Compare(a.size, b.size) })
}

func zunion(sources []zsource, aggregate ZAggregate) []Z {
	zsmallestFirst(sources)
	last := len(sources) - 1
	var places map[string]int
	if last > 0 {
		places = make(map[string]int, sources[last-1].size)
	}
	members := make([]Z, 0, sources[last].size)
	for i := range sources {
		for member, score := range sources[i].all {
			if at, seen := places[member]; seen {
				members[at].Score = aggregate.merge(members[at].Score, score)
				continue
			}
			if i < last { // nothing looks up the members of the largest set
				places[member] = len(members)
			}
			members = append(members, Z{Member: member, Score: score})
		}
	}
	return members
}

func zinter(sources []zsource, aggregate ZAggregate) (members []Z) {
	zintersect(sources, aggregate, func(m Z) bool {
		members = append(members, m)
		return true
	})
	return members
}

func zintersect(sources []zsource, aggregate ZAggregate, yield func(Z) bool) {
	zsmallestFirst(sources)
	for i := 1; i < len(sources); i++ {
		sources[i].prepare(sources[0].size)
	}
	sources[0].against(sources[1:], func(member string, total float64) bool {
		for i := 1; i < len(sources); i++ {
			score, ok := sources[i].score(member)
			if !ok {
				return true
			}
			total = aggregate.merge(total, score)
		}
		return yield(Z{Member: member, Score: total})
	})
}

// zdiff searches the large sets, and gathers the small ones into one table, so
// that no set costs more than a small multiple of its own size.
func zdiff(sources []zsource, _ ZAggregate) (members []Z) {
	const small = 4 // gathering a member costs about this many searches
	var searched []zsource
	gathered := map[string]bool{}
	for _, s := range sources[1:] {
		if s.size > sources[0].size/small {
			s.prepare(sources[0].size)
			searched = append(searched, s)
			continue
		}
		for member := range s.all {
			gathered[member] = true
		}
	}
	sources[0].against(searched, func(member string, score float64) bool {
		if !gathered[member] && !slices.ContainsFunc(searched, func(s zsource) bool {
			_, ok := s.score(member)
			return ok
		}) {
			members = append(members, Z{Member: member, Score: score})
		}
		return true
	})
	return members
}
