package history

import (
	"strconv"
	"strings"
)

// Bitmaps share their keys with strings, so each family edits what the other has set, read or appended to.
func init() {
	key := func(g *Gen) string { return g.KeyOf("string") }
	register("bitmap",
		generator{10, func(g *Gen) Command { return cmd("SETBIT", key(g), bitOffset(g), bitValue(g)) }},
		generator{3, func(g *Gen) Command { return cmd("GETBIT", key(g), bitOffset(g)) }},
		generator{6, func(g *Gen) Command { return cmd("BITCOUNT", key(g)).with(bitSpan(g)...) }},
		generator{8, func(g *Gen) Command { return cmd("BITPOS", key(g), bitValue(g)).with(bitSpan(g)...) }},
		generator{6, func(g *Gen) Command {
			return cmd("BITOP", g.Keyword("AND", "OR", "XOR", "NOT", "DIFF", "DIFF1", "ANDOR", "ONE"), key(g)).
				with(g.Several(3, func() string { return key(g) })...)
		}},
		generator{12, func(g *Gen) Command { return bitField(g, cmd("BITFIELD", key(g)), "GET", "SET", "INCRBY", "INCRBY") }},
		generator{2, func(g *Gen) Command { return bitField(g, cmd("BITFIELD_RO", key(g)), "GET", "GET", "GET", "SET") }},
		generator{3, func(g *Gen) Command {
			return cmd("SET", key(g), g.Pick(g.Value(), strings.Repeat(g.Pick("\x00", "\xff"), g.IntN(70))))
		}},
		generator{3, func(g *Gen) Command { return cmd("GET", key(g)) }},
	)
}

func bitValue(g *Gen) string {
	if g.OneIn(25) {
		return g.Pick("2", "-1", g.NotInt())
	}
	return g.Between(0, 1)
}

// bitOffset has no offset that is both allowed and huge.
func bitOffset(g *Gen) string {
	switch {
	case g.OneIn(25):
		return g.Pick(g.NotInt(), "-1", "4294967296", "9223372036854775807")
	case g.OneIn(20):
		return g.Pick("2047", "2048", "32767", "32768", "80000")
	}
	return g.Between(0, 100)
}

func bitSpan(g *Gen) []string {
	most := [...]int{4, 15, 120}[g.IntN(3)]
	args := []string{g.Int(most), g.Int(most), g.Keyword("BYTE", "BIT", "BIT"), "BIT"}
	if g.OneIn(30) {
		return args
	}
	return args[:min(g.IntN(6), 3)]
}

func bitField(g *Gen, c Command, steps ...string) Command {
	for range g.IntN(4) {
		if g.OneIn(2) {
			c = c.with(g.Keyword("OVERFLOW"), g.Keyword("WRAP", "SAT", "FAIL"))
		}
		kind := g.Pick("i", "u") + g.Pick(g.Between(1, 9), g.Between(1, 64), g.Between(62, 64))
		if g.OneIn(40) {
			kind = g.Pick("", "i", "u0", "i65", "I8", "u08", "x8", "i4294967304")
		}
		step := g.Keyword(steps...)
		c = c.with(step, kind, g.Pick(bitOffset(g), bitOffset(g), "#"+g.Between(0, 9), "#"+g.Pick("0", "1", "2", "3", "-1", "4294967296")))
		if strings.EqualFold(step, "GET") != g.OneIn(50) {
			continue
		}
		// Redis's own arithmetic overflows near the lowest integer, and saturates a SET at the wrong end.
		n := g.Pick(g.Int(5), g.Int(300), g.EdgeInt())
		if value, err := strconv.ParseInt(n, 10, 64); err == nil && value <= -1<<62 && !strings.EqualFold(step, "INCRBY") {
			n = "-4611686018427387904"
		}
		c = c.with(n)
	}
	return c
}
