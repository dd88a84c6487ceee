package history

import (
	"strconv"
	"strings"
	"time"
)

func init() {
	register("stream",
		generator{30, streamAdd},
		generator{3, func(g *Gen) Command { return cmd("XTRIM", g.Key()).with(g.streamTrim()...).with(g.stray()...) }},
		generator{5, func(g *Gen) Command { return cmd("XDEL", g.Key()).with(g.Several(6, g.streamID)...) }},
		generator{1, streamSetID},
		generator{1, func(g *Gen) Command { return cmd("XLEN", g.Key()) }},
		generator{3, func(g *Gen) Command { return streamRange(g, "XRANGE", g.streamBound("-"), g.streamBound("+")) }},
		generator{3, func(g *Gen) Command { return streamRange(g, "XREVRANGE", g.streamBound("+"), g.streamBound("-")) }},
		generator{3, func(g *Gen) Command { return cmd("XREAD").with(g.streamReading("$", "+", "0")...) }},
		generator{14, func(g *Gen) Command {
			c := cmd("XREADGROUP", g.Keyword("GROUP"), g.streamGroup(), g.streamConsumer())
			if g.OneIn(6) {
				c = c.with("NOACK")
			}
			return c.with(g.streamReading(">", ">", ">", ">", "0")...)
		}},
		generator{5, func(g *Gen) Command { return cmd("XACK", g.Key(), g.streamGroup()).with(g.Several(8, g.streamID)...) }},
		generator{5, streamClaim},
		generator{3, func(g *Gen) Command {
			c := cmd("XAUTOCLAIM", g.Key(), g.streamGroup(), g.streamConsumer(), g.streamMinIdle(), g.streamBound("-"))
			return c.with(g.Maybe(g.Keyword("COUNT"), g.Between(0, 5))...).with(g.Maybe(g.Keyword("JUSTID"))...)
		}},
		generator{4, streamPending},
		generator{9, streamGroup},
		generator{7, streamInfo},
	)
}

// streamEpoch is far ahead of any clock, so that a generated ID does not end a stream's explicit ones.
const streamEpoch = 9_000_000_000_000

// streamMs returns the milliseconds of an ID from so many steps ago. They rise through a history.
func (g *Gen) streamMs(ago int) string {
	return strconv.FormatInt(streamEpoch+int64(g.streamSteps-ago)/8, 10)
}

// streamID returns an ID that is often that of a recent entry, and rarely invalid.
func (g *Gen) streamID() string {
	if g.OneIn(60) {
		return g.Pick("", "x", "-", "+", "1-", "-1", "1-x", "1-2-3", "+1- 2", "0", "0-1", "18446744073709551616", "1-*")
	}
	return g.streamMs(g.IntN(60)) + g.Pick("", "-0", "-0", "-1", "-2")
}

func (g *Gen) streamBound(edge string) string {
	switch {
	case g.OneIn(2):
		return edge
	case g.OneIn(20):
		return g.Pick("(", "(-", "(+", "(0-0", "(18446744073709551615-18446744073709551615", "-", "+")
	}
	return g.Pick("", "(") + g.streamID()
}

func (g *Gen) streamGroup() string    { return g.Pick("g", "g", "g", "g", "h", "") }
func (g *Gen) streamConsumer() string { return g.Pick("ann", "bob", "cy", "") }

// streamMinIdle is over at once, or only after a claim has dated a delivery back, so it does not depend on the clock.
func (g *Gen) streamMinIdle() string {
	if g.OneIn(20) {
		return g.Pick("x", "-1", "9223372036854775807")
	}
	return g.Pick("0", "0", "1000000000")
}

// streamTrim is approximate only in a history of streams alone. Where that cuts depends on the nodes, which a save does not keep.
func (g *Gen) streamTrim() []string {
	args := []string{g.Keyword("MAXLEN")}
	if len(g.options.Families) == 1 && g.OneIn(2) {
		args = append(args, "~")
	} else {
		args = append(args, g.Maybe("=")...)
	}
	if g.OneIn(3) {
		args[0], args = "MINID", append(args, g.streamID())
	} else {
		args = append(args, g.Count(25))
	}
	if args[1] == "~" && g.OneIn(2) || g.OneIn(20) {
		args = append(args, g.Keyword("LIMIT", "LIMIT", "LIMIT", "MAXLEN"), g.Count(8))
	}
	return args
}

