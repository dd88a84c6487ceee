package history

import "strconv"

func init() {
	register("set",
		generator{18, func(g *Gen) Command { return cmd("SADD", g.Key()).with(g.Members()...) }},
		generator{7, func(g *Gen) Command { return cmd("SREM", g.Key()).with(g.Members()...) }},
		generator{5, func(g *Gen) Command { return cmd("SMOVE", g.Key(), g.Key(), g.Member()) }},
		generator{4, func(g *Gen) Command {
			key := g.Key()
			return cmd("SPOP", key).with(g.Maybe(g.Count(6))...).with(g.stray()...).popped("SMEMBERS", key)
		}},
		generator{2, func(g *Gen) Command { return cmd("SCARD", g.Key()).with(g.stray()...) }},
		generator{3, func(g *Gen) Command { return cmd("SISMEMBER", g.Key(), g.Member()) }},
		generator{2, func(g *Gen) Command { return cmd("SMISMEMBER", g.Key()).with(g.Members()...) }},
		generator{3, func(g *Gen) Command { return cmd("SMEMBERS", g.Key()).unordered(1) }},
		generator{3, func(g *Gen) Command {
			key := g.Key()
			count, repeats := g.pickCount()
			return cmd("SRANDMEMBER", key).with(count...).with(g.stray()...).picked(1, repeats, "SMEMBERS", key)
		}},
		generator{3, func(g *Gen) Command {
			c := cmd("SSCAN", g.Key(), "0").with(g.ScanOptions()...)
			if g.OneIn(20) {
				c = c.with(g.Keyword("NOVALUES"))
			}
			return c.scanned(2, 1)
		}},
		generator{7, func(g *Gen) Command {
			return cmd(g.Pick("SINTER", "SUNION", "SDIFF")).with(g.Several(5, g.Key)...).unordered(1)
		}},
		generator{4, func(g *Gen) Command {
			return cmd(g.Pick("SINTERSTORE", "SUNIONSTORE", "SDIFFSTORE"), g.Key()).with(g.Keys()...)
		}},
		generator{3, setInterCard},
	)
}

func setInterCard(g *Gen) Command {
	keys := g.Keys()
	count := strconv.Itoa(len(keys))
	if g.OneIn(10) {
		count = g.Int(4)
	}
	return cmd("SINTERCARD", count).with(keys...).with(g.Maybe(g.Keyword("LIMIT"), g.Count(4))...).with(g.stray()...)
}
