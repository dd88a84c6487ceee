package main

import (
	"time"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/command"
)

const day = 24 * time.Hour

func stringCases() []benchCase {
	keyValues := func(a args) []command.KeyValue {
		all := make([]command.KeyValue, several)
		for i := range all {
			all[i] = command.KeyValue{Key: a[2*i], Value: a[2*i+1]}
		}
		return all
	}
	get := func(d db, a args) error { return hit(d.Get(a[1])) }
	grow := func(d db, a args) error { return some(d.Append(a[1], a[2])) }
	getRange := func(d db, a args) error { return some(d.GetRange(a[1], 3, -4)) }
	setEx := func(d db, a args) error { return d.SetEx(a[1], a[3], day) }
	return []benchCase{
		try("GET {text}", linear, get),
		try("GET {edited}", linear, get),
		try("SET {text} {words}", linear, func(d db, a args) error { return d.Set(a[1], a[2]) }),
		change("SET {fresh} {words} NX EX 86400", "DEL {fresh}", linear, func(d db, a args) error {
			return some(d.SetWith(a[1], a[2], command.SetOptions{NX: true, Expiry: redkit.ExpiresIn(day)}))
		}),
		change("SETNX {fresh} {words}", "DEL {fresh}", linear, func(d db, a args) error { return some(d.SetNX(a[1], a[2])) }),
		try("SETEX {text} 86400 {words}", linear, setEx),
		try("PSETEX {text} 86400000 {words}", linear, setEx),
		try("GETSET {text} {words}", linear, func(d db, a args) error { return hit(d.GetSet(a[1], a[2])) }),
		change("GETDEL {text}", refill, linear, func(d db, a args) error { return hit(d.GetDel(a[1])) }).onceAKey(),
		try("GETEX {text} EX 86400", linear, func(d db, a args) error { return hit(d.GetEx(a[1], redkit.ExpiresIn(day))) }),
		try("MGET {m*}", 0, func(d db, a args) error { return many(d.MGet(a[1:]...)) }).among("{keys}"),
		try("MSET {m,v*}", 0, func(d db, a args) error { return d.MSet(keyValues(a[1:])...) }).among("{keys}"),
		change("MSETNX {m,v@new*}", "DEL {m@new*}", 0, func(d db, a args) error { return some(d.MSetNX(keyValues(a[1:])...)) }),
		try("INCR {number}", varies, func(d db, a args) error { return some(d.Incr(a[1])) }),
		change("DECR {number}", refill, 0, func(d db, a args) error { return some(d.Decr(a[1])) }),
		try("INCRBY {number} 37", varies, func(d db, a args) error { return some(d.IncrBy(a[1], 37)) }),
		change("DECRBY {number} 37", refill, 0, func(d db, a args) error { return some(d.DecrBy(a[1], 37)) }),
		try("INCRBYFLOAT {number} 1.37", 0, func(d db, a args) error { return some(d.IncrByFloat(a[1], 1.37)) }),
		change("APPEND {edited} {v}", refill, linear, grow).onceAKey(), // the first one, which moves the string
		change("APPEND {grown} {v}", refill, 0, grow),
		try("STRLEN {text}", 0, func(d db, a args) error { return some(d.StrLen(a[1])) }),
		try("GETRANGE {edited} 3 -4", linear, getRange),
		try("SUBSTR {text} 3 -4", linear, getRange),
		try("SETRANGE {edited} {byte} {v}", 0, func(d db, a args) error { return some(d.SetRange(a[1], integer(a[2]), a[3])) }),
		try("LCS {phrase} {phrase2}", quadratic, func(d db, a args) error { return some(d.LCS(a[1], a[2])) }),
		try("LCS {phrase} {phrase2} LEN", quadratic, func(d db, a args) error { return some(d.LCSLen(a[1], a[2])) }),
	}
}

