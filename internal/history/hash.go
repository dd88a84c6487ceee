package history

import "strings"

func init() {
	register("hash",
		generator{14, func(g *Gen) Command {
			c := cmd(g.Pick("HSET", "HSET", "HMSET"), g.Key())
			c = c.with(g.Pairs(func(field string) (string, string) { return field, g.Value() })...)
			return c.with(g.stray()...)
		}},
		generator{4, func(g *Gen) Command { return cmd(g.Pick("HSET", "HSETNX"), g.Key(), g.Member(), g.Value()) }},
		generator{10, func(g *Gen) Command { return cmd("HDEL", g.Key()).with(g.Members()...) }},
		generator{5, func(g *Gen) Command { return cmd("HINCRBY", g.Key(), g.Member(), g.Int(100)) }},
		generator{5, func(g *Gen) Command { return cmd("HINCRBYFLOAT", g.Key(), g.Member(), g.Float()) }},
		generator{8, func(g *Gen) Command { return cmd(g.Pick("HGET", "HEXISTS", "HSTRLEN"), g.Key(), g.Member()) }},
		generator{3, func(g *Gen) Command { return cmd("HMGET", g.Key()).with(g.Members()...) }},
		generator{2, func(g *Gen) Command { return cmd("HLEN", g.Key()).with(g.stray()...) }},
		generator{2, func(g *Gen) Command { return cmd(g.Pick("HKEYS", "HVALS"), g.Key()).unordered(1) }},
		generator{3, func(g *Gen) Command { return cmd("HGETALL", g.Key()).unordered(2) }},
		generator{4, hashRandField},
		generator{3, func(g *Gen) Command {
			c := cmd("HSCAN", g.Key(), "0").with(g.ScanOptions()...)
			if g.OneIn(4) {
				return c.with("NOVALUES").scanned(2, 1)
			}
			return c.with(g.stray()...).scanned(2, 2)
		}},
	)
}

func hashRandField(g *Gen) Command {
	key := g.Key()
	count, repeats := g.pickCount()
	c := cmd("HRANDFIELD", key).with(count...)
	if len(count) > 0 && g.OneIn(2) {
		return c.with(g.Keyword("WITHVALUES")).with(g.stray()...).picked(2, repeats, "HGETALL", key)
	}
	return c.picked(1, repeats, "HKEYS", key)
}

// pickCount returns the optional count of a random pick, and whether it lets elements repeat.
func (g *Gen) pickCount() (args []string, repeats bool) {
	switch {
	case g.OneIn(4):
		return nil, false
	case g.OneIn(30):
		return []string{"-9223372036854775808"}, true
	}
	count := g.Pick(g.Count(40), g.Between(-20, 4))
	return []string{count}, strings.HasPrefix(count, "-")
}

// stray returns nothing or, rarely, one argument too many.
func (g *Gen) stray() []string {
	if g.OneIn(40) {
		return []string{g.Pick("stray", "COUNT", "LIMIT")}
	}
	return nil
}
