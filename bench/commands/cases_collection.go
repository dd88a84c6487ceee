package main

import (
	"context"
	"time"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/command"
)

func listCases() []benchCase {
	ctx := context.Background()
	const left, right = command.Left, command.Right
	lRange := func(d db, a args) error { return many(d.LRange(a[1], integer(a[2]), integer(a[3]))) }
	move := func(d db, a args) error { return hit(d.LMove(a[1], a[2], right, left)) }
	blockingMove := func(d db, a args) error { return some(d.BLMove(ctx, a[1], a[2], right, left)) }
	const moveBack = "LMOVE {numbers} {list} LEFT RIGHT"
	return []benchCase{
		change("LPUSH {list} {v}", "LPOP {list}", 0, func(d db, a args) error { return some(d.LPush(a[1], a[2])) }),
		change("RPUSH {list} {v*}", "RPOP {list} 9", 0, func(d db, a args) error { return some(d.RPush(a[1], a[2:]...)) }),
		change("RPUSH {fresh} {v}", "DEL {fresh}", 0, func(d db, a args) error { return some(d.RPush(a[1], a[2])) }),
		change("LPUSHX {list} {v*}", "LPOP {list} 9", 0, func(d db, a args) error { return some(d.LPushX(a[1], a[2:]...)) }),
		change("RPUSHX {list} {v}", "RPOP {list}", 0, func(d db, a args) error { return some(d.RPushX(a[1], a[2])) }),
		change("LPOP {list}", "LPUSH {list} {m}", 0, func(d db, a args) error { return hit(d.LPop(a[1])) }),
		change("RPOP {list}", "RPUSH {list} {m}", 0, func(d db, a args) error { return hit(d.RPop(a[1])) }),
		change("LPOP {list} 9", "LPUSH {list} {m*}", 0, func(d db, a args) error { return many(d.LPopN(a[1], several)) }),
		change("LMPOP 1 {list} RIGHT COUNT 9", "RPUSH {list} {m*}", 0, func(d db, a args) error { return popped(d.LMPop(right, several, a[2])) }),
		change("BLPOP {list} 1", "LPUSH {list} {m}", 0, func(d db, a args) error { return popped(d.BLPop(ctx, a[1])) }),
		change("BRPOP absent {list} 1", "RPUSH {list} {m}", 0, func(d db, a args) error { return popped(d.BRPop(ctx, a[1:3]...)) }),
		change("BLMPOP 1 1 {list} LEFT COUNT 9", "LPUSH {list} {m*}", 0, func(d db, a args) error { return popped(d.BLMPop(ctx, left, several, a[3])) }),
		change("LMOVE {list} {numbers} RIGHT LEFT", moveBack, 0, move),
		try("RPOPLPUSH {list} {list}", 0, move),
		change("BLMOVE {list} {numbers} RIGHT LEFT 1", moveBack, 0, blockingMove),
		change("BRPOPLPUSH {list} {numbers} 1", moveBack, 0, blockingMove),
		try("LLEN {list}", 0, func(d db, a args) error { return some(d.LLen(a[1])) }),
		try("LINDEX {list} {i}", linear, func(d db, a args) error { return hit(d.LIndex(a[1], integer(a[2]))) }),
		try("LRANGE {list} {i} {i@end}", linear, lRange),
		try("LRANGE {list} 0 -1", linear, lRange),
		try("LRANGE {numbers} 0 -1", linear, lRange),
		try("LPOS {list} {m}", linear|mayBeZero, func(d db, a args) error { return hit(d.LPos(a[1], a[2])) }),
		try("LSET {list} {i} {v}", linear, func(d db, a args) error { return d.LSet(a[1], integer(a[2]), a[3]) }),
		change("LINSERT {list} BEFORE {m} {v}", "LREM {list} 1 {v}", linear, func(d db, a args) error { return hit(d.LInsertBefore(a[1], a[3], a[4])) }),
		change("LREM {list} 0 {m}", refill, linear, func(d db, a args) error { return some(d.LRem(a[1], 0, a[3])) }),
		change("LTRIM {list} 0 -10", "RPUSH {list} {m*}", 0, func(d db, a args) error { return d.LTrim(a[1], 0, -10) }),
	}
}

