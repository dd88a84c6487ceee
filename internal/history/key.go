package history

import "time"

func init() {
	register("key",
		// These give the family keys to work on when it runs alone.
		generator{20, func(g *Gen) Command { return cmd("SET", g.KeyOf("string"), g.Value()) }},
		generator{6, func(g *Gen) Command { return cmd("APPEND", g.KeyOf("string"), g.Value()) }},

		generator{12, func(g *Gen) Command { return cmd(g.Pick("EXISTS", "EXISTS", "TOUCH", "UNLINK")).with(g.Keys()...) }},
		generator{10, func(g *Gen) Command { return cmd(g.Pick("TYPE", "PERSIST"), g.Key()) }},
		generator{4, func(g *Gen) Command { return cmd("KEYS", g.Pattern()).unordered(1) }},
		generator{6, keyScan},
		generator{2, func(*Gen) Command { return cmd("RANDOMKEY").picked(1, false, "KEYS", "*") }},
		generator{2, func(*Gen) Command { return cmd("DBSIZE") }},
		generator{10, func(g *Gen) Command { return cmd(g.Pick("RENAME", "RENAMENX")).with(keyPair(g)...) }},
		generator{10, keyCopy},
		generator{4, func(g *Gen) Command { return cmd("MOVE", g.Key(), g.Database()) }},
		generator{2, keyWholeDatabase},
		generator{30, keyExpire},
		generator{8, func(g *Gen) Command { return cmd(g.Pick("TTL", "EXPIRETIME"), g.Key()).timed(time.Second) }},
		generator{8, func(g *Gen) Command { return cmd(g.Pick("PTTL", "PEXPIRETIME"), g.Key()).timed(time.Millisecond) }},
		generator{4, func(g *Gen) Command {
			return cmd("OBJECT", g.Keyword("ENCODING", "IDLETIME", "FREQ", "REFCOUNT", "HELP"), g.Key()).shaped()
		}},
		generator{2, func(g *Gen) Command {
			return cmd("MEMORY", "USAGE", g.Key()).with(g.Maybe(g.Keyword("SAMPLES"), g.Count(5))...).shaped()
		}},
	)
}

// keyPair returns two keys that are mostly meant for one type, so that other families keep finding theirs.
func keyPair(g *Gen) []string {
	kind := g.Pick("string", "string", "list", "hash", "set", "zset")
	return []string{g.KeyOf(kind), g.KeyOf(kind)}
}

func keyScan(g *Gen) Command {
	kind := g.Keyword("STRING", "LIST", "HASH", "SET", "ZSET", "")
	return cmd("SCAN", "0").with(g.ScanOptions()...).with(g.Maybe(g.Keyword("TYPE"), kind)...).scanned(1, 1)
}

func keyCopy(g *Gen) Command {
	return cmd("COPY").with(keyPair(g)...).with(g.Maybe(g.Keyword("DB"), g.Database())...).with(g.Maybe(g.Keyword("REPLACE"))...)
}

func keyWholeDatabase(g *Gen) Command {
	if g.OneIn(4) {
		return cmd(g.Pick("FLUSHDB", "FLUSHALL")).with(g.Maybe(g.Keyword("SYNC", "ASYNC"))...)
	}
	return cmd("SWAPDB", g.Database(), g.Database())
}

func keyExpire(g *Gen) Command {
	prefix, unit := "", time.Second
	if g.OneIn(2) {
		prefix, unit = "P", time.Millisecond
	}
	c := cmd(prefix+"EXPIRE", g.Key(), g.TTL(unit))
	if g.OneIn(2) {
		c = cmd(prefix+"EXPIREAT", g.Key(), g.Deadline(unit))
	}
	return c.with(g.Maybe(g.Several(2, func() string { return g.Keyword("NX", "XX", "GT", "LT") })...)...)
}
