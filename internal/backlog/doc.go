// Package backlog keeps a store's place in replication: its role, the recent
// stream of commands, and the replicas that read it. It knows no socket.
//
// # Glossary
//
//   - Stream: every write, as the bytes that a replica receives. A replica passes on
//     exactly the bytes that it gets, so a whole tree of servers counts them alike.
//   - ID: names one history. A promoted replica starts a new one, and remembers
//     the previous ID with the offset at which the two part.
//   - Offset: how many bytes of its history the store's contents include.
//   - Block: a piece of the stream. The backlog and all replicas share the blocks.
//
// # Picture
//
//	                     head                              tail
//	[ block ] ──> [ block ] ──> [ block ] ──> [ block ] ──> [ block ] <── Append, or Forward
//	    ^             └───────────── the backlog ───────────────^──┘
//	slow replica                                           replica
//
// A block before the head lives for as long as a replica points to it. A replica that
// falls too far behind is dropped, so a writer never waits for one.
//
// # Invariants
//
//   - The stream grows by whole transactions, so no offset lies inside one.
//   - Whenever the ID changes, every replica is dropped, and learns the new one as it returns.
//   - A replica counts once, however many of its connections linger.
//   - Locks are taken in this order: Log.changing, the store's, Log.mu.
package backlog
