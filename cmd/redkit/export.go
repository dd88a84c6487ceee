package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/pflag"

	"github.com/redkit/redkit/persist"
)

func init() {
	register(&subcommand{
		name:     "export",
		operands: "PATH",
		summary:  "Write every key as a line of JSON, or as an RDB file",
		details: walkHelp + `

A line is {"db":0,"key":"k","type":"hash","expire_ms":1800000000000,"value":...}.
A list or set is an array, a hash or sorted set an array of pairs, and a stream an
object. A field's deadline follows its value. Bytes that are not UTF-8 become
{"base64":"..."}, and infinite scores "inf" and "-inf". Unless keys are filtered,
each function library is a line too: {"type":"function","code":"..."}.

--target writes an RDB file for that server: redis-7.0, redis-7.2, redis-7.4,
redis-8.6, redis-8.8, valkey-9.1, or any for the oldest Redis that holds the data.

A checksum comes last in its file, so trust the output only if the exit code is 0.`,
		examples: []string{
			"redkit export dump.rdb > keys.jsonl",
			"redkit export ./data --match 'user:*' --db 0 --skip-expired",
			"redkit export dump.rdb --type zset | jq -r .key",
			"redkit export dump.rdb --target valkey-9.1 > valkey.rdb",
		},
		define: func(flags *pflag.FlagSet) action {
			e := &export{keys: newFilter(flags)}
			flags.BoolVar(&e.skipExpired, "skip-expired", false, "leave out keys whose deadline has passed")
			flags.Func("target", "write an RDB file for this `server`, and not JSON", func(name string) error {
				e.rdb = true
				return e.target.UnmarshalText([]byte(name))
			})
			files := newSourceFlags(flags)
			return func(ctx context.Context, c *console, operands []string) error {
				return withSource(ctx, c, operands[0], files, func(s *source) error { return e.run(ctx, s) })
			}
		},
	})
}

type export struct {
	keys        *filter
	skipExpired bool
	rdb         bool
	target      persist.Target

	started bool // there may be output
}

func (e *export) run(ctx context.Context, s *source) error {
	write := e.asJSON
	if e.rdb {
		write = e.asRDB
	}
	err := write(ctx, s)
	if err != nil && e.started {
		return fmt.Errorf("%w; the output is incomplete", err)
	}
	return err
}

// walk visits the keys and libraries that are to be exported.
func (e *export) walk(ctx context.Context, s *source, label string, visit func(*persist.Record) error) error {
	now := time.Now().UnixMilli()
	_, err := s.walk(ctx, label, func(r *persist.Record) error {
		wanted := e.keys.accepts(r) || r.Kind == persist.KindLibrary && e.keys.acceptsAll()
		if !wanted || e.skipExpired && r.Meta.HasExpiry && r.Meta.ExpireAt < now {
			return nil
		}
		e.started = !s.quiet
		return visit(r)
	})
	return err
}

func (e *export) asJSON(ctx context.Context, s *source) error {
	if _, ok := terminalOf(s.console.out); ok {
		s.bar.stop() // the lines would run through it
	}
	w := jsonWriter{bufio.NewWriterSize(s.console.out, 64<<10)}
	err := e.walk(ctx, s, "Exporting", func(r *persist.Record) error {
		if r.Kind == persist.KindKey {
			return exportKey(w, r)
		}
		w.raw(`{"type":"function","code":`)
		w.bytes(r.Value)
		w.raw("}\n")
		return w.err()
	})
	return cmp.Or(err, w.Flush())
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
		w.uint(r.Meta.Idle)
	}
	if r.Meta.HasFrequency {
		w.raw(`,"freq":`)
		w.int(int64(r.Meta.Frequency))
	}
	w.raw(`,"value":`)
	if r.Type == persist.String {
		w.bytes(r.Value)
	} else if r.Type == persist.Stream {
		exportStream(w, r)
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
		if e.ExpireAt != 0 {
			w.raw(",")
			w.int(e.ExpireAt)
		}
		w.raw("]")
	}
	w.raw("]")
	return nil
}
