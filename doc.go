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
// # Commands
//
// These are methods of [DB] and, but for those that wait, of [Tx]. They come from
// package [command], which has their conventions. It documents each, with its cost, under
// [command.Reads], [command.Commands] if it writes, or [command.Blocking] if it waits:
//
//	go doc redkit/command XAdd
//	go doc redkit/command XAddOptions
//
// This package names all their arguments, results and errors, so it is the only one to import.
//
//   - Strings: Append, AppendGet, Decr, DecrBy, Get, GetDel, GetEx, GetRange, GetSet, Incr, IncrBy,
//     IncrByDecimal, IncrByFloat, LCS, LCSLen, LCSWith, MGet, MSet, MSetNX, Set, SetBytes, SetEx,
//     SetExBytes, SetNX, SetRange, SetWith, StrLen.
//   - Keys: Copy, CopyWith, Del, Digest, Dump, Exists, Expire, ExpireAt, ExpireTime, ExpireWith,
//     Keys, Layout, LayoutWith, Lifetime, MemoryUsage, Move, ObjectEncoding, ObjectFreq,
//     ObjectIdleTime, Persist, RandomKey, Rename, RenameNX, Restore, RestoreWith, Scan, ScanPage,
//     Sort, SortStore, SortWith, TTL, Touch, Type, Unlink.
//   - Databases: DBSize, FlushAll, FlushDB, SwapDB.
//   - Lists: BLMPop, BLMove, BLPop, BRPop, LIndex, LInsertAfter, LInsertBefore, LLen, LMPop, LMove,
//     LPop, LPopN, LPos, LPosWith, LPush, LPushX, LRange, LRem, LSet, LTrim, RPop, RPopN, RPush,
//     RPushX.
//   - Hashes: AppendHGet, HDel, HExists, HFields, HGet, HGetAll, HGetDel, HIncrBy, HIncrByDecimal,
//     HIncrByFloat, HKeys, HLen, HMGet, HMSet, HRandField, HRandFieldN, HScan, HScanPage, HSet,
//     HSetBytes, HSetNX, HStrLen, HVals.
//   - Field TTLs: HExpire, HExpireAt, HExpireTime, HExpireWith, HGetEx, HLifetimes, HPersist,
//     HSetEx, HSetWith, HTTL.
//   - Sets: SAdd, SCard, SDiff, SDiffStore, SInter, SInterCard, SInterStore, SIsMember, SMIsMember,
//     SMembers, SMove, SPop, SPopN, SRandMember, SRandMemberN, SRem, SScan, SScanPage, SUnion,
//     SUnionStore.
//   - Sorted sets: BZMPop, BZPopMax, BZPopMin, ZAdd, ZAddWith, ZCard, ZCount, ZCountWith, ZDiff,
//     ZDiffStore, ZIncrBy, ZIncrByWith, ZInter, ZInterCard, ZInterStore, ZInterStoreWith,
//     ZInterWith, ZLexCount, ZMPop, ZMScore, ZPopMax, ZPopMaxN, ZPopMin, ZPopMinN, ZRandMember,
//     ZRandMemberN, ZRange, ZRangeStore, ZRangeWith, ZRangeWithScores, ZRank, ZRankWithScore, ZRem,
//     ZRemRangeByLex, ZRemRangeByRank, ZRemRangeByScore, ZRemRangeWith, ZRevRank,
//     ZRevRankWithScore, ZScan, ZScanPage, ZScore, ZUnion, ZUnionStore, ZUnionStoreWith,
//     ZUnionWith.
//   - Streams: XAck, XAdd, XAddWith, XAutoClaim, XClaim, XClaimWith, XDel, XFollow, XGroupCreate,
//     XGroupCreateConsumer, XGroupCreateWith, XGroupDelConsumer, XGroupDestroy, XGroupSetID,
//     XInfoConsumers, XInfoGroups, XInfoStream, XInfoStreamFull, XLen, XPending, XPendingRange,
//     XRange, XRangeN, XRead, XReadBlock, XReadGroup, XReadGroupBlock, XRevRange, XRevRangeN,
//     XSetID, XSetIDWith, XTrim.
//   - Bitmaps: BitCount, BitCountWith, BitField, BitFieldRO, BitOp, BitPos, BitPosWith, GetBit,
//     SetBit.
//   - HyperLogLog: PFAdd, PFCount, PFMerge.
//   - Geo: AppendGeoSearch, GeoAdd, GeoAddWith, GeoDist, GeoHash, GeoPos, GeoSearch,
//     GeoSearchStore, GeoSearchStoreWith.
//
// Transactions start at [DB.Update], pub/sub at [DB.Subscribe], events at [DB.Events], and
// files at [Options.Dir] and [DB.SaveFile]. [DB.Do] runs a command by its name.
//
// # Other packages
//
//   - server opens a DB to Redis clients, and server/servertest does so for a test.
//   - lua adds scripts and functions.
//   - replication makes a DB follow a Redis.
//   - cache is a loading cache, and queue a job queue. With remote, both run on a real Redis.
//   - sds, intset, ziplist, quicklist, dict, skiplist, zset, stream, hyperloglog, bloom, lzf, expire,
//     evict, persist, resp and slot are Redis's structures and formats, each useful without a keyspace.
package redkit
