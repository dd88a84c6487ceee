package main

import (
	"context"

	"github.com/redkit/redkit/command"
)

func zsetCases() []benchCase {
	ctx := context.Background()
	zAdd := func(d db, a args) error {
		members := make([]command.Z, 0, several)
		for i := 2; i < len(a); i += 2 {
			members = append(members, command.Z{Score: float(a[i]), Member: a[i+1]})
		}
		return done(d.ZAdd(a[1], members...))
	}
	ranks := func(low, high string) command.ZSpan { return command.ByRank(integer(low), integer(high)) }
	scores := func(low, high string) command.ZSpan { return command.ByScore(float(low), float(high)) }
	names := func(low, high string) command.ZSpan { return command.ByLex(low[1:], high[1:]) }
	zRange := func(d db, a args) error { return many(d.ZRange(a[1], integer(a[2]), integer(a[3]))) }
	randoms := func(d db, a args) error { return many(d.ZRandMemberN(a[1], integer(a[2]))) }
	const both = " 2 {zset} {zset2}"
	return []benchCase{
		change("ZADD {zset} {s} {m@new}", "ZREM {zset} {m@new}", 0, zAdd),
		change("ZADD {zset} {s@end} {m}", "ZADD {zset} {s,m}", mayBeZero, zAdd),
		change("ZADD {fresh} {s,m*}", "DEL {fresh}", 0, zAdd),
		change("ZINCRBY {zset} 7.3 {m}", "ZADD {zset} {s,m}", 0, func(d db, a args) error { return some(d.ZIncrBy(a[1], a[3], 7.3)) }),
		change("ZREM {zset} {m}", "ZADD {zset} {s,m}", 0, func(d db, a args) error { return some(d.ZRem(a[1], a[2])) }),
		try("ZCARD {zset}", 0, func(d db, a args) error { return some(d.ZCard(a[1])) }),
		try("ZSCORE {zset} {m}", 0, func(d db, a args) error { return hit(d.ZScore(a[1], a[2])) }),
		try("ZMSCORE {zset} {m*}", 0, func(d db, a args) error { return many(d.ZMScore(a[1], a[2:]...)) }),
		try("ZRANK {zset} {m@end}", 0, func(d db, a args) error { return hit(d.ZRank(a[1], a[2])) }),
		try("ZREVRANK {zset} {m}", 0, func(d db, a args) error { return hit(d.ZRevRank(a[1], a[2])) }),
		try("ZRANGE {zset} {i} {i@end}", 0, zRange),
		try("ZRANGE {zset} 0 -1", linear, zRange),
		try("ZRANGE {zset} 0 -1 WITHSCORES", linear, func(d db, a args) error { return many(d.ZRangeWithScores(a[1], command.ByRank(0, -1))) }),
		try("ZREVRANGE {zset} {i} {i@end} WITHSCORES", 0, func(d db, a args) error { return many(d.ZRangeWithScores(a[1], ranks(a[2], a[3]).Rev())) }),
		try("ZRANGEBYSCORE {zset} {s} {s@end}", 0, func(d db, a args) error { return many(d.ZRangeWith(a[1], scores(a[2], a[3]))) }),
		try("ZRANGEBYSCORE {zset} -inf +inf LIMIT {i} 9", 0, func(d db, a args) error {
			return many(d.ZRangeWith(a[1], scores(a[2], a[3]).Limit(integer(a[5]), several)))
		}),
		try("ZREVRANGEBYSCORE {zset} {s@end} {s}", 0, func(d db, a args) error { return many(d.ZRangeWith(a[1], scores(a[3], a[2]).Rev())) }),
		try("ZRANGEBYLEX {lex} [{m} [{m@end}", 0, func(d db, a args) error { return many(d.ZRangeWith(a[1], names(a[2], a[3]))) }),
		try("ZREVRANGEBYLEX {lex} [{m@end} [{m}", 0, func(d db, a args) error { return many(d.ZRangeWith(a[1], names(a[3], a[2]).Rev())) }),
		try("ZRANGESTORE {fresh} {zset} 1 -2", linear, func(d db, a args) error { return some(d.ZRangeStore(a[1], a[2], command.ByRank(1, -2))) }),
		try("ZCOUNT {zset} {s} +inf", 0, func(d db, a args) error { return some(d.ZCount(a[1], float(a[2]), float(a[3]))) }),
		try("ZLEXCOUNT {lex} [{m} [{m@end}", 0, func(d db, a args) error { return some(d.ZLexCount(a[1], a[2][1:], a[3][1:])) }),
		change("ZREMRANGEBYRANK {zset} 0 8", "ZADD {zset} {s,m@head*}", 0, func(d db, a args) error { return some(d.ZRemRangeByRank(a[1], 0, several-1)) }),
		change("ZREMRANGEBYSCORE {zset} {s} {s@end}", "ZADD {zset} {s,m*}", 0, func(d db, a args) error { return some(d.ZRemRangeWith(a[1], scores(a[2], a[3]))) }),
		change("ZREMRANGEBYLEX {lex} [{m} [{m@end}", "ZADD {lex} {zero,m*}", 0, func(d db, a args) error { return some(d.ZRemRangeWith(a[1], names(a[2], a[3]))) }),
		change("ZPOPMIN {zset}", "ZADD {zset} {s,m@head}", 0, func(d db, a args) error { return hit(d.ZPopMin(a[1])) }),
		change("ZPOPMAX {zset} 9", "ZADD {zset} {s,m@tail*}", 0, func(d db, a args) error { return many(d.ZPopMaxN(a[1], several)) }),
		change("ZMPOP 1 {zset} MIN COUNT 9", "ZADD {zset} {s,m@head*}", 0, func(d db, a args) error { return popped(d.ZMPop(command.ZMin, several, a[2])) }),
		change("BZPOPMIN {zset} 1", "ZADD {zset} {s,m@head}", 0, func(d db, a args) error { return popped(d.BZPopMin(ctx, a[1])) }),
		change("BZPOPMAX {zset} 1", "ZADD {zset} {s,m@tail}", 0, func(d db, a args) error { return popped(d.BZPopMax(ctx, a[1])) }),
		change("BZMPOP 1 1 {zset} MAX", "ZADD {zset} {s,m@tail}", 0, func(d db, a args) error { return popped(d.BZMPop(ctx, command.ZMax, 1, a[3])) }),
		try("ZRANDMEMBER {zset}", 0, func(d db, a args) error { return hit(d.ZRandMember(a[1])) }),
		try("ZRANDMEMBER {zset} 9 WITHSCORES", 0, randoms),
		try("ZRANDMEMBER {zset} -37", 0, randoms),
		try("ZSCAN {zset} 0 COUNT 37", varies, func(d db, a args) error { return page(d.ZScanPage(a[1], 0, command.ScanOptions{Count: 37})) }),
		try("ZUNION"+both+" WITHSCORES", linear, func(d db, a args) error { return many(d.ZUnion(a[2:4]...)) }),
		try("ZINTER"+both, linear, func(d db, a args) error { return many(d.ZInter(a[2:]...)) }),
		try("ZDIFF"+both, linear, func(d db, a args) error { return many(d.ZDiff(a[2:]...)) }),
		try("ZINTERCARD"+both, linear, func(d db, a args) error { return some(d.ZInterCard(0, a[2:]...)) }),
		try("ZUNIONSTORE {fresh}"+both, linear, func(d db, a args) error { return some(d.ZUnionStore(a[1], a[3:]...)) }),
		try("ZINTERSTORE {fresh}"+both, linear, func(d db, a args) error { return some(d.ZInterStore(a[1], a[3:]...)) }),
		try("ZINTERSTORE {fresh} 2 {zset} {set2}", linear, func(d db, a args) error { return some(d.ZInterStore(a[1], a[3:]...)) }),
		try("ZDIFFSTORE {fresh}"+both, linear, func(d db, a args) error { return some(d.ZDiffStore(a[1], a[3:]...)) }),
	}
}

