package history

import (
	"slices"
	"time"

	"github.com/redkit/redkit/persist"
)

func init() {
	register("key",
		generator{3, func(g *Gen) Command { return cmd("DUMP", g.Key()).shaped() }},
		generator{15, dumpRestore},
	)
}

func dumpRestore(g *Gen) Command {
	kind := persist.String + persist.Type(g.IntN(5))
	ttl, flags := "0", g.Maybe(g.Keyword("REPLACE"))
	switch g.IntN(4) {
	case 0:
		// Redis lets the largest TTL overflow into the past.
		if ttl = g.TTL(time.Millisecond); ttl == "9223372036854775807" {
			ttl = "0"
		}
	case 1:
		ttl, flags = g.Pick("1", g.Deadline(time.Millisecond), g.Deadline(time.Millisecond)), append(flags, g.Keyword("ABSTTL"))
	}
	for g.OneIn(4) {
		flags = append(flags, g.Keyword("IDLETIME", "FREQ"))
		if !g.OneIn(20) {
			flags = append(flags, g.Count(280))
		}
	}
	return cmd("RESTORE", g.KeyOf(kind.String()), ttl, dumpPayload(g, kind)).with(flags...)
}

// dumpPayload is now and then damaged, in ways that Redis notices without being told to look hard.
func dumpPayload(g *Gen, kind persist.Type) string {
	members := slices.Compact(slices.Sorted(slices.Values(g.Members())))
	if (kind == persist.Set || kind == persist.SortedSet) && g.OneIn(10) {
		members = append(members, members[0])
	}
	payload, err := persist.AppendDump(nil, persist.WriterOptions{}, func(e *persist.Encoder) { dumpValue(g, e, kind, members) })
	switch {
	case err != nil:
		panic(err)
	case g.OneIn(20):
		payload[g.IntN(len(payload))]++
	case g.OneIn(20):
		payload = payload[:g.IntN(len(payload))]
	}
	return string(payload)
}

func dumpValue(g *Gen, e *persist.Encoder, kind persist.Type, members []string) {
	if kind == persist.String {
		e.String(g.Value())
		return
	}
	e.Begin(kind, len(members))
	for _, member := range members {
		switch kind {
		case persist.Hash:
			e.Field(member, g.Value())
		case persist.SortedSet:
			e.Scored(member, float64(g.IntN(9)-4)/2)
		default:
			e.Member(member)
		}
	}
}