func bitCases() []benchCase {
	bitOp := func(d db, a args) error { return some(d.BitOp(command.BitOperator(a[1]), a[2], a[3:]...)) }
	u13 := func(offset string) command.BitInt { return command.Unsigned(13).At(int64(integer(offset))) }
	pfCount := func(d db, a args) error { return some(d.PFCount(a[1:]...)) }
	pfMerge := func(d db, a args) error { return d.PFMerge(a[1], a[2:]...) }
	return []benchCase{
		change("SETBIT {edited} {bit} 1", "SETBIT {edited} {bit} 0", mayBeZero, func(d db, a args) error { return done(d.SetBit(a[1], int64(integer(a[2])), true)) }),
		try("GETBIT {bits} {bit}", mayBeZero, func(d db, a args) error { return done(d.GetBit(a[1], int64(integer(a[2])))) }),
		try("BITCOUNT {bits}", linear, func(d db, a args) error { return some(d.BitCount(a[1])) }),
		try("BITCOUNT {bits} 13 -19 BIT", linear, func(d db, a args) error { return some(d.BitCountWith(a[1], command.InBits(13, -19))) }),
		try("BITPOS {lastbit} 1", linear, func(d db, a args) error { return hit(d.BitPos(a[1], true)) }),
		try("BITOP AND {fresh} {bits} {bits2}", linear, bitOp),
		change("BITOP OR {fresh} {bits} {bits2} {lastbit}", "DEL {fresh}", linear, bitOp),
		try("BITOP XOR {bits} {bits} {bits2}", linear, bitOp),
		try("BITOP NOT {fresh} {bits}", linear, bitOp),
		try("BITOP ONE {fresh} {bits} {bits2} {lastbit}", linear, bitOp),
		try("BITFIELD {edited} INCRBY u13 {bit} 3", varies|mayBeZero, func(d db, a args) error { return many(d.BitField(a[1], u13(a[4]).IncrBy(3))) }),
		try("BITFIELD_RO {bits} GET u13 {bit}", mayBeZero, func(d db, a args) error { return many(d.BitFieldRO(a[1], u13(a[4]))) }),
		change("PFADD {fresh} {m}", "DEL {fresh}", 0, func(d db, a args) error { return some(d.PFAdd(a[1], a[2])) }),
		try("PFADD {hll} {m}", mayBeZero, func(d db, a args) error { return done(d.PFAdd(a[1], a[2])) }),
		change("PFADD {hll} {m@new*}", refill, mayBeZero, func(d db, a args) error { return done(d.PFAdd(a[1], a[2:]...)) }),
		try("PFCOUNT {hll}", 0, pfCount),
		try("PFCOUNT {hll} {hll2}", 0, pfCount),
		try("PFMERGE {hll} {hll2}", 0, pfMerge),
		change("PFMERGE {fresh} {hll} {hll2}", "DEL {fresh}", 0, pfMerge),
	}
}

