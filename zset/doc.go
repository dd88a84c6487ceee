// Package zset is Redis's sorted set: distinct string members, each with a
// float64 score, kept in order of score and then of member.
//
// A leaderboard asks two kinds of question: "what is this member's score?" and
// "who is in this stretch of the order?". No one structure answers both quickly,
// so a large set keeps two. Most sets are small, and for them two structures
// would cost far more than the data, so a small set is one packed array.
//
// # Glossary
//
//   - Rank: the number of members before a member. Rank ranges are half open,
//     like slices.
//   - Packed: the small encoding, a ziplist of alternating members and scores.
//   - Indexed: the large encoding, a skiplist and a dict.
//   - Record: a member and its score in one allocation, to which the skiplist
//     and the dict each hold one word.
//   - Limits: the size at which a packed set becomes indexed.
//
// # Picture
//
//	packed     [ bob | 10 | cy | 20.5 | ada | 30 ]
//
//	indexed    skiplist   |  10       20.5       30   |    order and ranks
//	                         |         |         |
//	           records    (bob 10) (cy 20.5) (ada 30)
//	                         |         |         |
//	           dict       [ hash(bob) ... hash(ada) ]      member to score
//
// Each range command is two steps. [Set.RanksByScore] or [Set.RanksByLex]
// turns its bounds into ranks. Then ZCOUNT is a subtraction, LIMIT is an
// addition, and [Set.Ascend], [Set.Descend] or [Set.RemoveRange] does the rest.
//
// # Invariants
//
//   - Members are distinct and in order. No score is NaN.
//   - The skiplist and the dict hold the same records.
//   - An indexed set stays indexed until it is empty, as in Redis.
//
// # Costs
//
// Methods state their cost for an indexed set. On a packed set each is O(n),
// for an n that [Limits] keeps small. An indexed 16-byte member takes about 72
// bytes: 32 for its record, 21 in the skiplist and 19 in the dict.
//
// # How it differs from Redis
//
// Redis 7 packs small sets in a listpack, the ziplist's successor. Its skiplist
// has a node for each member, where package skiplist has wide ones. A score of
// -0 reads back as 0 here, where Redis's answer depends on the encoding.
package zset
