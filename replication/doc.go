// Package replication keeps an embedded [redkit.DB] in step with a Redis, Valkey or redkit
// server, so that an application reads its shared data at the speed of its own memory.
//
//	follower, err := replication.Follow(db, replication.Options{Addr: "10.0.0.1:6379"})
//	defer follower.Close()
//	err = follower.Ready(ctx)
//	value, ok, err := db.Get("config:theme") // no network
//
// To the primary, the DB is a replica like any other.
//
// # Glossary
//
//   - Stream: the primary's writes, as commands. An offset counts its bytes.
//   - Backlog: the end of the stream, which the primary keeps for replicas that return.
//   - Full resync: a snapshot, and then the stream from that instant.
//   - Partial resync: only the part of the stream that was missed, from the backlog.
//
// # What a follower promises
//
//   - It is read-only: writes fail with [redkit.ErrReadOnly]. Publish reaches local subscribers only.
//   - Each state that it shows is one that the primary has had. A transaction shows whole
//     or not at all, and the old data is served until a full resync is complete.
//   - It hides the keys and fields that are dead by its own clock, and leaves deleting them
//     to the primary. It evicts nothing and ignores its caps.
//   - It reconnects by itself. Data that it cannot apply stops it, with [ErrCannotApply].
//     A command whose result only the primary knows makes it take a full resync.
//   - With a log, it acknowledges a write only once its Fsync policy is met. After
//     a restart it serves what its files hold, until a full resync replaces that.
//
// Replication is asynchronous: a read may be older than the primary's last write. [Follower.CatchUp]
// waits for that, and the Lag of [redkit.DB.Stats] says how old the data may be.
package replication
