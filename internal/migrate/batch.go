package migrate

import (
	"context"
	"fmt"
	"math"
	"sync"

	"github.com/redkit/redkit/expire"
	"github.com/redkit/redkit/internal/codec"
	"github.com/redkit/redkit/internal/hash"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/view"
	"github.com/redkit/redkit/persist"
)

const (
	workers = 8 // batches under way, which hide the time of a round trip

	batchKeys  = 1000
	batchBytes = 256 << 10 // well under the least that a server can be set to take in one command
	hugeBatch  = 16 << 20  // the source waits for one of this size, so that few are in memory
)

// Source passes each record of a snapshot to visit. Every call gives the same ones.
type Source func(visit func(*persist.Record) error) error

// key is a record that owns its bytes.
type key struct {
	keyspace.Record
	// A small collection stays packed: Text is its payload for RESTORE, and there is no Value.
	packed bool
}

func (k *key) isString() bool { return k.Value == nil && !k.packed }

// batch is keys of one database of the source.
type batch struct {
	database int
	keys     []key
	size     int
	texts    view.Arena
}

func (b *batch) add(k *key) {
	k.Key, k.Text = b.texts.Keep(k.Key), b.texts.Keep(k.Text)
	b.keys, b.size = append(b.keys, *k), b.size+sizeOf(k)
}

func sizeOf(k *key) int {
	if k.Value != nil {
		return len(k.Key) + k.Value.HeapSize()
	}
	return len(k.Key) + len(k.Text)
}

func inKey(database int, name string, err error) error {
	return fmt.Errorf("key %.200q in database %d: %w", name, database, withoutEcho(err))
}

// dropDead removes the fields that are dead at now, and reports whether the whole key is.
func dropDead(k *key, now int64) bool {
	if k.Deadline != expire.None && expire.Passed(k.Deadline, now) {
		return true
	}
	h, ok := k.Value.(*hash.Hash)
	if ok {
		h.RemoveDead(nil, now, math.MaxInt)
	}
	return ok && h.Len() == 0
}

// eachKey reads the keys of a source. The name and text that visit gets last only until it returns.
// With a format to pack for, it builds only the values that it has to, and so checks less.
func eachKey(source Source, packFor *persist.Target, visit func(database int, k *key) error) error {
	decoder := codec.Decoder{Limits: new(keyspace.DefaultLimits())}
	var k key
	var payload []byte
	return source(func(r *persist.Record) error {
		if r.Kind != persist.KindKey {
			return nil
		}
		if packFor != nil {
			payload, k.packed = r.AppendPacked(payload[:0], *packFor)
		}
		if k.packed {
			codec.DecodeKey(&k.Record, r)
			k.Text = view.String(payload)
		} else if err := decoder.Decode(&k.Record, r); err != nil {
			return inKey(r.DB, string(r.Key), err)
		}
		return visit(r.DB, &k)
	})
}

// inBatches has workers share the keys of a source. The first error stops it, once the batches under way have ended.
func (p *Plan) inBatches(ctx context.Context, source Source, work func(*batch) error) error {
	failed, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	run := func(b *batch) {
		if err := work(b); err != nil {
			fail(err)
		}
	}
	var running sync.WaitGroup
	queue := make(chan *batch)
	for range workers {
		running.Go(func() {
			for b := range queue {
				run(b)
			}
		})
	}
	next := new(batch)
	flush := func() error {
		b := next
		switch next = (&batch{keys: make([]key, 0, len(b.keys))}); {
		case len(b.keys) == 0 || failed.Err() != nil:
		case b.size >= hugeBatch:
			run(b)
		default:
			queue <- b
		}
		return context.Cause(failed)
	}
	err := eachKey(source, &p.target.format, func(database int, k *key) error {
		if database != next.database || len(next.keys) == batchKeys || next.size+sizeOf(k) > batchBytes {
			if err := flush(); err != nil {
				return err
			}
		}
		next.database = database
		next.add(k)
		return nil
	})
	if err == nil {
		err = flush()
	}
	close(queue)
	running.Wait()
	if failed.Err() != nil {
		return context.Cause(failed)
	}
	return err
}
