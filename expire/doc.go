// Package expire removes keys when their time is up.
//
// Expiry has two halves. The lazy half is [Passed], which the owner calls on
// every access, so that a dead key is never served. The active half is a sweep,
// so that a dead key which nobody asks for does not keep its memory.
//
// [Table] does both for any comparable key. [Index] is the sweep alone, for an
// owner that keeps deadlines in its own entries.
//
// # Glossary
//
//   - Deadline: Unix milliseconds. A key lives through its deadline and is dead
//     one millisecond later. [None] means that it has none.
//   - Range: an equal part of all hashes, with about 16 keys in it.
//   - Bound: a time no later than any deadline in a range.
//   - Group: the ranges that are to be looked at, at one time.
//
// # Picture
//
//	hashes   0 ------------------------------------------- 2^64
//	ranges   [ bound 9:00:01 ][  none  ][ 9:41:07 ][ 9:43:30 ]
//	                 |                        \        /
//	groups   B-tree: 9:00:01                   9:35:00
//
// A far bound is rounded down by up to a quarter of its distance, so there are
// only a few dozen groups. When a group's time comes, each of its ranges either
// is due, or moves to a finer group. The owner looks through a range that is
// due, removes the dead keys, and reports the soonest deadline that is left.
//
// # Invariants
//
//   - Every deadline is at or after the bound of its range.
//   - A range with a bound is in exactly one group, whose time is no later
//     than the first millisecond at which the bound has passed.
//
// # Costs
//
// There is no record for each key: the index takes one or two bytes a key, and a
// key that is removed leaves nothing behind. Extending a deadline needs no call.
// Adding one is a comparison, unless it is the soonest of its range. A sweep looks
// only at ranges that were due, however many keys are not.
//
// # Differences from Redis
//
// Redis keeps a second table of deadlines and samples it at random until few of
// the samples are dead. A thousand dead keys among a hundred thousand live ones
// can stay for minutes.
package expire