func keyCases() []benchCase {
	later := time.Now().Add(day)
	expire := func(d db, a args) error { return some(d.Expire(a[1], day)) }
	expireAt := func(d db, a args) error { return some(d.ExpireAt(a[1], later)) }
	ttl := func(d db, a args) error { return hit(d.TTL(a[1])) }
	expireTime := func(d db, a args) error { return hit(d.ExpireTime(a[1])) }
	cases := []benchCase{
		change("DEL {text}", refill, 0, func(d db, a args) error { return some(d.Del(a[1])) }).onceAKey(),
		change("DEL {text} {number} {hash}", refill, 0, func(d db, a args) error { return some(d.Del(a[1:]...)) }).onceAKey(),
		change("UNLINK {hash}", refill, 0, func(d db, a args) error { return some(d.Unlink(a[1])) }).onceAKey(),
		try("EXISTS {m}", 0, func(d db, a args) error { return some(d.Exists(a[1])) }).among("{keys}"),
		try("EXISTS {m*}", 0, func(d db, a args) error { return some(d.Exists(a[1:]...)) }).among("{keys}"),
		try("TOUCH {m*}", 0, func(d db, a args) error { return some(d.Touch(a[1:]...)) }).among("{keys}"),
		try("TYPE {hash}", 0, func(d db, a args) error { return some(d.Type(a[1])) }),
		try("KEYS user:*1:*", linear, func(d db, a args) error { return many(d.Keys(a[1])) }).among("{keys}"),
		try("SCAN 0 COUNT 37", varies, func(d db, a args) error { return page(d.ScanPage(0, command.ScanOptions{Count: 37})) }).among("{keys}"),
		try("RANDOMKEY", 0, func(d db, a args) error { return hit(d.RandomKey()) }).among("{keys}"),
		try("DBSIZE", 0, func(d db, a args) error { return some(d.DBSize()) }).among("{keys}"),
		change("RENAME {text} {fresh}", "RENAME {fresh} {text}", 0, func(d db, a args) error { return d.Rename(a[1], a[2]) }).onceAKey(),
		change("RENAMENX {hash} {fresh}", "RENAME {fresh} {hash}", 0, func(d db, a args) error { return some(d.RenameNX(a[1], a[2])) }).onceAKey(),
		change("MOVE {hash} 1", "SELECT 1; MOVE {hash} 0; SELECT 0", 0, func(d db, a args) error { return some(d.Move(a[1], 1)) }).onceAKey(),
		try("SWAPDB 1 2", 0, func(d db, a args) error { return d.SwapDB(1, 2) }),
		try("SELECT 0", 0, func(d db, a args) error { return done(d.Select(0)) }),
		change("FLUSHDB", refill, linear, func(d db, a args) error { return d.FlushDB() }).among("{keys}").once(),
		change("FLUSHALL", refill, linear, func(d db, a args) error { return d.FlushAll() }).among("{keys}").once(),
		try("SORT {numbers}", linear, func(d db, a args) error { return many(d.Sort(a[1])) }),
		try("SORT_RO {set} ALPHA LIMIT 0 9", linear, func(d db, a args) error {
			return many(d.SortWith(a[1], command.SortOptions{Alpha: true, Count: several}))
		}),
		try("SORT {list} BY * GET * ALPHA STORE {fresh}", linear, func(d db, a args) error {
			return some(d.SortStore(a[8], a[1], command.SortOptions{By: "*", Get: a[5:6], Alpha: true}))
		}).among("{keys}"),
		try("OBJECT ENCODING {hash}", 0, func(d db, a args) error { return hit(d.ObjectEncoding(a[2])) }),
		try("OBJECT IDLETIME {hash}", varies|mayBeZero, func(d db, a args) error { return hit(d.ObjectIdleTime(a[2])) }),
		try("OBJECT REFCOUNT {hash}", 0, nil),
		try("MEMORY USAGE {hash}", varies, func(d db, a args) error { return hit(d.MemoryUsage(a[2])) }),
		change("EXPIRE {text} 86400", "PERSIST {text}", 0, expire),
		try("PEXPIRE {timed} {ttl}", 0, expire),
		try("EXPIREAT {timed} 4000000007", 0, expireAt),
		try("PEXPIREAT {hash} 4000000000007", 0, expireAt),
		try("TTL {timed}", varies, ttl),
		try("PTTL {timed}", varies, ttl),
		try("EXPIRETIME {timed}", varies, expireTime),
		try("PEXPIRETIME {timed}", varies, expireTime),
		change("PERSIST {timed}", "EXPIRE {timed} 90001", 0, func(d db, a args) error { return some(d.Persist(a[1])) }).onceAKey(),
	}
	for _, f := range []string{"text", "list", "hash", "ttlhash", "set", "ints", "zset", "pending"} {
		cases = append(cases,
			change("COPY {"+f+"} {fresh}", "DEL {fresh}", linear, func(d db, a args) error { return some(d.Copy(a[1], a[2])) }),
			try("DUMP {"+f+"}", linear, func(d db, a args) error { return hit(d.Dump(a[1])) }),
			change("RESTORE {fresh} 0 {dump:"+f+"}", "DEL {fresh}", linear, func(d db, a args) error { return d.Restore(a[1], a[3]) }),
		)
	}
	return cases
}