func hashCases() []benchCase {
	later := time.Now().Add(day)
	hSet := func(d db, a args) error { return done(d.HSet(a[1], a[2], a[3])) }
	hmSet := func(d db, a args) error {
		all := fields(a[2:])
		return done(d.HMSet(a[1], all[:]...))
	}
	hGet := func(d db, a args) error { return hit(d.HGet(a[1], a[2])) }
	hGetAll := func(d db, a args) error { return many(d.HFields(a[1])) }
	random := func(d db, a args) error { return hit(d.HRandField(a[1])) }
	randoms := func(d db, a args) error { return many(d.HRandFieldN(a[1], integer(a[2]))) }
	expire := func(d db, a args) error { return many(d.HExpire(a[1], day, a[5:]...)) }
	expireAt := func(d db, a args) error { return many(d.HExpireAt(a[1], later, a[5:]...)) }
	lifetimes := func(d db, a args) error { return many(d.HLifetimes(a[1], a[4:]...)) }
	return []benchCase{
		try("HSET {hash} {m} {v@new}", mayBeZero, hSet),
		change("HSET {hash} {m,v@new}", "HDEL {hash} {m@new}", 0, hSet),
		change("HSET {fresh} {m,v*}", "DEL {fresh}", 0, hmSet),
		try("HMSET {hash} {m,v*}", 0, hmSet),
		change("HSETNX {hash} {m,v@new}", "HDEL {hash} {m@new}", 0, func(d db, a args) error { return some(d.HSetNX(a[1], a[2], a[3])) }),
		try("HGET {hash} {m}", 0, hGet),
		try("HGET {ttlhash} {m}", 0, hGet),
		try("HMGET {hash} {m*}", 0, func(d db, a args) error { return many(d.HMGet(a[1], a[2:]...)) }),
		try("HGETALL {hash}", linear, hGetAll),
		try("HGETALL {ttlhash}", linear, hGetAll),
		change("HDEL {hash} {m}", "HSET {hash} {m,v}", 0, func(d db, a args) error { return some(d.HDel(a[1], a[2])) }),
		try("HEXISTS {hash} {m}", 0, func(d db, a args) error { return some(d.HExists(a[1], a[2])) }),
		try("HLEN {hash}", 0, func(d db, a args) error { return some(d.HLen(a[1])) }),
		try("HLEN {ttlhash}", 0, func(d db, a args) error { return some(d.HLen(a[1])) }),
		try("HSTRLEN {hash} {m}", 0, func(d db, a args) error { return some(d.HStrLen(a[1], a[2])) }),
		try("HKEYS {hash}", linear, func(d db, a args) error { return many(d.HKeys(a[1])) }),
		try("HVALS {counts}", linear, func(d db, a args) error { return many(d.HVals(a[1])) }),
		try("HINCRBY {counts} {m} 37", varies, func(d db, a args) error { return some(d.HIncrBy(a[1], a[2], 37)) }),
		try("HINCRBYFLOAT {counts} {m} 1.37", 0, func(d db, a args) error { return some(d.HIncrByFloat(a[1], a[2], 1.37)) }),
		try("HRANDFIELD {hash}", 0, random),
		try("HRANDFIELD {ttlhash}", 0, random),
		try("HRANDFIELD {hash} 9 WITHVALUES", 0, randoms),
		try("HRANDFIELD {hash} -37", 0, randoms),
		try("HSCAN {hash} 0 COUNT 37", varies, func(d db, a args) error { return page(d.HScanPage(a[1], 0, command.ScanOptions{Count: 37})) }),
		change("HEXPIRE {hash} 86400 FIELDS 1 {m}", "HPERSIST {hash} FIELDS 1 {m}", 0, expire),
		try("HPEXPIRE {ttlhash} {ttl@new} FIELDS 9 {m*}", 0, expire),
		try("HEXPIREAT {ttlhash} 4000000007 FIELDS 1 {m}", 0, expireAt),
		try("HPEXPIREAT {ttlhash} 4000000000007 FIELDS 1 {m}", 0, expireAt),
		change("HPERSIST {ttlhash} FIELDS 1 {m}", "HPEXPIRE {ttlhash} {ttl} FIELDS 1 {m}", 0, func(d db, a args) error { return many(d.HPersist(a[1], a[4])) }),
		try("HTTL {ttlhash} FIELDS 1 {m}", varies, func(d db, a args) error { return hit(d.HTTL(a[1], a[4])) }),
		try("HPTTL {ttlhash} FIELDS 9 {m*}", varies, lifetimes),
		try("HEXPIRETIME {ttlhash} FIELDS 1 {m}", varies, func(d db, a args) error { return hit(d.HExpireTime(a[1], a[4])) }),
		try("HPEXPIRETIME {ttlhash} FIELDS 9 {m*}", varies, lifetimes),
		try("HSETEX {ttlhash} EX 86400 FIELDS 1 {m,v}", 0, func(d db, a args) error { return d.HSetEx(a[1], a[6], a[7], day) }),
		try("HGETEX {ttlhash} EX 86400 FIELDS 1 {m}", 0, func(d db, a args) error { return many(d.HGetEx(a[1], redkit.ExpiresIn(day), a[6])) }),
		change("HGETDEL {hash} FIELDS 1 {m}", "HSET {hash} {m,v}", 0, func(d db, a args) error { return many(d.HGetDel(a[1], a[4])) }),
	}
}

