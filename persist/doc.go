// Package persist reads and writes Redis's snapshot format, RDB, and the DUMP
// payloads that hold one value of it. It knows no keyspace: a [Reader] hands out
// records and a [Writer] takes them, so files and collections may be larger than
// memory. Only a single string, node or stream has to fit.
//
// It reads Redis's versions 1 to 14 and Valkey's version 80, with every encoding
// of strings, lists, sets, hashes and their field TTLs, sorted sets, streams and function
// libraries. Arrays, module data, and streams with NACKed entries or idempotent producers
// give an [UnsupportedError], or can be skipped. Unless it is given another [Target], it
// writes version 10, the newest that Redis 7.0, Redis 8.8 and Valkey 9.1 all load.
//
// # Glossary
//
//   - A record is a key with its value, or a note about the file or the keys that follow.
//   - A record's code is the byte that says which. A key's code gives its type and encoding.
//   - An element is a list item, a set member, a field with its value, or a member with its score.
//   - A node is a string that packs elements: a ziplist, listpack, intset or zipmap.
//   - An entry is one string or integer in a node. A hash or sorted set uses two an element,
//     or three with field TTLs. A stream's entry is an ID with fields and values.
//
// # Layout
//
//	file     "REDIS0010"  record...  ff  CRC-64
//	key      [fc expiry]  [f8 idle]  [f9 frequency]  code  name  value
//	value    string  |  count element...  |  node  |  count node...
//	payload  code  value  version  CRC-64
//
// A length takes 1, 2, 5 or 9 bytes, as its first two bits say. A string is a
// length and that many bytes, or an integer of 1, 2 or 4 bytes, or LZF data.
// After SET a 1 and RPUSH b x yz, the records could be:
//
//	fe 00                        select database 0
//	00  01 61  c0 01             string "a": the integer 1
//	01  01 62  02 01 78 02 79 7a list "b": two elements, "x" and "yz"
//
// # Damaged input
//
// A cut or damaged file gives a [ReadError] with the offset and the cause. The
// reader's memory follows the bytes that it has received, whatever a length claims.
// It checks the structure of every node, and refuses NaN scores and unpaired entries.
//
// Two things are left to the caller. The checksum comes last, so nothing read
// is known to be good until [Reader.Next] returns io.EOF. And finding a repeated
// key, field, member, group or consumer takes memory for all of them, so whoever
// builds the collection must refuse repeats.
//
// # Costs
//
// Reading and writing take linear time. Once their buffers have grown to the
// largest string or node, neither allocates for a key or an element, except
// that each intset read is a new set, and a stream is copied.
//
// # Differences from Redis
//
// Small collections are written as ziplists, which Redis converts to listpacks
// as it loads them. While short strings keep failing to shrink, LZF is tried on
// only a few of them. Expired keys are read like any other. Where Redis skips
// an empty collection and logs a count, the reader reports it as [KindEmptyKey].
//
// Version 10 has no place for a consumer's active time, so an aux field after the stream
// keeps it. A file's stream whose stated length is wrong has the length of its entries.
package persist
