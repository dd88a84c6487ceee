// Package cache is a loading cache, in an embedded store or on a Redis that many processes share.
//
// A cache stands in front of a source that could not bear the traffic alone.
// There are three classic ways for the traffic to get past it, and one for it to be wrong:
//
//   - Breakdown: a popular key expires, and all its callers load it. Here they share one load.
//   - Penetration: keys that do not exist are never cached. Here "not found" is,
//     and a Bloom filter can turn them away unseen.
//   - Avalanche: many keys expire at once. Here TTLs are jittered, loads are
//     limited, and stale values can be served meanwhile.
//   - A slow load stores an old value after the key was deleted. Here it cannot.
//
// # Glossary
//
//   - Source: what the loader reads.
//   - Entry: the one string in the backend for a key. Its form is the envelope.
//   - Lease: a random token in the entry, which says that a load is under way.
//   - Flight: one process's attempt to get a key, which all its callers wait for.
//   - Job: the goroutine that runs one flight, or a batch of them.
//   - Seat: one of the MaxLoads places for a running loader.
//   - Guard: a Bloom filter of the source's keys, kept in the backend as 1,024 shards.
//
// # A miss
//
//	process A               the entry        process B
//	take the lease ───────▶ lease 7f3a ◀──── finds a lease, and polls
//	load, and renew                              │
//	still 7f3a? store ────▶ value      ◀─────────┘
//
// # Invariants
//
// A load begins after its lease is in place, and is stored only in exchange for
// that lease. Set and Delete overwrite the entry, lease and all. So do eviction and
// expiry, and a token is never put back: whatever is lost, the error is to store too little.
//
// A caller gets a flight's result only if the load began after the caller arrived,
// or the caller has itself seen the lease in place. So nobody who comes after a Set
// or Delete gets what was loaded before it.
//
// The guard rules a key out only by a whole shard, which has had every Set and
// Delete since before the source was listed. A missing shard lets keys pass.
//
// # Stored form
//
// Later releases read this form. Numbers are little endian, and times are Unix
// milliseconds on the backend's clock. The entry is at "cache:" + name + "{}" + key:
//
//	version, 1 B: 1 | flags, 1 B | fresh until, 8 B | token, 8 B | lease until, 8 B | value
//	                               └ with flag 4      └ with flag 8
//
// Flag 1 means a value, and flag 2 "not found". Without flag 4, either is fresh until the
// key expires. An unknown version or flag, or a value that the codec refuses, is a miss.
//
// A key's shard is n, its CRC16 modulo 1,024, at "cache:" + name + "{guard" + n + "}":
//
//	version, 1 B: 1 | build's token, 8 B | size of the filter, 8 B | filter | keys added in the build
//
// Either of the last two may be absent, and each has package bloom's form.
package cache
