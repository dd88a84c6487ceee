// Package slot says where Redis Cluster keeps a key.
//
// Hashing keys straight to servers moves nearly every key when a server joins.
// A cluster hashes them to 16,384 slots instead, and gives each slot to a
// server. To grow, it hands over some slots, and no other key moves.
//
// # Glossary
//
//   - Slot: the CRC16 of a key's tag, modulo 16,384.
//   - Tag: the part of a key that is hashed. That is what lies between its first
//     "{" and the next "}", or the whole key if there is nothing there.
//
// # Tags
//
// A transaction may touch only one slot, so keys that change together share a tag:
//
//	key             tag
//	user:7          user:7
//	{user:7}:cart   user:7
//	a{b}{c}         b           only the first pair counts
//	a{{b}}          {b          braces do not nest
//	a{}{c}          a{}{c}      an empty first pair turns tags off
//
// # Costs
//
// Every function is O(length of the key), and allocates nothing.
//
// # Differences from Redis
//
// None: [Of] is CLUSTER KEYSLOT.
package slot
