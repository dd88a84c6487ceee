package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/pflag"

	"github.com/redkit/redkit/persist"
)

func init() {
	register(&subcommand{
		name:     "export",
		operands: "PATH",
		summary:  "Write every key as a line of JSON",
		details: walkHelp + `

A line is {"db":0,"key":"k","type":"hash","expire_ms":1800000000000,"value":...}.
A list or set is an array, and a hash or sorted set an array of pairs. Bytes that
are not UTF-8 become {"base64":"..."}, and infinite scores "inf" and "-inf".
A checksum comes last in its file, so trust the output only if the exit code is 0.`,
		examples: []string{
			"redkit export dump.rdb > keys.jsonl",
			"redkit export ./data --match 'user:*' --db 0 --skip-expired",
			"redkit export dump.rdb --type zset | jq -r .key",
		},
		define: func(flags *pflag.FlagSet) action {
			keys := newFilter(flags)
			skipExpired := flags.Bool("skip-expired", false, "leave out keys whose deadline has passed")
			names := newNames(flags)
			return func(ctx context.Context, c *console, operands []string) error {
				return withSource(ctx, c, operands[0], names, func(s *source) error { return export(ctx, s, keys, *skipExpired) })
			}
		},
	})
}

func export(ctx context.Context, s *source, keys *filter, skipExpired bool) error {
	c := s.console
	if _, ok := terminalOf(c.out); ok {
		s.bar.stop() // the lines would run through it
	}
	w := jsonWriter{bufio.NewWriterSize(c.out, 64<<10)}
	now, started := time.Now().UnixMilli(), false
	_, err := s.walk(ctx, "Exporting", func(r *persist.Record) error {
		if !keys.accepts(r) || skipExpired && r.Meta.HasExpiry && r.Meta.ExpireAt < now {
			return nil
		}
		started = true
		return exportKey(w, r)
	})
	if err = cmp.Or(err, w.Flush()); err != nil && started {
		return fmt.Errorf("%w; the output is incomplete", err)
	}
	return err
}

// exportKey writes one line. It leaves that of a damaged value unclosed, so that no parser takes it for whole.
func exportKey(w jsonWriter, r *persist.Record) error {
	w.raw(`{"db":`)
	w.int(int64(r.DB))
	w.raw(`,"key":`)
	w.bytes(r.Key)
	w.raw(`,"type":"`)
	w.raw(r.Type.String())
	w.raw(`"`)
	if r.Meta.HasExpiry {
		w.raw(`,"expire_ms":`)
		w.int(r.Meta.ExpireAt)
	}
	if r.Meta.HasIdle {
		w.raw(`,"idle_s":`)
		w.rawBytes(strconv.AppendUint(w.AvailableBuffer(), r.Meta.Idle, 10))
	}
	if r.Meta.HasFrequency {
		w.raw(`,"freq":`)
		w.int(int64(r.Meta.Frequency))
	}
	w.raw(`,"value":`)
	if r.Type == persist.String {
		w.bytes(r.Value)
	} else if err := exportElements(w, r); err != nil {
		w.raw("\n")
		return err
	}
	w.raw("}\n")
	return w.err()
}

func exportElements(w jsonWriter, r *persist.Record) error {
	w.raw("[")
	separator := ""
	for e, err := range r.Elements() {
		if err = cmp.Or(err, w.err()); err != nil {
			return err
		}
		w.raw(separator)
		separator = ","
		if r.Type != persist.Hash && r.Type != persist.SortedSet {
			w.bytes(e.Member)
			continue
		}
		w.raw("[")
		w.bytes(e.Member)
		w.raw(",")
		if r.Type == persist.Hash {
			w.bytes(e.Value)
		} else {
			w.score(e.Score)
		}
		w.raw("]")
	}
	w.raw("]")
	return nil
}