func setCases() (cases []benchCase) {
	for _, kind := range []struct{ set, other, part string }{{"{set}", "{set2}", "{m"}, {"{ints}", "{ints2}", "{int"}} {
		set, both, m := " "+kind.set, " "+kind.set+" "+kind.other, " "+kind.part
		sAdd := func(d db, a args) error { return some(d.SAdd(a[1], a[2:]...)) }
		randoms := func(d db, a args) error { return many(d.SRandMemberN(a[1], integer(a[2]))) }
		cases = append(cases,
			change("SADD"+set+m+"@new}", "SREM"+set+m+"@new}", 0, sAdd),
			change("SADD {fresh}"+m+"*}", "DEL {fresh}", 0, sAdd),
			change("SREM"+set+m+"}", "SADD"+set+m+"}", 0, func(d db, a args) error { return some(d.SRem(a[1], a[2])) }),
			change("SMOVE"+set+" {fresh}"+m+"}", "SMOVE {fresh}"+set+m+"}", 0, func(d db, a args) error { return some(d.SMove(a[1], a[2], a[3])) }),
			change("SPOP"+set, refill, 0, func(d db, a args) error { return hit(d.SPop(a[1])) }),
			change("SPOP"+set+" 9", refill, 0, func(d db, a args) error { return many(d.SPopN(a[1], several)) }),
			try("SRANDMEMBER"+set, 0, func(d db, a args) error { return hit(d.SRandMember(a[1])) }),
			try("SRANDMEMBER"+set+" 9", 0, randoms),
			try("SRANDMEMBER"+set+" -37", 0, randoms),
			try("SCARD"+set, 0, func(d db, a args) error { return some(d.SCard(a[1])) }),
			try("SISMEMBER"+set+m+"}", 0, func(d db, a args) error { return some(d.SIsMember(a[1], a[2])) }),
			try("SMISMEMBER"+set+m+"*}", 0, func(d db, a args) error { return many(d.SMIsMember(a[1], a[2:]...)) }),
			try("SMEMBERS"+set, linear, func(d db, a args) error { return many(d.SMembers(a[1])) }),
			try("SSCAN"+set+" 0 COUNT 37", varies, func(d db, a args) error { return page(d.SScanPage(a[1], 0, command.ScanOptions{Count: 37})) }),
			try("SINTER"+both, linear, func(d db, a args) error { return many(d.SInter(a[1:]...)) }),
			try("SUNION"+both, linear, func(d db, a args) error { return many(d.SUnion(a[1:]...)) }),
			try("SDIFF"+both, linear, func(d db, a args) error { return many(d.SDiff(a[1:]...)) }),
			try("SINTERCARD 2"+both, linear, func(d db, a args) error { return some(d.SInterCard(0, a[2:]...)) }),
			try("SINTERSTORE {fresh}"+both, linear, func(d db, a args) error { return some(d.SInterStore(a[1], a[2:]...)) }),
			try("SUNIONSTORE {fresh}"+both, linear, func(d db, a args) error { return some(d.SUnionStore(a[1], a[2:]...)) }),
			try("SDIFFSTORE {fresh}"+both, linear, func(d db, a args) error { return some(d.SDiffStore(a[1], a[2:]...)) }),
		)
	}
	return cases
}
