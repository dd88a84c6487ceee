// Package sds is Redis's simple dynamic string: a run of bytes that can be
// appended to and edited in place, and that costs almost nothing to hold.
//
// A []byte spends 24 bytes on its pointer, length and capacity, which is more
// than most values in a cache. A [String] is one pointer. Its length and
// capacity sit in front of the bytes, in fields no wider than they need to be.
//
// # Glossary
//
//   - Block: the one allocation, holding the header, the content and the spare room.
//   - Header: a width byte, then the length and the capacity, each of that width.
//   - Spare room: capacity beyond the length, which makes appending cheap.
//
// # Layout
//
// Here is "hi" as created, and after "!" is appended:
//
//	width length capacity content
//	01    02     02       h i
//	01    03     06       h i ! . . .
//
// The header takes 3 bytes up to a capacity of 255, 5 up to 65,535, and 9 above.
//
// # Invariants
//
// Length <= capacity <= [MaxLen], and the width is the smallest that holds the
// capacity. A string with no capacity has no block.
//
// # Costs
//
// Most strings never change, so a new one has no spare room. One that outgrows
// its block gets twice the length that it needs, and appending is O(1) amortised.
// From 1 MiB on it gets 1 MiB extra instead. That bounds the waste, at the price
// of one copy for each MiB appended; [String.Grow] avoids the copies when the final
// size is known.
//
// # Differences from Redis
//
// There is no closing NUL, as no C function reads the bytes. There is no header
// without a capacity (Redis's type 5), and none with 64-bit fields. The 512 MiB
// limit, which Redis checks in each command, is checked here. A string that is
// cut to under a quarter of its capacity gives the room back.
package sds
