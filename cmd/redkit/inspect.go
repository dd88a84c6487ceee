package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/redkit/redkit/persist"
)

func init() {
	register(&subcommand{
		name:     "inspect",
		operands: "PATH",
		summary:  "Count keys by database, type, encoding and TTL, and find the biggest",
		details: walkHelp + `

A size is the bytes of a key's name and contents, uncompressed, with 8 for a
score and 16 for a stream's ID. It is not the memory that a server would need.`,
		examples: []string{
			"redkit inspect dump.rdb",
			"redkit inspect ./data --match 'session:*' --top 25",
			"redkit inspect --json backup.rdb --at 2026-03-01 | jq .ttls",
		},
		define: func(flags *pflag.FlagSet) action {
			i := &inspection{keys: newFilter(flags)}
			flags.IntVar(&i.top, "top", 10, "list this `number` of biggest keys")
			flags.StringVar(&i.at, "at", "", "count TTLs from this UTC date or RFC 3339 `time`, not from now")
			flags.BoolVar(&i.json, "json", false, "write JSON in place of tables")
			i.files = newSourceFlags(flags)
			return i.run
		},
	})
}

type inspection struct {
	keys  *filter
	top   int
	at    string
	json  bool
	files *sourceFlags
}

func (i *inspection) run(ctx context.Context, c *console, operands []string) error {
	now, err := parseTime(i.at)
	if err != nil {
		return err
	}
	if i.top < 0 {
		return usagef("--top is %d, and cannot be negative", i.top)
	}
	return withSource(ctx, c, operands[0], i.files, func(s *source) error { return i.report(ctx, s, newCensus(now, i.top)) })
}

func (i *inspection) report(ctx context.Context, s *source, counts *census) (err error) {
	from := s.provenance()
	from.Replayed, err = s.walk(ctx, "Counting", func(r *persist.Record) error {
		if r.Kind == persist.KindAux {
			from.noteAux(string(r.Key), string(r.Value))
		}
		if r.Kind == persist.KindLibrary {
			counts.libraries++
		}
		if !i.keys.accepts(r) {
			return nil
		}
		return counts.add(r)
	})
	if err != nil {
		return err
	}
	if i.json {
		return s.console.printJSON(struct {
			*provenance
			summary
		}{from, counts.summary()})
	}
	return s.console.print(from.String() + counts.summary().String())
}

func parseTime(text string) (time.Time, error) {
	if text == "" {
		return time.Now(), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil {
			return t, nil
		}
	}
	return time.Time{}, usagef("--at is %q, and must look like 2026-03-01 or 2026-03-01T12:00:00Z", text)
}

func (s summary) String() string {
	total := fmt.Sprintf("%s, %s with a TTL, %s of data\n", plural(s.Keys, "key"), formatCount(s.Expiring), formatBytes(s.Bytes))
	if s.ExpiringFields > 0 {
		total += plural(s.ExpiringFields, "hash field") + " with a TTL\n"
	}
	if s.Libraries > 0 {
		total += "Function libraries: " + formatCount(s.Libraries) + "\n"
	}

	databases := newTable("lrrrr", "DB", "KEYS", "WITH TTL", "ELEMENTS", "SIZE")
	for _, d := range s.Databases {
		databases.add(strconv.Itoa(d.DB), formatCount(d.Keys), formatCount(d.Expiring), formatCount(d.Elements), formatBytes(d.Bytes))
	}
	types := newTable("llrrr", "TYPE", "ENCODING", "KEYS", "ELEMENTS", "SIZE")
	for _, t := range s.Types {
		types.add(t.Type, t.Encoding, formatCount(t.Keys), formatCount(t.Elements), formatBytes(t.Bytes))
	}
	ttls := newTable("lrrl", "TTL AT "+s.TTLsAt.Format(time.RFC3339), "KEYS", "SIZE")
	for _, t := range s.TTLs {
		if t.Keys > 0 {
			const cells = 30
			ttls.add(t.TTL, formatCount(t.Keys), formatBytes(t.Bytes), strings.Repeat("#", int(max(1, cells*t.Keys/s.Keys))))
		}
	}
	biggest := newTable("lllrr", "BIGGEST KEYS", "DB", "TYPE", "ELEMENTS", "SIZE")
	for _, k := range s.Biggest {
		biggest.add(quoteStart(string(k.Key)), strconv.Itoa(k.DB), k.Type, formatCount(k.Elements), formatBytes(k.Bytes))
	}
	return total + databases.String() + types.String() + ttls.String() + biggest.String()
}
