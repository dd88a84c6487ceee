package redkit

import "github.com/redkit/redkit/command"

// The arguments and results of the sorted-set commands.
type (
	// Z is a Member of a sorted set and its Score.
	Z = command.Z
	// ZAddOptions are the conditions of ZAddWith: NX, XX, GT and LT.
	ZAddOptions = command.ZAddOptions
	// ZAddResult counts the members that ZAddWith has Added and Updated.
	ZAddResult = command.ZAddResult
	// OptionalScore is a Score, and whether the member was there: OK.
	OptionalScore = command.OptionalScore
	// ZSpan is a stretch of a sorted set, such as ByRank(0, 9).Rev() or
	// ByScore(10, 20).ExcludeMax().Limit(0, 5). The zero value is the whole set.
	ZSpan = command.ZSpan
	// ZEnd is an end of a sorted set: [ZMin] or [ZMax].
	ZEnd = command.ZEnd
	// ZCombineOptions are the Weights and the Aggregate of a union or an intersection.
	ZCombineOptions = command.ZCombineOptions
	// ZAggregate is how the scores that one member has in several sets become one.
	ZAggregate = command.ZAggregate
)

// The ends of a sorted set.
const (
	ZMin = command.ZMin
	ZMax = command.ZMax
)

// The ways to aggregate scores.
const (
	AggregateSum = command.AggregateSum
	AggregateMin = command.AggregateMin
	AggregateMax = command.AggregateMax
)

// ByRank spans the ranks from start to stop, both included, where -1 is the last.
func ByRank(start, stop int) ZSpan { return command.ByRank(start, stop) }

// ByScore spans the scores from low to high, both included. Either may be infinite.
func ByScore(low, high float64) ZSpan { return command.ByScore(low, high) }

// ByLex spans the members from low to high, both included, in a set whose scores are all equal.
func ByLex(low, high string) ZSpan { return command.ByLex(low, high) }

// ByLexFrom is [ByLex] with no upper bound.
func ByLexFrom(low string) ZSpan { return command.ByLexFrom(low) }
