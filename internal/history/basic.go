package history

// basic is the family that every history has a little of. Its DEL frees keys that another type has taken.
const basic = "basic"

func init() {
	register(basic,
		generator{12, func(g *Gen) Command { return cmd(g.Keyword("DEL")).with(g.Keys()...) }},
		generator{3, func(g *Gen) Command { return cmd("GET", g.Key()) }},
		generator{2, func(g *Gen) Command { return cmd("SELECT", g.Database()) }},
		generator{1, func(g *Gen) Command {
			return cmd("FUNCTION", g.Keyword("FLUSH", "LIST")).with(g.Maybe(g.Keyword("ASYNC", "WITHCODE"))...)
		}},
		generator{1, func(g *Gen) Command {
			return cmd(g.Keyword("PING", "ECHO")).with(g.Maybe(g.Several(2, g.Value)...)...)
		}},
	)
}
