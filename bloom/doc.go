// Package bloom is a set that forgets its members and keeps about ten bits for each.
//
// Asked about a key, a [Filter] answers "certainly not" or "probably". That is
// enough to keep requests for things that do not exist away from a database.
//
// # Glossary
//
//   - Block: 512 bits, which is one cache line, as eight words.
//   - Probe: one of the bits that stand for a key.
//   - False positive: "probably", for a key that was never added.
//
// # Layout
//
// A key's xxhash picks one block, and then one probe in each of its words.
// Adding sets the probes, and a key is present if all of them are set:
//
//	            ┌ block 0 ┬ block 1 ┬ block 2 ┬ ...
//	hash ───────────────────▲
//	word 0  ....1...........1.......
//	word 1  .1..........1...........     eight probes, one cache miss
//	...
//	word 7  ..........1.......1.....
//
// The classic filter scatters its probes over all its bits, and so misses the
// cache once for each. Blocks cost some memory instead, as chance fills some
// more than others:
//
//	false positives   bits a key   classic
//	10%                5.9          4.8
//	1%                10.1          9.6
//	0.1%              15.7         14.4
//	0.01%             23.6         19.2
//
// # Invariants
//
// A bit is never cleared. So a key that was added is always found, readers and
// writers need no lock, and a key cannot be removed.
//
// # Costs
//
// [Filter.Add] and [Filter.Contains] are O(length of the key) and allocate
// nothing. A filter never grows: past its capacity, false positives rise.
//
// # Serialised form
//
// It is the same on every machine, and later releases read it. Numbers are little endian.
//
//	"RKBF" | version, 1 B: 1 | blocks, 4 B | words, 8 B each | xxhash of all before, 8 B
//
// With h the key's XXH64 (seed 0), its block is the top 64 bits of h × blocks.
// With m = h × 0x9e3779b97f4a7c15 mod 2⁶⁴, its probe in word i is bit (m >> (58 − 6i)) mod 64.
//
// # Differences from Redis
//
// Redis's BF commands use classic filters, and chain a larger one when one is
// full. Their bytes and these cannot be exchanged.
//
// The hash has no secret, so that filters can be shared. Somebody who knows the
// members can therefore work out false positives.
package bloom
