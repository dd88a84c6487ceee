package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/redkit/redkit/internal/codec"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/persist"
)

// asRDB converts the chosen records one by one.
func (e *export) asRDB(ctx context.Context, s *source) error {
	if _, ok := terminalOf(s.console.out); ok {
		return usageError("an RDB file is binary: send the output to a file")
	}
	fieldTTLs, err := e.needsFieldTTLs(ctx, s)
	if err != nil {
		return err
	}
	var (
		file     = persist.NewWriter(s.console.out, persist.WriterOptions{Target: e.target, FieldTTLs: fieldTTLs})
		decoder  = codec.Decoder{Limits: new(keyspace.DefaultLimits())}
		key      keyspace.Record
		database int
	)
	err = e.walk(ctx, s, "Exporting", func(r *persist.Record) error {
		if r.Kind == persist.KindLibrary {
			file.Library(string(r.Value))
			return file.Err()
		}
		if r.DB != database {
			database = r.DB
			file.Select(database)
		}
		if err := decoder.Decode(&key, r); err != nil {
			return fmt.Errorf("key %s: %w", quoteStart(string(r.Key)), err)
		}
		codec.Encode(&file.Encoder, &key)
		return file.Err()
	})
	if err != nil {
		return err
	}
	return file.Close()
}

var errFieldTTL = errors.New("a field has a TTL")

// needsFieldTTLs looks for any unless the target has been chosen, as the file's header comes first.
func (e *export) needsFieldTTLs(ctx context.Context, s *source) (bool, error) {
	if e.target != persist.AnyTarget {
		return false, nil
	}
	err := e.walk(ctx, s.silent(), "Looking for field TTLs", func(r *persist.Record) error {
		if !r.FieldTTLs {
			return nil
		}
		for field, err := range r.Elements() {
			if err != nil {
				return err
			}
			if field.ExpireAt != 0 {
				return errFieldTTL
			}
		}
		return nil
	})
	if errors.Is(err, errFieldTTL) {
		return true, nil
	}
	return false, err
}
