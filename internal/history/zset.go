package history

import (
	"slices"
	"strconv"
	"strings"
)

func init() {
	register("zset",
		generator{16, func(g *Gen) Command { return cmd("ZADD", g.Key()).with(zpairs(g)...) }},
		generator{8, func(g *Gen) Command { return cmd("ZADD", g.Key()).with(zflags(g)...).with(zpairs(g)...) }},
		generator{4, func(g *Gen) Command {
			return cmd("ZADD", g.Key()).with(zflags(g)...).with("INCR", g.Float(), g.Member())
		}},
		generator{4, func(g *Gen) Command { return cmd("ZINCRBY", g.Key(), g.Float(), g.Member()) }},
		generator{4, func(g *Gen) Command { return cmd("ZREM", g.Key()).with(g.Members()...) }},
		generator{1, func(g *Gen) Command { return cmd("ZCARD", g.Key()) }},
		generator{2, func(g *Gen) Command { return cmd("ZSCORE", g.Key(), g.Member()) }},
		generator{2, func(g *Gen) Command { return cmd("ZMSCORE", g.Key()).with(g.Members()...) }},
		generator{4, func(g *Gen) Command {
			return cmd(g.Pick("ZRANK", "ZREVRANK"), g.Key(), g.Member()).with(g.Maybe(g.Keyword("WITHSCORE"))...).with(zstray(g)...)
		}},
		generator{1, func(g *Gen) Command {
			return cmd("ZADD", zscanKey).with(g.Pairs(func(member string) (string, string) { return g.Between(-9, 9) + ".25", member })...)
		}},
		generator{2, func(g *Gen) Command {
			key := g.Pick(zscanKey, zscanKey, zlexKey, "zset:never")
			return cmd("ZSCAN", key, "0").with(g.ScanOptions()...).scanned(2, 2)
		}},
		generator{3, zrandmember},

		generator{4, func(g *Gen) Command {
			return cmd(g.Pick("ZCOUNT", "ZCOUNT", "ZREMRANGEBYSCORE"), g.Key()).with(zscores(g)...)
		}},
		generator{1, func(g *Gen) Command { return cmd("ZREMRANGEBYRANK", g.Key(), g.Int(8), g.Int(8)) }},
		generator{8, func(g *Gen) Command { return cmd("ZRANGE").with(zquery(g)...).with(zwithScores(g)...) }},
		generator{4, func(g *Gen) Command { return cmd("ZRANGESTORE", g.Key()).with(zquery(g)...) }},
		generator{2, func(g *Gen) Command { return cmd("ZREVRANGE", g.Key(), g.Int(8), g.Int(8)).with(zwithScores(g)...) }},
		generator{4, func(g *Gen) Command {
			return cmd(g.Pick("ZRANGEBYSCORE", "ZREVRANGEBYSCORE"), g.Key()).with(zscores(g)...).with(zwithScores(g)...).with(zlimit(g)...)
		}},
		generator{3, func(g *Gen) Command {
			return cmd("ZADD", zlexKey).with(g.Pairs(func(member string) (string, string) { return "0", member })...)
		}},
		generator{3, func(g *Gen) Command { return cmd(g.Pick("ZLEXCOUNT", "ZREMRANGEBYLEX"), zlexKey).with(zmembers(g)...) }},
		generator{3, func(g *Gen) Command {
			return cmd(g.Pick("ZRANGEBYLEX", "ZREVRANGEBYLEX"), zlexKey).with(zmembers(g)...).with(zlimit(g)...).with(zstray(g)...)
		}},

		generator{3, func(g *Gen) Command {
			return cmd(g.Pick("ZPOPMIN", "ZPOPMAX"), g.Key()).with(g.Maybe(g.Count(4))...).with(zstray(g)...)
		}},
		generator{2, func(g *Gen) Command { return cmd("ZMPOP").with(zmultiPop(g)...) }},
		generator{1, func(g *Gen) Command { return cmd("BZMPOP", g.Timeout()).with(zmultiPop(g)...) }},
		generator{1, func(g *Gen) Command { return cmd(g.Pick("BZPOPMIN", "BZPOPMAX")).with(g.Keys()...).with(g.Timeout()) }},

		generator{5, func(g *Gen) Command {
			return cmd(g.Pick("ZUNION", "ZINTER")).with(zweighted(g)...).with(zwithScores(g)...)
		}},
		generator{4, func(g *Gen) Command { return cmd(g.Pick("ZUNIONSTORE", "ZINTERSTORE"), g.Key()).with(zweighted(g)...) }},
		generator{2, func(g *Gen) Command { return cmd("ZDIFF").with(zinputs(g)...).with(zwithScores(g)...) }},
		generator{1, func(g *Gen) Command { return cmd("ZDIFFSTORE", g.Key()).with(zinputs(g)...).with(zstray(g)...) }},
		generator{2, func(g *Gen) Command {
			return cmd("ZINTERCARD").with(zinputs(g)...).with(g.Maybe(g.Keyword("LIMIT"), g.Count(3))...).with(zstray(g)...)
		}},
	)
}

