// Package intset is a set of integers kept sorted in one block of bytes.
//
// A hash table spends tens of bytes on each member. A small set of integers,
// such as user ids or tags, needs only two, four or eight: sort them, pack them,
// and search by halving. Redis stores sets of up to 512 integers this way.
//
// # Glossary
//
//   - Width: the bytes that every member takes, 2, 4 or 8.
//   - Upgrade: rewriting all members at a larger width, when one arrives that
//     does not fit. Removing that member does not undo it.
//
// # Layout
//
// The bytes are Redis's, in memory and in RDB files. All fields are little
// endian. Here is {-1, 5}, before and after 70000 is added:
//
//	width       count       -1    5
//	02 00 00 00 02 00 00 00 ff ff 05 00
//
//	width       count       -1          5           70000
//	04 00 00 00 03 00 00 00 ff ff ff ff 05 00 00 00 70 11 01 00
//
// # Invariants
//
// The block is exactly 8 + width*count bytes long, and members strictly ascend.
//
// # Costs
//
// [Set.Contains] is O(log n) and [Set.At] O(1). [Set.Add] and [Set.Remove] shift
// the larger members, O(n), so the structure suits sets of up to some thousands.
// [New] builds a set of any size in O(n log n).
//
// # Differences from Redis
//
// Redis reallocates on every change. A Set moves only when its size enters
// another of the allocator's size classes. The empty set is valid, and takes no heap.
package intset
