package history

// SORT keeps to keys of its own. Their elements are mostly numbers, and have no
// zero byte, at which Redis's ALPHA stops comparing.
func init() {
	register("sort",
		generator{6, func(g *Gen) Command { return cmd("RPUSH", sortKey(g, "list")).with(sortElements(g)...) }},
		generator{3, func(g *Gen) Command { return cmd("SADD", sortKey(g, "set")).with(sortElements(g)...) }},
		generator{4, func(g *Gen) Command { return cmd("ZADD", sortKey(g, "zset"), g.Between(0, 5), sortElement(g)) }},
		generator{4, func(g *Gen) Command { return cmd("SET", "weight:"+sortElement(g), sortElement(g)) }},
		generator{4, func(g *Gen) Command { return cmd("HSET", "record:"+sortElement(g), g.Pick("f", "g"), sortElement(g)) }},
		generator{2, func(g *Gen) Command { return cmd("DEL", sortAnyKey(g), "weight:"+sortElement(g)) }},
		generator{20, sortExactly},
		// Redis leaves open the order of a set, and that of equal weights under ALPHA.
		generator{2, func(g *Gen) Command { return cmd("SORT", sortKey(g, "set"), "BY", "nosort").unordered(1) }},
		generator{2, func(g *Gen) Command { return cmd("SORT", sortAnyKey(g), "BY", sortPattern(g), "ALPHA").unordered(1) }},
		generator{2, func(g *Gen) Command {
			pattern := g.Pick("weight:*", "record:*->f")
			return cmd("SORT", sortAnyKey(g), "BY", pattern, "GET", pattern, "ALPHA", g.Pick("ASC", "DESC"))
		}},
	)
}

func sortKey(g *Gen, kind string) string { return "sorted-" + kind + ":" + g.Between(0, 1) }

func sortAnyKey(g *Gen) string {
	if g.OneIn(30) {
		return "weight:1"
	}
	return sortKey(g, g.Pick("list", "set", "zset"))
}

func sortElement(g *Gen) string {
	switch {
	case g.OneIn(150):
		return g.Pick("", "x", " 1", "1 ", "nan", "1e999")
	case g.OneIn(8):
		return g.Pick("-0", "01", "+1", "1.0", "1e1", "-.5", "inf", "-inf", "0x10", "9007199254740992", "9007199254740993")
	}
	return g.Between(-3, 14)
}

func sortElements(g *Gen) []string { return g.Several(8, func() string { return sortElement(g) }) }

func sortPattern(g *Gen) string {
	return g.Pick("weight:*", "weight:*", "record:*->f", "record:*->g", "record:*", "record:*->", "weight:*->f", "weight:**", "weight:1*")
}

// sortExactly makes a SORT that has one right answer.
func sortExactly(g *Gen) Command {
	name, key, stores := "SORT", sortAnyKey(g), g.OneIn(4)
	if g.OneIn(5) {
		name = "SORT_RO"
	}
	var clauses [][]string
	switch g.IntN(4) {
	case 0:
		clauses = append(clauses, []string{g.Keyword("BY"), sortPattern(g)})
	case 1:
		if !stores {
			key = sortKey(g, g.Pick("list", "zset"))
		}
		clauses = append(clauses, []string{"BY", g.Pick("nosort", "", "#")}, g.Maybe("BY", sortPattern(g)), g.Maybe("ALPHA"))
	case 2:
		clauses = append(clauses, []string{g.Keyword("ALPHA")})
	}
	clauses = append(clauses, g.Maybe(g.Keyword("ASC", "DESC")), g.Maybe(g.Keyword("LIMIT"), g.Int(4), g.Int(8)))
	if stores {
		clauses = append(clauses, []string{g.Keyword("STORE"), "sorted-result"})
	}
	for g.OneIn(3) {
		clauses = append(clauses, []string{g.Keyword("GET"), g.Pick("#", "weight:1", sortPattern(g), sortPattern(g))})
	}
	g.Shuffle(len(clauses), func(i, j int) { clauses[i], clauses[j] = clauses[j], clauses[i] })
	sort := cmd(name, key)
	for _, clause := range clauses {
		sort = sort.with(clause...)
	}
	if g.OneIn(40) {
		return sort.with(g.Pick("BY", "GET", "LIMIT", "STORE"))
	}
	return sort
}