// zlexKey has only equal scores. On any other set, a range of members has no one right answer.
const zlexKey = "zset:lex"

// zscanKey has only short scores. Redis's ZSCAN spells others differently in each encoding, as 1e+17 or in full.
const zscanKey = "zset:scan"

// zpairs keeps a large batch valid, which one bad score in hundreds would spoil.
func zpairs(g *Gen) []string {
	drawn := 0
	return g.Pairs(func(member string) (string, string) {
		if drawn++; drawn > 5 {
			return g.Between(-20, 20), member
		}
		return g.Float(), member
	})
}

func zflags(g *Gen) []string {
	return g.Several(2, func() string { return g.Keyword("NX", "XX", "GT", "LT", "CH", "CH", "INCR") })
}

// zstray is rarely a keyword that is out of place, or lacks its value.
func zstray(g *Gen) []string {
	if !g.OneIn(20) {
		return nil
	}
	return []string{g.Pick("WITHSCORES", "REV", "LIMIT", "WEIGHTS", "AGGREGATE", "COUNT")}
}

func zwithScores(g *Gen) []string { return append(g.Maybe(g.Keyword("WITHSCORES")), zstray(g)...) }

func zlimit(g *Gen) []string { return g.Maybe(g.Keyword("LIMIT"), g.Count(3), g.Int(4)) }

// zbounds returns two bounds, often with one or both at an end.
func zbounds(g *Gen, lowest, highest string, draw func() string) []string {
	bounds := []string{g.Pick(lowest, draw(), draw()), g.Pick(highest, draw(), draw())}
	if g.OneIn(3) {
		slices.Reverse(bounds)
	}
	return bounds
}

func zscores(g *Gen) []string {
	return zbounds(g, "-inf", "+inf", func() string {
		if g.OneIn(40) {
			return g.Pick("(", "((1", "[1", " 1", "1e400", "-1e400", "1e-400", "-0")
		}
		return g.Pick("", "(") + g.Float()
	})
}

func zmembers(g *Gen) []string {
	return zbounds(g, "-", "+", func() string {
		if g.OneIn(20) {
			return g.Pick("", "a", "+a", "--", "-", "+")
		}
		return g.Pick("[", "(") + g.Member()
	})
}

// zquery returns a key and a range, as ZRANGE takes them.
func zquery(g *Gen) []string {
	var args []string
	switch g.IntN(3) {
	case 0:
		args = slices.Concat([]string{g.Key()}, zscores(g), zlimit(g), []string{g.Keyword("BYSCORE")})
	case 1:
		args = slices.Concat([]string{zlexKey}, zmembers(g), []string{g.Keyword("BYLEX")}, zlimit(g))
	default:
		if args = []string{g.Key(), g.Int(8), g.Int(8)}; g.OneIn(8) {
			args = append(args, zlimit(g)...)
		}
	}
	return slices.Concat(args, g.Maybe(g.Keyword("REV")), zstray(g))
}

func zrandmember(g *Gen) Command {
	key, count := g.Key(), g.Pick(g.Count(20), g.Between(-20, -1))
	if g.OneIn(30) {
		count = "-9223372036854775808"
	}
	repeats, all := strings.HasPrefix(count, "-"), []string{"ZRANGE", key, "0", "-1"}
	switch g.IntN(3) {
	case 0:
		return cmd("ZRANDMEMBER", key).picked(1, false, all...)
	case 1:
		return cmd("ZRANDMEMBER", key, count).picked(1, repeats, all...)
	}
	return cmd("ZRANDMEMBER", key, count, g.Keyword("WITHSCORES")).picked(2, repeats, append(all, "WITHSCORES")...)
}

// zcounted puts the number of keys before them, which is rarely wrong.
func zcounted(g *Gen, keys []string) []string {
	count := strconv.Itoa(len(keys))
	if g.OneIn(20) {
		count = g.Pick("0", "-1", "1", "99", "x")
	}
	return append([]string{count}, keys...)
}

func zmultiPop(g *Gen) []string {
	return slices.Concat(zcounted(g, g.Keys()), []string{g.Keyword("MIN", "MAX")}, g.Maybe(g.Keyword("COUNT"), g.Count(4)), zstray(g))
}

// zinputs returns counted keys, of which some hold plain sets if that family is in the history.
func zinputs(g *Gen) []string {
	return zcounted(g, g.Several(3, func() string { return g.KeyOf(g.Pick("zset", "zset", "zset", "zset", "set")) }))
}

func zweighted(g *Gen) []string {
	args := zinputs(g)
	if keys := len(args) - 1; g.OneIn(2) {
		args = append(args, g.Keyword("WEIGHTS"))
		for range keys {
			args = append(args, g.Float())
		}
	}
	return slices.Concat(args, g.Maybe(g.Keyword("AGGREGATE"), g.Keyword("SUM", "MIN", "MAX")), zstray(g))
}