func streamAdd(g *Gen) Command {
	g.streamSteps++
	c := cmd("XADD", g.Key())
	if g.OneIn(10) {
		c = c.with(g.Keyword("NOMKSTREAM"))
	}
	if g.OneIn(8) {
		c = c.with(g.streamTrim()...)
	}
	switch {
	case g.OneIn(12):
		c = c.with(g.streamID())
	case g.OneIn(800):
		c = c.with(g.Pick("18446744073709551615-18446744073709551615", "18446744073709551615-*"))
	case g.OneIn(6) && g.options.ShortTTLs:
		c = c.with("*")
	default:
		c = c.with(g.streamMs(0) + "-*")
	}
	// Entries are tiny or fill a node, so that nodes end at the same places in any encoding.
	c = c.with("a", g.Pick("", "1", "-70000", "text", "\x00\r\n"))
	switch {
	case g.OneIn(4):
		c = c.with(g.Pick("a", "b", "", "7"), g.Between(-3, 300))
	case g.OneIn(40):
		c = c.with("long", strings.Repeat("x", 5000))
	}
	return c.with(g.stray()...)
}

func streamSetID(g *Gen) Command {
	c := cmd("XSETID", g.Key(), g.Pick(g.streamID(), g.streamMs(0)+"-9"))
	return c.with(g.Maybe(g.Keyword("ENTRIESADDED"), g.Between(-1, 60))...).with(g.Maybe(g.Keyword("MAXDELETEDID"), g.streamID())...)
}

func streamRange(g *Gen, name, from, to string) Command {
	return cmd(name, g.Key(), from, to).with(g.Maybe(g.Keyword("COUNT"), g.Count(8))...).with(g.stray()...)
}

// streamReading returns the options, the keys and the IDs of a read, which are mostly among the usual ones.
func (g *Gen) streamReading(usual ...string) []string {
	args := g.Maybe(g.Keyword("COUNT"), g.Count(4))
	if g.OneIn(12) {
		args = append(args, "BLOCK", g.Pick("1", "1", "1", "-1", "x", "9223372036854775807"))
	}
	keys := []string{g.Key()}
	if g.OneIn(4) {
		keys = g.Keys()
	}
	args = append(append(args, "STREAMS"), keys...)
	for range keys {
		switch {
		case g.OneIn(6):
			args = append(args, g.streamID())
		case g.OneIn(40):
			args = append(args, g.Pick("$", ">", "18446744073709551615-18446744073709551615"))
		default:
			args = append(args, g.Pick(usual...))
		}
	}
	return args
}

func streamClaim(g *Gen) Command {
	c := cmd("XCLAIM", g.Key(), g.streamGroup(), g.streamConsumer(), g.streamMinIdle()).with(g.Several(8, g.streamID)...)
	for range g.IntN(4) {
		c = c.with([][]string{
			{g.Keyword("FORCE")},
			{"FORCE"},
			{"JUSTID"},
			{"IDLE", g.Pick("5000000000", "5000000000", "-5", "x", "9000000000000000")},
			{"TIME", g.Pick("1000000000000", "0", "-5", "x", "9223372036854775807")},
			{"RETRYCOUNT", g.Pick("0", "7", "-1", "x")},
			{"LASTID", g.streamID()},
		}[g.IntN(7)]...)
	}
	return c.with(g.stray()...)
}

func streamPending(g *Gen) Command {
	c := cmd("XPENDING", g.Key(), g.streamGroup())
	if g.OneIn(4) {
		return c.with(g.stray()...)
	}
	c = c.with(g.Maybe(g.Keyword("IDLE"), g.streamMinIdle())...).with(g.streamBound("-"), g.streamBound("+"), g.Count(20))
	return c.with(g.Maybe(g.streamConsumer())...).with(g.stray()...).timed(time.Millisecond)
}

func streamGroup(g *Gen) Command {
	switch verb := g.Pick("CREATE", "CREATE", "CREATE", "CREATE", "SETID", "SETID", "CREATECONSUMER", "DELCONSUMER", "DESTROY"); verb {
	case "CREATE", "SETID":
		c := cmd("XGROUP", verb, g.Key(), g.streamGroup(), g.Pick("0", "0", "$", g.streamID()))
		if verb == "CREATE" {
			c = c.with(g.Maybe(g.Keyword("MKSTREAM"))...)
		}
		if g.OneIn(4) {
			c = c.with(g.Keyword("ENTRIESREAD"), g.Between(-2, 20))
		}
		return c.with(g.stray()...)
	case "DESTROY":
		return cmd("XGROUP", verb, g.Key(), g.Pick("g", "h", "h", ""))
	default:
		return cmd("XGROUP", verb, g.Key(), g.streamGroup(), g.streamConsumer())
	}
}

func streamInfo(g *Gen) Command {
	c := cmd("XINFO", "GROUPS", g.Key())
	switch g.IntN(5) {
	case 0:
		c = cmd("XINFO", "CONSUMERS", g.Key(), g.streamGroup()).timed(time.Millisecond)
	case 1:
		c = cmd("XINFO", "STREAM", g.Key())
	case 2:
		c = cmd("XINFO", "STREAM", g.Key(), g.Keyword("FULL")).with(g.Maybe(g.Keyword("COUNT"), g.Count(5))...).timed(time.Millisecond)
	}
	return c.with(g.stray()...)
}
