// Package skiplist keeps entries ordered by score and then by member, and
// knows the rank of each. It is the ordered half of a Redis sorted set. The
// other half, which finds a member's score, is added by package zset.
//
// # Glossary
//
//   - Entry: a float64 score and a member. No two entries are equal in both.
//   - Rank: the number of entries before an entry. Rank ranges are half open,
//     like slices.
//   - Level: a sorted, linked list of nodes. Level 0 holds every entry. Each
//     level above is an express lane that repeats the first entry of each node
//     on the level below.
//   - Node: up to 30 neighbouring entries of one level.
//   - Span: how many entries of level 0 an express entry stands for.
//
// # Picture
//
// With nodes of three, and spans in brackets:
//
//	level 1   | 10 (3)      40 (2)      70 (3) |
//	             |           |           |
//	level 0   | 10 20 30 |-| 40 50 |---| 70 80 90 |
//
// A search starts at the top. On each level it skips to the last entry that
// is not past its target, and drops. The spans that it skips add up to the
// rank: 80 is found by skipping 3, 2 and then 1, so its rank is 6.
// [List.Path] reports these steps.
//
// Every kind of range is first turned into ranks, by [List.RanksByScore],
// [List.RanksByMember] or [List.Search]. The difference of the two is the
// count, an offset is an addition, and [List.Ascend], [List.Descend] and
// [List.DeleteRange] do the rest.
//
// # Invariants
//
//   - Each level is in strictly ascending order, and no score is NaN.
//   - The top level is one node. Every other node holds at least 10 entries.
//   - An express entry equals the first entry of the node under it, and its
//     span is the number of entries under it.
//
// # Costs
//
// Insert, delete, update, rank and access by rank take O(log n) in the worst
// case. A range of k entries takes O(log n + k). Members are compared only
// where scores tie. An entry with a one-word member takes about 21 bytes.
//
// # How it differs from Redis
//
// Redis gives each entry a node of its own, and tosses coins to choose how
// many levels it joins. A search of a million entries then follows some forty
// pointers, many of them cache misses. Here it visits five nodes, whose scores
// lie side by side. An entry is promoted when a node splits and demoted when
// two merge, so nothing is random. A skiplist built this way is also a counted
// B+ tree: the two are one structure, drawn differently.
//
// Any number of goroutines may read a List at once, if none writes.
package skiplist
