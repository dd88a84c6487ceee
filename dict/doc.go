// Package dict is a hash table that never stops to resize.
//
// A table that doubles in one go stalls its caller for as long as it takes to
// move every element. This one, like Redis's, keeps two arrays while it resizes
// and moves a few buckets on each write.
//
// There are three forms of the one table:
//
//   - [Dict] maps keys to values, like a Go map.
//   - [Table] is the core. The caller supplies hashes and comparisons, so an
//     element can be a single pointer to a record that holds its own key.
//   - [Shared] is a Table of pointers that goroutines can read without a lock
//     while one of them writes.
//
// # Glossary
//
//   - Position: a hash, read as a point on the line from 0 to 2^64.
//   - Bucket: six slots, a tag for each, and a link. With one-word elements it
//     is one cache line.
//   - Tag: seven bits of an element's hash. One word compares all six tags.
//   - Chain: a bucket and the overflow buckets linked from it.
//   - Array: a power of two of chains, which cut the line into equal parts.
//   - Load: elements divided by the slots of the array.
//   - Rehash: moving the chains of the old array to the next one, left to right.
//
// # Picture
//
// An array of four chains, halfway through growing to eight:
//
//	position  0                     moved                  2^64
//	          |-----------------------|----------------------|
//	old       [   empty  ][   empty  ][ a b c    ][ d e f g h i ]-[ j ]
//	next      [ k ][ l m ][ n ][ o p ][    ][    ][    ][    ]
//
// Left of "moved" an element is in the next array, and right of it in the old
// one, so a lookup reads exactly one chain.
//
// # Invariants
//
//   - A chain has no holes: only its last bucket has free slots, at its end.
//   - Reading changes nothing. Only writes and [Table.Rehash] move elements.
//   - The array doubles at load 1, and shrinks to a quarter below load 1/8.
//     While resizing is held back, both limits are five times as far away.
//
// # Why a scan survives resizing
//
// A scan walks the line from left to right, and its cursor is the position that
// it has reached. Resizing changes how the line is cut, never where an element
// lies on it. So an element that is present from start to end is seen exactly
// once. The cursor that callers hold is the position with its bits reversed,
// which keeps it small, and makes it Redis's reverse-binary cursor.
//
// # Building a store on it
//
// An owner with a memory cap asks [Table.Growth] before it inserts, and puts off a doubling
// that [Table.ResizeGrowth] finds too large with [Table.Hold]. One that has a batch of
// keys overlaps their cache misses with [Table.Candidates] or [Shared.Prefetch].
//
// # Costs
//
// Lookup, insertion, removal and a random pick take expected constant time. A
// write also moves at most 4 chains while growing (16 in a large table that is
// not [Shared]), or 32 sparse ones while shrinking. A one-word element
// costs 15 to 22 bytes in a table that has grown.
//
// # Differences from Redis
//
// Redis links one node for each element and picks chains by the low bits of the
// hash. Buckets save a cache miss for each link, and the high bits make rehash
// and scan walk memory in order. Redis also rehashes on reads, may return an
// element twice in a scan, and samples only roughly fairly.
package dict
