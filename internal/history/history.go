// Package history makes seeded random histories of commands, for tests that run
// one history in two ways and compare: beside a real Redis, replayed from the
// journal, or rolled back.
//
// A history works on a few keys, so commands meet each other's values and
// sometimes the wrong type. Its values cross the limits of the compact encodings.
//
// # Writing a family
//
// A family is one file that registers its generators, as basic.go does:
//
//	func init() {
//		register("set",
//			generator{8, func(g *Gen) Command { return cmd("SADD", g.Key()).with(g.Members()...) }},
//			generator{2, func(g *Gen) Command { return cmd("SMEMBERS", g.Key()).unordered(1) }},
//		)
//	}
//
// Weights count within a family: every family gets the same share of a history.
// A generator takes all its choices from the [Gen], and says how its reply is
// compared if that is not exactly. It must not wait for ever, nor ask for a huge reply.
package history

import (
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"
)

// generator makes one kind of command.
type generator struct {
	weight int
	next   func(g *Gen) Command
}

// families holds the generators by family. Only init functions add to it.
var families = map[string][]generator{}

// register adds generators to a family: "string", "key", "list", "hash", "set"
// or "zset". Call it from an init function.
func register(family string, generators ...generator) {
	families[family] = append(families[family], generators...)
}

// Families returns the names of the families, in order.
func Families() []string { return slices.Sorted(maps.Keys(families)) }

// Options selects a history. Equal options give equal histories.
type Options struct {
	Seed     uint64
	Length   int
	Families []string // none means all; a little of the family "basic" is always mixed in

	// Now is the time, in Unix milliseconds, that absolute deadlines are counted from.
	Now int64
	// ShortTTLs lets keys die during the history. It is for a clock that the test moves.
	// Without it, a TTL is either over already or longer than a day.
	ShortTTLs bool
	// FieldTTLs counts the family "fieldttl" among all. Redis 7.0 lacks it, and no file takes it to both Redis and Valkey.
	FieldTTLs bool
}

// New returns a history. The error names a family that does not exist.
func New(o Options) (iter.Seq[Command], error) {
	if len(o.Families) == 0 {
		o.Families = slices.DeleteFunc(Families(), func(name string) bool {
			return name == basic && len(families) > 1 || name == fieldTTLs && !o.FieldTTLs
		})
	}
	for _, name := range o.Families {
		if families[name] == nil {
			return nil, fmt.Errorf("history: no family is named %q: there are %v", name, Families())
		}
	}
	return func(yield func(Command) bool) {
		g := &Gen{Rand: rand.New(rand.NewPCG(o.Seed, 0)), options: o}
		g.profile = g.IntN(profiles)
		for range o.Length {
			if !yield(g.command()) {
				return
			}
		}
	}, nil
}

func (g *Gen) command() Command {
	family := g.Pick(g.options.Families...)
	if g.OneIn(30) {
		family = basic
	}
	return g.from(family)
}

// from returns a command of one family.
func (g *Gen) from(family string) Command {
	g.family = family
	total := 0
	for _, candidate := range families[g.family] {
		total += candidate.weight
	}
	n, rest := g.IntN(total), families[g.family]
	for ; n >= rest[0].weight; rest = rest[1:] {
		n -= rest[0].weight
	}
	return rest[0].next(g)
}

// Comparison is how two correct servers' replies to a command agree.
// Two errors always compare exactly.
type Comparison uint8

// The ways to compare replies.
const (
	// Exact replies are equal.
	Exact Comparison = iota
	// Unordered replies have the same shape, and the same groups in any order.
	Unordered
	// Picked replies have the same shape, and groups that Population lists.
	Picked
	// Popped replies are Picked, and the pick is removed from the key at argument 1.
	// A driver keeps a second server in step by sending it the logged effect.
	Popped
	// Scanned replies give the same groups, once each scan has run to its end.
	Scanned
	// Timed replies are equal, but for positive integers that differ by Tolerance at most.
	Timed
	// Shaped replies are of the same kind: what they say is each server's own business.
	Shaped
)

// Command is one step of a history.
type Command struct {
	Args    []string
	Compare Comparison

	Group      int      // how many strings in a row, however nested, are one element: 2 for a field and its value
	Population []string // a command that lists all the groups that may be picked
	Repeats    bool     // a group may be picked twice
	Cursor     int      // the index of the argument that holds the cursor, which is "0"
	Tolerance  int64
}

// String returns the command as redis-cli reads it.
func (c Command) String() string {
	words := make([]string, len(c.Args))
	for i, arg := range c.Args {
		words[i] = arg
		if arg == "" || strings.ContainsFunc(arg, func(r rune) bool { return r <= ' ' || r > '~' || r == '"' || r == '\'' }) {
			words[i] = strconv.Quote(arg)
		}
	}
	return strings.Join(words, " ")
}

// cmd returns a command whose reply compares exactly.
func cmd(args ...string) Command { return Command{Args: args} }

// with adds arguments.
func (c Command) with(args ...string) Command {
	c.Args = slices.Concat(c.Args, args)
	return c
}

// unordered is for SMEMBERS, with groups of 1, and HGETALL, with groups of 2.
func (c Command) unordered(group int) Command {
	c.Compare, c.Group = Unordered, group
	return c
}

// picked is for SRANDMEMBER, whose population is SMEMBERS and which repeats with a negative count.
func (c Command) picked(group int, repeats bool, population ...string) Command {
	c.Compare, c.Group, c.Repeats, c.Population = Picked, group, repeats, population
	return c
}

// popped is for SPOP.
func (c Command) popped(population ...string) Command {
	c.Compare, c.Group, c.Population = Popped, 1, population
	return c
}

// scanned is for SCAN, whose cursor is argument 1, and HSCAN, with 2 and groups of 2.
func (c Command) scanned(cursor, group int) Command {
	c.Compare, c.Cursor, c.Group = Scanned, cursor, group
	return c
}

// Slack is how far apart two servers may run one command, and so how far their deadlines may differ.
const Slack = 10 * time.Second

// timed is for TTL and EXPIRETIME, whose unit is a second, and their forms in milliseconds.
func (c Command) timed(unit time.Duration) Command {
	c.Compare, c.Tolerance = Timed, int64(Slack/unit)
	return c
}

// shaped is for OBJECT ENCODING and DUMP.
func (c Command) shaped() Command {
	c.Compare = Shaped
	return c
}
