package history

import "time"

func init() {
	register("string",
		generator{8, func(g *Gen) Command { return cmd("SET", g.Key(), g.Value()) }},
		generator{12, func(g *Gen) Command {
			return cmd("SET", g.Key(), g.Value()).with(stringOptions(g, "NX", "XX", "GET", "KEEPTTL")...)
		}},
		generator{3, func(g *Gen) Command { return cmd(g.Pick("SETNX", "GETSET"), g.Key(), g.Value()) }},
		generator{1, func(g *Gen) Command { return cmd("SETEX", g.Key(), g.TTL(time.Second), g.Value()) }},
		generator{1, func(g *Gen) Command { return cmd("PSETEX", g.Key(), g.TTL(time.Millisecond), g.Value()) }},
		generator{8, func(g *Gen) Command { return cmd(g.Pick("GET", "GET", "STRLEN", "GETDEL"), g.Key()) }},
		generator{4, func(g *Gen) Command { return cmd("GETEX", g.Key()).with(g.Maybe(stringOptions(g, "PERSIST")...)...) }},
		generator{2, func(g *Gen) Command { return cmd("MGET").with(g.Keys()...) }},
		generator{4, stringMSet},
		generator{4, func(g *Gen) Command { return cmd(g.Pick("INCR", "DECR"), g.Key()) }},
		generator{4, func(g *Gen) Command { return cmd(g.Pick("INCRBY", "DECRBY"), g.Key(), g.Pick(g.Int(100), g.EdgeInt())) }},
		generator{3, func(g *Gen) Command { return cmd("INCRBYFLOAT", g.Key(), g.Float()) }},
		generator{6, func(g *Gen) Command { return cmd("APPEND", g.Key(), g.Value()) }},
		generator{4, func(g *Gen) Command { return cmd(g.Pick("GETRANGE", "SUBSTR"), g.Key(), g.Int(12), g.Int(12)) }},
		generator{5, stringSetRange},
		generator{4, stringLCS},
	)
}

// stringOptions returns options of SET or GETEX, which may repeat or contradict each other.
func stringOptions(g *Gen, flags ...string) (args []string) {
	for range 1 + g.IntN(2) + g.IntN(4)/3 {
		switch g.IntN(6 + len(flags)) {
		case 0:
			args = append(args, g.Keyword("EX"), g.TTL(time.Second))
		case 1:
			args = append(args, g.Keyword("PX"), g.TTL(time.Millisecond))
		case 2:
			args = append(args, g.Keyword("EXAT"), g.Pick(g.Deadline(time.Second), g.Deadline(time.Second), "1"))
		case 3:
			args = append(args, g.Keyword("PXAT"), g.Deadline(time.Millisecond))
		default:
			args = append(args, g.Keyword(flags...))
		}
	}
	if g.OneIn(30) {
		args = append(args, g.Pick("EX", "PERSIST", "KEEPTTL", "NX"))
	}
	return args
}

func stringMSet(g *Gen) Command {
	c := cmd(g.Pick("MSET", "MSETNX"))
	for _, key := range g.Keys() {
		c = c.with(key, g.Value())
	}
	if g.OneIn(20) {
		c = c.with(g.Key())
	}
	return c
}

// stringSetRange has no offset that is both allowed and huge.
func stringSetRange(g *Gen) Command {
	offset := g.Between(0, 20)
	if g.OneIn(6) {
		offset = g.Pick(g.NotInt(), "-1", "255", "10000", "536870912", "9223372036854775807")
	}
	return cmd("SETRANGE", g.Key(), offset, g.Value())
}

func stringLCS(g *Gen) Command {
	return cmd("LCS", g.Key(), g.Key()).with(g.Maybe(g.Keyword("IDX", "IDX", "LEN"))...).
		with(g.Maybe(g.Keyword("MINMATCHLEN"), g.Int(3))...).with(g.Maybe(g.Keyword("WITHMATCHLEN", "WITHMATCHLEN", "IDX"))...)
}
