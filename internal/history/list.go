package history

import (
	"errors"
	"strconv"
)

func init() {
	register("list",
		generator{24, func(g *Gen) Command { return cmd(g.Pick("LPUSH", "RPUSH"), g.Key()).with(g.Members()...) }},
		generator{6, func(g *Gen) Command {
			return cmd(g.Pick("LPUSH", "RPUSH", "LPUSHX", "RPUSHX"), g.Key()).with(g.Several(3, g.Value)...)
		}},
		generator{5, func(g *Gen) Command { return cmd(g.Pick("LPOP", "RPOP"), g.Key()) }},
		generator{4, func(g *Gen) Command {
			pop := cmd(g.Pick("LPOP", "RPOP"), g.Key(), g.Count(1<<g.IntN(6)))
			if g.OneIn(30) {
				return pop.with("1")
			}
			return pop
		}},
		generator{3, func(g *Gen) Command { return cmd("LMPOP").with(listMultiPop(g)...) }},
		generator{4, func(g *Gen) Command { return cmd("LMOVE", g.Key(), g.Key(), listEnd(g), listEnd(g)) }},
		generator{2, func(g *Gen) Command { return cmd("RPOPLPUSH", g.Key(), g.Key()) }},
		generator{2, func(g *Gen) Command { return cmd("LLEN", g.Key()) }},
		generator{4, func(g *Gen) Command { return cmd("LINDEX", g.Key(), listIndex(g)) }},
		generator{5, func(g *Gen) Command { return cmd("LRANGE", g.Key(), listIndex(g), listIndex(g)) }},
		generator{5, func(g *Gen) Command { return cmd("LPOS", g.Key(), g.Member()).with(listPosOptions(g)...) }},
		generator{5, func(g *Gen) Command { return cmd("LSET", g.Key(), listSetIndex(g), g.Value()) }},
		generator{6, func(g *Gen) Command {
			return cmd("LINSERT", g.Key(), g.Keyword("BEFORE", "AFTER"), g.Member(), g.Value())
		}},
		generator{5, func(g *Gen) Command { return cmd("LREM", g.Key(), g.Int(3), g.Member()) }},
		generator{1, func(g *Gen) Command { return cmd("LTRIM", g.Key(), listIndex(g), listIndex(g)) }},
		generator{2, func(g *Gen) Command { return cmd("LTRIM", g.Key(), g.Between(0, 2), g.Between(-3, -1)) }},
		generator{1, listBlocking},
	)
}

func listEnd(g *Gen) string { return g.Keyword("LEFT", "RIGHT") }

func listIndex(g *Gen) string { return g.Int(2 << g.IntN(8)) }

// listSetIndex stays within 32 bits, as Redis 8.8's LSET ignores an index's higher ones.
func listSetIndex(g *Gen) string {
	index := listIndex(g)
	if _, err := strconv.ParseInt(index, 10, 32); errors.Is(err, strconv.ErrRange) {
		return "2147483647"
	}
	return index
}

func listMultiPop(g *Gen) []string {
	keys := g.Keys()
	count := strconv.Itoa(len(keys))
	if g.OneIn(15) {
		count = g.Count(4)
	}
	return cmd(count).with(keys...).with(listEnd(g)).with(g.Maybe(g.Keyword("COUNT"), g.Count(6))...).Args
}

func listPosOptions(g *Gen) (args []string) {
	for range g.IntN(4) {
		switch g.IntN(3) {
		case 0:
			args = append(args, g.Keyword("RANK"), g.Int(3))
		case 1:
			args = append(args, g.Keyword("COUNT"), g.Count(3))
		default:
			args = append(args, g.Keyword("MAXLEN"), g.Count(20))
		}
	}
	if g.OneIn(30) {
		args = append(args, "RANK")
	}
	return args
}

func listBlocking(g *Gen) Command {
	switch g.IntN(4) {
	case 0:
		return cmd(g.Pick("BLPOP", "BRPOP")).with(g.Keys()...).with(g.Timeout())
	case 1:
		return cmd("BLMPOP", g.Timeout()).with(listMultiPop(g)...)
	case 2:
		return cmd("BLMOVE", g.Key(), g.Key(), listEnd(g), listEnd(g), g.Timeout())
	}
	return cmd("BRPOPLPUSH", g.Key(), g.Key(), g.Timeout())
}
