package migrate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/redkit/redkit/expire"
	"github.com/redkit/redkit/internal/codec"
	"github.com/redkit/redkit/internal/hash"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/persist"
)

// ErrDatabases is wrapped by the error for a source whose databases the target cannot keep apart.
var ErrDatabases = errors.New("the source has keys in other databases")

// Plan is a target, and what a survey has found for it. Its passes must get the source that was surveyed.
type Plan struct {
	target    *Target
	libraries map[string]keyspace.Library // by name
	into      *int                        // the database that gets every key, unless each keeps its number
}

func (p *Plan) destination(database int) int {
	if p.into != nil {
		return *p.into
	}
	return database
}

// Survey reads a whole source, and fails if the target cannot take it. A cluster
// takes a database other than 0 only if that is alone, and the user has picked it.
func (t *Target) Survey(ctx context.Context, source Source, picked bool) (*Plan, error) {
	p := &Plan{target: t, libraries: map[string]keyspace.Library{}, into: t.endpoint.Database}
	withLibraries := func(visit func(*persist.Record) error) error {
		return source(func(r *persist.Record) error {
			if r.Kind == persist.KindLibrary {
				return p.addLibrary(string(r.Value))
			}
			return visit(r)
		})
	}
	found, last, now := map[int]bool{}, -1, t.now()
	err := eachKey(withLibraries, nil, func(database int, k *key) error {
		if dropDead(k, now) {
			return nil
		}
		if database != last {
			found[database], last = true, database
		}
		if err := t.admit(k); err != nil {
			return inKey(database, k.Key, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return p, p.placeDatabases(ctx, slices.Sorted(maps.Keys(found)), picked)
}

func (p *Plan) placeDatabases(ctx context.Context, found []int, picked bool) error {
	t := p.target
	switch others := slices.DeleteFunc(slices.Clone(found), func(n int) bool { return n == 0 }); {
	case t.cluster != nil && p.destination(0) != 0:
		return errors.New("a cluster has only database 0")
	case t.cluster != nil && len(others) > 0 && (len(found) > 1 || !picked):
		return fmt.Errorf("a cluster has only database 0, and %w: %v", ErrDatabases, others)
	case t.cluster != nil:
		return nil
	case p.into != nil && len(found) > 1:
		return fmt.Errorf("the target's URL names one database, and %w too: it has %v", ErrDatabases, found)
	}
	for _, database := range found {
		if err := t.client(place{t.endpoint.Addr, p.destination(database)}).Ping(ctx).Err(); err != nil {
			return fmt.Errorf("database %d of the target: %w", p.destination(database), err)
		}
	}
	return nil
}

// admit fails if the target cannot hold a key. It encodes only a value that may be too long.
func (t *Target) admit(k *key) error {
	if h, ok := k.Value.(*hash.Hash); ok && h.Soonest() != expire.None && !t.format.HoldsFieldTTLs() {
		return fmt.Errorf("it has fields with a TTL, which %s cannot hold; Redis 7.4 and Valkey 9 can", t.Name)
	}
	const mostGrowth = 8 // from a value in memory to its payload
	if int64(sizeOf(k)) <= t.maxBulk/mostGrowth {
		return nil
	}
	_, err := t.encode(k)
	return err
}

// encode returns a string's text, or any other value's payload for RESTORE.
func (t *Target) encode(k *key) (text string, err error) {
	if text = k.Text; k.Value != nil {
		text, err = codec.DumpFor(t.format, &k.Record)
	}
	if size := int64(max(len(text), len(k.Key))); size > t.maxBulk {
		err = fmt.Errorf("it takes %d bytes, and the target takes at most %d: raise its proto-max-bulk-len and client-query-buffer-limit", size, t.maxBulk)
	}
	return text, err
}
