package history

import "time"

func init() {
	key := func(g *Gen) string { return g.KeyOf("hll") }
	keys := func(g *Gen) []string { return g.Several(3, func() string { return key(g) }) }
	register("hyperloglog",
		generator{14, func(g *Gen) Command { return cmd("PFADD", key(g)).with(pfElements(g)...) }},
		generator{6, func(g *Gen) Command { return cmd("PFCOUNT", key(g)) }},
		generator{2, func(g *Gen) Command { return cmd("PFCOUNT").with(keys(g)...) }},
		generator{3, func(g *Gen) Command { return cmd("PFMERGE").with(keys(g)...) }},
		generator{1, func(g *Gen) Command { return cmd("PFDEBUG", g.Pick("TODENSE", "ENCODING"), key(g)) }},
		generator{5, func(g *Gen) Command { return cmd("GET", key(g)) }},
		generator{3, func(g *Gen) Command { return cmd("DEL", key(g)) }},
		generator{1, func(g *Gen) Command {
			return cmd("COPY", "hll:"+g.Between(0, 3), "hll:"+g.Between(0, 3), "REPLACE")
		}},
		generator{1, func(g *Gen) Command { return cmd("PEXPIRE", key(g), g.TTL(time.Millisecond)) }},
		// The header may be anything. A damaged body is left out, as Redis then fails half way through a write.
		generator{1, func(g *Gen) Command { return cmd("SETRANGE", key(g), g.Pick("0", "5", "8", "9"), g.Pick("H", "\x01")) }},
	)
}

func pfElements(g *Gen) []string {
	switch {
	case g.OneIn(20):
		return nil
	case g.OneIn(3):
		return g.Members()
	case g.OneIn(30):
		return g.Several(1500, func() string { return g.Between(0, 1e6) })
	}
	return g.Several(8, func() string { return g.Between(0, 1e6) })
}
