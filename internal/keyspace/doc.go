// Package keyspace keeps keys: it finds them, locks them, expires and evicts
// them, counts their memory, and records what happens to them. It knows no
// command. Package command writes each of those in terms of an [Op].
//
// # Glossary
//
//   - Entry: a key with its deadline, its usage and its value. A short string
//     sits inline, in the same allocation. Any other value is boxed: its struct is in
//     that allocation, and points to its bytes.
//   - Stripe: a 64th of all hashes, with one mutex.
//   - Shard: the table and expiry index of one database in one stripe.
//   - Op: one running command. A narrow op holds one stripe. A wide op runs in a transaction.
//   - Transaction: holds the wide mutex, takes stripes as it meets keys, and
//     keeps them to its end. There is one at a time, so nothing deadlocks.
//   - Halt: how a transaction takes every stripe at once.
//   - Gate: a counter for each stripe that is odd while a transaction has
//     uncommitted changes there. Lock-free readers check it.
//   - Effects: what an op did, as commands for the journal and changes for
//     watchers, waiters and listeners. They are published before any lock is released.
//   - Fixed: the keys and bytes that the eviction policy may not remove.
//
// # Picture
//
//	Store ── wide mutex
//	  │        stripe 0    stripe 1   ...  stripe 63     mutex, gate, counters
//	  ├─ db 0  [ shard ]   [ shard ]  ...  [ shard ]     dict.Shared + expire.Index
//	  └─ db 1  [ shard ]   [ shard ]  ...  [ shard ]
//	               └─ entry: deadline | state | key | text
//
// # Invariants
//
//   - Whoever holds a stripe without the wide mutex waits for nothing else.
//   - Every change to a table goes through Op.install, and every change at all
//     is preceded by Op.prepare.
//   - A dead key that an op meets is removed before the op sees anything.
//   - Bytes that were handed out as a string never change.
//   - An entry that a snapshot has pinned does not change, but for its deadline
//     and usage. A writer replaces it with a copy.
//
// # Writing a command
//
//	var op keyspace.Op
//	if err = h.Write(&op, "HSET", key); err != nil {
//		return
//	}
//	defer op.Close(&err)
//
// Then: check everything that can fail, with [Op.Reserve] last; change the value
// that [Edit] or [Create] gave; register the inverse with [Op.Undo] if
// [Op.Undoing]; call [Op.Log] and [Op.Changed]. A command that fails must have
// changed nothing, as only a transaction rolls back.
package keyspace
