// Package remote puts a cache or a queue on a real Redis or Valkey: one server, a
// primary found through Sentinel, or a cluster. A [Client] goes wherever a *redkit.DB did:
//
//	client, err := remote.Open(remote.Options{Addrs: []string{"localhost:6379"}})
//	jobs, err := queue.New(ctx, client, "mail", queue.Options[Mail]{})
//
// The server must be Redis 7.0 or later, or compatible, and must allow EVAL, INFO and TIME.
//
// # Transactions
//
// The logic stays in Go, where it is the same as for the embedded store. One script, which knows
// nothing of caches or queues, serves every round trip of a transaction:
//
//	read    the server's time, and a batch of keys
//	commit  check that what was read still holds, then write
//
// Values are compared, not versions, so transactions on different jobs do not conflict. Those that
// want the head of one list do. The loser of such a conflict takes a short turn, during which
// rivals are refused before they do any work, so a slow client is not starved by quick ones.
//
// # Lost replies
//
// The client library's own retries are off. A request that the server has refused (MOVED, ASK,
// TRYAGAIN, LOADING, READONLY, CLUSTERDOWN and the like) or never saw is repeated, for
// [Options.Patience]. So is a read. A queue's commit leaves a receipt beside its change: sent again,
// it finds the receipt and changes nothing. A cache's commit has none, and gives [ErrReplyLost].
package remote
