// Package ziplist packs a sequence of strings into one allocation, in the byte
// layout that Redis uses.
//
// A pointer, a length and an allocation for each element cost more than a short
// element does. A ziplist spends about two bytes instead, and pays with edits and
// searches that are linear. Over a few kilobytes those beat a hash table's cache
// misses, so small hashes, sets and sorted sets are ziplists, as are list nodes.
//
// # Glossary
//
//   - Entry: one element, stored as prevlen, encoding and data.
//   - Prevlen: the size of the entry before, which lets a reader walk backward.
//     It is narrow (one byte) below 254, otherwise wide (FE and four bytes).
//   - Cascade: a widened prevlen makes its entry four bytes longer, which can
//     widen the next prevlen, and so on through a run of 250 to 253-byte entries.
//   - Position: the byte offset of an entry.
//   - Block: the allocation. It is the list plus spare room on either side.
//
// # Layout
//
// The list "hi", "7", "1000" takes 21 bytes:
//
//	15 00 00 00   zlbytes  21 bytes in all
//	10 00 00 00   zltail   the last entry is at offset 16
//	03 00         zllen    3 entries; FF FF means 65,535 or more
//	00 02 68 69   prevlen 0, text of 2 bytes, "hi"
//	04 f8         prevlen 4, the integer 7, held in the encoding byte
//	02 c0 e8 03   prevlen 2, a 16-bit integer, 1000
//	ff            zlend
//
// Text lengths are big-endian, and every other number is little-endian:
//
//	00llllll             text of up to 63 bytes
//	01llllll, 1 byte     text of up to 16,383 bytes
//	80, 4 bytes          longer text
//	F1 to FD             the integers 0 to 12
//	FE, C0, F0, D0, E0   integers of 8, 16, 24, 32 and 64 bits
//
// Only canonical decimal text becomes an integer, so "007" and "+7" stay text and
// every value reads back as it was stored.
//
// # Invariants
//
// Each prevlen equals the size of the entry before, or 0 for the first. It may be
// wide although its value is small. The header agrees with the entries, and the end
// marker is the last byte. [List.Check] and [FromBytes] verify all of this.
//
// # Costs
//
// Len, the ends and a step either way are O(1). Index and Find walk the entries.
// An edit moves the bytes on one side of it, and a cascade moves each entry once.
// The block grows by the allocator's size classes rather than by doubling, and
// shrinks as entries go. That suits kilobytes: to hold megabytes, use a quicklist.
//
// # Differences from Redis
//
// The bytes are the same. A List also keeps an exact count, where Redis recounts a
// list of 65,535 entries or more, and it can keep spare room in front, so that an
// edit there moves the ten-byte header and not the entries. Redis 7 replaced
// ziplists with listpacks, which have no cascade, but still loads them from files.
package ziplist