// A search of a fixed area finds a share of the members, so it is linear.
func geoCases() []benchCase {
	const km = command.Kilometers
	around := func(a args) command.GeoQuery { return command.Around(float(a[0]), float(a[1])).Radius(23, km) }
	near := func(member string) command.GeoQuery { return command.AroundMember(member).Radius(23, km) }
	geoAdd := func(d db, a args) error {
		return some(d.GeoAdd(a[1], command.GeoLocation{Longitude: float(a[2]), Latitude: float(a[3]), Member: a[4]}))
	}
	return []benchCase{
		change("GEOADD {geo} {lon,lat,m@new}", "ZREM {geo} {m@new}", 0, geoAdd),
		change("GEOADD {fresh} {lon,lat,m}", "DEL {fresh}", 0, geoAdd),
		try("GEOPOS {geo} {m*}", 0, func(d db, a args) error { return many(d.GeoPos(a[1], a[2:]...)) }),
		try("GEOHASH {geo} {m*}", 0, func(d db, a args) error { return many(d.GeoHash(a[1], a[2:]...)) }),
		try("GEODIST {geo} {m} {m@end} KM", 0, func(d db, a args) error { return hit(d.GeoDist(a[1], a[2], a[3], km)) }),
		try("GEOSEARCH {geo} FROMLONLAT {lon,lat} BYRADIUS 23 KM ASC WITHDIST", linear, func(d db, a args) error { return many(d.GeoSearch(a[1], around(a[3:]).Asc())) }),
		try("GEOSEARCH {geo} FROMMEMBER {m} BYBOX 41 29 KM COUNT 9 WITHCOORD", linear, func(d db, a args) error {
			return many(d.GeoSearch(a[1], command.AroundMember(a[3]).Box(41, 29, km).Count(several)))
		}),
		try("GEOSEARCHSTORE {fresh} {geo} FROMMEMBER {m} BYRADIUS 23 KM", linear, func(d db, a args) error { return some(d.GeoSearchStore(a[1], a[2], near(a[4]))) }),
		try("GEORADIUS {geo} {lon,lat} 23 KM", linear, func(d db, a args) error { return many(d.GeoSearch(a[1], around(a[2:]))) }),
		try("GEORADIUS_RO {geo} {lon,lat} 23 KM COUNT 3 ANY", linear, func(d db, a args) error { return many(d.GeoSearch(a[1], around(a[2:]).Any(3))) }),
		try("GEORADIUSBYMEMBER {geo} {m} 23 KM DESC", linear, func(d db, a args) error { return many(d.GeoSearch(a[1], near(a[2]).Desc())) }),
		try("GEORADIUSBYMEMBER_RO {geo} {m} 23 KM WITHHASH", linear|varies, func(d db, a args) error { return many(d.GeoSearch(a[1], near(a[2]))) }),
	}
}
