// Package evict chooses which keys leave a full store. It has Redis's eight policies, and
// [AllKeysAdaptive], which aims at the best hit ratio without being told the workload.
//
// Exact LRU needs two pointers a key and a lock on every read. This package needs 36 bits
// a key, and reads take no lock and seldom write. It stores no keys' data and knows no
// keyspace: the host shows it a few keys at a time through [Keys].
//
// # Using it
//
// The host calls [Evictor.Admit] for a new key, [Evictor.Fresh] and [Evictor.Touch] on a hit,
// and [Evictor.Deleted] after removing keys itself. With one partition, [Evictor.Victim]
// names the key to remove. With many, after a write in partition home:
//
//	for range evict.MaxOffers {
//		part := e.Choose(home)
//		if key, ok := e.Offer(part, keys(part), now); ok { // under part's lock
//			return remove(key)
//		}
//	}
//	for part := range partitions {
//		if key, ok := e.Victim(part, keys(part), now); ok {
//			return remove(key)
//		}
//	}
//
// # Glossary
//
//   - Partition: the keys under one of the host's locks. All share one budget.
//   - Turnover: the time in which a store admits as many keys as it holds.
//   - Tick: a 32nd of a turnover. A key's age is the ticks since its last use.
//   - Hand: the host's cursor, which circles a partition. It passes five keys an eviction.
//   - Pool: the eight best victims that the hand has passed.
//   - Bar: how good a typical victim is. A partition that falls short defers to another.
//
// And for AllKeysAdaptive:
//
//   - Cold key: one that has yet to prove itself. It waits in a queue.
//   - Hot key: one that came back soon enough. It stays until it is the stalest.
//   - Staleness: a key's age, discounted for how often it has been used.
//   - Edge: about the staleness at which hot keys are evicted.
//   - Window: the age at which a cold key is evicted.
//   - Ghost: the fingerprint, age and count of an evicted key, in four bytes.
//   - Elder: a hot key in the oldest quarter.
//
// # The adaptive policy
//
//	               hit within the edge
//	new key ──► cold ─────────────────► hot
//	             │ ▲                    │ ▲
//	    past the │ │ back, past         │ │ back, within
//	      window ▼ │ the edge   stalest ▼ │ the edge
//	            ──────────── ghosts ────────────
//
// With no window, scans and loops pass through without disturbing the hot keys. With a
// window of a whole turnover, the policy is LRU. A tuner counts the hits that cold keys and
// their ghosts get at each age, weighs them against those that elders get, and moves the
// window to where the store gains most. It needs to see a change before it can follow it,
// so the first turnover of a new workload can lose to LRU. The first window comes from the hits
// seen while the store fills. If there are none it is empty, which suits a loop, but not a scan
// that turns back. However small the window, about a hundredth of the store is kept for new keys.
//
// # Invariants
//
//   - A victim is a key that Keys showed during the same call. Pools and queues hold only hints.
//   - Victim finds a key whenever Keys can show one.
//   - Fresh, Touch and Choose take no lock. Hits never move the clock.
//
// # Costs
//
// Every operation is amortized O(1). A partition takes about 200 bytes, or 320 under
// AllKeysAdaptive. Once that policy evicts, its ghosts and queues grow gradually to about
// 8 bytes a key, for a K of 8 bytes. They are freed when a quarter of the keys go.
//
// # How it differs from Redis
//
// Redis samples keys at random and ranks them by a clock of seconds, so it cannot order
// the keys of one second. Here ticks order them at any request rate, and the hand never
// looks at a key twice before it has seen the rest. A restored idle time moves a key
// ahead in the order only if it predates the recent admissions. The LFU counter and its
// decay are Redis's.
package evict
