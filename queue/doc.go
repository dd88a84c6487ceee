// Package queue is a job queue that loses no job, on a *redkit.DB or a *remote.Client.
//
//	mail, err := queue.New(ctx, db, "mail", queue.Options[Mail]{})
//	id, err := mail.Add(ctx, Mail{To: "ada@example.com"})
//	err = mail.Work(ctx, queue.WorkOptions{Workers: 8}, send)
//
// A job runs at least once: a worker can die between doing the work and saying so. Make handlers
// idempotent, or on the embedded store commit their writes together with [Queue.FinishIn].
//
// # Glossary
//
//   - Claim: to take the oldest ready job, under a lease.
//   - Lease: the right to a job until a time on the backend's clock. It has a random token, which a later claim replaces.
//   - Attempt: one claim of a job.
//   - Dead letter: a job that has no attempts left. It stays until it is requeued or deleted.
//   - Spool: a local durable store that takes new jobs while the backend is away.
//
// # States
//
//	  Add ──────────────┐
//	   ↓                ↓       Claim               Finish
//	Delayed ── due ─→ Ready ──────────→ Active ──────────→ Finished ─→ forgotten
//	   ↑               ↑ ↑               │ │ │
//	   │               │ └─ lease ends ──┘ │ │ no attempts left
//	   │               │    or Release     │ ↓
//	   │               └──── Requeue ──────┼─ Dead
//	   └──────────────── Fail ─────────────┘
//
// Nothing runs in the background to move jobs: whoever claims first moves those whose time has come.
//
// # Layout, format 1
//
// Every key starts with "redkit:queue:{name}:". The braces put them all in one hash slot.
//
//	format    string      "1"
//	jobs      hash        id → record: "state attempts added at token error"
//	payloads  hash        id → the encoded value, until the job finishes
//	ready     list        ids, oldest first; an empty one only wakes idle workers
//	delayed   sorted set  id, scored by when it is due
//	active    sorted set  id, by when its lease ends
//	dead      sorted set  id, by when it died
//	finished  sorted set  id, by when it is to be forgotten
//	receipts  sorted set  on a server only: see package remote
//	spool     list        in a spool only: "when time length id+payload"
//
// In a record, state is the name of the job's index, at is its score there, and the error runs to
// the end. Numbers are decimal, and times are Unix milliseconds. In the spool, when is "in" for a time on
// the spool's clock and "at" for one on the backend's, and length is the id's.
//
// # Invariants
//
//   - A job has a record, and is in the one index that the record names.
//   - The record is the truth. An id in an index that its record does not name is dropped when it is met.
//   - A change reads and writes the record, in one transaction with the indexes.
//
// # Costs
//
// Concurrent calls on one [Queue] share a transaction, and so its fsync and its round trips: two
// for adds and for finishes, three for claims. Each call is O(log n), but for deleting a ready job.
package queue
