// Package redkit is Redis as a Go library: an in-process keyspace with Redis's
// data types and commands, TTLs, eviction, transactions and Redis's own files.
//
//	db, err := redkit.Open(redkit.Options{MaxMemory: 64 << 20, Eviction: redkit.AllKeysAdaptive})
//	if err != nil {
//		return err
//	}
//	defer db.Close()
//
//	err = db.SetEx("session:42", "ann", time.Hour)
//	name, ok, err := db.Get("session:42")
//
// The commands, from Get to ZUnionStore, are methods of [DB] and [Tx]. They are
// documented in package [github.com/redkit/redkit/command]:
// [command.Reads], [command.Commands] and [command.Blocking].
//
// Each data structure is a package of its own, useful without a keyspace: sds,
// intset, ziplist, quicklist, dict, skiplist, zset, hyperloglog, lzf, expire, evict and persist.
package redkit
