package history

import (
	"slices"
	"strconv"
	"time"
)

// fieldTTLs is the family that [Options.FieldTTLs] lets in. It works on the keys of the family "hash".
const fieldTTLs = "fieldttl"

func init() {
	register(fieldTTLs,
		// These give the family hashes to work on, and to move about, when it runs alone.
		generator{12, func(g *Gen) Command { return g.from("hash") }},
		generator{2, func(g *Gen) Command {
			return cmd(g.Pick("RENAME", "COPY"), g.KeyOf("hash"), g.KeyOf("hash"))
		}},
		generator{8, fieldSet},
		generator{10, fieldExpire},
		generator{4, func(g *Gen) Command {
			return cmd("HGETEX", g.KeyOf("hash")).with(g.shuffled(g.fields(1), g.fieldExpiry("PERSIST"))...)
		}},
		generator{4, func(g *Gen) Command { return cmd(g.Pick("HPERSIST", "HGETDEL"), g.KeyOf("hash")).with(g.fields(1)...) }},
		generator{4, func(g *Gen) Command {
			prefix, unit := g.fieldUnit()
			return cmd(prefix+g.Pick("TTL", "EXPIRETIME"), g.KeyOf("hash")).with(g.fields(1)...).timed(unit)
		}},
	)
}

func (g *Gen) fieldUnit() (prefix string, unit time.Duration) {
	if g.OneIn(2) {
		return "HP", time.Millisecond
	}
	return "H", time.Second
}

func fieldSet(g *Gen) Command {
	var condition []string
	for g.OneIn(5) {
		condition = append(condition, g.Keyword("FNX", "FXX"))
	}
	return cmd("HSETEX", g.KeyOf("hash")).with(g.shuffled(g.fields(2), condition, g.fieldExpiry("KEEPTTL"))...)
}

func fieldExpire(g *Gen) Command {
	prefix, unit := g.fieldUnit()
	c := cmd(prefix+"EXPIRE", g.KeyOf("hash"), g.TTL(unit))
	if g.OneIn(2) {
		c = cmd(prefix+"EXPIREAT", g.KeyOf("hash"), g.fieldDeadline(unit))
	}
	var conditions []string
	for g.OneIn(3) {
		conditions = append(conditions, g.Keyword("NX", "XX", "GT", "LT"))
	}
	return c.with(g.shuffled(g.fields(1), conditions)...)
}

// fieldDeadline is [Gen.Deadline], or now and then one at the end of a field's range.
func (g *Gen) fieldDeadline(unit time.Duration) string {
	if g.OneIn(30) {
		return strconv.FormatInt((1<<46-1)/unit.Milliseconds()+g.Int64N(2), 10)
	}
	return g.Deadline(unit)
}

// fieldExpiry returns mostly one option that sets an expiry, of which bare is the one with no time.
func (g *Gen) fieldExpiry(bare string) (args []string) {
	for n := [...]int{0, 0, 1, 1, 1, 1, 1, 1, 1, 2}[g.IntN(10)]; n > 0; n-- {
		args = append(args, [...][]string{
			{g.Keyword("EX"), g.TTL(time.Second)},
			{g.Keyword("PX"), g.TTL(time.Millisecond)},
			{g.Keyword("EXAT"), g.fieldDeadline(time.Second)},
			{g.Keyword("PXAT"), g.fieldDeadline(time.Millisecond)},
			{g.Keyword(bare)},
		}[g.IntN(5)]...)
	}
	return args
}

// fields returns "FIELDS count field...", with values if width is 2. It is rarely miscounted or cut short.
func (g *Gen) fields(width int) []string {
	names := g.Members()
	args := []string{g.Keyword("FIELDS"), strconv.Itoa(len(names))}
	for _, name := range names {
		args = append(args, []string{name, g.Value()}[:width]...)
	}
	switch {
	case g.OneIn(30):
		args[1] = g.Count(4)
	case g.OneIn(40):
		args = args[:g.IntN(len(args))]
	case g.OneIn(60):
		args = append(args, "FIELDS", "1", "a", "b")
	}
	return args
}

// shuffled joins groups of arguments in any order.
func (g *Gen) shuffled(groups ...[]string) []string {
	g.Shuffle(len(groups), func(i, j int) { groups[i], groups[j] = groups[j], groups[i] })
	return slices.Concat(groups...)
}
